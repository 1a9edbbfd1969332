"""What a kind of data set must provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from .checks import Case, Check, Verdict
from .errors import InputError
from .jobs import Sandbox, Toolchain
from .replies import (
    Prompt,
    SavedReply,
)
from .row import Row
from .scores import Record, Score
from .settings import Settings


class Benchmark(ABC):
    """An adapter for one kind of data. Only `judge` and `probe` are called on workers."""

    name: str
    """What the results file records."""
    datasets: Collection[str] = ()
    """The names that --ifevalcode-dataset may give in place of a path."""
    fields: Collection[str] = ()
    """The fields by which a data file is told to be of this kind."""
    block: Literal["first", "last"] = "first"
    """Which block of a reply counts, for the rules that a team lays over it."""

    def rows(self, dataset: str, settings: Settings) -> Iterable[Row]:
        """The rows of one of `datasets`."""
        raise InputError(f"{self.name} has no data set called {dataset}")

    @abstractmethod
    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterable[Case]: ...

    @abstractmethod
    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        """The next turn's prompt: a pure function of the replies so far."""

    @abstractmethod
    def judge(self, check: Check, replies: Sequence[str], sandbox: Sandbox) -> Verdict:
        """Judge the last reply. Reasoning has been removed from all of them."""

    def toolchains(self, check: Check) -> Sequence[Toolchain]:
        """What `judge` will use, so that it is installed ahead and recorded."""
        return ()

    def probe(self, check: Check, sandbox: Sandbox) -> None:
        """Raise `Fault` unless checks like this one can be judged. Runs before any paid call."""
        return

    def flaws(self, check: Check) -> Iterable[str]:
        """For the audit: what is wrong with the check that running it would not show."""
        return ()

    def reference(self, case: Case, turn: int) -> str | None:
        """The data set's own reply, if it has one."""
        return None

    def saved_replies(self, row: Row, settings: Settings) -> Iterable[SavedReply]:
        """The replies in one row of a file that the benchmark's authors' tools wrote."""
        return ()

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        """One sample's scores in one epoch. Its records have passed or failed.

        A metric is left out unless all the checks behind it were selected.
        """
        if not records:
            return
        first = records[0]
        whole = {}
        for kind, expected in first.case_checks.items():
            passes = [record.verdict.passed for record in records if record.check == kind]
            if len(passes) == expected:
                whole[kind] = all(passes)
        if len(whole) == len(first.case_checks):
            whole = {"overall_accuracy": all(whole.values()), **whole}
        for metric, passed in whole.items():
            yield Score(metric, passed)
            yield Score(f"{first.language}_{metric}", passed)
