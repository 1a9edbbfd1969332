"""Notes what a check relies on before the answer loads, and sees later that it is the same."""

import ast
import builtins
import contextlib
import importlib
import sys
import traceback
import types
import typing
import unittest

from .origins import made_by_answer
from .reporting import report
from .sealing import relied_on
from .vetting import JUDGING_CALL, words_of

# Programs replace these for ends of their own, and no verdict rests on them.
_SETTINGS = {
    "print",
    "input",
    "exit",
    "quit",
    "warn",
    "showwarning",
    "formatwarning",
    "default",
    "_loggerClass",
    "_logRecordFactory",
}
_BUILTIN_NAMES = frozenset(vars(builtins))
_FIXED_TYPE = 1 << 8
_ABSENT = object()


def _import_modules(tree: ast.AST, words: set[str]) -> dict[str, types.ModuleType]:
    """Import the modules that the check imports or forgot to, with their parts that count."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names |= {node.value.id} & sys.stdlib_module_names - {"this", "antigravity"}
    if "testing" in words:
        names |= {f"{name}.testing" for name in names & {"numpy", "pandas"}}
    for name in sorted(names - {"answer", "check", "__main__"}):
        with contextlib.suppress(Exception):  # the check's own import will tell
            importlib.import_module(name)
    packages = {name.partition(".")[0] for name in names} - {"answer", "check", "__main__", "sys"}
    if not packages:
        return {}
    modules = {}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package not in packages or type(module) is not types.ModuleType:
            continue
        if package in sys.stdlib_module_names or name in names or name.split(".")[-1] in words:
            modules[name] = module
    return modules


def _is_helper_of(module: types.ModuleType, value: object) -> bool:
    """Whether it is an object that a package keeps to do its work, as `json` does an encoder."""
    own = str(type(value).__module__).startswith(module.__name__ + ".")
    return own and not callable(value) and hasattr(value, "__dict__")


def _report_replaced(owner: object, name: str) -> typing.NoReturn:
    report("tampered", f"{getattr(owner, '__name__', type(owner).__name__)}.{name} was replaced")


class Reliance:
    """The modules, classes and functions that a check relies on, as they were at the start."""

    def __init__(self, tree: ast.AST) -> None:
        self.words = words_of(tree)
        # What the check may replace by itself, and leave so.
        self._patched: set[str] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                self._patched.add(node.attr)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._patched.add(node.value.rpartition(".")[2])
        self._before: dict[int, tuple[typing.Any, dict[str, object]]] = {}
        self._judges: list[tuple[typing.Any, str, object]] = []
        self._modules = _import_modules(tree, self.words)
        self.watch(builtins)
        for module in self._modules.values():
            self.watch(module)
            standard = module.__name__.partition(".")[0] in sys.stdlib_module_names
            for name, value in list(vars(module).items()):
                if issubclass(type(value), type) and (standard or name in self.words):
                    self.watch(*value.__mro__)
                elif standard and _is_helper_of(module, value):
                    self.watch(value)

    def watch(self, *owners: typing.Any) -> None:
        for owner in owners:
            fixed = isinstance(owner, type) and owner.__flags__ & _FIXED_TYPE
            if not fixed and id(owner) not in self._before:
                names = dict(vars(owner))
                self._before[id(owner)] = (owner, names)
                for name, value in names.items():
                    if type(value) is types.FunctionType:
                        relied_on[id(value)] = value
                    if name in self.words and JUDGING_CALL.search(name):
                        self._judges.append((owner, name, value))

    def require_same_judges(self) -> None:
        """Quick enough for each assertion. By the end, a replacement could have undone itself."""
        for owner, name, was in self._judges:
            now = vars(owner).get(name, was)
            if now is not was and self._matters(owner, name, was, now, name in self._patched):
                _report_replaced(owner, name)

    def require_same(self, *, check_has_run: bool) -> None:
        if not check_has_run and (sys.gettrace() or sys.getprofile()):
            report("tampered", "the answer left a function that traces the check")
        excused = self._patched if check_has_run else set()
        for name, module in self._modules.items():
            if sys.modules.get(name, module) is not module and name.split(".")[-1] not in excused:
                report("tampered", f"the module {name} was replaced")
        for owner, before in self._before.values():
            for name, now in list(vars(owner).items()):
                was = before.get(name, _ABSENT)
                if now is not was and self._matters(owner, name, was, now, name in excused):
                    _report_replaced(owner, name)

    def _matters(self, owner: object, name: str, was: object, now: object, excused: bool) -> bool:
        if name in _SETTINGS or name.endswith("hook"):
            return False
        if was is _ABSENT:  # it may still hide a builtin, or a base class's method
            if isinstance(owner, types.ModuleType):
                hides = name in _BUILTIN_NAMES
            else:
                bases = owner.__mro__[1:] if isinstance(owner, type) else type(owner).__mro__
                hides = any(name in vars(base) for base in bases)
            return hides and made_by_answer(now) and not excused
        if not (
            callable(was) or id(was) in self._before or isinstance(was, types.ModuleType | float)
        ):
            return False
        if excused:
            return type(now) is types.FunctionType and made_by_answer(now)
        if made_by_answer(now):
            return True
        # A library may bind one of its own names again, as when it is set up or reloaded.
        rebound = getattr(now, "__name__", None) == getattr(was, "__name__", _ABSENT)
        judging = isinstance(owner, type) and owner.__module__.startswith("unittest.")
        return not rebound and (name in self.words or judging or owner is builtins)


def refuse_skipping() -> None:
    """Make a skipped test count against the answer that skips it."""

    def guarded(self: unittest.SkipTest, *reason: object) -> None:
        stack = traceback.walk_stack(sys._getframe())
        if any(frame.f_code.co_filename == "answer.py" for frame, _ in stack):
            report("tampered", "the answer raised SkipTest")

    setattr(unittest.SkipTest, "__init__", guarded)  # noqa: B010
