"""The public benchmarks, one module or folder each.

To add one, write a subclass of `Benchmark` in a new module, and list it in `built_in`.
"""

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
    """Returns every benchmark that a run can use. A user's own come first, so that they win."""
    return [*own, *built_in(catalog)]
