"""The public benchmarks, one module or folder each.

To add one, write a subclass of `Benchmark` in a new module, and name it in `_CLASSES`.
"""

import pkgutil
from collections.abc import Sequence

from ..rules.catalog import RuleCatalog
from ..samples.benchmark import Benchmark
from ..samples.own import OwnSamples

_CLASSES = (
    "ifevalcode:IFEvalCode",
    "codeflow:CodeFlow",
    "swe_if:BigSweIf",
    "swe_if:LiveSweIf",
    "cife:Cife",
    "octobench:OctoBench",
    "swe_bench:SweBench",
)


def built_in(catalog: RuleCatalog | None = None) -> list[Benchmark]:
    public = [pkgutil.resolve_name(f"{__package__}.{name}")() for name in _CLASSES]
    return [*public, OwnSamples(catalog or RuleCatalog())]


def all_benchmarks(
    catalog: RuleCatalog, custom_benchmarks: Sequence[Benchmark] = ()
) -> list[Benchmark]:
    """Return every benchmark that a run can use. A user's own come first, so that they win."""
    return [*custom_benchmarks, *built_in(catalog)]
