"""Keeps what an override of `ifevalcode_completion` gave, so that all checks judge one draw."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from ..core.errors import Fault
from ..core.replies import Reply
from .plan import Item

_Key = tuple[str, str, int]


def _key(item: Item) -> _Key:
    return item.case.id, item.case.variant, item.epoch


class Conversations:
    def __init__(self) -> None:
        self._replies: dict[_Key, list[Reply]] = {}
        self._askers: dict[_Key, int] = {}
        self._released: set[int] = set()
        self._changed = threading.Condition()

    def replies(self, item: Item) -> list[Reply] | None:
        """Up to the item's turn, if the conversation has come so far."""
        replies = self._replies.get(_key(item), [])
        return replies[: item.turn] if len(replies) >= item.turn else None

    def claim(self, item: Item) -> list[Reply] | None:
        """The replies, or None if it falls to this item to ask. Waits while another is asking."""
        position = item.label.position

        def is_free() -> bool:
            asker = self._askers.get(_key(item), position)
            return asker == position or asker in self._released

        with self._changed:
            self._changed.wait_for(lambda: self.replies(item) or is_free())
            if not (replies := self.replies(item)):
                self._askers[_key(item)] = position
            return replies

    def offer(self, item: Item, given: Sequence[Reply]) -> list[Reply]:
        """The replies that count: for each turn, the first that was offered."""
        turns = max(check.turn or 1 for check in item.case.checks)
        if not item.turn <= len(given) <= turns:
            raise Fault(f"turn {item.turn} needs one reply for each turn, not {len(given)}")
        with self._changed:
            self.release(item)
            if replies := self.replies(item):
                return replies
            earlier = self._replies.get(_key(item), [])
            if any(old.text != new.text for old, new in zip(earlier, given, strict=False)):
                raise Fault(
                    f"for turn {item.turn}, ifevalcode_completion changed a reply that was already "
                    f"judged; have it return the replies of all {turns} turns at once"
                )
            self._replies[_key(item)] = list(given)
            return list(given[: item.turn])

    def release(self, item: Item) -> None:
        """Nobody waits for this item any more. Its report says so even if its worker has died."""
        with self._changed:
            self._released.add(item.label.position)
            self._changed.notify_all()
