"""Rules that the prompt withholds, each asked for afterwards if the first answer broke it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..core.checks import Case, Origin
from ..core.errors import InputError
from ..core.scores import Meaning, MetricLabel, Record, Score
from .benchmark import FOLLOW_UP, WITHHELD_RULES

_FIRST_VARIANT = "first_variant"


def _is_about_rule(record: Record, member: str | None) -> bool:
    if record.origin is not Origin.FOLLOW_UP or record.rule is None:
        return False
    return member in (None, record.rule.lower())


_OBEYED = Meaning(
    "follow-ups after which the rule was followed", "follow-ups obeyed", "rule", _is_about_rule
)
_BROKE = Meaning(
    "follow-ups that made a passing answer fail its tests",
    covers=lambda record, _: record.origin is Origin.FOLLOW_UP and record.check == "correctness",
)


def with_follow_ups(cases: Sequence[Case]) -> list[Case]:
    """Add a case for each withheld rule.

    They come last, so that their replies are on the way by the time their items run.
    """
    follow_ups = []
    for case in cases:
        for rule, statement in case.data.get(WITHHELD_RULES, {}).items():
            follow_ups.append(_follow_up(case, rule, statement))
    if cases and not follow_ups:
        raise InputError(
            "--ifevalcode-follow-up: no sample has a rule to ask for. It takes a sample of one "
            "turn, and a rule of yours without 'stated: false'."
        )
    return [*cases, *follow_ups]


def _follow_up(case: Case, rule: str, statement: str) -> Case:
    facts = {_FIRST_VARIANT: case.variant}
    checks = []
    for check in case.checks:
        if check.kind == "correctness" or check.rule == rule:
            checks.append(replace(check, turn=2, origin=Origin.FOLLOW_UP, facts=facts))
    variant = f"{case.variant}-after-{rule}" if case.variant else f"after-{rule}"
    data = {**case.data, FOLLOW_UP: statement}
    return replace(case, checks=checks, data=data, variant=variant, trigger=(case.variant, rule))


def follow_up_scores(first: Sequence[Record], later: Sequence[Record]) -> Iterator[Score]:
    """Score the follow-ups, given the records of the first answers and of the later ones."""
    test_passes = defaultdict(list)
    for record in (*first, *later):
        if record.check == "correctness":
            test_passes[record.variant].append(record.verdict.passed)
    for record in later:
        if record.check == "instruction":
            yield MetricLabel("follow_up_obeyed", meaning=_OBEYED).score(record.verdict.passed)
            label = MetricLabel("follow_up", member=str(record.rule).lower(), meaning=_OBEYED)
            yield label.score(record.verdict.passed)
    first_variants = {record.variant: record.verdict.facts[_FIRST_VARIANT] for record in later}
    for variant, first_variant in first_variants.items():
        before = test_passes[first_variant]
        after = test_passes[variant]
        if before and after and all(before):
            label = MetricLabel("follow_up_broke_tests", meaning=_BROKE)
            yield label.score(not all(after), higher_is_better=False)
