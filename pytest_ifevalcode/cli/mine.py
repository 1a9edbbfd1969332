"""`ifevalcode mine`: samples from the commits that change both source and tests."""

import contextlib
import re
import shlex
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from ..core.errors import ExitStatus
from ..core.text import clip, plural
from ..engine.engine import Engine
from ..engine.mining import Miner, Tried
from ..reports.figures import dollars
from ..repos.mining.drafts import Dropped, DropReason, SampleDraft, plainly_unfit
from ..repos.mining.excerpts import cause_in, excerpt
from ..repos.mining.history import hashes_in, is_shallow
from ..repos.mining.sample_file import SampleFile
from .edited_defaults import edited_defaults
from .options import PATH, SANDBOX, save_option, with_engine, workers_option
from .terminal import notify, say

# Several of these in a row show that the recipe no longer fits, or that the network is down.
_FAILURES = (DropReason.ERROR, DropReason.FAILS_AFTER)
_MOST_LIKE_FAILURES = 5
_MOST_FAILURES = 12
_SECONDS_BETWEEN_SIGNS = 8
_MOST_HASHES_NAMED = 8
_USUAL_FILE = "evals/repository.yaml"
_USUAL_LIMIT = 20
_MODEL = ("model", "api_base", "param", "max_cost", "price", "cache_dir")


@click.command()
@click.argument("repository", metavar="[REPO]", type=PATH, default=".")
@save_option(f"a YAML or JSONL file to add them to; default: REPO/{_USUAL_FILE}", metavar="FILE")
@click.option(
    "--run",
    metavar="COMMAND",
    help="runs the tests; {tests} stands for the commit's test files. What you do not give "
    "is proposed from each commit's manifests",
)
@click.option(
    "--tools", multiple=True, metavar="SPEC", help="adds one, such as python=3.12; repeatable"
)
@click.option("--setup", metavar="COMMAND", help="installs what the tests need")
@click.option("--report", metavar="PATH", help="the JUnit file that COMMAND writes")
@click.option(
    "--limit",
    metavar="N",
    help=f"stop once FILE holds N mined samples; without --save, {_USUAL_LIMIT} by default",
)
@workers_option
@with_engine(*_MODEL, *SANDBOX)
def mine(engine: Engine, repository: Path, tools: Sequence[str], **fields: str | None) -> int:
    """Make samples from a repository's history.

    REPO is a git work tree. With --model, that model writes each prompt and reviews it.
    """
    settings = engine.settings
    if not settings.output.save and settings.samples.limit is None:
        engine = engine.with_settings(settings.with_options(limit=_USUAL_LIMIT))
    hashes = hashes_in(repository)
    file = SampleFile(settings.output.save or repository / _USUAL_FILE, repository)
    user_fields = edited_defaults(file, repository)
    if tools:
        user_fields["tools"] = list(tools)
    user_fields |= {name: value for name, value in fields.items() if value is not None}
    if is_shallow(repository):
        notify(f"{repository} is a shallow clone: 'git fetch --unshallow' gets more to mine")

    tally = _Tally(file, len(hashes))
    miner = Miner(engine, repository, file, user_fields)
    try:
        with _showing_progress(miner, file):
            for tried in miner.go_through(hashes):
                tally.add(tried)
                if tally.is_stuck():
                    tally.say_why_stuck()
                    break
    except KeyboardInterrupt:
        notify("interrupted: the same command goes on from here")
        raise
    finally:
        engine.pool.abandon()
        if tally.has_started or not sys.exception():
            tally.say_summary()
    if miner.writer:
        usage = miner.writer.usage
        say(f"The prompts took {plural(usage.calls, 'model call')}, for {dollars(usage.cost)}.")
    if file.mined:
        return ExitStatus.OK
    return ExitStatus.ERROR if DropReason.ERROR in tally.dropped else ExitStatus.NOTHING_SELECTED


@contextlib.contextmanager
def _showing_progress(miner: Miner, file: SampleFile) -> Iterator[None]:
    """Say at intervals what the miner is waiting for, as a setup or a test run may take minutes."""
    finished = threading.Event()
    started = time.monotonic()

    def show() -> None:
        while not finished.wait(_SECONDS_BETWEEN_SIGNS):
            seconds = time.monotonic() - started
            notify(f"{seconds:.0f} s, {plural(len(file.mined), 'sample')}: {miner.activity}")

    threading.Thread(target=show, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


class _Tally:
    """Prints each commit's fate as it comes, and a summary at the end."""

    def __init__(self, file: SampleFile, total: int) -> None:
        self.dropped: dict[DropReason, list[str]] = defaultdict(list)
        self.has_started = False
        self._file = file
        self._total = total
        self._kept: list[SampleDraft] = []
        self._settled_earlier = 0
        self._failures_in_a_row: list[Dropped] = []

    def add(self, tried: Tried) -> None:
        number, commit, result = tried
        self.has_started = True
        if result is None:
            self._settled_earlier += 1
            return
        subject = clip(commit.subject, lines=1, width=60)
        heading = f"[{number:,}/{self._total:,}] {commit.hash[:8]} {subject}"
        if isinstance(result, SampleDraft):
            self._kept.append(result)
            self._failures_in_a_row.clear()
            notes = [f"left out, as {sentence}" for sentence in result.left_out]
            say("\n".join([f"{heading}: kept, as sample {len(self._file.mined):,}", *notes]))
            return
        self.dropped[result.why].append(commit.hash[:8])
        # Most commits are of these kinds, so only the summary names them.
        if plainly_unfit(commit) or result.why in (DropReason.NOTHING_NEW, DropReason.NO_TESTS):
            return
        if result.why in _FAILURES:
            self._failures_in_a_row.append(result)
        elif result.why is DropReason.PASSES_BEFORE:
            self._failures_in_a_row.clear()
        # The first of a kind shows what to mend, if the options are wrong.
        most_lines = 20 if len(self.dropped[result.why]) == 1 else 2
        detail = f"\n{excerpt(result.detail, most_lines)}" if result.detail else ""
        say(f"{heading}: dropped, as {result.why}{detail}")

    def is_stuck(self) -> bool:
        failures = self._failures_in_a_row
        latest = failures[-_MOST_LIKE_FAILURES:]
        causes = {re.sub(r"\w*\d\w*", "", cause_in(failure.detail)) for failure in latest}
        are_alike = len(latest) == _MOST_LIKE_FAILURES and len(causes) == 1
        return are_alike or len(failures) >= _MOST_FAILURES

    def say_why_stuck(self) -> None:
        failures = self._failures_in_a_row
        say(f"Stopped, as {len(failures)} commits in a row failed: {cause_in(failures[-1].detail)}")
        say("To go further back, give the --tools, --setup or --run that those commits need.")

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
        if self._kept:
            say(f"Read the prompts, then run: ifevalcode audit {shlex.quote(str(file.path))}")
