"""The one grouping of metrics, from which every report takes its tables and charts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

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
    minor: bool
    """Whether it says too little to get a table or a chart of its own."""

    @property
    def title(self) -> str:
        endings = {Axis.LANGUAGE: " by language", Axis.MEMBER: "", Axis.DRAWS: " pass@k"}
        return self.subject + endings[self.axis]


def grouped(metrics: Mapping[str, Metric]) -> tuple[list[str], list[Section]]:
    """The names of the main metrics, and the sections that hold the others."""
    main = []
    found: dict[tuple[str, Axis], dict[str, str]] = defaultdict(dict)
    for name, metric in metrics.items():
        label = metric.label
        if metric.source is not None:
            # There is a pass@k for every k, language and group: too many to show.
            if label.language is None and label.member is None:
                # Of two names for one pass@k, the first is the fuller.
                found[metric.source, Axis.DRAWS].setdefault(str(label.k), name)
        elif label.member is not None:
            found[label.group, Axis.MEMBER][label.member] = name
        elif label.language is not None:
            found[label.subject, Axis.LANGUAGE][label.language] = name
        else:
            main.append(name)
    return main, [
        Section(
            subject,
            axis,
            {label: members[label] for label in sorted(members, key=in_number_order)},
            # A single language's score is the main one again.
            minor=(axis is Axis.LANGUAGE and len(members) == 1)
            or (axis is Axis.DRAWS and not metrics[subject].label.headline),
        )
        for (subject, axis), members in found.items()
    ]
