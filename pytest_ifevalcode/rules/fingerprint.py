"""Hashes a team's own rule or judge, so that its verdicts go out of date when it changes.

The hash is made of two things: the text of each source file that holds the function or a helper
of it, and the plain values that those functions name. The values count because a constant may have
been read from a file or from the environment. No address or folder goes in, so the hash is the same
on every machine.
"""

import ast
import contextlib
import functools
import importlib
import importlib.metadata
import inspect
import os
import re
import sys
import textwrap
from collections.abc import Callable, Mapping, Set
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from ..core.hashing import digest

_OUR_PACKAGE = __name__.partition(".")[0]
_WRITING = {"write", "write_text", "write_bytes", "writelines", "print", "dump", "touch"}
_LOOKING_UP = {"getattr", "vars", "globals", "__dict__"}
_NOT_JUDGING = {"cases", "prompt", "reference", "saved_replies", "scores"}


def fingerprint(function: Callable[..., object]) -> str:
    """Return the hash of a rule's `verify` or of a benchmark's `judge`."""
    return _Inputs(function).hash()


class _Inputs:
    """Collects the source files and the values that one function depends on."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        plain = getattr(function, "func", function)
        home = _module_of(getattr(plain, "__func__", plain))
        self._package = home.__name__.partition(".")[0]
        self._folder = os.path.dirname(getattr(home, "__file__", None) or "")

        self._sources: set[str] = set()
        self._data_files: list[Path] = []
        # Of a module or a class, only the members that some function names are followed.
        self._words = {"__call__"}
        self._namespaces: list[Mapping[str, object]] = []
        # Each value is kept beside its hash, so that its id is not given to another.
        self._seen: dict[int, tuple[object, str]] = {}

    def hash(self) -> str:
        function = self._hash(self._function)
        members: dict[tuple[int, str], str] = {}
        while True:  # a member may be a function, which names further members
            new = self._named_members() - members.keys()
            if not new:
                break
            for index, name in sorted(new):
                members[index, name] = self._hash(self._namespaces[index][name])

        contents = []
        if not self._words & _WRITING:  # or a file may be its log, which differs after every call
            contents = [path.read_bytes() for path in self._data_files]
        return digest(sorted(self._sources), function, list(members.values()), contents)

    def _named_members(self) -> set[tuple[int, str]]:
        may_read_any = self._words & _LOOKING_UP
        found = set()
        for index, namespace in enumerate(self._namespaces):
            for name in namespace:
                if name.startswith(("__", "_abc_", "@")) and name != "__call__":
                    continue  # Python or pytest put it there
                if name in self._words or (may_read_any and name not in _NOT_JUDGING):
                    found.add((index, name))
        return found

    def _hash(self, value: object) -> str:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, digest(self._describe(value))
        return self._seen[id(value)][1]

    def _describe(self, value: Any) -> object:
        """Return plain data as JSON values."""
        if isinstance(value, str):
            return value if self._folder == os.sep else value.removeprefix(self._folder)
        if isinstance(value, PurePath):
            return self._describe_path(value)
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        if isinstance(value, list | tuple):
            return [self._hash(item) for item in value]
        if isinstance(value, Set):
            return sorted(self._hash(item) for item in value)
        if isinstance(value, Mapping) and value is not os.environ:
            return sorted(self._hash(pair) for pair in list(value.items()))
        if isinstance(value, SimpleNamespace):
            return self._hash(vars(value))
        if isinstance(value, functools.partial):
            return self._hash((value.func, value.args, value.keywords))
        if isinstance(value, property):
            return self._hash(value.fget)
        if isinstance(value, functools.cached_property):
            return self._hash(value.func)
        if isinstance(value, CodeType):  # of a function that was not defined in a file
            return value.co_code, value.co_names, self._hash(value.co_consts)
        if inspect.ismethod(value):
            return self._hash((value.__func__, value.__self__))

        module = _module_of(value)
        if self._is_teams(module):
            return self._describe_teams(value)
        return self._describe_foreign(value, module)

    def _describe_path(self, path: PurePath) -> object:
        if os.path.isfile(path):
            self._data_files.append(Path(path))
            return [path.name]
        return os.path.relpath(path, self._folder or None) if path.anchor else str(path)

    def _describe_teams(self, value: Any) -> object:
        """Follow a function, module, class or object of the team's, and note its file."""
        if isinstance(value, FunctionType | ModuleType):
            self._sources.add(_source(_module_of(value)))
        if isinstance(value, FunctionType):
            return self._describe_function(value)
        attributes = _attributes(value)
        if isinstance(value, ModuleType):
            self._namespaces.append(attributes)
            return len(self._namespaces)
        if isinstance(value, type):
            for member in attributes.values():
                if isinstance(member, FunctionType) and self._is_teams(_module_of(member)):
                    self._sources.add(_source(_module_of(member)))
            self._namespaces.append(attributes)
            return value.__qualname__, self._hash(value.__bases__)
        if value is getattr(self._function, "__self__", None):
            # A benchmark also holds what it has loaded, which differs between processes.
            self._namespaces.append(attributes)
            return self._hash(type(value))
        public = {name: item for name, item in attributes.items() if not name.endswith("_")}
        return self._hash((type(value), public, attributes.get("_value_")))  # an enum's

    def _describe_function(self, function: FunctionType) -> object:
        source = _source(function.__code__)
        words = set(re.findall(r"\w+", source)) | set(function.__code__.co_names)
        self._words |= words
        if "globals" in words:
            self._namespaces.append(function.__globals__)

        values: list[object] = [
            source or function.__code__,
            function.__defaults__,
            function.__kwdefaults__,
        ]
        values.append(vars(function))
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is not yet set
                values.append(cell.cell_contents)
        for name in sorted(words & function.__globals__.keys()):
            if not name.startswith("__"):
                values.append(function.__globals__[name])
        values += _imported_by(source, function.__globals__.get("__package__"))
        return self._hash(values)

    def _describe_foreign(self, value: Any, module: ModuleType) -> object:
        """Describe something of Python's or of a library's, and the team's data that it holds."""
        versions = _library_versions(module.__name__)
        if inspect.isroutine(value) or isinstance(value, type | ModuleType):
            # It may be a decorator's work, or a method such as a pattern's `search`.
            inner = getattr(value, "__wrapped__", None) or getattr(value, "__self__", None)
            return versions, getattr(value, "__name__", ""), self._hash(inner)
        text = "" if value is os.environ else repr(value)
        is_plain = not text.startswith("<") and " at 0x" not in text
        return versions, text if is_plain else type(value).__name__

    def _is_teams(self, module: ModuleType) -> bool:
        """Say whether a module is in the function's own package, or was not installed."""
        package = module.__name__.partition(".")[0]
        places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", ())]
        place = max(places, key=len)
        # A team's module may have the name of one of Python's.
        is_pythons = not place or place.startswith(os.path.dirname(os.__file__))
        if package == _OUR_PACKAGE or (package in sys.stdlib_module_names and is_pythons):
            return False
        is_installed = {"site-packages", "dist-packages"} & set(Path(place).parts)
        return package == self._package or not is_installed


