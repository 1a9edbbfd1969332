"""Replies saved in a file, as a model."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..config.settings import SampleSettings
from ..core.errors import Fault, InputError
from ..core.replies import Reply, Request, SavedReply
from ..data.rows import read_rows
from ..samples.benchmark import Benchmark
from . import inspect_log

ResultsReader = Callable[[Path], Iterable[SavedReply] | None]
"""Gives the replies in one of our own results files, and None for any other file."""

_Key = tuple[str, int, str | None, int | None]


class Replay:
    def __init__(
        self, path: Path, benchmark: Benchmark, settings: SampleSettings, saved: ResultsReader
    ) -> None:
        self._name = path.name
        self._replies: dict[_Key, Reply] = {}
        if path.suffix.lower() == ".eval":
            self._keep(inspect_log.archived_replies(path))
        elif (ours := saved(path)) is not None:
            self._read_results(path, ours)
        else:
            self._keep(_in_rows(path, benchmark, settings))
        if not self._replies:
            raise InputError(f"{path}: it holds no replies for the benchmark {benchmark.name}")

    @property
    def by_agent(self) -> bool:
        return any(reply.transcript for reply in self._replies.values())

    def complete(self, request: Request) -> Reply:
        case = request.case
        for variant, turn in itertools.product((case.variant, None), (request.turn, None)):
            if reply := self._replies.get((case.id, request.epoch, variant, turn)):
                return reply
        key = (case.id, request.epoch, case.variant, request.turn)
        raise Fault(f"{self._name} has no reply for {_named(key)}")

    def _read_results(self, path: Path, replies: Iterable[SavedReply]) -> None:
        for each in replies:  # there, every check of a reply may repeat it
            if self._replies.setdefault(_key(each), each.reply).text != each.reply.text:
                raise InputError(f"{path}: it holds two replies for {_named(_key(each))}")

    def _keep(self, found: Iterable[tuple[str, SavedReply]]) -> None:
        places: dict[_Key, str] = {}
        for place, each in found:
            key = _key(each)
            if key in places:
                raise InputError(
                    f"{place}: a second reply for {_named(key)}; the first is in {places[key]}"
                )
            places[key], self._replies[key] = place, each.reply.shelved()


def _in_rows(
    path: Path, benchmark: Benchmark, settings: SampleSettings
) -> Iterator[tuple[str, SavedReply]]:
    for row in read_rows(path):
        if inspect_log.is_log(row):
            yield from inspect_log.replies(row, path)
        else:
            yield from ((row.place, each) for each in benchmark.saved_replies(row, settings))


def _key(saved: SavedReply) -> _Key:
    # A reply with no epoch is one draw, which must not be counted as several.
    return saved.sample, saved.epoch or 1, saved.variant, saved.turn


def _named(key: _Key) -> str:
    sample, epoch, variant, turn = key
    name = f"sample {sample}" + (f" ({variant})" if variant else "")
    if turn and turn > 1:
        name += f", turn {turn}"
    return name + (f", epoch {epoch}" if epoch > 1 else "")
