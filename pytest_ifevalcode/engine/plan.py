"""Step 1: lists the items of a run. An item is one check of one sample, in one epoch."""

import urllib.parse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.checks import Case, Check, Kind
from ..core.errors import InputError
from ..core.hashing import digest
from ..core.scores import CheckKey

MODULE = "ifevalcode"
GATE_ID = f"{MODULE}::test_gate"
_LONGEST_ID = 120


class Label(NamedTuple):
    """All that a worker knows of an item before it runs."""

    position: int
    """The item's index in the plan, by which a worker asks about it."""
    kind: Kind
    name: str
    sample: str
    language: str
    tags: Sequence[str]
    trigger: int | None = None
    """The position of `Item.trigger`."""

    @property
    def function(self) -> str:
        return f"{MODULE}::test_{self.kind}"

    @property
    def nodeid(self) -> str:
        return f"{self.function}[{self.name}]"


@dataclass(frozen=True)
class Item:
    """One check of one case, in one epoch."""

    label: Label
    case: Case
    check: Check
    epoch: int
    trigger: "Item | None" = None
    """For a follow-up: the rule's item that must have failed, for the model to be asked again."""

    @property
    def position(self) -> int:
        return self.label.position

    @property
    def turn(self) -> int:
        return self.check.turn or 1

    @property
    def key(self) -> CheckKey:
        """Identify the item's check, whatever the epoch."""
        return self.case.key_of(self.check)

    @property
    def conversation(self) -> tuple[str, str, int]:
        """Identify the item's conversation. Items that share one judge the same replies."""
        return self.case.id, self.case.variant, self.epoch


def list_items(
    cases: Iterable[Case], epochs: int, first_epoch: int = 1, first_position: int = 0
) -> list[Item]:
    """List a run's items. A sample's are adjacent, so they run as soon as its replies arrive."""
    items: dict[str, Item] = {}
    rule_items: dict[tuple[str, int, str, str], Item] = {}
    for case in cases:
        for epoch in range(first_epoch, epochs + 1):
            trigger = None
            if case.trigger:
                variant, rule = case.trigger
                trigger = rule_items[case.id, epoch, variant, rule]
            for check in case.checks:
                label = Label(
                    position=first_position + len(items),
                    kind=check.kind,
                    name=_name(case, check, epoch if epochs > 1 else None),
                    sample=case.id,
                    language=case.language,
                    tags=tuple(case.tags),
                    trigger=trigger.position if trigger else None,
                )
                if label.nodeid in items:
                    raise InputError(f"two checks would both be called {label.nodeid}; rename one")
                item = Item(label, case, check, epoch, trigger)
                items[label.nodeid] = item
                if check.rule:
                    rule_items[case.id, epoch, case.variant, check.rule] = item
    return list(items.values())


def _name(case: Case, check: Check, epoch: int | None) -> str:
    turn_part = f"turn{check.turn}" if check.turn else ""
    epoch_part = f"epoch{epoch}" if epoch else ""
    parts = (case.language, case.id, case.variant, turn_part, check.rule, epoch_part)
    return "-".join(_escape_id(part) for part in parts if part)


def _escape_id(text: str) -> str:
    """Escape an untrusted id, so that it survives a terminal, a shell and pytest's own syntax."""
    quoted = urllib.parse.quote(text, safe="/+", errors="backslashreplace")
    if len(quoted) > _LONGEST_ID:
        return f"{quoted[:80]}~{digest(text)[:12]}"
    return quoted


def with_triggers(items: Iterable[Item]) -> list[Item]:
    """Add the items that must be judged to know whether each follow-up is due."""
    needed = []
    for item in items:
        if item.trigger:
            needed.append(item.trigger)
        needed.append(item)
    return needed


def named_items(items: Sequence[Item], nodeids: Sequence[str]) -> list[Item]:
    """The items that node ids on a command line name. No ids, or the gate's, name them all."""
    valid_ids = {MODULE, GATE_ID, f"{MODULE}::test_correctness", f"{MODULE}::test_instruction"}
    valid_ids.update(item.label.nodeid for item in items)
    for nodeid in nodeids:
        if nodeid not in valid_ids:
            raise InputError(f"not found in this data set: {nodeid}")
    requested_ids = set(nodeids)
    if not requested_ids or MODULE in requested_ids or GATE_ID in requested_ids:
        return list(items)
    return [item for item in items if requested_ids & {item.label.nodeid, item.label.function}]


def in_shard(labels: Sequence[Label], shard: tuple[int, int]) -> set[int]:
    """The positions in one shard. A sample is never split, so no reply is bought twice."""
    index, total = shard
    samples = list(dict.fromkeys(label.sample for label in sorted(labels)))
    kept_samples = set(samples[index - 1 :: total])
    return {label.position for label in labels if label.sample in kept_samples}


def plan_hash(items: Sequence[Item]) -> str:
    """Hash the plan. Shards may be merged only if their plans have the same hash."""
    if not items:
        return ""
    checks = [(item.label.nodeid, item.check.hash, item.check.facts) for item in items]
    samples = {(item.case.id, item.case.variant): item.case.data for item in items}
    return digest(checks, list(samples.values()))
