"""One adapter for each benchmark, and the loading of their data."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.benchmark import Benchmark
from ..verifiers.catalog import Rulebook
from .codeflow import CodeFlow
from .ifevalcode import IFEvalCode
from .own import Own
from .ruled import Ruled
from .swe_if import BigSweIf, LiveSweIf


def built_in(book: Rulebook | None = None) -> list[Benchmark]:
    return [
        IFEvalCode(),
        CodeFlow(),
        BigSweIf(),
        LiveSweIf(),
        Own(book or Rulebook()),
    ]


def available(book: Rulebook, own: Sequence[Benchmark] = ()) -> list[Benchmark]:
    """For use without pytest, whose hook gathers them otherwise."""
    return [Ruled(each, book) for each in (*own, *built_in(book))]
