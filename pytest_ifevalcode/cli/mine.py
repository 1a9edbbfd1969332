"""`ifevalcode mine`: samples from the commits that change both source and tests."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ..core.errors import ExitStatus, Fault
from ..core.row import Row
from ..core.text import clip, plural
from ..engine.engine import Engine
from ..engine.mining import Miner, Tried
from ..repos.mining.drafts import VAGUE, Draft, Why, plainly_unfit
from ..repos.mining.history import hashes_in, is_shallow
from ..repos.mining.sample_file import SampleFile
from ..repos.recipes import proposals
from ..repos.recipes.base import project_in
from ..samples.repository import listed_at, script_at
from .options import PATH, SANDBOX, save_option, with_engine, workers_option
from .terminal import notify, say

# If the newest commits cannot be set up, the options or the network are at fault.
_ERRORS_BEFORE_STOPPING = 5
_MOST_HASHES_NAMED = 8


@click.command()
@click.argument("repository", metavar="REPO", type=PATH)
@save_option("a YAML or JSONL file to add them to", metavar="FILE", required=True)
@click.option(
    "--run",
    metavar="COMMAND",
    help="runs the tests; {tests} stands for the commit's test files. Unless both --run and "
    "--tools are given, what is missing is proposed from each commit's manifests",
)
@click.option("--tools", multiple=True, metavar="SPEC", help="such as python=3.12; repeatable")
@click.option("--setup", metavar="COMMAND", help="installs what the tests need")
@click.option("--report", metavar="PATH", help="the JUnit file that COMMAND writes")
@click.option("--limit", metavar="N", help="stop once FILE holds N mined samples")
@workers_option
@with_engine(*SANDBOX)
def mine(engine: Engine, repository: Path, tools: Sequence[str], **typed: str | None) -> int:
    """Make samples from a repository's history.

    REPO is a git work tree.
    """
    assert engine.settings.output.save
    hashes = hashes_in(repository)
    file = SampleFile(engine.settings.output.save, repository)
    chosen = _edited_defaults(file, repository)
    if tools:
        chosen["tools"] = list(tools)
    chosen |= {name: value for name, value in typed.items() if value is not None}
    if is_shallow(repository):
        notify(f"{repository} is a shallow clone: 'git fetch --unshallow' gets more to mine")

    tally = _Tally(file, len(hashes))
    try:
        for tried in Miner(engine, repository, file, chosen).go_through(hashes):
            tally.add(tried)
    except KeyboardInterrupt:
        notify("interrupted: the same command goes on from here")
        raise
    finally:
        engine.pool.abandon()
        tally.say_summary()
    if file.mined:
        return ExitStatus.OK
    return ExitStatus.ERROR if Why.ERROR in tally.dropped else ExitStatus.NOTHING_SELECTED


def _edited_defaults(file: SampleFile, repository: Path) -> dict[str, Any]:
    """What the user has corrected in the proposal that `init` wrote, or has written there."""
    row = Row(file.defaults, str(file.path))
    written: dict[str, Any] = {}
    for name in ("tools", "setup", "run", "report"):
        if name in file.defaults:
            written[name] = listed_at(row, name) if name == "tools" else script_at(row, name)
    if not written:
        return {}
    edited = dict(written)
    for recipe in proposals(project_in(repository)):
        proposed = asdict(replace(recipe, run=recipe.command([])))
        for name, value in written.items():
            if value == proposed[name]:
                edited.pop(name, None)
    return written if "run" in edited else edited


class _Tally:
    """Prints each commit's fate as it comes, and a summary at the end."""

    def __init__(self, file: SampleFile, total: int) -> None:
        self.dropped: dict[Why, list[str]] = defaultdict(list)
        self._file = file
        self._total = total
        self._kept: list[Draft] = []
        self._settled_earlier = 0
        self._tried = 0

    def add(self, tried: Tried) -> None:
        number, commit, result = tried
        if result is None:
            self._settled_earlier += 1
            return
        heading = f"[{number:,}/{self._total:,}] {commit.hash[:8]} {clip(commit.subject, 1, 60)}"
        if isinstance(result, Draft):
            self._kept.append(result)
            self._tried += 1
            say(f"{heading}: kept, as sample {len(self._file.mined):,}")
            return
        self.dropped[result.why].append(commit.hash[:8])
        if plainly_unfit(commit):  # most are, so only the summary names them
            return
        self._tried += 1
        # The first of a kind shows what to mend, if the options are wrong.
        most_lines = 25 if len(self.dropped[result.why]) == 1 else 3
        detail = [line for line in clip(result.detail, most_lines).split("\n") if line]
        say("\n".join([f"{heading}: dropped, as {result.why}", *detail]))
        errors = len(self.dropped.get(Why.ERROR, ()))
        if errors == self._tried == _ERRORS_BEFORE_STOPPING and not self._file.mined:
            raise Fault(f"the tests of the first {errors} commits could not be run: see above")

    def say_summary(self) -> None:
        file = self._file
        dropped = sum(len(hashes) for hashes in self.dropped.values())
        line = f"Kept {plural(len(self._kept), 'commit')} and dropped {dropped:,}."
        if self._settled_earlier:
            line += f" An earlier run settled {self._settled_earlier:,} more."
        say("")
        say(line)
        for why in sorted(self.dropped, key=lambda why: -len(self.dropped[why])):
            hashes = self.dropped[why]
            more = ", ..." if len(hashes) > _MOST_HASHES_NAMED else ""
            say(f"{len(hashes):6,} as {why}: {', '.join(hashes[:_MOST_HASHES_NAMED])}{more}")
        if dropped:
            say(f"{file.log} has the reason for each.")
        say(f"{file.path} holds {plural(len(file.mined), 'mined sample')}.")
        vague = [draft.sample["id"] for draft in self._kept if VAGUE in draft.sample["tags"]]
        if vague:
            say(f"Rewrite the prompts tagged {VAGUE!r}, which say too little: {', '.join(vague)}")
        if self._kept:
            say(f"Read the prompts, then run: ifevalcode audit {shlex.quote(str(file.path))}")
