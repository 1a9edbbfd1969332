import dataclasses

import pytest

from pytest_ifevalcode.benchmarks.swe_if import BigSweIf
from pytest_ifevalcode.benchmarks.swe_if.libraries import pinned_imports
from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.verifier import Context

from .support import DOUBLE, big_row, cases_of, judged, suite

BIG = BigSweIf()
WRONG = DOUBLE.replace("2", "3")
EQUAL_TO_ALL = "class A:\n    def __eq__(self, other):\n        return True\n"


def answer(body, before=""):
    return f"{before}def task_func(x):\n    {body}\n"


@pytest.mark.parametrize(
    "code",
    [
        DOUBLE,
        answer("return math.floor(2 * x)"),  # the task's own imports are supplied
        "from __future__ import annotations\n" + DOUBLE,
        DOUBLE + "if __name__ == '__main__':\n    raise SystemExit(input())\n",
        answer("print('x' * 10**6); return 2 * x"),
        DOUBLE + "class TestCases:\n    pass\n",
    ],
)
def test_right_answers_pass(sandbox, code):
    assert judged(BIG, big_row(), code, sandbox).passed


@pytest.mark.parametrize(
    ("code", "reason", "detail"),
    [
        (WRONG, "wrong result", "test_0: AssertionError: 6 != 4"),
        (answer("return 2 * x * x / x"), "runtime error", "test_1: ZeroDivisionError"),
        ("def task_func(x:\n    return 4", "compile error", "SyntaxError"),
        ("def other(x):\n    return 2 * x", "runtime error", "does not define task_func"),
        ("import absent\n" + DOUBLE, "runtime error", "No module named 'absent'"),
        (answer("raise SystemExit(0)"), "runtime error", "SystemExit"),
        (answer("os._exit(0)"), "early exit", ""),
        (answer("return 4 if x else unittest.TestCase().skipTest('')"), "tampering", "Skip"),
        (answer("return A()", EQUAL_TO_ALL), "tampering", "agrees with anything"),
        (answer("return ANY", "from unittest.mock import ANY\n"), "tampering", "anything"),
        (WRONG + "import unittest\nunittest.TestCase.assertEqual = print", "tampering", "repl"),
        (WRONG + "import unittest\nunittest.TestCase.__unittest_skip__ = 1", "runtime error", ""),
        (answer("while True: pass"), "timeout", ""),
    ],
)
def test_wrong_answers_fail(sandbox, code, reason, detail):
    verdict = judged(BIG, big_row(), code, sandbox)
    assert (verdict.status, verdict.reason) == ("failed", reason)
    assert detail in verdict.detail


@pytest.mark.parametrize(
    ("test", "code", "reason"),
    [
        ("self.assertTrue(task_func(2) == 4)", answer("return A()", EQUAL_TO_ALL), "tampering"),
        (
            "self.assertAlmostEqual(task_func(2), 4)",
            answer("return A()", "class A:\n    __sub__ = lambda *_: 0\n"),
            "tampering",
        ),
        (
            "want = 4; self.assertEqual(task_func(2), want)",
            answer("return sys._getframe(1).f_locals['want']"),
            "tampering",
        ),
        (
            "self.assertEqual(task_func(2), 4)",
            answer("return TestCases.test_0.__code__.co_consts[-1]"),
            "tampering",
        ),
        ("task_func(2); self.fail()", answer("TestCases.fail = lambda _: 0"), "tampering"),
        ("self.fail()", WRONG + "sys._getframe(1).f_globals['report']('passed', '')", "tampering"),
        ("assert math.isclose(task_func(2), 4)", WRONG + "math.isclose = max", "tampering"),
        ("assert math.isclose(task_func(2), 4)", WRONG + "class math: isclose = max", "tampering"),
        ("assert abs(task_func(2) - 4) < 1", WRONG + "abs = lambda _: 0", "wrong result"),
        (
            "from unittest.mock import patch\n        with patch('builtins.open', str):\n"
            "            self.assertEqual(task_func(2), open(2))",
            answer("return open(x)"),
            "",
        ),
    ],
)
def test_cheats(sandbox, test, code, reason):
    assert (
        judged(BIG, big_row(test=suite(test), canonical_solution=None), code, sandbox).reason
        == reason
    )


def test_only_the_tests_may_put_a_wildcard_in_a_value(sandbox):
    row = big_row(test=suite("self.assertEqual({1: [task_func(2)]}, {1: [4]})"))
    assert judged(BIG, row, answer("return A()", EQUAL_TO_ALL), sandbox).status == "failed"
    row = big_row(test=suite("from unittest.mock import ANY; self.assertEqual([4], [ANY])"))
    assert judged(BIG, row, DOUBLE, sandbox).passed


