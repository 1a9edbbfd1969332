"""The one grouping of metrics, from which every report takes its tables and charts."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ..core.scores import Meaning, Record
from ..stats.metrics import Metric
from .figures import in_number_order


class Axis(Enum):
    """What tells a section's metrics apart."""

    LANGUAGE = auto()
    MEMBER = auto()
    DRAWS = auto()


@dataclass(frozen=True)
class Section:
    subject: str
    """The name of the metric, or of the group, that it breaks down."""
    axis: Axis
    members: Mapping[str, str]
    """Metric names, by the label of their row."""
    meaning: Meaning
    minor: bool
    """Whether it says too little to get a table or a chart of its own."""

    @property
    def by(self) -> str:
        """What its members are, in words. Empty if the benchmark does not say."""
        built_in = {Axis.LANGUAGE: "language", Axis.DRAWS: "number of draws"}
        return built_in.get(self.axis, self.meaning.by)

    @property
    def title(self) -> str:
        if self.axis is Axis.DRAWS:
            return f"{self.subject} pass@k"
        name = self.meaning.name if self.axis is Axis.MEMBER else ""
        return f"{name or self.subject} by {self.by}" if self.by else self.subject

    @property
    def about(self) -> str:
        return "at least one of k draws passes" if self.axis is Axis.DRAWS else self.meaning.about


def group_metrics(metrics: Mapping[str, Metric]) -> tuple[list[str], list[Section]]:
    """The names of the main metrics, and the sections that hold the others."""
    main = []
    groups: dict[tuple[str, Axis], dict[str, str]] = defaultdict(dict)
    for name, metric in metrics.items():
        label = metric.label
        if metric.source is not None:
            # There is a pass@k for every k, language and group: too many to show.
            if label.language is None and label.member is None:
                # Of two names for one pass@k, the first is the fuller.
                groups[metric.source, Axis.DRAWS].setdefault(str(label.k), name)
        elif label.member is not None:
            groups[label.group, Axis.MEMBER][label.member] = name
        elif label.language is not None:
            groups[label.subject, Axis.LANGUAGE][label.language] = name
        else:
            main.append(name)
    sections = []
    for (subject, axis), members in groups.items():
        sections.append(_section(subject, axis, members, metrics))
    return main, sections


def counts_towards(record: Record, metric: Metric) -> bool:
    label = metric.label
    return record.sample in metric.samples and label.meaning.covers(record, label.member)


def _section(
    subject: str, axis: Axis, members: Mapping[str, str], metrics: Mapping[str, Metric]
) -> Section:
    first_label = next(iter(members))
    meaning = metrics[members[first_label]].label.meaning
    if axis is Axis.DRAWS:
        minor = not metrics[subject].label.headline
    else:  # one language, or one point of a curve, is the main score again
        is_curve = bool(meaning.by and first_label[:1].isdigit())
        minor = len(members) == 1 and (axis is Axis.LANGUAGE or is_curve)
    ordered = {label: members[label] for label in sorted(members, key=in_number_order)}
    return Section(subject, axis, ordered, meaning, minor)
