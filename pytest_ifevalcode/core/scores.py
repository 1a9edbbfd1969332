"""A run's records, and what they earn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .checks import Kind, Origin, Verdict
from .replies import (
    Exchange,
)


@dataclass(frozen=True)
class Record:
    """A verdict with its place in the run: one line of the results file."""

    item: str
    """The node id."""
    sample: str
    language: str
    check: Kind
    verdict: Verdict
    """Its facts include those of the check."""
    case_checks: Mapping[str, int]
    """How many checks of each kind the case has, selected or not, apart from a rule file's."""
    check_hash: str
    sample_hash: str
    exchanges: Sequence[Exchange] = ()
    """The conversation up to the judged reply."""
    variant: str = ""
    turn: int | None = None
    rule: str | None = None
    epoch: int = 1
    origin: Origin = Origin.BENCHMARK
    case_rules: Mapping[Origin, int] = field(default_factory=dict)
    """How many of the team's rules the case has, selected or not."""


@dataclass(frozen=True)
class Score:
    """One sample's share of a metric, whose value is sum(earned) / sum(possible)."""

    metric: str
    earned: float
    possible: float = 1
    percent: bool = True
    higher_is_better: bool = True