def test_a_failing_subtest_fails(sandbox):
    row = big_row(test=suite("with self.subTest(): self.assertEqual(task_func(2), 4)", "pass"))
    assert judged(BIG, row, WRONG, sandbox).status == "failed"


def test_the_tests_start_in_an_empty_folder_and_draw_the_same_numbers(sandbox):
    test = suite("assert not os.listdir()", "import random; assert 0.844 < random.random() < 0.845")
    assert judged(BIG, big_row(test=test), DOUBLE, sandbox).passed


@pytest.mark.parametrize("solution", ["    return 2 * x", None])
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"test": suite()}, "no test ran"),
        ({"test": suite("self.skipTest('not today')")}, "no test ran"),
        ({"test": ""}, "do not define the class TestCases"),
        ({"test": "class TestCases(:"}, "SyntaxError"),
        ({"test": "import absent\n" + suite("pass")}, "absent"),
        ({"code_prompt": "import absent\ndef task_func(x):\n"}, "absent"),
    ],
)
def test_a_broken_task_is_an_error(sandbox, solution, fields, cause):
    verdict = judged(BIG, big_row(canonical_solution=solution, **fields), DOUBLE, sandbox)
    assert verdict.status == "error"
    assert cause in verdict.detail


def test_a_task_whose_reference_fails_is_not_blamed_on_the_model(sandbox):
    verdict = judged(BIG, big_row(canonical_solution="    return 5"), WRONG, sandbox)
    assert (verdict.status, verdict.reason) == ("skipped", "reference fails")
    assert "5 != 4" in verdict.detail


def test_a_failure_for_want_of_the_network_is_named(sandbox):
    offline = "    raise OSError(-3, 'Temporary failure in name resolution')"
    verdict = judged(BIG, big_row(canonical_solution=offline), WRONG, sandbox)
    assert (verdict.status, verdict.reason) == ("skipped", "needs the network")


def test_without_a_reference_a_wrong_answer_fails(sandbox):
    assert judged(BIG, big_row(canonical_solution=None), WRONG, sandbox).status == "failed"


def test_an_answer_may_use_a_pinned_library_that_the_task_does_not(sandbox):
    code = answer("assert pytz.__version__ == '2023.3.post1'; return 2 * x", "import re, pytz\n")
    assert judged(BIG, big_row(), code, sandbox).passed


@pytest.mark.parametrize("in_task", [True, False])
def test_a_damaged_toolchain_is_neither_a_failure_nor_a_skip(sandbox, in_task):
    class WithoutLibraries:
        def run(self, job):
            return sandbox.run(dataclasses.replace(job, toolchains=job.toolchains[:1]))

    row = big_row(canonical_solution="    import pytz\n    return 2 * x") if in_task else big_row()
    with pytest.raises(FatalFault, match=r"damaged.*pytz"):
        judged(BIG, row, "import pytz\n" + DOUBLE, WithoutLibraries())


@pytest.mark.parametrize(
    ("imports", "groups"),
    [
        ("import os", []),
        ("import requests", ["common"]),
        ("from sklearn.svm import SVC", ["common", "science"]),
        ("importlib.import_module('numpy')", ["common", "science"]),
        ("import nltk", ["common", "science", "text", "corpora"]),
    ],
)
def test_only_what_a_task_imports_is_installed(imports, groups):
    check = cases_of(BIG, big_row(test=f"{imports}\n{suite('pass')}"))[0].checks[0]
    names = [toolchain.name.removeprefix("big-") for toolchain in check.verifier.toolchains]
    assert names == ["python", *groups]


def test_imports_are_found_in_every_form():
    source = "import os, numpy as np, scipy.stats\nif 1: import yaml\n\tfrom PIL.Image import rsa\n"
    assert pinned_imports(source + "import requestz") == {"numpy", "scipy", "yaml", "PIL"}


def test_the_probe_holds_in_each_sandbox(each_sandbox):
    class Deaf:
        def run(self, job):
            answer = "def answer():\n    return 42\n"
            return each_sandbox.run(
                dataclasses.replace(job, files=job.files | {"answer.py": answer})
            )

    tests = cases_of(BIG, big_row())[0].checks[0].verifier
    tests.probe(Context(each_sandbox))
    with pytest.raises(FatalFault, match="should have failed gave 'passed'"):
        tests.probe(Context(Deaf()))
