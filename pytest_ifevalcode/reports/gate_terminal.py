"""The gate's decision, for the terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.text import plural
from ..stats.comparison import Pair
from ..stats.gate import Decision
from .figures import CHANGE_HEADS, DETECTS
from .notes import blind_spots, coverage, gated_figures, rules_cost, ruling
from .page import Page, aligned

_MOST_ITEMS = 5


def gate_summary(decision: Decision, *, color: bool, width: int) -> str:
    page = Page(color=color, width=width)
    if comparison := decision.comparison:
        page.tell(coverage(comparison))
        _table(page, gated_figures(decision))
        page.tell(rules_cost(comparison))
        _items(page, "Broke", comparison.broke)
        _items(page, "Fixed", comparison.fixed)
        page.gap()
    for condition in decision.conditions:
        if condition.holds:
            page.say(f"ok: {condition.text}")
        else:
            page.say(f"FAILS: {condition.text}", "red")
    page.say(*ruling(decision))
    return str(page)


def _table(page: Page, gated: Mapping[str, list[str]]) -> None:
    if not gated:
        return
    columns = [
        aligned([[cell] for cell in column])
        for column in zip(CHANGE_HEADS, *gated.values(), strict=True)
    ]
    page.gap()
    page.table(list(zip(["", *gated], *columns, strict=True)))
    page.say(DETECTS)
    page.tell(blind_spots(gated))
    page.gap()


def _items(page: Page, title: str, pairs: Sequence[Pair]) -> None:
    if pairs:
        page.say(f"{title}: {plural(len(pairs), 'item')}")
    for pair in pairs[:_MOST_ITEMS]:
        page.say(pair.item, indent=2)
    if len(pairs) > _MOST_ITEMS:
        page.say(f"and {len(pairs) - _MOST_ITEMS:,} more", indent=2)