def _module_of(value: object) -> ModuleType:
    if isinstance(value, ModuleType):
        return value
    if isinstance(value, FunctionType):  # functools.wraps changes its __module__
        name = value.__globals__.get("__name__", "")
        module = sys.modules.get(name)
        if module is None or vars(module) is not value.__globals__:
            # pytest replaces one conftest by the next in sys.modules.
            module = ModuleType(name)
            vars(module).update(value.__globals__)
        return module
    kind = value if isinstance(value, type) else type(value)
    return sys.modules.get(kind.__module__) or ModuleType(kind.__module__)


def _attributes(value: object) -> Mapping[str, object]:
    if hasattr(value, "__dict__"):
        return vars(value)
    return {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}


def _source(value: CodeType | ModuleType) -> str:
    try:
        return inspect.getsource(value)
    except (OSError, TypeError):  # it was not defined in a file
        return ""


def _imported_by(source: str, package: str | None) -> list[ModuleType]:
    """Return the modules that a function imports only when it is called."""
    try:
        tree = ast.parse("if True:\n" + textwrap.indent(source, " "))
    except SyntaxError:  # a lambda, with a part of the statement around it
        return []
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (node.module or "")
            names.append(parent)
            names += [f"{parent.removesuffix('.')}.{alias.name}" for alias in node.names]
    modules = []
    for name in names:
        with contextlib.suppress(Exception):  # it is no module, or the call will report it
            modules.append(importlib.import_module(name, package))
    return modules


def _library_versions(module_name: str) -> list[str]:
    """Our own code needs none, as the verifier adds the hash of it."""
    package = module_name.partition(".")[0]
    if package == _OUR_PACKAGE or package in sys.stdlib_module_names:
        return []
    distributions = _distributions().get(package, ())
    return sorted({importlib.metadata.version(name) for name in distributions})


_distributions = functools.cache(importlib.metadata.packages_distributions)
