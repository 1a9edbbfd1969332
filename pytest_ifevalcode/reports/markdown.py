"""A summary in Markdown, for GitHub's step summary or a pull request."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..core.text import escape_controls, fence_code
from ..runs.run import Run
from ..stats.comparison import Pair
from ..stats.gate import Decision
from ..stats.metrics import Metric, Scorer
from .figures import CHANGE_HEADS, DETECTS, LEGEND, figures
from .guidance import EFFECT_HEADS, EffectRow, GuidanceDiff
from .markdown_text import code, prose, table
from .notes import cause
from .page import Note
from .view import GateView, RunView, ScoresView

# A comment on a pull request may have 65,536 characters.
MOST_BYTES = 60_000
_MOST_ITEMS = 15
_MOST_ROWS = 40
_MOST_DIFF_LINES = 30
_MOST_OPEN_FILES = 5
_MOST_OPEN_EFFECTS = 12
# A name that is safe as HTML, and in which GitHub finds no mention or link.
_SAFE_NAME = re.compile(r"(?:pass@[\dk]+|[a-z_ ]){1,60}")
_END_OF_FOLD = "</details>"
_CUT = "Some of this summary was left out for its size. The HTML report has all of it."


def markdown(
    runs: Sequence[Run], scorer: Scorer, decision: Decision | None = None, rank_by: str = ""
) -> str:
    view = ScoresView.of(runs, scorer, rank_by)
    gate = GateView.of(decision) if decision else None
    scores = [*_scores(view), *_totals(view.runs)]
    if gate and gate.holds and not any(run.records for run in runs):  # it needed no item
        scores = []
    if gate and gate.changes and gate.changes.guidance and not view.warnings:
        scores = ["<details><summary>This run's scores</summary>", *scores, _END_OF_FOLD]
    blocks = [*_gate(gate), *scores] if gate else scores
    return _join_within_limit([block for block in blocks if block])


def _join_within_limit(blocks: Sequence[str]) -> str:
    """Leave out whole blocks where they do not fit, so that no table or code is cut open."""
    room = MOST_BYTES - len(_CUT) - 1
    fitting_blocks = []
    for block in blocks:
        size = len(block.encode()) + 2
        if size <= room:
            fitting_blocks.append(block)
            room -= size
    if len(fitting_blocks) < len(blocks):
        fitting_blocks.append(_CUT)
    return "\n\n".join(fitting_blocks) + "\n"


def _gate(gate: GateView) -> Iterator[str]:
    yield f"## {_mark(gate.holds)} {gate.ruling}"
    changes = gate.changes
    if changes and changes.guidance:
        yield from _guidance_diff(changes.guidance)
        yield from _effects(changes.effects)
    conditions = gate.failures_first[:_MOST_ROWS]
    yield "\n".join(
        f"- {_mark(condition.holds)} {prose(condition.text)}" for condition in conditions
    )
    yield _more(len(gate.conditions) - _MOST_ROWS)
    if changes is None:
        return
    for note in changes.rules_cost:
        yield f"**{prose(note.text)}**"
    if changes.rows:
        rows = [[code(name), *cells] for name, *cells in changes.rows]
        yield table(["", *CHANGE_HEADS], rows)
        yield DETECTS
    yield _bullets([*changes.table_notes, *changes.coverage])
    for group in changes.moves:
        pairs = group.pairs[:_MOST_ITEMS]
        more = _more(len(group.pairs) - _MOST_ITEMS)
        if group.is_bad:
            yield f"### {prose(group.title)}"
            rows = [[_item(pair), code(cause(pair.worst.verdict))] for pair in pairs]
            yield table(["item", "why"], rows, align=":--")
            yield more
        else:
            yield _details(group.title, "\n".join(f"- {_item(pair)}" for pair in pairs), more)


def _guidance_diff(diff: GuidanceDiff) -> Iterator[str]:
    """Show the first files' diffs, about a screen in all, and only name the other files."""
    yield f"**{prose(diff.title)}**"
    opened = replace(diff, files=diff.files[:_MOST_OPEN_FILES])
    most_lines = opened.lines_for_each(_MOST_DIFF_LINES)
    for file in opened.files:
        yield _bullets([file.note])
        if file.lines:
            yield fence_code(
                escape_controls("\n".join(file.first_lines(most_lines))), "diff"
            ).rstrip()
    file_notes = [file.note for file in diff.files[_MOST_OPEN_FILES:]]
    if file_notes:
        yield _details("More files", _bullets(file_notes), _more(diff.left_out))


