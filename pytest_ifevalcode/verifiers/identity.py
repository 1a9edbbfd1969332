"""Hashes of our own source, so that a verdict is out of date once the code behind it changes."""

from __future__ import annotations

import functools
from pathlib import Path

from ..core.benchmark import Benchmark
from ..core.hashing import digest
from ..languages import LANGUAGES
from ..sandbox.toolchains import BASE
from .fingerprint import fingerprint

_PACKAGE = Path(__file__).parent.parent
_BEHIND_EVERY_VERDICT = ("sandbox/inside", "verifiers/verdicts.py", "core/text.py")


@functools.cache
def code_hash(language: str, *paths: str) -> str:
    """Of these files and folders of the package, of the language, and of what all verdicts use."""
    # A language that we do not know has only the shared code, which is in any one's fingerprint.
    support = LANGUAGES.get(language, LANGUAGES["python"])
    return digest(BASE.hash, support.fingerprint, [*map(_hash_of, _BEHIND_EVERY_VERDICT + paths)])


def judge_hash(benchmark: Benchmark) -> str:
    """Of all the code that could judge a run. Machines that share the run must agree in it."""
    ours = [*map(_hash_of, ("core", "sandbox/inside", "languages", "verifiers", "benchmarks"))]
    judge = getattr(benchmark, "judge", None)
    return digest(ours, judge and fingerprint(judge))


@functools.cache
def _hash_of(path: str) -> str:
    root = _PACKAGE / path
    files = sorted(filter(_is_source, root.rglob("*"))) if root.is_dir() else [root]
    return digest([file.read_text("utf-8") for file in files])


def _is_source(path: Path) -> bool:
    return path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith(".")
