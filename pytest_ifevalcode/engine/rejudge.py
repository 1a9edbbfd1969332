"""Judges a baseline's stored replies again, where its verdicts are out of date.

A gate must compare verdicts that one judge gave. The model under test is never asked.
"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.checks import Case, Check
from ..core.errors import Fault, InputError
from ..core.jobs import Sandbox
from ..core.scores import CheckKey, Record
from ..core.text import plural
from ..repos.edits.rendering import as_diff
from ..runs.pairing import named_as_checks, was_stated
from ..runs.run import Run
from .engine import Engine
from .judge import Judging
from .pool import Pool


class Rejudged(NamedTuple):
    baseline: Run
    notes: Sequence[str]
    """What the user should be told. It is empty if no verdict was out of date."""


class Rejudge:
    """Brings a baseline up to date with the present checks and the engine's limits."""

    def __init__(self, engine: Engine, judging: Judging, cases: Sequence[Case]) -> None:
        self.benchmark = judging.benchmark
        self.limits = engine.settings.sandbox.limits
        self.checks: dict[CheckKey, Check] = {}
        self._cases: dict[CheckKey, Case] = {}
        self._engine = engine
        self._judging = judging
        for case in cases:
            for check in case.checks:
                key = case.key_of(check)
                self.checks[key] = check
                self._cases[key] = case

    def rename_rules(self, baseline: Run) -> Run:
        """The baseline with its rules under their present names. Call this first."""
        return named_as_checks(baseline, self.checks)

    def out_of_date(self, baseline: Run, run: Run) -> list[Record]:
        """The baseline's records to judge again. Raises `InputError` if one lacks its reply."""
        stale = []
        for record in self._also_in(run, baseline.records):
            check = self.checks[record.key]
            limits_hold = baseline.limits == self.limits or check.verifier.asks_grader
            is_current = record.check_hash == check.hash and limits_hold
            if _has_replies(record) and (not is_current or record.verdict.status == "error"):
                stale.append(record)
            elif not is_current and record.verdict.status in ("passed", "failed"):
                raise InputError(
                    f"{baseline.path}: the verdict of {record.item} is out of date, and the file "
                    "holds no reply to judge again; save a new baseline"
                )
        return stale

    def renew(self, baseline: Run, run: Run) -> Rejudged:
        """Renew the items that `run` has too. Raises `Fault` unless each gets a verdict."""
        renewed, notes = self._renew_stale(baseline, run)
        unconfirmed = []
        for record in self._also_in(run, baseline.decided):
            if record.item not in renewed and self._needs_teams_code(record):
                unconfirmed.append(record)
        if unconfirmed:
            renewed |= self._judged_again(unconfirmed)
        changed = _count_changed(unconfirmed, renewed)
        if changed:
            notes.append(
                f"{plural(changed, 'verdict')} of the baseline changed when your own rule or "
                "benchmark judged it again."
            )
        if not renewed:
            return Rejudged(baseline, notes)
        records = [renewed.get(record.item, record) for record in baseline.records]
        return Rejudged(replace(baseline, records=records), notes)

    def _renew_stale(self, baseline: Run, run: Run) -> tuple[dict[str, Record], list[str]]:
        """Return a new record for each item that is out of date, and notes for the user."""
        renewed = {}
        overtaken = 0
        stale = []
        for record in self.out_of_date(baseline, run):
            if self._is_overtaken(record):
                overtaken += 1
                renewed[record.item] = self._stamp_record(record)
            elif self._is_same_opinion(record):
                renewed[record.item] = self._stamp_record(record)
            else:
                stale.append(record)

        notes = []
        if overtaken:
            notes.append(
                f"Out of date, but left to stand: {plural(overtaken, 'verdict')} of the "
                "baseline, on edits to files that have changed since."
            )
        if stale:
            self._engine.notify(f"judging {plural(len(stale), 'verdict')} of {baseline.path} again")
            renewed |= self._judged_again(stale)
            changed = _count_changed(stale, renewed)
            notes.append(
                f"{plural(len(stale), 'verdict')} of the baseline judged again, being out of date; "
                f"{changed:,} changed."
            )
        return renewed, notes

    def _also_in(self, run: Run, records: Sequence[Record]) -> list[Record]:
        """Keep the records of the checks that both the run and the data set have."""
        shared = {record.key for record in run.records} & self.checks.keys()
        return [record for record in records if record.key in shared]

    def _needs_teams_code(self, record: Record) -> bool:
        """Tell whether only a team's own code can confirm a verdict, by judging it again."""
        if not self.checks[record.key].verifier.calls_teams_code:
            return False
        return _has_replies(record) and not self._is_overtaken(record)

    def _is_overtaken(self, record: Record) -> bool:
        """Tell whether the stored reply would make another edit on today's repository.

        Judging that edit would probably fail it, which would lower the bar.
        """
        case = self._cases[record.key]
        if not case.workspace or record.repository == case.workspace.snapshot.digest:
            return False
        replies = [exchange.reply for exchange in record.exchanges]
        submission = self.benchmark.submission(case, replies)
        edit = "" if submission.refusal else as_diff(submission.files)
        return edit != record.verdict.diff

    def _is_same_opinion(self, record: Record) -> bool:
        """Tell whether an older file's graded verdict still holds: same grader, same statement."""
        check = self.checks[record.key]
        grader = self._judging.grader
        if record.definition or not (check.use and check.verifier.asks_grader and grader):
            return False
        return record.verdict.grader == grader.name and was_stated(check.use, record)

    def _judged_again(self, stale: Sequence[Record]) -> dict[str, Record]:
        """Return the new records, by their items."""
        settings = self._engine.settings
        in_sandbox = []
        first_graded = {}
        other_graded = []
        for record in stale:
            reply = (record.sample, record.variant, record.epoch, record.turn)
            if not self.checks[record.key].verifier.asks_grader:
                in_sandbox.append(record)
            elif reply not in first_graded:
                first_graded[reply] = record
            else:  # these come last, as they would only wait for the first one's call
                other_graded.append(record)

        records = list(self._engine.pool.map(self._judge, in_sandbox))
        graders = Pool(settings.sandbox, settings.calls.max_connections, self._engine.notify)
        with contextlib.closing(graders):
            records += graders.map(self._judge, [*first_graded.values(), *other_graded])
        return {record.item: record for record in records}

    def _judge(self, record: Record, sandbox: Sandbox) -> Record:
        check = self.checks[record.key]
        replies = [exchange.reply for exchange in record.exchanges]
        verdict = self._judging.verdict(self._cases[record.key], check, replies, sandbox)
        if verdict.status == "error":
            raise Fault(f"{record.item}: {verdict.reason}: {verdict.detail}")
        # The rest of the record describes what the model was asked, so it stays.
        verdict = replace(verdict, facts={**check.recorded_facts, **verdict.facts})
        return self._stamp_record(replace(record, verdict=verdict))

    def _stamp_record(self, record: Record) -> Record:
        """Mark a record as one of the present check."""
        check = self.checks[record.key]
        return replace(record, check_hash=check.hash, definition=check.definition)


def _has_replies(record: Record) -> bool:
    return len(record.exchanges) == (record.turn or 1)


def _count_changed(before: Sequence[Record], after: Mapping[str, Record]) -> int:
    return sum(old.verdict.status != after[old.item].verdict.status for old in before)
