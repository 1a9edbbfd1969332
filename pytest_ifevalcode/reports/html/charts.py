"""Chooses the charts of a report, and works out where their marks go."""

import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from ...stats.change import Change
from ...stats.metrics import Metric
from ..view import RunView, ScoresView
from .breakdowns import by_failure_reason, by_instruction_type

_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")
_T = TypeVar("_T")
_MOST_BARS = 60
_LONGEST_STATEMENT = 140
_LABEL_ROOM = 3  # percent of the axis, for each character


@dataclass(frozen=True)
class Mark:
    """A value and the ends of its interval, each from 0 to 100 along the axis."""

    at: float
    low: float
    high: float
    metric: Metric

    @classmethod
    def of(cls, metric: Metric, ticks: Sequence[float]) -> Self:
        low, high = metric.interval or (0, 0)
        return cls(along(metric.value or 0, ticks), along(low, ticks), along(high, ticks), metric)


@dataclass(frozen=True)
class Series:
    """One run's part of a chart."""

    label: str
    color: str
    metrics: Mapping[str, Metric]
    """By member."""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """For the members that are drawn. `_chart` adds them once it has chosen the axis."""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    members: Sequence[str]
    series: Sequence[Series]
    ticks: Sequence[tuple[float, str]]
    zero: float
    positions: Mapping[str, float]
    """For a curve, each member's position from 0 to 100. Empty for bars."""
    by: str = ""
    """What the members are."""
    changes: Mapping[str, Change] = field(default_factory=dict)
    """Against the baseline, by member."""
    statements: Mapping[str, str] = field(default_factory=dict)
    """What each member asks for, where the members are rules."""

    def bar(self, member: str) -> str:
        """Name a member's bar, for the page's address."""
        return f"{self.title}: {member}"

    @property
    def labelled(self) -> Sequence[str]:
        """The members that fit along a curve's axis."""
        labelled_members = [self.members[0]]
        for member in self.members[1:]:
            if self.positions[member] - self.positions[labelled_members[-1]] >= _LABEL_ROOM * (
                len(member) + 1
            ):
                labelled_members.append(member)
        return labelled_members


def scoreboard(view: ScoresView) -> list[Chart]:
    """Make one chart for each main metric, with a single member."""
    scores = []
    all_metrics: dict[str, Metric] = {}
    for number, entry in enumerate(view.runs):
        scores.append(Series(entry.label, color_of(number), entry.metrics))
        all_metrics.update(entry.metrics)
    return [
        _chart(name, all_metrics[name].label.meaning.about, [name], scores) for name in view.main
    ]


def charts(
    view: ScoresView, baseline: RunView | None, changes: Mapping[str, Change] | None = None
) -> list[Chart]:
    """Make a chart for each major section, and for the breakdowns that every benchmark has."""
    drawn = [(baseline, "before")] if baseline else []
    drawn += [(entry, color_of(number)) for number, entry in enumerate(view.runs) if entry.metrics]
    statements = _statements(view)
    all_charts = []
    for section in view.major_sections:
        members = section.members
        scores = []
        for entry, color in drawn:
            metrics = _by_member(entry.metrics, members)
            if metrics:
                scores.append(Series(entry.label, color, metrics))
        is_curve = len(members) > 1 and all(_NUMBER.fullmatch(member) for member in members)
        chart = _chart(section.title, section.about, list(members), scores, is_curve=is_curve)
        if "rule" in (section.by, section.subject):
            chart = replace(chart, statements=statements)
        all_charts.append(replace(chart, by=section.by, changes=_by_member(changes or {}, members)))

    runs = [entry.run for entry, _ in drawn]
    for breakdown in (by_instruction_type(runs), by_failure_reason(runs)):
        if breakdown.members:
            scores = []
            for (entry, color), by_member in zip(drawn, breakdown.metrics, strict=True):
                scores.append(Series(entry.label, color, by_member))
            all_charts.append(_chart(breakdown.title, breakdown.about, breakdown.members, scores))
    return all_charts


def color_of(run: int) -> str:
    return f"run{run % 8}"


def _statements(view: ScoresView) -> dict[str, str]:
    """Put each rule into words. One whose parameters vary between samples gets an example."""
    wordings: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in view.runs:
        for record in entry.run.records:
            if record.rule and record.verdict.statement:
                wordings[record.rule][record.verdict.statement] += 1
    statements = {}
    for rule, uses in wordings.items():
        commonest = textwrap.shorten(uses.most_common(1)[0][0], _LONGEST_STATEMENT)
        statements[rule] = commonest if len(uses) == 1 else f"For example: {commonest}"
    return statements


def _by_member(by_name: Mapping[str, _T], members: Mapping[str, str]) -> dict[str, _T]:
    return {member: by_name[name] for member, name in members.items() if name in by_name}


def _chart(
    title: str,
    about: str,
    members: Sequence[str],
    scores: Sequence[Series],
    *,
    is_curve: bool = False,
) -> Chart:
    remarks = [about] if about else []
    if is_curve:
        members = sorted(members, key=float)
    elif len(members) > _MOST_BARS:
        remarks.append(f"the first {_MOST_BARS} of {len(members):,} are shown")
        members = members[:_MOST_BARS]
    metrics = []
    for run in scores:
        metrics += [run.metrics[member] for member in members if member in run.metrics]
    if metrics and not any(metric.higher_is_better for metric in metrics):
        remarks.append("less is better")
    ticks = score_ticks(metrics, zoom=len(members) > 1)
    series = []
    for run in scores:
        marks = {}
        for member in members:
            metric = run.metrics.get(member)
            if metric and metric.interval:
                marks[member] = Mark.of(metric, ticks)
        series.append(replace(run, marks=marks))
    numbers = [float(member) for member in members] if is_curve else []
    return Chart(
        title=title,
        caption="; ".join(remarks),
        members=members,
        series=series,
        ticks=tick_labels(ticks, metrics),
        zero=along(0, ticks),
        positions={member: along(float(member), numbers) for member in members if is_curve},
    )


def score_ticks(metrics: Sequence[Metric], *, zoom: bool) -> list[float]:
    """Choose ticks that span zero and every interval.

    Percentages get all of 0 to 100, except that `zoom` closes in on those of which less is better.
    """
    ends = [0.0]
    for metric in metrics:
        ends += metric.interval or ()
    has_rates = any(metric.percent and (metric.higher_is_better or not zoom) for metric in metrics)
    if has_rates or not any(ends):
        ends.append(1)
    return round_ticks(min(ends), max(ends))


def round_ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    round_steps = [unit * factor for factor in (1, 2, 2.5, 5, 10)]
    step = min(step for step in round_steps if step >= rough * 0.999)
    first = math.floor(low / step)
    last = math.ceil(high / step - 1e-9)
    return [round(step * number, 14) for number in range(first, last + 1)]


def tick_labels(ticks: Sequence[float], metrics: Sequence[Metric]) -> list[tuple[float, str]]:
    percent = all(metric.percent for metric in metrics)
    return [(along(tick, ticks), f"{100 * tick:g}%" if percent else f"{tick:g}") for tick in ticks]


def along(value: float, ticks: Sequence[float]) -> float:
    """Give a value's position from 0, at the first tick, to 100, at the last."""
    return round(100 * (value - ticks[0]) / (ticks[-1] - ticks[0] or 1), 2)
