"""One adapter for each benchmark, and the loading of their data."""

from __future__ import annotations

from collections.abc import Sequence

from ..rules.catalog import RuleCatalog
from ..samples.benchmark import Benchmark
from ..samples.own import Own
from .cife import Cife
from .codeflow import CodeFlow
from .ifevalcode import IFEvalCode
from .octobench import OctoBench
from .swe_if import BigSweIf, LiveSweIf


def built_in(catalog: RuleCatalog | None = None) -> list[Benchmark]:
    return [
        IFEvalCode(),
        CodeFlow(),
        BigSweIf(),
        LiveSweIf(),
        Cife(),
        OctoBench(),
        Own(catalog or RuleCatalog()),
    ]


def available(catalog: RuleCatalog, own: Sequence[Benchmark] = ()) -> list[Benchmark]:
    """For use without pytest, whose hook gathers them otherwise."""
    return [*own, *built_in(catalog)]
