"""Names each check of each case as a test item."""

from __future__ import annotations

import re
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.checks import Case, Check, Kind
from ..core.errors import InputError
from ..core.hashing import digest

MODULE = "ifevalcode"
GATE_ID = f"{MODULE}::test_gate"
_LONGEST_ID = 120


class Label(NamedTuple):
    """All that a worker knows of an item before it runs."""

    position: int
    kind: Kind
    name: str
    sample: str
    language: str
    tags: Sequence[str]
    occasion: int | None = None
    """The position of `Item.occasion`."""

    @property
    def nodeid(self) -> str:
        return f"{MODULE}::test_{self.kind}[{self.name}]"


@dataclass(frozen=True)
class Item:
    label: Label
    case: Case
    check: Check
    epoch: int
    occasion: Item | None = None
    """For a follow-up: the item that must have failed, for the model to be asked at all."""

    @property
    def turn(self) -> int:
        return self.check.turn or 1


def _plain(text: str) -> str:
    """Ids are untrusted, and must survive a terminal, a shell and pytest's own syntax."""
    quoted = urllib.parse.quote(text, safe="/+", errors="backslashreplace")
    return quoted if len(quoted) <= _LONGEST_ID else f"{quoted[:80]}~{digest(text)[:12]}"


def list_items(cases: Iterable[Case], epochs: int) -> dict[str, Item]:
    """By node id. A sample's items are adjacent, so they run as its replies arrive."""
    items: dict[str, Item] = {}
    of_rules: dict[tuple[object, ...], Item] = {}
    for case in cases:
        for epoch in range(1, epochs + 1):
            occasion = of_rules[case.id, epoch, *case.occasion] if case.occasion else None
            for check in case.checks:
                turn, draw = check.turn and f"turn{check.turn}", epochs > 1 and f"epoch{epoch}"
                parts = (case.language, case.id, case.variant, turn, check.rule, draw)
                name = "-".join(_plain(part) for part in parts if part)
                label = Label(
                    *(len(items), check.kind, name, case.id, case.language, tuple(case.tags)),
                    occasion.label.position if occasion else None,
                )
                if label.nodeid in items:
                    raise InputError(f"two checks would both be called {label.nodeid}; rename one")
                items[label.nodeid] = item = Item(label, case, check, epoch, occasion)
                if check.rule:
                    of_rules[case.id, epoch, case.variant, check.rule] = item
    return items


def with_occasions(items: Iterable[Item]) -> list[Item]:
    """All that may be judged for the sake of these."""
    return [each for item in items for each in (item.occasion, item) if each]


def in_shard(labels: Sequence[Label], shard: tuple[int, int]) -> set[int]:
    """The positions in one shard. Samples are dealt whole, so that no reply is bought twice."""
    index, count = shard
    samples = list(dict.fromkeys(label.sample for label in sorted(labels)))
    dealt = set(samples[index - 1 :: count])
    return {label.position for label in labels if label.sample in dealt}


def matching(items: dict[str, Item], pasted: Sequence[str]) -> Iterator[Item]:
    """The items that node ids on the command line name. No ids, or the gate's, name all."""
    groups = {MODULE, GATE_ID, f"{MODULE}::test_correctness", f"{MODULE}::test_instruction"}
    for each in pasted:
        if each not in items and each not in groups:
            raise InputError(f"not found in this data set: {each}")
    wanted = set(pasted) or {MODULE}
    for nodeid, item in items.items():
        if wanted & {nodeid, MODULE, GATE_ID, re.sub(r"\[.*", "", nodeid)}:
            yield item
