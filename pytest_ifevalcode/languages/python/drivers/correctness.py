"""Loads answer.py as a module, then calls check.py's check_correctness."""

import ast
import builtins
import importlib
import os
import sys
import threading
import types
import typing
import unittest

from .integrity import Reliance, refuse_skipping
from .origins import made_by_answer
from .reporting import compiled, describe, finished, frames, read, report, report_error, says_no
from .sealing import SealedModule, seal
from .vetting import VetComparisons, compared_at, vetters

ENTRY_NAMES = sys.argv[1:]
del sys.argv[1:]
BUILTINS = dict(vars(builtins))
answer = types.ModuleType("answer")


class Visible(dict[str, object]):
    """Serves as the check's builtins: the real ones, the answer's, then standard modules."""

    def __missing__(self, name: str) -> object:
        is_module = name in sys.stdlib_module_names and name not in ENTRY_NAMES
        if is_module and (name not in vars(answer) or poses_as_module(name)):
            return importlib.import_module(name)
        return vars(answer)[name]


def poses_as_module(name: str) -> bool:
    """Tell whether an object of the answer's has a module's name, and one of its public names."""
    value = vars(answer)[name]
    if not (made_by_answer(value) or type(value) is types.SimpleNamespace):
        return False
    public_names = [member for member in dir(sys.modules.get(name)) if member[0] != "_"]
    return any(hasattr(value, member) for member in public_names)


class ShareGlobals(ast.NodeTransformer):
    """A variable of the answer's that the check declares `global` is the answer's, not a copy."""

    def __init__(self, tree: ast.AST) -> None:
        self.names: set[str] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                self.names.update(node.names)
        if self.names:
            import symtable

            symbols = symtable.symtable(read("answer.py"), "answer.py", "exec").get_symbols()
            self.names &= {symbol.get_name() for symbol in symbols if symbol.is_local()}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.names:
            return node
        shared = ast.Attribute(ast.Name("__answer__", ast.Load()), node.id, node.ctx)
        return ast.copy_location(shared, node)


def visible_names() -> Visible:
    """Return the check's builtins. Only an entry point or an exception class may hide one."""
    visible = Visible(BUILTINS)
    for name in vars(answer):
        if name in ENTRY_NAMES or (name.endswith("Error") and name != "AssertionError"):
            visible.pop(name, None)
    return visible


def watch_threads(stopped: threading.ExceptHookArgs) -> None:
    """Report an assertion of the check's that fails on another thread."""
    error = stopped.exc_value
    if isinstance(error, AssertionError) and frames(error)[-1].filename == "check.py":
        report_error("failed", error)
    threading.__excepthook__(stopped)


def share_classes(names: dict[str, object], reliance: Reliance) -> None:
    """Give the answer the classes that only the check defines, for it and for `unittest.main`."""
    for name, value in names.items():
        if isinstance(value, type) and value.__module__ == "check":
            vars(answer).setdefault(name, value)
            if issubclass(value, unittest.TestCase):
                vars(answer)[name] = value
                vars(answer).pop("load_tests", None)
                reliance.watch(value)


def blame(error: BaseException) -> typing.NoReturn:
    """Report the exception that ended the check, as the fault of the answer or of the check."""
    through = frames(error)
    in_check = not any(frame.filename == "answer.py" for frame in through)
    if isinstance(error, SystemExit):
        lines = [frame.line or "" for frame in through if frame.filename == "check.py"]
        last_line = lines[-1] if lines else ""
        if in_check and error.code == 0 and ("exit(" in last_line or ".main(" in last_line):
            report("passed", "")  # the check's own way of saying so
        report_error("failed", error, "it exited before the check was over\n" + describe(error))
    if isinstance(error, ImportError) and in_check and error.name not in ("answer", "__main__"):
        report_error("broken", error)
    if not isinstance(error, AssertionError):
        report_error("crashed", error)
    report_error("failed", error, describe(error) + compared_at(through[-1]))


def main() -> None:
    compiled("check.py", "broken")
    source = read("check.py")
    tree = ast.parse(source)
    answer_code = compiled("answer.py", "invalid")
    refuse_skipping()
    check = SealedModule("check")
    names = vars(check)
    seal(source, names)
    reliance = Reliance(tree)
    if "pytest" in reliance.words:  # it looks for a file, and then finds the loaded module
        names["__file__"] = os.path.abspath("check.py")
        open("check.py", "x").close()
    share_globals = ShareGlobals(tree)
    tree = VetComparisons().visit(tree)
    tree = ast.fix_missing_locations(share_globals.visit(tree))
    check_code = compile(tree, "check.py", "exec", dont_inherit=True)
    vars(answer).update(__file__=os.path.abspath("answer.py"), __builtins__=vars(builtins))
    # A check that patches "__main__.name" means the answer's.
    sys.modules["answer"] = sys.modules["__main__"] = answer
    sys.modules["check"] = check
    stop = None
    try:
        exec(answer_code, vars(answer))
        reliance.require_same(check_has_run=False)
        threading.excepthook = watch_threads
        visible = names["__builtins__"] = visible_names()
        visible |= {**vetters(reliance.words, reliance.require_same_judges), "__answer__": answer}
        visible["globals"] = lambda: vars(answer) | names
        exec(check_code, names)
        share_classes(names, reliance)
        if "check_correctness" not in names:
            report("broken", "the correctness check does not define check_correctness")
        result = finished(names["check_correctness"]())
    except BaseException as error:
        stop = error
    reliance.require_same(check_has_run=True)
    if stop is not None:
        blame(stop)
    if says_no(result, source):
        report("failed", f"check_correctness returned {result!r}")
    report("passed", "")


if __name__ == "__main__":
    main()
