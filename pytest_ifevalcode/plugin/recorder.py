"""Turns pytest's reports into records. An item that ends without a verdict is an error."""

from __future__ import annotations

import dataclasses
import json
from collections import Counter
from collections.abc import Mapping, Sequence

import pytest

from ..core.checks import Origin, Reason, Verdict, verdict_from
from ..core.hashing import digest
from ..core.replies import Exchange
from ..core.scores import Record
from ..engine.plan import Item
from .dispatcher import Dispatcher


def record_of(item: Item, verdict: Verdict, exchanges: Sequence[Exchange] = ()) -> Record:
    case, check = item.case, item.check
    return Record(
        item=item.label.nodeid,
        sample=case.id,
        language=case.language,
        check=check.kind,
        verdict=dataclasses.replace(verdict, facts={**check.facts, **verdict.facts}),
        case_checks=dict(
            Counter(each.kind for each in case.checks if each.origin is not Origin.RULE_FILE)
        ),
        check_hash=check.hash,
        sample_hash=digest(case.data),
        exchanges=exchanges,
        variant=case.variant,
        turn=check.turn,
        rule=check.rule,
        epoch=item.epoch,
        tags=tuple(case.tags),
        repository=case.workspace.snapshot.digest if case.workspace else "",
        origin=check.origin,
        definition=check.definition,
        case_rules=dict(
            Counter(each.origin for each in case.checks if each.origin is not Origin.BENCHMARK)
        ),
    )


class Recorder:
    def __init__(self, items: Mapping[str, Item], dispatcher: Dispatcher) -> None:
        self.model_failures = 0
        """How many of pytest's failures are the model's."""
        self._items, self._dispatcher = items, dispatcher
        self._verdicts: dict[str, Verdict] = {}

    @property
    def records(self) -> list[Record]:
        """In the data set's order, whatever order they ran in."""
        return [
            record_of(
                item,
                self._verdicts[nodeid],
                self._dispatcher.exchanges.get(item.label.position, ()),
            )
            for nodeid, item in self._items.items()
            if nodeid in self._verdicts
        ]

    def is_ours(self, report: pytest.TestReport) -> bool:
        return report.nodeid in self._items

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self.is_ours(report):
            return
        self._dispatcher.conversations.release(self._items[report.nodeid])
        if sent := vars(report).pop("ifevalcode_verdict", None):
            verdict = verdict_from(json.loads(sent))
            if verdict.status == "failed":
                self.model_failures += report.failed
            elif verdict.passed and report.failed:
                verdict = _unjudged(report)
        elif report.passed and report.when != "call":
            return
        elif report.skipped and not hasattr(report, "wasxfail"):
            return  # by the user's marker or hook: with no verdict, the run is incomplete
        else:
            verdict = _unjudged(report)
        self._verdicts[report.nodeid] = verdict


def _unjudged(report: pytest.TestReport) -> Verdict:
    """After a worker's crash, or something of the user's such as a fixture."""
    said = report.longreprtext.strip().split("\n")
    errors = [line.removeprefix("E").strip() for line in said if line.startswith("E ")]
    return Verdict("error", Reason.NO_VERDICT, (errors or said)[-1])
