"""Says what `--ifevalcode-epochs=auto` means for a run, and lists the draws that it may add."""

import re
from collections.abc import Collection, Sequence

from ..config.settings import Settings
from ..core.checks import Case
from ..core.scores import CheckKey
from ..data.storage import same_file
from ..stats.sequential import MOST_DRAWS, DrawsWanted
from .plan import Item, list_items

_ID_WITH_EPOCH = re.compile(r"-epoch\d+\]$")


def gate_chooses_draws(settings: Settings, nodeids: Sequence[str] = ()) -> bool:
    """Tell whether the gate picks the draws. If not, `auto` makes them all, as for a baseline."""
    gate = settings.gate
    if settings.samples.epochs != "auto" or not (gate.compare or gate.against):
        return False
    # A shard sees too little to decide, and an interval is not valid at a stop of its own choice.
    if settings.samples.shard or gate.rule_out_drop:
        return False
    if any(_ID_WITH_EPOCH.search(nodeid) for nodeid in nodeids):
        return False
    return not same_file(gate.compare, settings.output.save)


def fixed_epochs(settings: Settings) -> int:
    """How many draws each sample gets, if the gate does not choose."""
    epochs = settings.samples.epochs
    return MOST_DRAWS if epochs == "auto" else epochs


class LaterEpochs:
    """The items of epochs 2 and up, from which an `Evaluation` takes what the gate needs."""

    def __init__(self, cases: Sequence[Case], first_position: int) -> None:
        self.items = list_items(cases, MOST_DRAWS, first_epoch=2, first_position=first_position)

    def keep_only(self, checks: Collection[CheckKey]) -> None:
        self.items = [item for item in self.items if item.key in checks]

    def take(self, demand: DrawsWanted) -> list[Item]:
        samples = set(demand.samples)
        drawn = []
        remaining = []
        for item in self.items:
            if item.case.id in samples and item.epoch <= demand.draws:
                drawn.append(item)
            else:
                remaining.append(item)
        self.items = remaining
        return drawn
