"""Finds the options that were given for a benchmark, and that it never looked at."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ..config.settings import SampleSettings

# Nothing but a benchmark acts on these.
_FOR_BENCHMARKS = (
    *("mode", "instructions", "shuffle_instructions", "composite_weight"),
    *("question_language", "python_package"),
)


def watched(settings: SampleSettings, read: set[str]) -> SampleSettings:
    """The same settings. Each name that is looked up in them is added to `read`."""

    class Watched(SampleSettings):
        def __getattribute__(self, name: str) -> Any:
            read.add(name)
            return super().__getattribute__(name)

    return Watched(**vars(settings))


def unused_options(settings: SampleSettings, read: Collection[str]) -> list[str]:
    return [
        f"--ifevalcode-{name.replace('_', '-')}"
        for name in _FOR_BENCHMARKS
        if name not in read and getattr(settings, name) != getattr(SampleSettings, name)
    ]
