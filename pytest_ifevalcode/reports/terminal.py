"""Scores and the gate's decision, for the terminal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..runs.run import Run
from ..stats.gate import Decision
from ..stats.metrics import Metric, Scorer
from .figures import CHANGE_HEADS, DETECTS, LEGEND, figures, in_number_order
from .guidance import EFFECT_HEADS, EffectRow, GuidanceDiff
from .notes import cause
from .page import Page, Style, align_rows
from .sections import Axis, Section
from .view import ChangesView, GateView, MovedItems, ScoresView

_MOST_ITEMS = 5
_MOST_HEADLINES = 3
_MOST_DIFF_LINES = 40
_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red"}


def summary(run: Run, scorer: Scorer, *, color: bool, width: int) -> str:
    view = ScoresView.of([run], scorer)
    (entry,) = view.runs
    page = Page(color=color, width=width)
    page.say(entry.title, "bold")
    page.tell(view.warnings)
    if entry.metrics:
        _add_scores(page, view, entry.metrics)
    page.gap()
    page.tell(entry.totals)
    return str(page)


def side_by_side(
    runs: Sequence[Run], scorer: Scorer, *, color: bool, width: int, rank_by: str = ""
) -> str:
    view = ScoresView.of(runs, scorer, rank_by)
    page = Page(color=color, width=width)
    page.tell(view.warnings)
    if view.ranking:
        page.gap()
        view.ranking.print_on(page)
    _add_all_scores(page, view)
    for entry in view.runs:
        page.gap()
        title = entry.title
        if entry.run.path:
            title += f" ({entry.run.path})"
        page.say(title, "bold")
        page.tell(entry.totals)
    return str(page)


def gate_summary(decision: Decision, *, color: bool, width: int) -> str:
    gate = GateView.of(decision)
    page = Page(color=color, width=width)
    changes = gate.changes
    if changes:
        if changes.guidance:
            _add_guidance_diff(page, changes.guidance)
            _add_effects(page, changes.effects)
        page.tell(changes.coverage)
        _add_gated_table(page, changes)
        page.tell(changes.rules_cost)
        for group in changes.moves:
            _add_items(page, group)
        page.gap()
    for condition in gate.conditions:
        if condition.holds:
            page.say(f"ok: {condition.text}")
        else:
            page.say(f"FAILS: {condition.text}", "red")
    page.say(f"{gate.ruling}.", gate.style)
    return str(page)


def _add_all_scores(page: Page, view: ScoresView) -> None:
    """Add one table with a row for every metric and a column for every run."""
    labels = list(view.main)
    names: list[str | None] = list(view.main)  # each row's metric, or None for a heading
    for section in view.major_sections:
        labels.append(f"{section.title}:")
        names.append(None)
        labels += [f"  {label}" for label in section.members]
        names += section.members.values()
    if not labels:
        return
    columns = []
    for entry in view.runs:
        cells = [figures(entry.metrics.get(name)) if name else ("", "", "") for name in names]
        columns.append(align_rows(cells))
    heads = [""] + [entry.label for entry in view.runs]
    page.gap()
    page.table([heads, *zip(labels, *columns, strict=True)])
    page.say(LEGEND)


def _add_scores(page: Page, view: ScoresView, metrics: Mapping[str, Metric]) -> None:
    leading = [name for name in view.main if metrics[name].label.headline][:_MOST_HEADLINES]
    other_metrics = [metrics[name] for name in view.main if name not in leading]
    page.gap()
    _add_explained(page, [metrics[name] for name in leading or view.main])
    page.say(LEGEND)
    if leading and other_metrics:
        page.gap()
        page.say("Other scores", "bold")
        _add_explained(page, other_metrics)
    tables: dict[tuple[Axis, str], list[Section]] = defaultdict(list)
    for section in view.major_sections:
        tables[section.axis, section.by or section.subject].append(section)
    for sections in tables.values():
        _add_breakdown(page, sections, metrics)


def _add_explained(page: Page, metrics: Sequence[Metric]) -> None:
    if metrics:
        rows = [[metric.name, *figures(metric)] for metric in metrics]
        page.add_with_remarks(rows, [_about(metric) for metric in metrics])


def _about(metric: Metric) -> str:
    about = metric.label.meaning.about
    if metric.higher_is_better:
        return about
    return f"{about}; less is better" if about else "less is better"


def _add_breakdown(page: Page, sections: Sequence[Section], metrics: Mapping[str, Metric]) -> None:
    """Add one table for the sections whose members are of one kind, with a column for each."""
    first = sections[0]
    members: set[str] = set()
    for section in sections:
        members.update(section.members)
    labels = sorted(members, key=in_number_order)
    columns = []
    for section in sections:
        names = [section.members.get(label, "") for label in labels]
        columns.append(align_rows([figures(metrics.get(name)) for name in names]))
    page.gap()
    page.say(first.title if len(sections) == 1 else f"Scores by {first.by}", "bold")
    if first.axis is Axis.DRAWS:
        labels = [f"pass@{k}" for k in labels]
    heads = [""] + [section.subject for section in sections]
    page.table([heads, *zip(labels, *columns, strict=True)])
    for section in sections:
        if section.about and section.subject not in metrics and len(labels) > 1:
            page.say(f"{section.subject}: {section.about}", indent=2)


def _add_guidance_diff(page: Page, diff: GuidanceDiff) -> None:
    page.say(diff.title, "bold")
    most_lines = diff.lines_for_each(_MOST_DIFF_LINES)
    for file in diff.files:
        page.say(file.note.text, file.note.style, indent=2)
        for line in file.first_lines(most_lines):
            page.verbatim(f"    {line}", _DIFF_STYLES.get(line[0], "plain"))
    if diff.left_out:
        page.say(f"and {diff.left_out:,} more", indent=2)
    page.gap()


def _add_effects(page: Page, effects: Sequence[EffectRow]) -> None:
    if not effects:
        return
    rows = [(effect.name, *effect.cells) for effect in effects]
    page.table([("", *EFFECT_HEADS), *rows], flush_right=True)
    for effect in effects:
        if effect.source:
            page.say(f"{effect.name} is from {effect.source}", indent=2)
    page.gap()


def _add_gated_table(page: Page, changes: ChangesView) -> None:
    if not changes.rows:
        return
    page.gap()
    page.table([("", *CHANGE_HEADS), *changes.rows], flush_right=True)
    page.say(DETECTS)
    page.tell(changes.table_notes)
    page.gap()


def _add_items(page: Page, group: MovedItems) -> None:
    page.say(group.title)
    for pair in group.pairs[:_MOST_ITEMS]:
        page.say(f"{pair.item} {pair.tally}", indent=2)
        if group.is_bad:
            page.say(cause(pair.worst.verdict), indent=4)
    if len(group.pairs) > _MOST_ITEMS:
        page.say(f"and {len(group.pairs) - _MOST_ITEMS:,} more", indent=2)
