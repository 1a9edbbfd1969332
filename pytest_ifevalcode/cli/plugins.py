"""Finds our hooks without starting pytest: in installed plugins, and in modules that are named."""

from __future__ import annotations

import importlib
import importlib.metadata
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import pluggy

from .. import hookspecs
from ..core.errors import InputError


class Plugins(pluggy.PluginManager):
    def __init__(self, named: Sequence[str], notify: Callable[[str], None]) -> None:
        super().__init__("pytest")
        self.add_hookspecs(hookspecs)
        if not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            for entry in importlib.metadata.entry_points(group="pytest11"):
                if entry.name == "ifevalcode":  # it has none, and would import pytest
                    continue
                try:
                    self._add(entry.load())
                except Exception as error:  # most have nothing to do with us
                    notify(f"the installed plugin {entry.name} is left out: {error!r}")
        if named:
            sys.path.append(os.getcwd())
        for name in named:
            try:
                self._add(importlib.import_module(name.removesuffix(".py")))
            except (ImportError, pluggy.PluginValidationError) as error:
                raise InputError(f"--plugin: {error}") from None

    def _add(self, plugin: object) -> None:
        if not self.is_registered(plugin):
            self.register(plugin)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """As in pytest, a hook needs no decorator."""
        if name.startswith("pytest_") and callable(getattr(plugin, name)):
            return super().parse_hookimpl_opts(plugin, name) or {}
        return None
