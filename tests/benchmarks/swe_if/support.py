"""Small tasks of both kinds."""

import base64
import json
import pickle
import zlib

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.row import make_row
from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.engine.judge import verdict_on

DOUBLE = "def task_func(x):\n    return 2 * x\n"


def suite(*bodies):
    tests = (f"    def test_{n}(self):\n        {body}\n" for n, body in enumerate(bodies))
    return "import unittest\nclass TestCases(unittest.TestCase):\n    x = 1\n" + "".join(tests)


def listed(*ids):
    return [{"instruction_idx": id} for id in ids]


def big_row(id="a", **fields):
    return {
        "task_id": id,
        "instruct_prompt": f"Task {id}: double a number.",
        "code_prompt": "import math\ndef task_func(x):\n",
        "canonical_solution": "    return 2 * x",
        "test": suite("self.assertEqual(task_func(2), 4)", "self.assertEqual(task_func(0), 0)"),
        "entry_point": "task_func",
        **fields,
    }


def packed(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def live_row(*pairs, kind="stdin", id="a", **fields):
    tests = [{"input": given, "output": wanted, "testtype": kind} for given, wanted in pairs]
    starter = "class Solution:\n    def add(self, a: int, b: List[int]) -> int:\n        "
    return {
        "question_id": id,
        "question_content": "Work it out.",
        "starter_code": starter if kind == "functional" else "",
        "public_test_cases": json.dumps(tests[:1]),
        "private_test_cases": packed(json.dumps(tests)),
        **fields,
    }


def cases_of(benchmark, row, **settings):
    return list(benchmark.cases([make_row(row, "tasks, line 1")], Settings.of(**settings).samples))


def judged(benchmark, row, code, sandbox, **settings):
    """The verdict on the tests."""
    tests = cases_of(benchmark, row, **settings)[0].checks[0].verifier.loaded()
    return verdict_on(tests, Submission(f"```python\n{code}\n```"), Context(sandbox))
