"""`ifevalcode attach`: makes a SWE-IF data file of plain tasks."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Sequence

from ..benchmarks.swe_if import attach as attaching
from ..core.checks import Case
from ..core.errors import InputError
from ..core.hashing import digest
from ..core.text import as_message, plural
from ..data.rows import read_rows
from ..data.storage import replacing
from ..engine.outputs import require_safe_outputs
from ..models import Broker, open_broker
from ..samples.own import Own
from .invocation import OK, Invocation


def attach(invocation: Invocation) -> int:
    settings, given = invocation.settings, invocation.arguments
    require_safe_outputs(settings, [given.file])
    assert settings.save
    with contextlib.ExitStack() as stack:
        ask = None
        if settings.model:
            own = invocation.extensions.model(settings.model)
            broker = open_broker(settings, Own(invocation.extensions.catalog), (), own)
            stack.callback(broker.close)
            broker.clear_for_calls()
            ask = functools.partial(_ask, broker)
        rows = attaching.attach(read_rows(given.file), count=given.count, seed=given.seed, ask=ask)
        file = stack.enter_context(replacing(settings.save))
        written = sum(bool(file.write(json.dumps(row) + "\n")) for row in rows)
        if not written:
            raise InputError(f"{given.file}: it holds no tasks")
    print(as_message(f"{plural(written, 'task')}; run with --ifevalcode-dataset={settings.save}"))
    return OK


def _ask(broker: Broker, prompts: Sequence[str]) -> list[str]:
    """Each as a sample of one turn, so that replies are cached, retried and limited as ever."""
    cases = [Case(digest(text), "python", (), {"turns": [{"prompt": text}]}) for text in prompts]
    broker.plan((case, 1, 1) for case in cases)
    return [broker.exchanges(case, 1, 1)[0].reply.text for case in cases]