def _effects(effects: Sequence[EffectRow]) -> Iterator[str]:
    """Write the table of effects. If there are many, fold away the rules that did not move."""
    unmoved = []
    if len(effects) > _MOST_OPEN_EFFECTS:
        unmoved = [effect for effect in effects if effect.is_unmoved_rule]
    moved_effects = [effect for effect in effects if effect not in unmoved]
    if moved_effects:
        yield _effects_table(moved_effects)
    sourced = [effect for effect in moved_effects if effect.source][:_MOST_OPEN_EFFECTS]
    yield "\n".join(f"- {code(effect.name)} is from {code(effect.source)}" for effect in sourced)
    if unmoved:
        yield _details("Rules that did not move", _effects_table(unmoved))


def _effects_table(effects: Sequence[EffectRow]) -> str:
    return table(["", *EFFECT_HEADS], [[code(effect.name), *effect.cells] for effect in effects])


def _item(pair: Pair) -> str:
    return f"{code(pair.item)} {prose(pair.tally)}".rstrip()


def _scores(view: ScoresView) -> Iterator[str]:
    entries = view.runs
    yield f"## {_title(entries[0]) if len(entries) == 1 else view.heading}"
    yield _bullets(view.warnings)
    ranking = view.ranking
    if ranking:
        rows = []
        for label, *cells in ranking.rows[:_MOST_ROWS]:
            rows.append([code(label)] + [prose(cell) for cell in cells])
        yield table([prose(head, 80) for head in ranking.heads], rows)
        yield _bullets(ranking.notes)
    if view.main:
        yield _score_table(entries, "", {name: name for name in view.main})
        yield LEGEND
    for section in view.major_sections:
        label = section.title if _SAFE_NAME.fullmatch(section.title) else "More scores"
        yield _details(label, _score_table(entries, prose(section.title, 80), section.members))


def _title(entry: RunView) -> str:
    return f"{code(entry.label)} on {prose(entry.extent)}"


def _score_table(entries: Sequence[RunView], corner: str, members: Mapping[str, str]) -> str:
    heads = [corner, *(code(entry.label) for entry in entries)]
    rows = []
    for label, name in list(members.items())[:_MOST_ROWS]:
        cells = [_cell(entry.metrics.get(name)) for entry in entries]
        rows.append([code(label, 80), *cells])
    return f"{table(heads, rows)}\n\n{_more(len(members) - _MOST_ROWS)}".strip()


def _cell(metric: Metric | None) -> str:
    value, tally, interval = figures(metric)
    return f"**{value}** ({tally}; {interval})" if interval else value


def _totals(entries: Sequence[RunView]) -> Iterator[str]:
    for entry in entries:
        if len(entries) > 1:
            yield f"### {_title(entry)}"
        yield _bullets(entry.totals)


def _bullets(notes: Iterable[Note]) -> str:
    lines = []
    for note in notes:
        sign = "⚠️ " if note.style in ("red", "yellow") else ""
        lines.append(f"{' ' * note.indent}- {sign}{prose(note.text)}")
    return "\n".join(lines)


def _details(summary: str, *blocks: str) -> str:
    """Put the blocks in a <details> element. `summary` is HTML, so it may not be untrusted."""
    parts = (f"<details><summary>{summary}</summary>", *blocks, _END_OF_FOLD)
    return "\n\n".join(part for part in parts if part)


def _mark(holds: bool) -> str:
    return "✅" if holds else "❌"


def _more(number: int) -> str:
    return f"And {number:,} more." if number > 0 else ""
