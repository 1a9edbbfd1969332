"""Refuses a baseline whose verdicts mean something else, and says how to bring it up to date."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from ..core.errors import InputError
from ..core.settings import OPTIONS, Settings
from ..core.text import plural, printable
from ..runs.run import Run

# These decide how a reply is judged, so the new run's values count. For the rest the baseline's
# do, as they decide which replies are asked for.
_JUDGING = ("dataset", "python_package", "timeout", "memory")


def require_comparable(baseline: Run, run: Run, check_hashes: Mapping[str, str]) -> None:
    """`run` needs no records yet, so this can come before any model call.

    `check_hashes` holds one for each selected item, by node id.
    """
    causes = list(_causes(baseline, run, check_hashes))
    if not causes:
        return
    advice = "Judge its stored replies again, with no model call"
    if not baseline.complete:
        advice = "Run it again with its model or, if all its replies are stored, judge those again"
    raise InputError(
        printable(
            f"{baseline.path or 'The baseline'} cannot be compared with this run: "
            f"{'; '.join(causes)}.\n{advice} (add any -k or node ids that selected them):\n"
            f"  {rejudge_command(baseline, run)}"
        )
    )


def rejudge_command(baseline: Run, run: Run) -> str:
    """The command that replaces the baseline's verdicts with those of this run's judge."""
    path = baseline.path or "BASELINE"
    options = {name: value for name, value in baseline.options.items() if name not in _JUDGING}
    options |= {name: value for name, value in run.options.items() if name in _JUDGING}
    options["dataset"] = options.get("dataset") or run.dataset
    options["epochs"] = baseline.epochs if baseline.epochs > 1 else None
    options["shard"] = "/".join(map(str, baseline.shard or ()))
    words = ["pytest", f"--ifevalcode-model=replay:{path}"]
    for name, value in options.items():
        if name not in ("model", "save"):
            words += _arguments(name, value)
    return shlex.join([*words, f"--ifevalcode-save={path}"])


def _causes(baseline: Run, run: Run, check_hashes: Mapping[str, str]) -> Iterator[str]:
    if not baseline.complete:
        yield f"it is incomplete ({'; '.join(baseline.gaps)})"
    if baseline.benchmark != run.benchmark:
        yield f"its benchmark is {baseline.benchmark}, not {run.benchmark}"
    if baseline.judge != run.judge:
        yield "the judge has changed"
    for name, old in sorted(baseline.toolchains.items()):
        if run.toolchains.get(name, old) != old:
            yield f"the toolchain {name} has changed"
    changed = [
        record.item
        for record in baseline.records
        if check_hashes.get(record.item, record.check_hash) != record.check_hash
    ]
    if changed:
        yield f"the check has changed in {plural(len(changed), 'item')}, first in {changed[0]}"


def _arguments(name: str, value: Any) -> list[str]:
    flag = f"--ifevalcode-{name.replace('_', '-')}"
    if value is None or value is False or value in ("", [], (), getattr(Settings, name, None)):
        return []
    if value is True:
        return [flag]
    if isinstance(value, Mapping):
        value = list(value.items())
    if not isinstance(value, list | tuple):
        return [f"{flag}={value}"]
    texts = [
        f"{each[0]}={json.dumps(each[1])}"
        if isinstance(each, list | tuple) and len(each) == 2
        else str(each)
        for each in value
    ]
    repeatable = name in OPTIONS and OPTIONS[name].repeatable
    return [f"{flag}={text}" for text in (texts if repeatable else [",".join(texts)])]
