"""`ifevalcode attach`: makes a SWE-IF data file of plain tasks."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path

import click

from ..benchmarks.swe_if import attach as attaching
from ..core.checks import Case
from ..core.errors import ExitStatus, InputError
from ..core.hashing import digest
from ..core.text import plural
from ..data.rows import read_rows
from ..data.storage import write_atomically
from ..engine.engine import Engine
from ..engine.outputs import require_safe_outputs
from ..models.broker import Broker
from ..samples.own import OwnSamples
from .options import PATH, save_option, with_engine
from .terminal import say


@click.command()
@click.argument("file", type=PATH)
@save_option("the new data file", required=True)
@click.option("--count", type=click.IntRange(1, 5), default=5, help="default: 5")
@click.option("--seed", type=int, default=0, help="chooses them, unless --model does")
@with_engine("model", "api_base", "param", "max_connections", "max_cost", "price", "cache_dir")
def attach(engine: Engine, file: Path, count: int, seed: int) -> int:
    """Give BigCodeBench or LiveCodeBench tasks instructions."""
    settings = engine.settings
    data_file = settings.output.save
    assert data_file
    require_safe_outputs(settings, [file])
    ask = None
    if settings.model.name:
        broker = engine.open_broker(OwnSamples(engine.extensions.catalog), ())
        broker.clear_for_calls()
        ask = functools.partial(_ask, broker)
    with write_atomically(data_file) as output:
        tasks = 0
        for row in attaching.attach(read_rows(file), count=count, seed=seed, ask=ask):
            output.write(json.dumps(row) + "\n")
            tasks += 1
        if not tasks:
            raise InputError(f"{file}: it holds no tasks")
    say(f"{plural(tasks, 'task')}; run with --ifevalcode-dataset={data_file}")
    return ExitStatus.OK


def _ask(broker: Broker, prompts: Sequence[str]) -> list[str]:
    """Ask each prompt as a one-turn sample, so that replies are cached, retried and limited."""
    cases = [Case(digest(text), "python", (), {"turns": [{"prompt": text}]}) for text in prompts]
    broker.plan((case, 1, 1) for case in cases)
    return [broker.exchanges(case, 1, 1)[0].reply.text for case in cases]
