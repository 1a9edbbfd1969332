"""Runs prelude.py, answer.py and check.py as one module, and then its class TestCases.

It runs on Python 3.10. The tests lean on the answer's imports and constants, and patch them.
"""

import ast
import builtins
import os
import random
import sys
import types
import typing
import unittest

from ....languages.python.drivers.integrity import Reliance, refuse_skipping
from ....languages.python.drivers.origins import made_by_answer
from ....languages.python.drivers.reporting import (
    compiled,
    describe,
    frames,
    read,
    report,
    report_error,
)
from ....languages.python.drivers.sealing import seal
from ....languages.python.drivers.vetting import VetComparisons, vetters

ENTRY_POINT = sys.argv.pop()
module = types.ModuleType("__test__")


class SuiteResult(unittest.TestResult):
    """Reports the first test that does not pass."""

    passes = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passes += 1

    def addFailure(self, test: unittest.TestCase, err: typing.Any) -> None:
        # Not at once: the test's patches, which may be of the file system, are still in place.
        self.failures.append((test, err[1]))
        self.stop()

    addError = addFailure

    def addSubTest(self, test: unittest.TestCase, subtest: object, err: typing.Any) -> None:
        if err:
            self.addFailure(test, err)


class RealBuiltins(ast.NodeTransformer):
    """The tests share the answer's globals, where a name of its own would hide a builtin."""

    def __init__(self, task: ast.AST) -> None:
        bound = {"super", ENTRY_POINT}
        for node in ast.walk(task):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                bound.add(node.id)
            bound.update(getattr(node, field, "") for field in ("name", "asname", "arg"))
        self.names = {name for name in vars(builtins) if name.islower() and name[0] != "_"} - bound

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.names:
            return node
        real = ast.Attribute(ast.Name("__real__", ast.Load()), node.id, node.ctx)
        return ast.copy_location(real, node)


def load(code: types.CodeType, word: str) -> None:
    try:
        exec(code, vars(module))
    except BaseException as error:
        in_task = all(frame.filename != "answer.py" for frame in frames(error))
        report_error("broken" if in_task and isinstance(error, ImportError) else word, error)


def imported_modules() -> dict[str, types.ModuleType]:
    names = vars(module)
    return {name: value for name, value in names.items() if isinstance(value, types.ModuleType)}


def main() -> None:
    prelude = compiled("prelude.py", "broken")
    compiled("check.py", "broken")  # Only to report a syntax error. It is rewritten below.
    answer = compiled("answer.py", "invalid")
    source = read("check.py")
    tree = ast.parse(source)
    task = ast.Module(ast.parse(read("prelude.py")).body + tree.body, [])
    for name in ("prelude.py", "answer.py"):
        os.remove(name)  # some tasks expect an empty folder
    vars(module).update(__file__="__test__.py", sys=sys, os=os, environ=os.environ)
    vars(module)["__builtins__"] = vars(builtins)
    sys.modules["__test__"] = sys.modules["__main__"] = module
    refuse_skipping()
    # These are made before the answer runs, as it could replace them.
    suite_of = unittest.TestLoader().loadTestsFromTestCase
    result = SuiteResult()

    load(prelude, "broken")
    seal(source)
    reliance = Reliance(task)
    reliance.watch(SuiteResult, unittest.TestCase, unittest.TestSuite, unittest.TestResult)
    tree = RealBuiltins(task).visit(tree)
    tree = VetComparisons().visit(tree)
    ast.fix_missing_locations(tree)
    check = compile(tree, "check.py", "exec", dont_inherit=True)
    modules = imported_modules()
    vars(module).pop(ENTRY_POINT, None)
    load(answer, "crashed")
    reliance.require_same(check_has_run=False)
    if ENTRY_POINT not in vars(module):
        report("crashed", f"the answer does not define {ENTRY_POINT}")
    vars(module).pop("TestCases", None)
    tools = {**vetters(reliance.words, reliance.require_same_judges), "__real__": builtins}
    vars(module).update(tools)
    load(check, "crashed")
    if "TestCases" not in vars(module):
        report("broken", "the tests do not define the class TestCases")
    reliance.watch(module.TestCases)
    tools |= imported_modules()

    # A test that draws at random then gives the same verdict every time.
    random.seed(0)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(0)
    if "faker" in sys.modules:
        sys.modules["faker"].Faker.seed(0)
    suite_of(module.TestCases).run(result)

    reliance.require_same(check_has_run=True)
    for name in {*tools, *modules}:
        current = vars(module).get(name)
        is_impostor = made_by_answer(current) and name in reliance.words and name != ENTRY_POINT
        if current is not tools.get(name) and (is_impostor or name.startswith("__")):
            report("tampered", f"the tests' {name} was replaced")
    for test, error in typing.cast("list[tuple[object, BaseException]]", result.failures):
        word = "failed" if isinstance(error, AssertionError) else "crashed"
        report_error(word, error, f"{str(test).split()[0]}: {describe(error)}")
    if result.unexpectedSuccesses:
        report("failed", "a test that should have failed passed")
    if not result.passes:
        report("broken", "no test ran")
    report("passed", "")


if __name__ == "__main__":
    main()
