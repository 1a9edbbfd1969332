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
    """The model behind replay:PATH. It reads a results file, a log of Inspect, or rows."""

    def __init__(
        self, path: Path, benchmark: Benchmark, settings: SampleSettings, saved: ResultsReader
    ) -> None:
        self._name = path.name
        self._replies: dict[_Key, Reply] = {}
        if path.suffix.lower() == ".eval":
            self._keep(inspect_log.archived_replies(path))
        else:
            results = saved(path)
            if results is None:
                self._keep(_in_rows(path, benchmark, settings))
            else:
                self._read_results(path, results)
        if not self._replies:
            raise InputError(f"{path}: it holds no replies for the benchmark {benchmark.name}")

    @property
    def by_agent(self) -> bool:
        return any(reply.transcript for reply in self._replies.values())

    def complete(self, request: Request) -> Reply:
        case = request.case
        for variant, turn in itertools.product((case.variant, None), (request.turn, None)):
            reply = self._replies.get((case.id, request.epoch, variant, turn))
            if reply:
                return reply
        key = (case.id, request.epoch, case.variant, request.turn)
        raise Fault(f"{self._name} has no reply for {_named(key)}")

    def _read_results(self, path: Path, replies: Iterable[SavedReply]) -> None:
        for saved in replies:  # a results file may repeat a reply for each of its checks
            key = _key(saved)
            first = self._replies.setdefault(key, saved.reply)
            if first.text != saved.reply.text:
                raise InputError(f"{path}: it holds two replies for {_named(key)}")

    def _keep(self, found: Iterable[tuple[str, SavedReply]]) -> None:
        places: dict[_Key, str] = {}
        for place, saved in found:
            key = _key(saved)
            if key in places:
                raise InputError(
                    f"{place}: a second reply for {_named(key)}; the first is in {places[key]}"
                )
            places[key] = place
            self._replies[key] = saved.reply.shelved()


def _in_rows(
    path: Path, benchmark: Benchmark, settings: SampleSettings
) -> Iterator[tuple[str, SavedReply]]:
    for row in read_rows(path):
        if inspect_log.is_log(row):
            yield from inspect_log.replies(row, path)
        else:
            for saved in benchmark.saved_replies(row, settings):
                yield row.where, saved


def _key(saved: SavedReply) -> _Key:
    # A reply with no epoch is one draw, which must not be counted as several.
    return saved.sample, saved.epoch or 1, saved.variant, saved.turn


def _named(key: _Key) -> str:
    sample, epoch, variant, turn = key
    name = f"sample {sample}"
    if variant:
        name += f" ({variant})"
    if turn and turn > 1:
        name += f", turn {turn}"
    if epoch > 1:
        name += f", epoch {epoch}"
    return name
