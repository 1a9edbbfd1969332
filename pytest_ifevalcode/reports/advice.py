"""Says how many epochs would show the drop that matters, and what they would cost."""

from __future__ import annotations

from collections.abc import Iterator

from ..stats.gate import Decision
from ..stats.power import MOST_EPOCHS, POWER
from .notes import Note
from .spending import dollars


def more_epochs(decision: Decision) -> Iterator[Note]:
    if (need := decision.shortfall) is None:
        return
    text = f"These runs could miss a drop of {need.points:.3g} points in {need.metric}."
    if need.epochs is None:
        yield Note(f"{text} Even {MOST_EPOCHS} epochs could; add samples.", "yellow")
        return
    replies = f"{need.replies_per_epoch * need.epochs:,.0f} replies"
    if need.cost_per_epoch is None:
        cost = f"{replies} a run, at an unknown price"
    else:
        cost = f"{replies} and about {dollars(need.cost_per_epoch * need.epochs)} a run"
    text += (
        f" With --ifevalcode-epochs={need.epochs} in both the run and the baseline, the gate would "
        f"catch it {POWER:.0%} of the time: {cost}."
    )
    if need.from_one_draw:
        text += " One epoch shows little of the noise, so it may take more."
    if not need.is_sampled:
        text += " Epochs need an --ifevalcode-temperature above 0 to differ."
    yield Note(text, "yellow")
