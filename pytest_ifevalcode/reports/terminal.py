"""Scores and the gate's decision, for the terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.scores import CORRECTNESS, INSTRUCTION, OVERALL
from ..core.text import plural
from ..runs.run import Run
from ..stats.comparison import Pair
from ..stats.gate import Decision
from ..stats.metrics import Metric, Scorer
from .figures import CHANGE_HEADS, DETECTS, LEGEND, figures
from .page import Page, aligned
from .sections import Axis
from .view import ChangesView, GateView, ScoresView

_COLUMNS = (OVERALL.name, CORRECTNESS.name, INSTRUCTION.name)
_MOST_ITEMS = 5


def summary(run: Run, scorer: Scorer, *, color: bool, width: int) -> str:
    view = ScoresView.of([run], scorer)
    (entry,) = view.runs
    page = Page(color=color, width=width)
    page.say(entry.title, "bold")
    page.tell(view.warnings)
    if entry.metrics:
        _scores(page, view, entry.metrics)
    page.gap()
    page.tell(entry.totals)
    return str(page)


def side_by_side(runs: Sequence[Run], scorer: Scorer, *, color: bool, width: int) -> str:
    view = ScoresView.of(runs, scorer)
    page = Page(color=color, width=width)
    page.tell(view.warnings)
    rows: list[tuple[str, str | None]] = [(name, name) for name in view.main]
    for section in view.major_sections:
        rows.append((f"{section.title}:", None))
        rows += [(f"  {label}", name) for label, name in section.members.items()]
    if rows:
        columns = [
            aligned([figures(e.metrics.get(name)) if name else ("", "", "") for _, name in rows])
            for e in view.runs
        ]
        heads = ["", *(entry.label for entry in view.runs)]
        page.gap()
        page.table([heads, *zip((label for label, _ in rows), *columns, strict=True)])
        page.say(LEGEND)
    for entry in view.runs:
        page.gap()
        page.say(entry.title + (f" ({entry.run.path})" if entry.run.path else ""), "bold")
        page.tell(entry.totals)
    return str(page)


def gate_summary(decision: Decision, *, color: bool, width: int) -> str:
    gate = GateView.of(decision)
    page = Page(color=color, width=width)
    if changes := gate.changes:
        page.tell(changes.coverage)
        _gated_table(page, changes)
        page.tell(changes.rules_cost)
        _items(page, "Broke", changes.broke)
        _items(page, "Fixed", changes.fixed)
        page.gap()
    for condition in gate.conditions:
        if condition.holds:
            page.say(f"ok: {condition.text}")
        else:
            page.say(f"FAILS: {condition.text}", "red")
    page.say(f"{gate.ruling}.", gate.style)
    return str(page)


def _scores(page: Page, view: ScoresView, metrics: Mapping[str, Metric]) -> None:
    page.gap()
    tabled = _main_table(page, view, metrics)
    groups = [section for section in view.sections if section.axis is Axis.MEMBER]
    others = (each.members.values() for each in view.sections if each.axis is not Axis.MEMBER)
    loose = set(view.main).union(*others) - tabled
    if loose or groups:
        page.gap()
    if loose:
        _flow(page, {name: metric for name, metric in metrics.items() if name in loose})
    for section in groups:
        page.say(f"{section.title}:", "bold")
        _flow(page, {label: metrics[name] for label, name in section.members.items()}, indent=2)
    page.say(LEGEND)


def _main_table(page: Page, view: ScoresView, metrics: Mapping[str, Metric]) -> set[str]:
    """Returns the names that it has shown."""
    heads = [name for name in _COLUMNS if name in view.main]
    if not heads:
        return set()
    parts = {(section.subject, section.axis): section.members for section in view.sections}

    def rows_along(axis: Axis) -> dict[str, list[str]]:
        columns = [parts.get((head, axis), {}) for head in heads]
        return {row: [each.get(row, "") for each in columns] for rows in columns for row in rows}

    rows = [
        ("all", heads),
        *sorted(rows_along(Axis.LANGUAGE).items()),
        *((f"pass@{k}", names) for k, names in rows_along(Axis.DRAWS).items()),
    ]
    labels, names = zip(*rows, strict=True)
    columns = [
        aligned([figures(metrics.get(name)) for name in column])
        for column in zip(*names, strict=True)
    ]
    page.table([["", *heads], *zip(labels, *columns, strict=True)])
    return {name for row in names for name in row}


def _flow(page: Page, metrics: Mapping[str, Metric], indent: int = 0) -> None:
    page.flow(aligned([[label, *figures(each)] for label, each in metrics.items()], left=1), indent)


def _gated_table(page: Page, changes: ChangesView) -> None:
    if not changes.gated:
        return
    columns = [
        aligned([[cell] for cell in column])
        for column in zip(CHANGE_HEADS, *changes.gated.values(), strict=True)
    ]
    page.gap()
    page.table(list(zip(["", *changes.gated], *columns, strict=True)))
    page.say(DETECTS)
    page.tell(changes.blind_spots)
    page.gap()


def _items(page: Page, title: str, pairs: Sequence[Pair]) -> None:
    if pairs:
        page.say(f"{title}: {plural(len(pairs), 'item')}")
    for pair in pairs[:_MOST_ITEMS]:
        page.say(pair.item, indent=2)
    if len(pairs) > _MOST_ITEMS:
        page.say(f"and {len(pairs) - _MOST_ITEMS:,} more", indent=2)
