"""A hash of the code that decides verdicts. Verdicts of different judges are not compared."""

from __future__ import annotations

import inspect
from pathlib import Path

from ..core.benchmark import Benchmark
from ..core.hashing import digest
from .fingerprint import fingerprint

_PACKAGE = Path(__file__).parent.parent


def judge_hash(benchmark: Benchmark) -> str:
    benchmark = getattr(benchmark, "__wrapped__", benchmark)
    folders = [_PACKAGE / "languages", _PACKAGE / "verifiers", _PACKAGE / "sandbox" / "inside"]
    if not type(benchmark).__module__.startswith(f"{_PACKAGE.name}."):
        own = fingerprint(benchmark.judge)
    else:
        module = Path(inspect.getfile(type(benchmark)))
        own = module.read_text("utf-8")
        if module.parent.name != "benchmarks":
            folders.append(module.parent)
    paths = sorted(path for folder in folders for path in folder.rglob("*") if _is_source(path))
    return digest(own, [path.read_text("utf-8") for path in paths])


def _is_source(path: Path) -> bool:
    return path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith(".")
