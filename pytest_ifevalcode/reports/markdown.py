"""A summary in Markdown, for GitHub's step summary or a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..core.text import plural
from ..runs.run import Run
from ..stats.comparison import Pair
from ..stats.gate import Decision
from ..stats.metrics import Metric, Scorer
from .contenders import Contender, contenders, sections, warnings
from .figures import CHANGE_HEADS, DETECTS, figures
from .markdown_text import code, prose, table
from .notes import (
    Note,
    blind_spots,
    cause,
    coverage,
    extent,
    gated_figures,
    rules_cost,
    ruling,
    totals,
)

# A comment on a pull request may have 65,536 characters.
MOST_BYTES = 60_000
_MOST_ITEMS = 15
_MOST_ROWS = 40
# A name that is safe as HTML, and in which GitHub finds no mention or link.
_SAFE_NAME = re.compile(r"(?:pass@[\dk]+|[a-z_ ]){1,60}")
_CUT = "Some of this summary was left out for its size. The HTML report has all of it."


def markdown(runs: Sequence[Run], scorer: Scorer, decision: Decision | None = None) -> str:
    entries = contenders(runs, scorer)
    blocks = [*(_gate(decision) if decision else ()), *_scores(entries), *_totals(entries)]
    room = MOST_BYTES - len(_CUT) - 1
    kept = []
    for block in filter(None, blocks):
        if (size := len(block.encode()) + 2) <= room:
            kept.append(block)
            room -= size
    if len(kept) < sum(map(bool, blocks)):
        kept.append(_CUT)
    return "\n\n".join(kept) + "\n"


def _gate(decision: Decision) -> Iterator[str]:
    yield f"## {_mark(decision.holds)} {ruling(decision).text.removesuffix('.')}"
    conditions = sorted(decision.conditions, key=lambda condition: condition.holds)
    yield "\n".join(f"- {_mark(each.holds)} {prose(each.text)}" for each in conditions[:_MOST_ROWS])
    yield _more(len(conditions) - _MOST_ROWS)
    if comparison := decision.comparison:
        yield from (f"**{prose(note.text)}**" for note in rules_cost(comparison))
        if gated := gated_figures(decision):
            yield table(["", *CHANGE_HEADS], ([code(name), *row] for name, row in gated.items()))
            yield DETECTS
        yield _bullets([*blind_spots(gated), *coverage(comparison)])
        if broke := comparison.broke:
            yield f"### Broke: {plural(len(broke), 'item')}"
            yield table(["item", "why"], map(_breakage, broke[:_MOST_ITEMS]), ":--")
            yield _more(len(broke) - _MOST_ITEMS)
        if fixed := comparison.fixed:
            items = "\n".join(f"- {code(pair.item)}" for pair in fixed[:_MOST_ITEMS])
            more = _more(len(fixed) - _MOST_ITEMS)
            yield _folded(f"Fixed: {plural(len(fixed), 'item')}", items, more)


def _breakage(pair: Pair) -> list[str]:
    return [code(pair.item), code(cause(pair.worst.verdict), 120)]


def _scores(entries: Sequence[Contender]) -> Iterator[str]:
    if len(entries) == 1:
        yield f"## {code(entries[0].label)} on {prose(extent(entries[0].run))}"
    else:
        yield f"## {plural(len(entries), 'run')}, side by side"
    yield _bullets(warnings(entries))
    groups = sections(entries)
    if main := groups.pop(""):
        yield _score_table(entries, "", main)
        yield "Each score is followed by its count and its 95% interval."
    for name, members in groups.items():
        label = name if _SAFE_NAME.fullmatch(name) else "More scores"
        yield _folded(label, _score_table(entries, prose(name, 80), members))


def _score_table(entries: Sequence[Contender], corner: str, members: Mapping[str, str]) -> str:
    heads = [corner, *(code(entry.label) for entry in entries)]
    rows = [
        [code(label, 80), *(_cell(entry.metrics.get(name)) for entry in entries)]
        for label, name in list(members.items())[:_MOST_ROWS]
    ]
    return f"{table(heads, rows)}\n\n{_more(len(members) - _MOST_ROWS)}".strip()


def _cell(metric: Metric | None) -> str:
    value, tally, interval = figures(metric)
    return f"**{value}** ({tally}; {interval})" if interval else value


def _totals(entries: Sequence[Contender]) -> Iterator[str]:
    for entry in entries:
        if len(entries) > 1:
            yield f"### {code(entry.label)} on {prose(extent(entry.run))}"
        yield _bullets(totals(entry.run))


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
