"""The hooks that a conftest.py or another plugin may implement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .agents import Agent
    from .core.replies import Model, Reply, Request
    from .rules.rule import Rule
    from .samples.benchmark import Benchmark

hookspec = pluggy.HookspecMarker("pytest")


@hookspec
def pytest_ifevalcode_benchmarks() -> Sequence[Benchmark]:
    """Further kinds of data set. Called in the controller and on every worker."""
    raise NotImplementedError


@hookspec
def pytest_ifevalcode_rules() -> Sequence[Rule]:
    """Further rules for samples and rule files. Called in the controller and on every worker."""
    raise NotImplementedError


@hookspec
def pytest_ifevalcode_agents() -> Sequence[Agent]:
    """Further agents for --ifevalcode-agent. Called in the controller only."""
    raise NotImplementedError


@hookspec(firstresult=True)
def pytest_ifevalcode_model(name: str) -> Model | Callable[[Request], str | Reply] | None:
    """The model for this --ifevalcode-model, or None. Called in the controller only."""
    raise NotImplementedError
