"""`ifevalcode mine`: samples from the commits that change both source and tests."""

from __future__ import annotations

import contextlib
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ..config.settings import Settings
from ..core.errors import ExitStatus, FatalFault, Fault, InputError
from ..core.hashing import digest
from ..core.jobs import Sandbox
from ..core.row import Row
from ..core.text import as_message, clip, plural
from ..engine.pool import Pool
from ..engine.proving import prove
from ..repos.mining.drafts import VAGUE, Draft, Dropped, Why, draft_of, plainly_unfit
from ..repos.mining.history import Commit, commits, hashes_in, is_shallow
from ..repos.mining.proposals import project_in, proposals
from ..repos.mining.sample_file import SampleFile
from ..samples.repository import listed_at, script_at
from .options import PATH, SANDBOX, save_option, with_settings, workers_option
from .terminal import notify

_COMMITS_READ_AT_ONCE = 1000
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
@with_settings(*SANDBOX)
def mine(
    settings: Settings,
    repository: Path,
    run: str | None,
    tools: Sequence[str],
    setup: str | None,
    report: str | None,
    workers: int | None,
) -> int:
    """Make samples from a repository's history.

    REPO is a git work tree.
    """
    assert settings.output.save
    hashes = hashes_in(repository)
    file = SampleFile(settings.output.save, repository)
    chosen = {"tools": list(tools) or None, "setup": setup, "run": run, "report": report}
    given = _edited_defaults(file, repository) | {n: v for n, v in chosen.items() if v is not None}
    if is_shallow(repository):
        notify(f"{repository} is a shallow clone: 'git fetch --unshallow' gets more to mine")
    if "run" in given and not given.get("report"):
        notify("with no --report, the exit status alone will tell a pass")
    miner = _Miner(repository, file, given, settings)
    try:
        with contextlib.closing(Pool(settings.sandbox, workers, notify)) as pool:
            try:
                miner.go_through(hashes, pool)
            finally:
                pool.abandon()
    except KeyboardInterrupt:
        notify("interrupted: the same command goes on from here")
        raise
    finally:
        print("\n".join(map(as_message, miner.summary())))
    if file.mined:
        return ExitStatus.OK
    return ExitStatus.ERROR if Why.ERROR in miner.dropped else ExitStatus.NOTHING_SELECTED


def _edited_defaults(file: SampleFile, repository: Path) -> dict[str, Any]:
    """What the user has corrected in the proposal that `init` wrote, or written there."""
    row = Row(file.defaults, str(file.path))
    values = {name: script_at(row, name) for name in ("setup", "run", "report")}
    written = {"tools": listed_at(row, "tools"), **values}
    written = {name: value for name, value in written.items() if name in file.defaults}
    found = [*proposals(project_in(repository))] if written else []
    proposed = [asdict(replace(each, run=each.command([]))) for each in found]
    edited = {n for n, value in written.items() if all(value != each[n] for each in proposed)}
    return written if "run" in edited else {name: written[name] for name in edited}


class _Miner:
    def __init__(
        self, repository: Path, file: SampleFile, given: Mapping[str, Any], settings: Settings
    ) -> None:
        self._repository, self._file, self._given = repository, file, given
        self._limit, self._settings = settings.samples.limit, settings.with_options(save=None)
        self._options = digest(given, settings.sandbox.timeout, settings.sandbox.memory)[:12]
        self.dropped: dict[Why, list[str]] = defaultdict(list)
        self._kept: list[Draft] = []
        self._settled = self._tried = 0

    def go_through(self, hashes: list[str], pool: Pool) -> None:
        for start in range(0, len(hashes), _COMMITS_READ_AT_ONCE):
            if self._has_enough:
                return
            batch = list(commits(self._repository, hashes[start : start + _COMMITS_READ_AT_ONCE]))
            results = zip(batch, pool.map(self._try, batch), strict=True)
            for number, (commit, result) in enumerate(results, start + 1):
                self._record(commit, result, f"[{number:,}/{len(hashes):,}]")
                if self._has_enough:
                    return

    @property
    def _has_enough(self) -> bool:
        return self._limit is not None and len(self._file.mined) >= self._limit

    def _try(self, commit: Commit, sandbox: Sandbox) -> Draft | Dropped | None:
        """None for one that an earlier run has settled."""
        if self._file.is_settled(commit, self._options):
            return None
        if why := plainly_unfit(commit):
            return Dropped(why)
        try:
            draft = draft_of(commit, self._repository, self._given)
            prove(draft, self._repository, self._settings, sandbox)
        except Dropped as dropped:
            return dropped
        except InputError as error:
            return Dropped(Why.UNREADABLE, str(error))
        except FatalFault:
            raise
        except Fault as fault:
            return Dropped(Why.ERROR, str(fault))
        return draft

    def _record(self, commit: Commit, result: Draft | Dropped | None, place: str) -> None:
        if result is None:
            self._settled += 1
            return
        heading = f"{place} {commit.hash[:8]} {clip(commit.subject, 1, 60)}"
        if isinstance(result, Draft):
            self._file.add(commit, result)
            self._kept.append(result)
            self._tried += 1
            print(as_message(f"{heading}: kept, as sample {len(self._file.mined):,}"), flush=True)
            return
        # An error may be the network's, so the next run tries that commit again.
        options = "" if result.why is Why.ERROR else self._options
        self._file.note(commit, dropped=result.why, detail=result.detail, options=options)
        self.dropped[result.why].append(commit.hash[:8])
        if plainly_unfit(commit):  # most are, so only the summary names them
            return
        self._tried += 1
        # The first of a kind shows what to mend, if the options are wrong.
        lines = 25 if len(self.dropped[result.why]) == 1 else 3
        detail = [line for line in clip(result.detail, lines).split("\n") if line]
        print(as_message("\n".join([f"{heading}: dropped, as {result.why}", *detail])), flush=True)
        errors = len(self.dropped.get(Why.ERROR, ()))
        if errors == self._tried == _ERRORS_BEFORE_STOPPING and not self._file.mined:
            raise Fault(f"the tests of the first {errors} commits could not be run: see above")

    def summary(self) -> Iterator[str]:
        file = self._file
        dropped = sum(map(len, self.dropped.values()))
        earlier = f" An earlier run settled {self._settled:,} more." if self._settled else ""
        yield f"\nKept {plural(len(self._kept), 'commit')} and dropped {dropped:,}.{earlier}"
        for why, hashes in sorted(self.dropped.items(), key=lambda each: -len(each[1])):
            more = ", ..." if len(hashes) > _MOST_HASHES_NAMED else ""
            yield f"{len(hashes):6,} as {why}: {', '.join(hashes[:_MOST_HASHES_NAMED])}{more}"
        if dropped:
            yield f"{file.log} has the reason for each."
        yield f"{file.path} holds {plural(len(file.mined), 'mined sample')}."
        if vague := [each.sample["id"] for each in self._kept if VAGUE in each.sample["tags"]]:
            yield f"Rewrite the prompts tagged {VAGUE!r}, which say too little: {', '.join(vague)}"
        if self._kept:
            yield f"Read the prompts, then run: ifevalcode audit {shlex.quote(str(file.path))}"
