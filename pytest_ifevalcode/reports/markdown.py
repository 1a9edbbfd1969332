"""A summary in Markdown, for GitHub's step summary or a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..core.text import plural
from ..runs.run import Run
from ..stats.comparison import Pair
from ..stats.gate import Decision
from ..stats.metrics import Metric, Scorer
from .figures import CHANGE_HEADS, DETECTS, LEGEND, figures
from .markdown_text import code, prose, table
from .notes import Note, cause
from .view import GateView, RunView, ScoresView

# A comment on a pull request may have 65,536 characters.
MOST_BYTES = 60_000
_MOST_ITEMS = 15
_MOST_ROWS = 40
# A name that is safe as HTML, and in which GitHub finds no mention or link.
_SAFE_NAME = re.compile(r"(?:pass@[\dk]+|[a-z_ ]){1,60}")
_CUT = "Some of this summary was left out for its size. The HTML report has all of it."


def markdown(runs: Sequence[Run], scorer: Scorer, decision: Decision | None = None) -> str:
    view = ScoresView.of(runs, scorer)
    gate = _gate(GateView.of(decision)) if decision else ()
    blocks = [*gate, *_scores(view), *_totals(view.runs)]
    room = MOST_BYTES - len(_CUT) - 1
    kept = []
    for block in filter(None, blocks):
        if (size := len(block.encode()) + 2) <= room:
            kept.append(block)
            room -= size
    if len(kept) < sum(map(bool, blocks)):
        kept.append(_CUT)
    return "\n\n".join(kept) + "\n"


def _gate(gate: GateView) -> Iterator[str]:
    yield f"## {_mark(gate.holds)} {gate.ruling}"
    conditions = gate.failures_first
    yield "\n".join(f"- {_mark(each.holds)} {prose(each.text)}" for each in conditions[:_MOST_ROWS])
    yield _more(len(conditions) - _MOST_ROWS)
    if changes := gate.changes:
        yield from (f"**{prose(note.text)}**" for note in changes.rules_cost)
        if gated := changes.gated:
            yield table(["", *CHANGE_HEADS], ([code(name), *row] for name, row in gated.items()))
            yield DETECTS
        yield _bullets([*changes.blind_spots, *changes.coverage])
        if broke := changes.broke:
            yield f"### Broke: {plural(len(broke), 'item')}"
            yield table(["item", "why"], map(_breakage, broke[:_MOST_ITEMS]), ":--")
            yield _more(len(broke) - _MOST_ITEMS)
        if fixed := changes.fixed:
            items = "\n".join(f"- {code(pair.item)}" for pair in fixed[:_MOST_ITEMS])
            more = _more(len(fixed) - _MOST_ITEMS)
            yield _folded(f"Fixed: {plural(len(fixed), 'item')}", items, more)


def _breakage(pair: Pair) -> list[str]:
    return [code(pair.item), code(cause(pair.worst.verdict), 120)]


def _scores(view: ScoresView) -> Iterator[str]:
    entries = view.runs
    yield f"## {_title(entries[0]) if len(entries) == 1 else view.heading}"
    yield _bullets(view.warnings)
    if view.main:
        yield _score_table(entries, "", {name: name for name in view.main})
        yield LEGEND
    for section in view.major_sections:
        label = section.title if _SAFE_NAME.fullmatch(section.title) else "More scores"
        yield _folded(label, _score_table(entries, prose(section.title, 80), section.members))


def _title(entry: RunView) -> str:
    return f"{code(entry.label)} on {prose(entry.extent)}"


def _score_table(entries: Sequence[RunView], corner: str, members: Mapping[str, str]) -> str:
    heads = [corner, *(code(entry.label) for entry in entries)]
    rows = [
        [code(label, 80), *(_cell(entry.metrics.get(name)) for entry in entries)]
        for label, name in list(members.items())[:_MOST_ROWS]
    ]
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
    return "\n".join(
        f"{' ' * note.indent}- {'⚠️ ' * (note.style in ('red', 'yellow'))}{prose(note.text)}"
        for note in notes
    )


def _folded(summary: str, *blocks: str) -> str:
    """`summary` is HTML, so it must hold no untrusted text."""
    parts = (f"<details><summary>{summary}</summary>", *blocks, "</details>")
    return "\n\n".join(filter(None, parts))


def _mark(holds: bool) -> str:
    return "✅" if holds else "❌"


def _more(number: int) -> str:
    return f"And {number:,} more." if number > 0 else ""
