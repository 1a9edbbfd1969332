"""Keeps the replies that a team's own `ifevalcode_completion` fixture supplied.

The fixture could run once for every item. Only its first answer counts, so that all the checks of
a conversation judge one draw.
"""

import threading
from collections.abc import Sequence

from ..core.errors import Fault
from ..core.replies import Reply
from ..runs.run import ConversationKey
from .plan import Item


class SuppliedReplies:
    def __init__(self) -> None:
        self._replies: dict[ConversationKey, list[Reply]] = {}
        self._asking_positions: dict[ConversationKey, int] = {}
        self._released_positions: set[int] = set()
        self._changed = threading.Condition()

    def get(self, item: Item) -> list[Reply] | None:
        """The replies up to the item's turn, if the conversation has come so far."""
        replies = self._replies.get(item.conversation, [])
        if len(replies) < item.turn:
            return None
        return replies[: item.turn]

    def claim(self, item: Item) -> bool:
        """Tell whether it falls to this item to run the fixture. Waits while another runs it."""

        def may_go_on() -> bool:
            asking = self._asking_positions.get(item.conversation, item.position)
            is_free = asking == item.position or asking in self._released_positions
            return is_free or self.get(item) is not None

        with self._changed:
            self._changed.wait_for(may_go_on)
            if self.get(item) is not None:
                return False
            self._asking_positions[item.conversation] = item.position
            return True

    def offer(self, item: Item, offered: Sequence[Reply]) -> None:
        """Keep a fixture's replies. For each turn, the first one offered is the one that counts."""
        turns = item.case.turns
        if not item.turn <= len(offered) <= turns:
            raise Fault(f"turn {item.turn} needs one reply for each turn, not {len(offered)}")
        with self._changed:
            self.release(item)
            if self.get(item) is not None:
                return
            earlier = self._replies.get(item.conversation, [])
            if any(old.text != new.text for old, new in zip(earlier, offered, strict=False)):
                raise Fault(
                    f"for turn {item.turn}, ifevalcode_completion changed a reply that was already "
                    f"judged; have it return the replies of all {turns} turns at once"
                )
            self._replies[item.conversation] = list(offered)

    def release(self, item: Item) -> None:
        """Stop others from waiting for this item, which has ended or whose worker has died."""
        with self._changed:
            self._released_positions.add(item.position)
            self._changed.notify_all()
