"""Several runs' scores in one table, for the terminal."""

from __future__ import annotations

from collections.abc import Sequence

from ..runs.run import Run
from ..stats.metrics import Scorer
from .contenders import contenders, sections, warnings
from .figures import figures
from .notes import title, totals
from .page import Page, aligned


def side_by_side(runs: Sequence[Run], scorer: Scorer, *, color: bool, width: int) -> str:
    entries = contenders(runs, scorer)
    page = Page(color=color, width=width)
    page.tell(warnings(entries))
    rows: list[tuple[str, str | None]] = []
    for section, members in sections(entries).items():
        if section:
            rows.append((f"{section}:", None))
        rows += [(f"  {label}" if section else label, name) for label, name in members.items()]
    if rows:
        columns = [
            aligned([figures(e.metrics.get(name)) if name else ("", "", "") for _, name in rows])
            for e in entries
        ]
        heads = ["", *(entry.label for entry in entries)]
        page.gap()
        page.table([heads, *zip((label for label, _ in rows), *columns, strict=True)])
        page.say("Each score is followed by its count and its 95% interval.")
    for run in runs:
        page.gap()
        page.say(title(run) + (f" ({run.path})" if run.path else ""), "bold")
        page.tell(totals(run))
    return str(page)
