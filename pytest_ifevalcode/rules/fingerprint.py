"""A hash of a team's function and of all that it reads, which is the same on every machine.

So it is made of source text and values, and holds no bytecode, address or folder.
"""

from __future__ import annotations

import contextlib
import copyreg
import dis
import functools
import importlib.metadata
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from ..core.hashing import digest
from ..samples.benchmark import Benchmark

_US = __name__.partition(".")[0]
_WRITING = {"write", "write_text", "write_bytes", "writelines", "print", "dump", "touch"}
_REFLECTION = {"getattr", "vars", "globals", "__dict__"}
_NOT_JUDGING = vars(Benchmark).keys() - {"judge"}


def fingerprint(function: Callable[..., object]) -> str:
    return _Walk(function).result()


class _Walk:
    def __init__(self, root: Callable[..., object]) -> None:
        self._root = root
        home = inspect.getmodule(getattr(root, "func", root))
        self._package = home.__name__.partition(".")[0] if home else ""
        self._folder = os.path.dirname(getattr(home, "__file__", None) or "")
        # Each value is kept beside its hash, so that its id is not given to another.
        self._seen: dict[int, tuple[object, str]] = {}
        self._names: set[str] = set()
        # Of a module or a benchmark, only the members that some code names are followed: the rest,
        # such as its prompts, change for other reasons.
        self._namespaces: list[Mapping[str, object]] = []
        self._files: list[Path] = []
        self._in_library = False

    def result(self) -> str:
        root = self._hash(self._root)
        members: dict[tuple[int, str], str] = {}
        while due := [each for each in self._named_members() if each not in members]:
            members |= {(n, name): self._hash(self._namespaces[n][name]) for n, name in due}
        # Where the code writes, a file may be its log, which differs after every call.
        files = [] if self._names & _WRITING else [each.read_bytes().hex() for each in self._files]
        return digest(root, list(members.values()), files)

    def _named_members(self) -> Iterator[tuple[int, str]]:
        every = self._names & _REFLECTION
        for n, namespace in enumerate(self._namespaces):
            for name in sorted(namespace):
                special = name.startswith("__") or name == "_abc_impl" or not name.isidentifier()
                if not special and (name in self._names or (every and name not in _NOT_JUDGING)):
                    yield n, name

    def _hash(self, value: object) -> str:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, digest(self._describe(value))
        return self._seen[id(value)][1]

    def _describe(self, value: Any) -> object:
        if isinstance(value, str):
            inside = self._folder not in ("", os.sep) and value.startswith(self._folder)
            return value.removeprefix(self._folder) if inside else value
        if value is None or isinstance(value, int | float | complex | bytes):
            return [repr(value)]
        if isinstance(value, PurePath):
            if os.path.isfile(value):
                self._files.append(Path(value))
                return [value.name]
            return os.path.relpath(value, self._folder or None) if value.anchor else str(value)
        if value is os.environ:
            return "the environment"
        if type(value) in (list, tuple):
            return [self._hash(each) for each in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self._hash, value))
        if type(value) in (dict, MappingProxyType):
            return sorted(self._hash(pair) for pair in list(value.items()))
        if isinstance(value, ModuleType):
            if not self._is_own(value):
                return value.__name__, _library(value.__name__)
            self._namespaces.append(vars(value))
            return len(self._namespaces)
        if isinstance(value, Benchmark):
            classes = [each for each in type(value).__mro__ if self._is_own(each)]
            self._namespaces += map(vars, (value, *classes))
            return len(self._namespaces)
        if isinstance(value, MethodType):
            owner = None if _is_random(value.__self__) else value.__self__
            return self._hash(value.__func__), self._hash(owner)
        if isinstance(value, property):
            return self._hash(value.fget)
        if isinstance(value, functools.cached_property):
            return self._hash(value.func)
        if isinstance(value, FunctionType) and self._is_own(value):
            return self._function(value)
        if isinstance(value, type) and self._is_own(value):
            return self._class(value)
        if isinstance(value, type) or inspect.isroutine(value):
            # It may be a decorator's work, or a method such as a pattern's `search`.
            inner = getattr(value, "__wrapped__", None) or getattr(value, "__self__", None)
            name = getattr(value, "__name__", "")
            followed = None if isinstance(inner, ModuleType) or _is_random(inner) else inner
            return _library(getattr(value, "__module__", None) or ""), name, self._hash(followed)
        return self._instance(value)

    def _function(self, function: FunctionType) -> object:
        codes = list(_with_nested(function.__code__))
        self._names.update(name for code in codes for name in code.co_names)
        read = dict(vars(function))
        for name, cell in zip(codes[0].co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it is not yet set
                if name != "__class__":  # for super(); the instance brings its classes
                    read[name] = cell.cell_contents
        for code in codes:
            read |= _globals_and_imports(code, function.__globals__)
        if any("globals" in code.co_names for code in codes):
            self._namespaces.append(function.__globals__)
        text = _source(codes[0]) or [
            (code.co_code.hex(), code.co_names, self._hash(code.co_consts)) for code in codes
        ]
        defaults = self._hash((function.__defaults__, function.__kwdefaults__))
        return text, defaults, {name: self._hash(read[name]) for name in sorted(read)}

    def _class(self, kind: type) -> object:
        """Without the members that Python adds, as those differ between its versions."""
        source = _source(kind)
        written = set(re.findall(r"\w+", source)) if source else vars(kind).keys() - {"__module__"}
        members = {name: vars(kind)[name] for name in sorted(written & vars(kind).keys())}
        return source, self._hash(kind.__bases__), self._hash(members)

    def _instance(self, value: object) -> object:
        """By what pickle would keep of it."""
        kind = type(value)
        foreign = not self._is_own(kind) and kind is not functools.partial
        reducer = copyreg.dispatch_table.get(kind) or (lambda each: each.__reduce_ex__(2))
        try:
            reduced: Any = reducer(value)
        except Exception:  # a lock, an open file, a parser
            reduced = ""
        if isinstance(reduced, str):
            return self._hash(kind), self._hash(getattr(value, "__wrapped__", reduced))
        arguments, state, items = reduced[1], [*reduced, None][2], reduced[3:]
        # Past one object of a library's lie its inner workings, and often the whole process.
        if foreign and self._in_library:
            state = None
        before, self._in_library = self._in_library, foreign
        described = self._hash((kind, arguments, state, [list(each) for each in items if each]))
        self._in_library = before
        return described

    def _is_own(self, value: object) -> bool:
        """It is in the function's own package, or was not installed."""
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        if isinstance(value, FunctionType):  # functools.wraps changes its __module__
            name = value.__globals__.get("__name__", "")
        top, module = name.partition(".")[0], sys.modules.get(name)
        place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
        if top == _US or (top in sys.stdlib_module_names and _is_standard(place)):
            return False
        return top == self._package or not {"site-packages", "dist-packages"} & {*Path(place).parts}


def _is_standard(place: str) -> bool:
    """A team's module may have the name of one of Python's."""
    return not place or place.startswith(os.path.dirname(os.__file__))


def _is_random(value: object) -> bool:
    """The generator behind `random.choice` and the like has another state in each process."""
    return type(value).__module__ == "random"


def _source(value: CodeType | type) -> str:
    try:
        return inspect.getsource(value)
    except (OSError, TypeError):  # it was not defined in a file
        return ""


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _globals_and_imports(code: CodeType, scope: dict[str, Any]) -> dict[str, object]:
    found = {}
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for n, step in enumerate(steps):
        name = step.argval
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in scope and name != "__name__":
            found[name] = scope[name]
        elif step.opname == "IMPORT_NAME":
            level, members = steps[n - 2].argval, steps[n - 1].argval
            with contextlib.suppress(Exception):  # the call will meet it too, and report it
                found[f"{name} {members}"] = __import__(name, scope, None, members, level)
    return found


def _library(module: str) -> object:
    """Its version. The verifier adds the hash of our own code."""
    top = module.partition(".")[0]
    if top in ("", _US, *sys.stdlib_module_names):
        return []
    return sorted({importlib.metadata.version(each) for each in _installed().get(top, ())})


_installed = functools.cache(importlib.metadata.packages_distributions)
