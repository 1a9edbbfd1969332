"""Replies saved in a file, as a model."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..config.settings import SampleSettings
from ..core.errors import Fault, InputError
from ..core.replies import Reply, Request, SavedReply
from ..data.rows import read_rows
from ..samples.benchmark import Benchmark
from . import inspect_log

ResultsReader = Callable[[Path], Iterable[SavedReply] | None]
"""Gives the replies in one of our own results files, and None for any other file."""


class _Key(NamedTuple):
    """Which request a reply answers. None matches any variant or turn."""

    sample: str
    epoch: int
    variant: str | None
    turn: int | None

    @classmethod
    def of(cls, saved: SavedReply) -> "_Key":
        # A reply with no epoch is one draw, which must not be counted as several.
        return cls(saved.sample, saved.epoch or 1, saved.variant, saved.turn)

    def __str__(self) -> str:
        name = f"sample {self.sample}"
        if self.variant:
            name += f" ({self.variant})"
        if self.turn and self.turn > 1:
            name += f", turn {self.turn}"
        if self.epoch > 1:
            name += f", epoch {self.epoch}"
        return name


class Replay:
    """The model behind replay:PATH. It reads a results file, a log of Inspect, or rows."""

    def __init__(
        self,
        path: Path,
        benchmark: Benchmark,
        settings: SampleSettings,
        read_results: ResultsReader,
    ) -> None:
        self._name = path.name
        self._replies: dict[_Key, Reply] = {}
        if path.suffix.lower() == ".eval":
            self._add_each_once(inspect_log.archived_replies(path))
        else:
            results = read_results(path)
            if results is None:
                self._add_each_once(_in_rows(path, benchmark, settings))
            else:
                self._add_results(path, results)
        if not self._replies:
            raise InputError(f"{path}: it holds no replies for the benchmark {benchmark.name}")

    @property
    def by_agent(self) -> bool:
        return any(reply.transcript for reply in self._replies.values())

    def complete(self, request: Request) -> Reply:
        case = request.case
        for variant, turn in itertools.product((case.variant, None), (request.turn, None)):
            reply = self._replies.get(_Key(case.id, request.epoch, variant, turn))
            if reply:
                return reply
        key = _Key(case.id, request.epoch, case.variant, request.turn)
        raise Fault(f"{self._name} has no reply for {key}")

    def _add_results(self, path: Path, replies: Iterable[SavedReply]) -> None:
        for saved in replies:  # a results file may repeat a reply for each of its checks
            key = _Key.of(saved)
            first = self._replies.setdefault(key, saved.reply)
            if first.text != saved.reply.text:
                raise InputError(f"{path}: it holds two replies for {key}")

    def _add_each_once(self, replies: Iterable[tuple[str, SavedReply]]) -> None:
        first_seen: dict[_Key, str] = {}
        for where, saved in replies:
            key = _Key.of(saved)
            if key in first_seen:
                raise InputError(
                    f"{where}: a second reply for {key}; the first is in {first_seen[key]}"
                )
            first_seen[key] = where
            self._replies[key] = saved.reply.with_transcript_on_disk()


def _in_rows(
    path: Path, benchmark: Benchmark, settings: SampleSettings
) -> Iterator[tuple[str, SavedReply]]:
    for row in read_rows(path):
        if inspect_log.is_log(row):
            yield from inspect_log.replies(row, path)
        else:
            for saved in benchmark.saved_replies(row, settings):
                yield row.where, saved
