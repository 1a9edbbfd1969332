"""The table of `ifevalcode ablate`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.text import clip, plural
from ..stats.ablation import NEGLIGIBLE, Effect, PartEffects, PartRating
from .page import Page, align_rows

_LONGEST_NAME = 60


@dataclass(frozen=True)
class PartRow:
    name: str
    tokens: int
    samples: int
    """How many samples the part reached."""
    worth: PartEffects | None
    """None if the part reached no sample, or if its run did not finish."""

    @property
    def finding(self) -> str:
        if self.worth:
            return self.worth.finding
        return "error" if self.samples else "never reached"


def print_table(page: Page, rows: Sequence[PartRow], samples: int, epochs: int) -> None:
    extent = f"{plural(samples, 'sample')} with {plural(epochs, 'draw')} each"
    page.say(f"{plural(len(rows), 'part')}, on {extent}", "bold")
    table = [["part", "finding", "tokens", "samples", "tests passed", "rules followed", "cost"]]
    for row in rows:
        worth = row.worth or PartEffects(None, None, None)
        scores = [_format_effect(worth.tests), _format_effect(worth.rules)]
        cost = _format_effect(worth.cost, unit="%")
        name = clip(row.name, 1, _LONGEST_NAME)
        table.append([name, row.finding, f"{row.tokens:,}", f"{row.samples:,}", *scores, cost])
    head, *body = align_rows(table, left_columns=2, gap=2)
    page.verbatim(head, "bold")
    for line in body:
        page.verbatim(line)
    page.gap()
    page.say(
        "Each figure is the change without the part, on the samples that it reached: in points, "
        "or for cost in percent. The intervals are 95% for all the parts together."
    )
    findings = {row.finding for row in rows}
    if PartRating.NO_EFFECT in findings:
        page.say(f"'no effect' rules out a change of {NEGLIGIBLE * 100:.0f} points.")
    if PartRating.UNKNOWN in findings:
        page.say("Where the draws were too few, a part may well matter. Raise --epochs to see.")
    if "never reached" in findings:
        page.say("A part that never reached the model whole was not run. Other tasks may need it.")


def _format_effect(effect: Effect | None, unit: str = "") -> str:
    if effect is None:
        return "-"
    change = f"{_points(effect.change)}{unit}"
    if math.isinf(effect.high):
        return f"{change} (unsure)"
    return f"{change} ({_points(effect.low)} to {_points(effect.high)})"


def _points(share: float) -> str:
    rounded = round(share * 100)
    return f"{rounded:+,}" if rounded else "0"
