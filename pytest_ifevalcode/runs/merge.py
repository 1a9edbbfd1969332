"""Joins the shards of one run."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import InputError
from ..core.replies import Usage
from ..core.scores import Record
from .run import Run

_MOST_NAMED = 20


def merge(runs: Sequence[Run]) -> Run:
    """Join shards into the run. Raises InputError unless they are all of its shards, each once."""
    shards = _in_order(runs)
    unfinished = itertools.chain.from_iterable(shard.unfinished for shard in shards)
    return replace(
        shards[0],
        records=_interleave(shards),
        selected=sum(shard.selected for shard in shards),
        whole=any(shard.whole for shard in shards),
        shard=None,
        unfinished=list(dict.fromkeys(unfinished)),
        usage=Usage.total([shard.usage for shard in shards]),
        grader_usage=Usage.total([shard.grader_usage for shard in shards]),
        seconds=max(shard.seconds for shard in shards),
        path=None,
    )


def _in_order(runs: Sequence[Run]) -> list[Run]:
    first = runs[0]
    _, count = _shard_of(first)
    shards: dict[int, Run] = {}
    for run in runs:
        index, its_count = _shard_of(run)
        if its_count != count:
            raise InputError(f"{run.path} is one of {its_count} shards, {first.path} of {count}")
        _require_alike(run, first)
        if shards.setdefault(index, run) is not run:
            raise InputError(f"shard {index} is repeated: {shards[index].path} and {run.path}")
    absent = (f"{index}/{count}" for index in range(1, count + 1) if index not in shards)
    missing = list(itertools.islice(absent, _MOST_NAMED))
    if missing:
        raise InputError(f"shards are missing: {', '.join(missing)}")
    return [shards[index] for index in sorted(shards)]


def _shard_of(run: Run) -> list[int]:
    if not run.shard:
        raise InputError(f"{run.path}: it is not a shard; --ifevalcode-shard=I/N makes one")
    return run.shard


def _require_alike(run: Run, first: Run) -> None:
    alike = {
        "benchmark": run.benchmark == first.benchmark,
        "model or its parameters": run.model == first.model,
        "judge": run.judge == first.judge,
        "toolchains": run.toolchains == first.toolchains,
        "guidance": run.guidance == first.guidance,
        "limits": run.limits == first.limits,
        "number of epochs": run.epochs == first.epochs,
        "samples, checks or selection": run.plan == first.plan,
    }
    for condition, is_same in alike.items():
        if not is_same:
            raise InputError(
                f"{run.path} and {first.path} are mismatched: not the same {condition}"
            )


def _interleave(shards: Sequence[Run]) -> list[Record]:
    """Take a sample from each shard in turn, which restores the order of the whole run."""
    rounds: dict[int, list[Record]] = defaultdict(list)
    for shard in shards:
        samples = itertools.groupby(shard.records, lambda record: record.sample)
        for position, (_, records) in enumerate(samples):
            rounds[position] += records
    return list(itertools.chain.from_iterable(rounds.values()))
