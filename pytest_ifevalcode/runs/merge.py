"""Joins the shards of one run."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import InputError
from ..core.replies import Usage
from ..core.scores import Record
from .run import Run

_ALIKE = {
    "benchmark": "benchmark",
    "model": "model or its parameters",
    "judge": "judge",
    "toolchains": "toolchains",
    "guidance": "guidance",
    "limits": "limits",
    "epochs": "number of epochs",
    "plan": "samples, checks or selection",
}


def merge(runs: Sequence[Run]) -> Run:
    """Raises InputError unless the runs are all the shards of one run, each once."""
    shards = _in_order(runs)
    # Samples were dealt to the shards in turn.
    dealt = itertools.zip_longest(*(_by_sample(shard) for shard in shards), fillvalue=[])
    return replace(
        shards[0],
        records=[record for hands in dealt for records in hands for record in records],
        selected=sum(shard.selected for shard in shards),
        whole=any(shard.whole for shard in shards),
        shard=None,
        unfinished=list(dict.fromkeys(gap for shard in shards for gap in shard.unfinished)),
        usage=Usage.total([shard.usage for shard in shards]),
        grader_usage=Usage.total([shard.grader_usage for shard in shards]),
        seconds=max(shard.seconds for shard in shards),
        path=None,
    )


def _in_order(runs: Sequence[Run]) -> list[Run]:
    first = runs[0]
    shards: dict[int, Run] = {}
    counts = []
    for run in runs:
        if not run.shard:
            raise InputError(f"{run.path}: it is not a shard; --ifevalcode-shard=I/N makes one")
        index, count = run.shard
        counts.append(count)
        if count != counts[0]:
            raise InputError(f"{run.path} is one of {count} shards, {first.path} of {counts[0]}")
        for name, words in _ALIKE.items():
            if getattr(run, name) != getattr(first, name):
                raise InputError(
                    f"{run.path} and {first.path} are mismatched: not the same {words}"
                )
        if shards.setdefault(index, run) is not run:
            raise InputError(f"shard {index} is repeated: {shards[index].path} and {run.path}")
    absent = (f"{n}/{counts[0]}" for n in range(1, counts[0] + 1) if n not in shards)
    if missing := list(itertools.islice(absent, 20)):
        raise InputError(f"shards are missing: {', '.join(missing)}")
    return [shards[index] for index in sorted(shards)]


def _by_sample(run: Run) -> list[list[Record]]:
    return [list(each) for _, each in itertools.groupby(run.records, lambda record: record.sample)]
