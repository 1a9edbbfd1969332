"""pytest's entry point. Until a model is named, it only declares options."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

import pytest


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    from .. import hookspecs

    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    from .options import add_options

    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    from .options import is_active

    if is_active(config):
        _stop_rewriting_our_asserts(config)
        _activate(config)


def _activate(config: pytest.Config) -> None:
    from ..core.collector import freeze_once, without_collecting

    with without_collecting():
        from .activation import activate

        activate(config)
        freeze_once()


class _WithoutRewriting:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_ifevalcode.") else None


def _stop_rewriting_our_asserts(config: pytest.Config) -> None:
    """Keep pytest from rewriting our modules, which costs a second a run in a read-only install."""
    finder = _WithoutRewriting()
    sys.meta_path.insert(0, finder)
    config.add_cleanup(lambda: sys.meta_path.remove(finder))
