"""A summary in Markdown, for GitHub's step summary or a pull request."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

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


def markdown(
    runs: Sequence[Run], scorer: Scorer, decision: Decision | None = None, rank_by: str = ""
) -> str:
    view = ScoresView.of(runs, scorer, rank_by)
    gate = _gate(GateView.of(decision)) if decision else ()
    blocks = [*gate, *_scores(view), *_totals(view.runs)]
    blocks = [block for block in blocks if block]
    room = MOST_BYTES - len(_CUT) - 1
    kept = []
    for block in blocks:
        size = len(block.encode()) + 2
        if size <= room:
            kept.append(block)
            room -= size
    if len(kept) < len(blocks):
        kept.append(_CUT)
    return "\n\n".join(kept) + "\n"


def _gate(gate: GateView) -> Iterator[str]:
    yield f"## {_mark(gate.holds)} {gate.ruling}"
    shown = gate.failures_first[:_MOST_ROWS]
    yield "\n".join(f"- {_mark(condition.holds)} {prose(condition.text)}" for condition in shown)
    yield _more(len(gate.conditions) - _MOST_ROWS)
    changes = gate.changes
    if changes is None:
        return
    for note in changes.rules_cost:
        yield f"**{prose(note.text)}**"
    if changes.gated:
        rows = [[code(name), *row] for name, row in changes.gated.items()]
        yield table(["", *CHANGE_HEADS], rows)
        yield DETECTS
    yield _bullets([*changes.blind_spots, *changes.coverage])
    for moved in changes.moves:
        pairs = moved.pairs[:_MOST_ITEMS]
        more = _more(len(moved.pairs) - _MOST_ITEMS)
        if moved.is_bad:
            yield f"### {prose(moved.title)}"
            yield table(["item", "why"], [_breakage(pair) for pair in pairs], ":--")
            yield more
        else:
            yield _folded(moved.title, "\n".join(f"- {_item(pair)}" for pair in pairs), more)


def _item(pair: Pair) -> str:
    return f"{code(pair.item)} {prose(pair.tally)}".rstrip()


def _breakage(pair: Pair) -> list[str]:
    return [_item(pair), code(cause(pair.worst.verdict), 160)]


def _scores(view: ScoresView) -> Iterator[str]:
    entries = view.runs
    yield f"## {_title(entries[0]) if len(entries) == 1 else view.heading}"
    yield _bullets(view.warnings)
    ranking = view.ranking
    if ranking:
        rows = ([code(label), *map(prose, rest)] for label, *rest in ranking.rows[:_MOST_ROWS])
        yield table([prose(head, 80) for head in ranking.heads], rows)
        yield _bullets(ranking.notes)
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
    lines = []
    for note in notes:
        sign = "⚠️ " if note.style in ("red", "yellow") else ""
        lines.append(f"{' ' * note.indent}- {sign}{prose(note.text)}")
    return "\n".join(lines)


def _folded(summary: str, *blocks: str) -> str:
    """`summary` is HTML, so it must hold no untrusted text."""
    parts = (f"<details><summary>{summary}</summary>", *blocks, "</details>")
    return "\n\n".join(part for part in parts if part)


def _mark(holds: bool) -> str:
    return "✅" if holds else "❌"


def _more(number: int) -> str:
    return f"And {number:,} more." if number > 0 else ""
