"""A run's records, and what they earn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .checks import CheckKey as CheckKey
from .checks import Kind, Origin, Verdict
from .replies import Exchange

SOURCE = "source"
"""Among a verdict's facts: the passage of a guide that its rule came from."""
BY_TAG = "_by_tag"
"""Ends the subject of a group that breaks a headline metric down by the samples' tags."""


@dataclass(frozen=True)
class Record:
    """A verdict, and the item that it is about: one line of the results file."""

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
    tags: Sequence[str] = ()
    repository: str = ""
    """The digest of the files that the answer was to edit."""
    definition: str = ""
    """For a team's rule: a hash of what it checks, which a new name leaves as it is."""

    @property
    def key(self) -> CheckKey:
        """Identify the check in any run. A node id cannot, as it varies with the epochs."""
        return self.sample, self.variant, self.turn, self.check, self.rule

    @property
    def source(self) -> str:
        """The passage that a team's rule came from. It is empty if the rule names none."""
        if self.origin is Origin.BENCHMARK:
            return ""
        return str(self.verdict.facts.get(SOURCE, ""))

    def without(self, dropped_records: Collection[Record]) -> Record:
        """Return the record as if its case never had the checks of these other records."""
        kinds = [
            dropped_record.check
            for dropped_record in dropped_records
            if dropped_record.origin is not Origin.RULE_FILE
        ]
        origins = [dropped_record.origin for dropped_record in dropped_records]
        return replace(
            self,
            case_checks=Counter(self.case_checks) - Counter[str](kinds),
            case_rules=Counter(self.case_rules) - Counter(origins),
        )


@dataclass(frozen=True)
class Score:
    """One sample's share of a metric, whose value is sum(earned) / sum(possible)."""

    metric: str
    earned: float
    possible: float = 1
    percent: bool = True
    higher_is_better: bool = True
    label: MetricLabel | None = field(default=None, kw_only=True, compare=False)
    """What the metric is. A team's benchmark gives only the name."""
    ceiling: float | None = field(default=None, kw_only=True)
    """The most that a score which is not a percentage could have been."""


@dataclass(frozen=True)
class Meaning:
    """A metric in words, so that a report reads without the manual."""

    about: str = ""
    """What it counts, as a short phrase."""
    name: str = ""
    by: str = ""
    """A group's table and chart are titled "NAME by BY", where BY is what its members are."""
    covers: Callable[[Record, str | None], bool] = lambda record, member: True
    """Whether an item of one of its samples counts towards it, or towards that member."""


@dataclass(frozen=True)
class MetricLabel:
    """What a metric measures, and over which part of a run. Its name is built from this."""

    subject: str
    """Such as "correctness", or "rule" for the group that has a member for each rule."""
    language: str | None = None
    member: str | None = None
    headline: bool = False
    """Whether it is gated by default."""
    k: int | None = None
    """For the chance that k draws include a pass."""
    around_pass_at: tuple[str, ...] = ()
    """For a metric that is itself called a pass@1: the parts of its name around that word."""
    meaning: Meaning = field(default=Meaning(), compare=False, kw_only=True)

    @classmethod
    def pass_at_1(
        cls,
        prefix: str = "",
        suffix: str = "",
        member: str | None = None,
        meaning: Meaning | None = None,
    ) -> MetricLabel:
        around = (prefix, suffix if member is None else f"{suffix}:{member}")
        meaning = meaning or CORRECTNESS.meaning
        return cls(f"{prefix}pass@1{suffix}", member=member, around_pass_at=around, meaning=meaning)

    @property
    def group(self) -> str:
        """The name that it shares with the other members."""
        return self.subject if self.language is None else f"{self.language}_{self.subject}"

    @property
    def name(self) -> str:
        name = self.group if self.member is None else f"{self.group}:{self.member}"
        if self.k is None:
            return name
        prefix, suffix = self.around_pass_at or (f"{name}_", "")
        return f"{prefix}pass@{self.k}{suffix}"

    def for_language(self, language: str) -> MetricLabel:
        return MetricLabel(self.subject, language, self.member, meaning=self.meaning)

    def for_tag(self, tag: str) -> MetricLabel:
        whole = self.meaning
        meaning = Meaning(
            whole.about, self.subject, "tag", lambda record, _: whole.covers(record, None)
        )
        return MetricLabel(f"{self.subject}{BY_TAG}", member=tag, meaning=meaning)

    def at(self, k: int) -> MetricLabel:
        return replace(self, k=k, headline=False)

    def score(
        self,
        earned: float,
        possible: float = 1,
        *,
        percent: bool = True,
        higher_is_better: bool = True,
    ) -> Score:
        return Score(self.name, earned, possible, percent, higher_is_better, label=self)


def of_kind(kind: Kind, about: str) -> Meaning:
    return Meaning(about, covers=lambda record, _: record.check == kind)


OVERALL = MetricLabel(
    "overall_accuracy", headline=True, meaning=Meaning("works and follows every instruction")
)
CORRECTNESS = MetricLabel(
    "correctness", headline=True, meaning=of_kind("correctness", "passes its tests")
)
INSTRUCTION = MetricLabel(
    "instruction", headline=True, meaning=of_kind("instruction", "follows every instruction")
)
RULE = "rule"
"""The subject of the group that has a member for each rule."""
BY_RULE = Meaning(
    "answers that follow the rule",
    "instructions followed",
    "rule",
    lambda record, member: str(record.rule).lower() == str(member).lower(),
)


def standard_scores(records: Sequence[Record]) -> Iterator[Score]:
    """IFEvalCode's metrics, each only if all the checks behind it were selected."""
    if not records:
        return
    first = records[0]
    passed_by_label = {}
    labels = {"correctness": CORRECTNESS, "instruction": INSTRUCTION}
    for kind, expected in first.case_checks.items():
        passes = [record.verdict.passed for record in records if record.check == kind]
        if len(passes) == expected:
            passed_by_label[labels.get(kind) or MetricLabel(kind, headline=True)] = all(passes)
    if len(passed_by_label) == len(first.case_checks):
        passed_by_label = {OVERALL: all(passed_by_label.values()), **passed_by_label}
    for label, passed in passed_by_label.items():
        yield label.score(passed)
        yield label.for_language(first.language).score(passed)
