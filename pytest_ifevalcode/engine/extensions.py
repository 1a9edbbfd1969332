"""What our hooks add. The plugin asks pytest's plugin manager, and the command one of its own."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from ..benchmarks import available
from ..core.errors import FatalFault
from ..rules.catalog import RuleCatalog

if TYPE_CHECKING:
    from pluggy import HookRelay

    from ..agents import Agent
    from ..models.custom import OwnModel
    from ..samples.benchmark import Benchmark


class Extensions:
    """The built-in rules and benchmarks, with those of the hooks. Each hook is asked once."""

    def __init__(self, hook: HookRelay) -> None:
        self._hook = hook

    @functools.cached_property
    def catalog(self) -> RuleCatalog:
        lists = self._hook.pytest_ifevalcode_rules()
        return RuleCatalog([rule for rules in lists for rule in rules])

    @functools.cached_property
    def benchmarks(self) -> list[Benchmark]:
        lists = self._hook.pytest_ifevalcode_benchmarks()
        return available(self.catalog, [each for benchmarks in lists for each in benchmarks])

    @functools.cached_property
    def agents(self) -> list[Agent]:
        return [each for agents in self._hook.pytest_ifevalcode_agents() for each in agents]

    def benchmark(self, name: str) -> Benchmark:
        """For a worker, which is told the name of the controller's."""
        for benchmark in self.benchmarks:
            if benchmark.name == name:
                return benchmark
        raise FatalFault(f"this worker does not know the benchmark {name}")

    def model(self, name: str) -> OwnModel | None:
        own: OwnModel | None = self._hook.pytest_ifevalcode_model(name=name)
        return own
