"""What a change of guidance did: the tests, each rule and the cost, before and after."""

from collections.abc import Iterator
from typing import NamedTuple

from ..core.scores import CORRECTNESS, RULE
from ..stats.change import Change
from ..stats.comparison import Comparison
from ..stats.spending import Spending
from .figures import dollars, format_value, moved_by

EFFECT_HEADS = ("before", "after", "change", "95% interval")


class EffectRow(NamedTuple):
    """A row of the table: its name, a cell for each of `EFFECT_HEADS`, and what stands beside."""

    name: str
    before: str
    after: str
    difference: str
    interval: str = ""
    source: str = ""
    """For a rule that got worse: the passage of the guide that it came from, if it has one."""

    @property
    def cells(self) -> tuple[str, ...]:
        return self.before, self.after, self.difference, self.interval

    @property
    def is_unmoved_rule(self) -> bool:
        return self.name.startswith(f"{RULE}:") and self.before == self.after


def effects_of(comparison: Comparison) -> Iterator[EffectRow]:
    """List what a change did to the tests and the rules. The rules that fell most come first."""
    tests = comparison.metrics.get(CORRECTNESS.name)
    if tests:
        yield _scored("tests passed", tests)
    rules = [change for change in comparison.metrics.values() if _is_of_one_rule(change)]
    sources = {}
    for pair in [*comparison.broke, *comparison.flaky]:
        sources[pair.worst.rule] = pair.worst.source
    for change in sorted(rules, key=lambda change: change.difference):
        source = sources.get(change.after.label.member, "") if change.difference < 0 else ""
        yield _scored(change.after.name, change)._replace(source=source)
    yield from _costs(comparison.guidance.spent_before, comparison.guidance.spent_after)


def _is_of_one_rule(change: Change) -> bool:
    label = change.after.label
    return label.group == RULE and label.member is not None and label.k is None


def _scored(name: str, change: Change) -> EffectRow:
    before = format_value(change.before, change.before.value)
    after = format_value(change.after, change.after.value)
    return EffectRow(name, before, after, *moved_by(change))


def _costs(before: Spending | None, after: Spending | None) -> Iterator[EffectRow]:
    if not (before and after and before.draws and after.draws):
        return
    old_cost = before.cost_per_sample
    new_cost = after.cost_per_sample
    yield EffectRow(
        "cost a sample", dollars(old_cost), dollars(new_cost), _growth(old_cost, new_cost)
    )
    old_tokens = _tokens_per_sample(before)
    new_tokens = _tokens_per_sample(after)
    if old_tokens or new_tokens:
        growth = _growth(old_tokens, new_tokens)
        yield EffectRow("tokens a sample", f"{old_tokens:,.0f}", f"{new_tokens:,.0f}", growth)


def _tokens_per_sample(spending: Spending) -> float:
    tokens = sum(reply.input_tokens + reply.output_tokens for reply in spending.replies)
    return tokens / spending.draws


def _growth(before: float | None, after: float | None) -> str:
    if not before or after is None:
        return ""
    return f"{after / before - 1:+z.1%}"
