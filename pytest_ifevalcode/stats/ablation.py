"""Works out what leaving one part of the guidance out did, allowing for the number of parts.

A part is named by the gate's exact test, on both sides. All parts, and both tests and rules, share
5% of false alarms by Bonferroni's method, and the intervals are widened to the same level.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist, fmean, pvariance

from ..core.replies import Reply
from ..runs.run import Run
from .change import Change
from .comparison import compare
from .family import FALSE_ALARMS
from .metrics import Scorer, measure

NEGLIGIBLE = 0.10
"""A part has no effect to speak of only if a change of this size is ruled out, both ways."""
_TESTS = "correctness"
_RULES = ("rules_followed", "instruction")


class PartRating(StrEnum):
    HELPS = "helps"
    HARMS = "harms"
    MIXED = "helps and harms"
    NO_EFFECT = "no effect"
    UNKNOWN = "too few draws to tell"


@dataclass(frozen=True)
class Effect:
    """A change and its interval. 0.01 is one point or, for a cost, one percent."""

    change: float
    low: float
    high: float
    is_clear: bool
    """Whether it is more than noise."""


@dataclass(frozen=True)
class PartEffects:
    """What happened without one part, on the samples that it reached."""

    tests: Effect | None
    rules: Effect | None
    cost: Effect | None

    @property
    def finding(self) -> PartRating:
        """Cost has no say, as any part that is left out saves its own tokens."""
        effects = [effect for effect in (self.tests, self.rules) if effect]
        helps = any(effect.is_clear and effect.change < 0 for effect in effects)
        harms = any(effect.is_clear and effect.change > 0 for effect in effects)
        if helps and harms:
            return PartRating.MIXED
        if helps:
            return PartRating.HELPS
        if harms:
            return PartRating.HARMS
        largest = max((max(-effect.low, effect.high) for effect in effects), default=math.inf)
        return PartRating.NO_EFFECT if largest < NEGLIGIBLE else PartRating.UNKNOWN


def worth_of(whole: Run, without: Run, scorer: Scorer, parts: int) -> PartEffects:
    """Compare the run that lacks a part with the whole one, as one of so many parts."""
    metrics = measure(whole, scorer)
    rules_metric = next((name for name in _RULES if name in metrics), "")
    columns = max((_TESTS in metrics) + bool(rules_metric), 1)
    tail = FALSE_ALARMS / (2 * parts * columns)
    changes = compare(whole, without, scorer).metrics
    return PartEffects(
        tests=effect_on_score(changes.get(_TESTS), tail),
        rules=effect_on_score(changes.get(rules_metric), tail),
        cost=_effect_on_cost(whole, without, tail),
    )


def effect_on_score(change: Change | None, tail: float) -> Effect | None:
    """Estimate the change. `tail` is the chance of a false alarm in each direction."""
    if change is None:
        return None
    differences = []
    for sample, draws in change.before.samples.items():
        pairs = zip(draws, change.after.samples[sample], strict=False)
        for (old_earned, old_possible), (new_earned, new_possible) in pairs:
            if old_possible and new_possible:
                differences.append(new_earned / new_possible - old_earned / old_possible)
    if not differences:
        return None
    mean = fmean(differences)
    z = NormalDist().inv_cdf(1 - tail)
    low = _limit(differences, z, end=-1)
    high = _limit(differences, z, end=1)
    # The exact test alone decides whether 0 is inside, so the two never disagree.
    if mean < 0 and change.p_value <= tail:
        return Effect(mean, low, min(high, 0), is_clear=True)
    if mean > 0 and change.swap_sides().p_value <= tail:
        return Effect(mean, max(low, 0), high, is_clear=True)
    return Effect(mean, min(low, 0), max(high, 0), is_clear=False)


def _limit(differences: Sequence[float], z: float, end: int) -> float:
    """Find one limit of a score interval, like Wilson's, for values between -1 and 1.

    A true mean that lies towards `end` is taken to come from draws at that end which were not seen.
    So the interval stays wide when a few draws happen to agree.
    """
    mean = fmean(differences)
    spread = pvariance(differences)
    gap = end - mean
    if not gap:
        return end
    # With a share w of such draws, n (w gap)^2 = z^2 (1 - w) (spread + w gap^2) at the limit.
    square = (len(differences) + z**2) * gap**2
    linear = z**2 * (spread - gap**2)
    share = (math.sqrt(linear**2 + 4 * square * z**2 * spread) - linear) / (2 * square)
    return mean + share * gap


def _effect_on_cost(whole: Run, without: Run, tail: float) -> Effect | None:
    """Measure the change in cost: in dollars if every reply has a price, and else in tokens."""
    before = whole.conversations()
    pairs = []
    for key, turns in without.conversations().items():
        if key in before:
            old = [exchange.reply for exchange in before[key].values()]
            new = [exchange.reply for exchange in turns.values()]
            pairs.append((old, new))
    is_priced = all(reply.cost for old, new in pairs for reply in old + new)

    def cost_of(replies: Sequence[Reply]) -> float:
        if is_priced:
            return math.fsum(reply.cost or 0 for reply in replies)
        return sum(reply.input_tokens + reply.output_tokens for reply in replies)

    usual = fmean(cost_of(old) for old, _ in pairs) if pairs else 0
    if not usual:
        return None
    rises = [(cost_of(new) - cost_of(old)) / usual for old, new in pairs]
    mean = fmean(rises)
    z = NormalDist().inv_cdf(1 - tail)
    if len(rises) <= z**2:
        return Effect(mean, -1, math.inf, is_clear=False)
    margin = z * math.sqrt(pvariance(rises) / (len(rises) - z**2))  # a score interval again
    return Effect(mean, max(mean - margin, -1), mean + margin, is_clear=abs(mean) > margin)
