"""Judges a saved run's stored replies again, where its verdicts are out of date."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..config.settings import Settings
from ..core.checks import Case, Check
from ..core.errors import FatalFault, Fault, InputError
from ..core.jobs import Sandbox
from ..core.scores import CheckKey, Record
from ..core.text import plural
from ..core.verifier import Context, Grader
from ..repos.edits.rendering import as_diff
from ..rules.verdicts import verdict_on
from ..runs.pairing import named_as_checks, was_stated
from ..runs.run import Run
from ..samples.benchmark import Benchmark
from ..sandbox.toolchains import Notify
from .pool import Pool
from .verdict_cache import VerdictCache


class Rejudged(NamedTuple):
    baseline: Run
    notes: Sequence[str]
    """What the user should be told. Empty if no verdict was out of date."""


class Rejudge:
    """By the present checks, under the limits of `settings`. The model under test is not asked."""

    def __init__(
        self,
        benchmark: Benchmark,
        cases: Sequence[Case],
        settings: Settings,
        notify: Notify,
        grader: Grader | None = None,
    ) -> None:
        self.limits = {"timeout": settings.timeout, "memory": settings.memory}
        self.checks: dict[CheckKey, tuple[Case, Check]] = {
            (case.id, case.variant, check.turn, check.kind, check.rule): (case, check)
            for case in cases
            for check in case.checks
        }
        self.benchmark, self._settings = benchmark, settings
        self._notify, self._grader = notify, grader
        self._cache = VerdictCache(settings)

    def paired(self, baseline: Run) -> Run:
        """Return the baseline with its rules under their present names. Call this first."""
        checks = {key: check for key, (_, check) in self.checks.items()}
        return named_as_checks(baseline, checks)

    def __call__(self, baseline: Run, run: Run) -> Rejudged:
        """Only the items that `run` has too. Raises `Fault` unless each gets a verdict."""
        due = self.out_of_date(baseline, run)
        overtaken = [record for record in due if self._is_overtaken(record)]
        opinions = [record for record in due if self._is_same_opinion(record)]
        renewed = {record.item: self._stamped(record) for record in (*overtaken, *opinions)}
        notes = []
        if overtaken:
            notes.append(
                f"Out of date, but left to stand: {plural(len(overtaken), 'verdict')} of the "
                "baseline, on edits to files that have changed since."
            )
        if due := [record for record in due if record.item not in renewed]:
            self._notify(f"judging {plural(len(due), 'verdict')} of {baseline.path} again")
            renewed |= {record.item: record for record in self._renewed(due)}
            changed = sum(old.verdict.status != renewed[old.item].verdict.status for old in due)
            notes.append(
                f"{plural(len(due), 'verdict')} of the baseline judged again, being out of date; "
                f"{changed:,} changed."
            )
        records = [renewed.get(record.item, record) for record in baseline.records]
        return Rejudged(replace(baseline, records=records) if renewed else baseline, notes)

    def _renewed(self, due: Sequence[Record]) -> Iterator[Record]:
        graded = {r.item: r for r in due if self.checks[r.key][1].verifier.asks_grader}
        # One record of each reply comes first, as the others would only wait for its call.
        firsts = {(r.sample, r.variant, r.epoch, r.turn): r for r in graded.values()}
        asking = {r.item: r for r in firsts.values()} | graded
        others = [record for record in due if record.item not in graded]
        for records, threads in ((others, None), (asking.values(), self._settings.max_connections)):
            with contextlib.closing(Pool(self._settings, threads, self._notify)) as pool:
                yield from pool.map(self._renew, records)

    def _stamped(self, record: Record) -> Record:
        """Mark a record as one of the present check."""
        check = self.checks[record.key][1]
        return replace(record, check_hash=check.hash, definition=check.definition)

    def _is_same_opinion(self, record: Record) -> bool:
        """An older file's hashes hold our code, but its prompt shows that the rule is the same."""
        check = self.checks[record.key][1]
        if record.definition or not (check.use and check.verifier.asks_grader and self._grader):
            return False
        return record.verdict.grader == self._grader.name and was_stated(check.use, record)

    def _is_overtaken(self, record: Record) -> bool:
        """On today's repository its edit would be another, whose failure would lower the bar."""
        case = self.checks[record.key][0]
        if not case.workspace or record.repository == case.workspace.snapshot.digest:
            return False
        submission = self.benchmark.submission(case, [each.reply for each in record.exchanges])
        edit = "" if submission.refusal else as_diff(submission.files)
        return edit != record.verdict.diff

    def out_of_date(self, baseline: Run, run: Run) -> list[Record]:
        """Raises InputError if the baseline lacks a reply that one of them rests on."""
        shared = {record.key for record in run.records} & self.checks.keys()
        same_limits = baseline.limits == self.limits
        due = []
        for record in baseline.records:
            if record.key not in shared:
                continue
            stored = len(record.exchanges) == (record.turn or 1)
            check = self.checks[record.key][1]
            minds_limits = not check.verifier.asks_grader
            current = record.check_hash == check.hash and (same_limits or not minds_limits)
            if stored and (not current or record.verdict.status == "error"):
                due.append(record)
            elif not current and record.verdict.status in ("passed", "failed"):
                raise InputError(
                    f"{baseline.path}: the verdict of {record.item} is out of date, and the file "
                    "holds no reply to judge again; save a new baseline"
                )
        return due

    def _renew(self, record: Record, sandbox: Sandbox) -> Record:
        case, check = self.checks[record.key]
        submission = self.benchmark.submission(case, [each.reply for each in record.exchanges])
        key = self._cache.key(check, submission)
        verdict = self._cache.get(key)
        if verdict is None:
            context = Context(sandbox, self._grader)
            verdict = verdict_on(check.verifier.loaded(), submission, context)
            if verdict.status == "error":
                raise Fault(f"{record.item}: {verdict.reason}: {verdict.detail}")
            with contextlib.suppress(FatalFault):  # a read-only cache only costs time
                self._cache.put(key, verdict)
        # The rest describes what the model was asked, so it stays.
        verdict = replace(verdict, facts={**check.facts, **verdict.facts})
        return self._stamped(replace(record, verdict=verdict))
