"""Rules that the prompt withholds, each asked for afterwards if the first answer broke it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..core.checks import Case, Origin
from ..core.errors import InputError
from ..core.scores import Meaning, MetricLabel, Record, Score
from .benchmark import FOLLOW_UP, WITHHELD_RULES

_FIRST_VARIANT = "first_variant"
_OBEYED = Meaning(
    "follow-ups after which the rule was followed",
    "follow-ups obeyed",
    "rule",
    lambda record, member: (
        record.origin is Origin.FOLLOW_UP
        and record.rule is not None
        and member in (None, record.rule.lower())
    ),
)
_BROKE = Meaning(
    "follow-ups that made a passing answer fail its tests",
    covers=lambda record, _: record.origin is Origin.FOLLOW_UP and record.check == "correctness",
)


def with_follow_ups(cases: Sequence[Case]) -> list[Case]:
    """They come last, so that their replies are on the way by the time their items run."""
    if not (later := [each for case in cases for each in _follow_ups(case)]) and cases:
        raise InputError(
            "--ifevalcode-follow-up: no sample has a rule to ask for. It takes a sample of one "
            "turn, and a rule of yours without 'stated: false'."
        )
    return [*cases, *later]


def _follow_ups(case: Case) -> Iterator[Case]:
    for rule, statement in case.data.get(WITHHELD_RULES, {}).items():
        again = (each for each in case.checks if each.kind == "correctness" or each.rule == rule)
        facts = {_FIRST_VARIANT: case.variant}
        yield replace(
            case,
            checks=[replace(each, turn=2, origin=Origin.FOLLOW_UP, facts=facts) for each in again],
            data={**case.data, FOLLOW_UP: statement},
            variant="-".join(filter(None, (case.variant, "after", rule))),
            trigger=(case.variant, rule),
        )


def follow_up_scores(first: Sequence[Record], later: Sequence[Record]) -> Iterator[Score]:
    tests = defaultdict(list)
    for record in (*first, *later):
        if record.check == "correctness":
            tests[record.variant].append(record.verdict.passed)
    for record in later:
        if record.check == "instruction":
            yield MetricLabel("follow_up_obeyed", meaning=_OBEYED).score(record.verdict.passed)
            label = MetricLabel("follow_up", member=str(record.rule).lower(), meaning=_OBEYED)
            yield label.score(record.verdict.passed)
    firsts = {record.variant: record.verdict.facts[_FIRST_VARIANT] for record in later}
    for variant, first_variant in firsts.items():
        if (after := tests[variant]) and (before := tests[first_variant]) and all(before):
            label = MetricLabel("follow_up_broke_tests", meaning=_BROKE)
            yield label.score(not all(after), higher_is_better=False)
