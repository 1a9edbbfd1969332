"""The built-in rules, benchmarks and agents, together with those that a team's hooks add."""

import functools
import importlib
import importlib.metadata
import itertools
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pluggy

from .. import hookspecs
from ..benchmarks import all_benchmarks
from ..core.errors import FatalFault, InputError
from ..rules.catalog import RuleCatalog
from ..rules.rule import Rule
from ..samples.benchmark import Benchmark
from ..sandbox.toolchains import Notify

if TYPE_CHECKING:  # a worker has no use for these, and they are slow to import
    from ..agents import Agent
    from ..models.custom import OwnModel


class Extensions:
    """What users add through our hooks. Each hook is asked once, when it is first needed."""

    def __init__(self, hook: pluggy.HookRelay) -> None:
        self._hook = hook

    @functools.cached_property
    def catalog(self) -> RuleCatalog:
        return RuleCatalog(_flatten(self._hook.pytest_ifevalcode_rules()))

    @functools.cached_property
    def benchmarks(self) -> list[Benchmark]:
        return all_benchmarks(self.catalog, _flatten(self._hook.pytest_ifevalcode_benchmarks()))

    @functools.cached_property
    def agents(self) -> "list[Agent]":
        return _flatten(self._hook.pytest_ifevalcode_agents())

    def model(self, name: str) -> "OwnModel | None":
        own_model: OwnModel | None = self._hook.pytest_ifevalcode_model(name=name)
        return own_model

    def benchmark(self, name: str) -> Benchmark:
        """Find a benchmark by name. A worker is told only the name of the controller's."""
        for benchmark in self.benchmarks:
            if benchmark.name == name:
                return benchmark
        raise FatalFault(f"this worker does not know the benchmark {name}")


def _flatten(answers: Sequence[Sequence[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(answers))


class Plugins(pluggy.PluginManager):
    """Finds our hooks without starting pytest, for the commands and for `Judge`."""

    def __init__(self) -> None:
        super().__init__("pytest")
        self.add_hookspecs(hookspecs)

    def add(self, plugin: object) -> None:
        if not self.is_registered(plugin):
            self.register(plugin)

    def add_installed(self, notify: Notify) -> None:
        if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            return
        for entry_point in importlib.metadata.entry_points(group="pytest11"):
            if entry_point.name == "ifevalcode":  # it has no hooks, and would import pytest
                continue
            try:
                self.add(entry_point.load())
            except Exception as error:  # most have nothing to do with us
                notify(f"the installed plugin {entry_point.name} is left out: {error!r}")

    def add_named(self, name: str) -> None:
        """Add a module that `--plugin` names, which may be in the present folder."""
        sys.path.append(os.getcwd())
        try:
            self.add(importlib.import_module(name.removesuffix(".py")))
        except (ImportError, pluggy.PluginValidationError) as error:
            raise InputError(f"--plugin: {error}") from None

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """As in pytest, a hook needs no decorator."""
        if name.startswith("pytest_") and callable(getattr(plugin, name)):
            return super().parse_hookimpl_opts(plugin, name) or {}
        return None


class GivenExtensions:
    """A plugin made of the rules and benchmarks that a `Judge` is given."""

    def __init__(self, rules: Sequence[Rule], benchmarks: Sequence[Benchmark]) -> None:
        self._rules = rules
        self._benchmarks = benchmarks

    def pytest_ifevalcode_rules(self) -> Sequence[Rule]:
        return self._rules

    def pytest_ifevalcode_benchmarks(self) -> Sequence[Benchmark]:
        return self._benchmarks
