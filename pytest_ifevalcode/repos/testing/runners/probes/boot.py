"""Runs as each Python starts, and attaches a probe to a test runner once that is imported."""

import os
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PROBES = {"_pytest.config": "in_pytest", "unittest.result": "in_unittest"}


def load(top: str, name: str) -> "Any":
    """Load a probe without a file name, so that it stays out of the project's coverage."""
    full_name = "_ifevalcode." + name
    if full_name not in sys.modules:
        module = sys.modules[full_name] = types.ModuleType(full_name)
        vars(module).update(TOP=top, __package__="_ifevalcode")
        with open(os.path.join(top, name + ".py"), encoding="utf-8") as file:
            exec(compile(file.read(), "<ifevalcode>", "exec"), vars(module))
        setattr(sys.modules["_ifevalcode"], name, module)
    return sys.modules[full_name]


class _Loader:
    """Stands in for a module's own loader until the module has run."""

    def __init__(self, top: str, loader: "Any") -> None:
        self._top = top
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        load(self._top, "recording")
        load(self._top, "guards")
        load(self._top, _PROBES[module.__name__]).attach(module)


class _Finder:
    def __init__(self, top: str) -> None:
        self._top = top

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _PROBES:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is not None:
            spec.loader = _Loader(self._top, spec.loader)
        return spec


def start(top: str) -> None:
    if "_ifevalcode" not in sys.modules:
        sys.modules["_ifevalcode"] = types.ModuleType("_ifevalcode")
        sys.meta_path.insert(0, _Finder(top))
