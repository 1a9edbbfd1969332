"""Chooses the charts of a report, and works out where their marks go."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...core.scores import RULE
from ...stats.metrics import Metric
from ..sections import Axis, Section
from ..view import RunView, ScoresView
from .breakdowns import by_failure_reason, by_instruction_type

_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")
_MOST_BARS = 60
_LABEL_ROOM = 3  # percent of the axis, for each character


@dataclass(frozen=True)
class Mark:
    """A value and the ends of its interval, each from 0 to 100 along the axis."""

    at: float
    low: float
    high: float
    metric: Metric


@dataclass(frozen=True)
class Series:
    label: str
    color: str
    marks: Mapping[str, Mark]
    """By member."""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    members: Sequence[str]
    series: Sequence[Series]
    ticks: Sequence[tuple[float, str]]
    zero: float
    places: Mapping[str, float]
    """For a curve, each member's place from 0 to 100. Empty for bars."""
    filters: Mapping[str, str]
    """What a click on a member sets the table's filters to. "*" stands for the member."""

    @property
    def labelled(self) -> Sequence[str]:
        """The members that fit along a curve's axis."""
        kept = [self.members[0]]
        for member in self.members[1:]:
            if self.places[member] - self.places[kept[-1]] >= _LABEL_ROOM * (len(member) + 1):
                kept.append(member)
        return kept


_Scores = Sequence[tuple[str, str, Mapping[str, Metric]]]
"""For each series: its label, its colour, and its metrics by member."""


def scoreboard(view: ScoresView) -> list[Chart]:
    """One chart for each main metric, with a single member."""
    scores = [(each.label, _color(number), each.metrics) for number, each in enumerate(view.runs)]
    return [_chart(name, "", [name], scores) for name in view.main]


def charts(view: ScoresView, baseline: RunView | None) -> list[Chart]:
    drawn = [(baseline, "before")] if baseline else []
    drawn += [(entry, _color(number)) for number, entry in enumerate(view.runs) if entry.metrics]
    found = []
    for section in view.major_sections:
        names, filters = section.members, _filters(section)
        scores: _Scores = [
            (e.label, color, {each: e.metrics[n] for each, n in names.items() if n in e.metrics})
            for e, color in drawn
            if any(name in e.metrics for name in names.values())
        ]
        curve = len(names) > 1 and all(map(_NUMBER.fullmatch, names))
        ends = [names[end(names, key=float)] for end in (min, max) if curve]
        caption = f"From {ends[0]} to {ends[1]}." if curve else ""
        found.append(_chart(section.title, caption, list(names), scores, filters, curve=curve))
    runs = [entry.run for entry, _ in drawn]
    for breakdown in (by_instruction_type(runs), by_failure_reason(runs)):
        if breakdown.members:
            scores = [
                (entry.label, color, metrics)
                for (entry, color), metrics in zip(drawn, breakdown.metrics, strict=True)
            ]
            found.append(
                _chart(
                    breakdown.title, breakdown.caption, breakdown.members, scores, breakdown.filters
                )
            )
    return found


def _filters(section: Section) -> dict[str, str]:
    if section.axis is Axis.LANGUAGE:
        return {"language": "*", "check": section.subject}
    return {"rule": "*"} if (section.axis, section.subject) == (Axis.MEMBER, RULE) else {}


def _color(number: int) -> str:
    return f"run{number % 8}"


def _chart(
    title: str,
    caption: str,
    members: Sequence[str],
    scores: _Scores,
    filters: Mapping[str, str] | None = None,
    *,
    curve: bool = False,
) -> Chart:
    if curve:
        members = sorted(members, key=float)
    elif len(members) > _MOST_BARS:
        caption += f" The first {_MOST_BARS} of {len(members):,} are shown."
        members = members[:_MOST_BARS]
    metrics = [each[member] for *_, each in scores for member in members if member in each]
    if metrics and not any(metric.higher_is_better for metric in metrics):
        caption += " Less is better."
    ticks = _ticks(metrics, zoom=len(members) > 1)

    def along(value: float) -> float:
        return _share(value, ticks[0], ticks[-1])

    def marks(by_member: Mapping[str, Metric]) -> dict[str, Mark]:
        return {
            member: Mark(along(metric.value or 0), along(ends[0]), along(ends[1]), metric)
            for member in members
            if (metric := by_member.get(member)) and (ends := metric.interval)
        }

    percent = all(metric.percent for metric in metrics)
    return Chart(
        title=title,
        caption=caption.strip(),
        members=members,
        series=[Series(label, color, marks(each)) for label, color, each in scores],
        ticks=[(along(tick), f"{100 * tick:g}%" if percent else f"{tick:g}") for tick in ticks],
        zero=along(0),
        places={m: _share(float(m), float(members[0]), float(members[-1])) for m in members}
        if curve
        else {},
        filters=filters or {},
    )


def _ticks(metrics: Sequence[Metric], *, zoom: bool) -> list[float]:
    """Round values that span zero and every interval.

    Percentages get all of 0 to 100, except that `zoom` closes in on those of which less is better.
    """
    ends = [0.0, *(end for metric in metrics for end in metric.interval or ())]
    rates = any(each.percent and (each.higher_is_better or not zoom) for each in metrics)
    if rates or not any(ends):
        ends.append(1)
    rough = (max(ends) - min(ends)) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * each for each in (1, 2, 2.5, 5, 10) if unit * each >= rough * 0.999)
    first, last = math.floor(min(ends) / step), math.ceil(max(ends) / step - 1e-9)
    return [round(step * number, 10) for number in range(first, last + 1)]


def _share(value: float, start: float, end: float) -> float:
    return round(100 * (value - start) / (end - start or 1), 2)
