"""What workers ask of the controller, which alone has the data, the caches and the keys."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..core.checks import Case, Verdict, to_probe, verdict_from
from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.jobs import Toolchain
from ..core.objects import Objects
from ..core.replies import Exchange, Message, Reply, reply_from
from ..core.verifier import Submission, Verifier
from ..engine.grading import Grading
from ..engine.plan import Item, with_occasions
from ..engine.supplied import Conversations
from ..engine.verdict_cache import VerdictCache
from ..models import Broker, ProbesNeeded
from ..samples.benchmark import Benchmark, prompt_of
from ..sandbox.toolchains import BASE
from .keeper import Keeper


class Dispatcher:
    """Items are named by position. Any thread may call any method."""

    def __init__(
        self,
        benchmark: Benchmark,
        items: Sequence[Item],
        broker: Broker,
        verdicts: VerdictCache,
        grading: Grading,
        keeper: Keeper,
        notify: Callable[[str], None],
    ) -> None:
        self.notify = notify
        self.selected: list[Item] = []
        self._whole: list[Item] = []
        self.sandbox = ""
        self.exchanges: dict[int, Sequence[Exchange]] = {}
        self.conversations = Conversations()
        self._benchmark, self._broker, self._verdicts = benchmark, broker, verdicts
        self._grading, self._keeper = grading, keeper
        self._items = {item.label.position: item for item in with_occasions(items)}
        self._follow_ups: dict[int, Item] = {}
        """By the positions of their occasions."""
        self._verdict_keys: dict[int, str] = {}
        self._settled: dict[int, Verdict] = {}
        self._probes: list[tuple[int, Verifier]] | None = None
        self._lock = threading.Lock()

    def select(self, positions: Sequence[int], elsewhere: Sequence[int], overridden: bool) -> None:
        """Every worker tells the same selection. The first starts the fetching."""
        with self._lock:
            if self._whole:
                return
            self.selected = [self._items[position] for position in positions]
            self._whole = [self._items[position] for position in sorted([*positions, *elsewhere])]
            self._follow_ups = {e.occasion.label.position: e for e in self.selected if e.occasion}
        if not overridden:
            self._broker.plan((item.case, item.epoch, item.turn) for item in self._unconditional())

    def _unconditional(self) -> Iterator[Item]:
        """Those whose replies are needed in any case."""
        return (item.occasion or item for item in self.selected)

    @property
    def planned(self) -> int:
        """How many items are selected, those in other shards included."""
        return len(self._whole)

    @property
    def plan(self) -> str:
        """A hash of the selection, the items in other shards included."""
        parts = [(each.label.nodeid, each.check.hash, each.check.facts) for each in self._whole]
        cases = {(each.case.id, each.case.variant): each.case.data for each in self._whole}
        return digest(parts, list(cases.values())) if parts else ""

    def using(self, sandbox: str) -> None:
        self.sandbox = sandbox

    def toolchains(self) -> list[Toolchain]:
        needed = (each for item in self.selected for each in item.check.verifier.toolchains)
        return list({each.folder: each for each in (BASE, *needed)}.values())

    def objects(self, names: Sequence[str]) -> list[bytes]:
        """Repositories' files, for a worker that does not share our cache folder."""
        return Objects().batch(names)

    def case(self, position: int) -> Case:
        return dataclasses.replace(self._items[position].case, checks=())

    def messages(self, position: int) -> Sequence[Message]:
        return prompt_of(self._benchmark, self._items[position].case, []).messages

    def replies(self, position: int) -> list[Reply] | None:
        """None if the worker must first run the probes."""
        item = self._items[position]
        try:
            self.exchanges[position] = self._broker.exchanges(item.case, item.epoch, item.turn)
        except ProbesNeeded:
            return None
        # The probes are behind us.
        self._grading.start(self._unconditional(), self._awaited_submission)
        return [exchange.reply for exchange in self.exchanges[position]]

    def _awaited_submission(self, item: Item) -> Submission:
        exchanges = self._broker.exchanges(item.case, item.epoch, item.turn)
        return self._benchmark.submission(item.case, [each.reply for each in exchanges])

    def next_probe(self, done: int | None) -> tuple[int, Verifier] | None:
        """A probe that has not yet passed. The last are handed out twice, in case a worker dies."""
        with self._lock:
            if self._probes is None:
                self._probes = list(
                    enumerate(to_probe(each.check for each in with_occasions(self.selected)))
                )
            self._probes = [probe for probe in self._probes if probe[0] != done]
            if not self._probes:
                return None
            self._probes.append(self._probes.pop(0))
            number, verifier = self._probes[-1]
        return number, verifier.loaded()

    def probed(self, trouble: str | None) -> None:
        if trouble:
            self._broker.stop(FatalFault(trouble))
        else:
            self._broker.clear_for_calls()

    def conversation(self, position: int) -> list[Reply] | None:
        """The replies that an override gave for this sample, or None if it must now be asked."""
        return self.conversations.claim(self._items[position])

    def offer(self, position: int, given: Sequence[Mapping[str, Any]]) -> list[Reply]:
        """Take an override's replies, and give those that count."""
        return self.conversations.offer(self._items[position], list(map(reply_from, given)))

    def assign(self, position: int) -> Verdict | tuple[Verifier, Submission]:
        """The verdict if it is known, or else what it takes to find it."""
        if position in self._settled:
            return self._settled[position]
        item = self._items[position]
        fetched = [each.reply for each in self.exchanges.get(position, ())]
        replies = self.conversations.replies(item) or fetched
        texts = [reply.text for reply in replies]
        if texts != [each.text for each in fetched]:
            self.exchanges[position] = [  # from an override of the completion fixture
                Exchange(n + 1, prompt_of(self._benchmark, item.case, texts[:n]).messages, reply)
                for n, reply in enumerate(replies)
            ]
        submission = self._benchmark.submission(item.case, replies)
        if item.check.verifier.asks_grader:
            return self._followed_up(position, self._grading.verdict(item, submission))
        key = self._verdicts.key(item.check, submission)
        self._keeper.expect(item, submission)
        if verdict := self._verdicts.get(key):
            self._keeper.settle(position, verdict)
            return self._followed_up(position, verdict)
        self._verdict_keys[position] = key
        return item.check.verifier.loaded(), submission

    def settle(self, position: int, given: Mapping[str, Any]) -> None:
        """An item that is run again keeps this verdict, or a flaky answer would pass in the end."""
        verdict = self._followed_up(position, verdict_from(given))
        self._keeper.settle(position, verdict)
        if verdict.status != "error" and self._settled.setdefault(position, verdict) is verdict:
            with contextlib.suppress(FatalFault):  # a read-only cache only costs time
                self._verdicts.put(self._verdict_keys[position], verdict)

    def _followed_up(self, position: int, verdict: Verdict) -> Verdict:
        """Starts to fetch the follow-up that this verdict calls for, if any."""
        if (item := self._follow_ups.get(position)) and verdict.is_a_breach:
            self._broker.plan([(item.case, item.epoch, item.turn)])
        return verdict
