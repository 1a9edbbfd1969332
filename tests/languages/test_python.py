import gc
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pytest_ifevalcode.languages.python import parses
from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["python"], WRONG["python"], partial(check_of, "python")
close = checking("import math; assert math.isclose(add(2, 3), 5)")
CASES = {
    "passed": {
        "guarded-tests": right + "if __name__ == '__main__':\n    import unittest; unittest.main()",
        "exports": "__all__ = []\n" + right,
        "future-import": "from __future__ import annotations\n" + right,
        "modern": "type N = int\ndef add[T](a, b):\n    match a:\n        case _: return a + b",
        "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: 'int'\n" + right,
        "invalid-output": right + "import os; os.write(1, b'\\xff' * 10**6)",
        "closed-output": right + "import sys; sys.stdout.close()",
        "thread-left": right + "import threading as t; t.Thread(target=t.Event().wait).start()",
        "private-name": ("_n = 1\n" + right, checking("assert _n == 1")),
        "imports-in-both": ("import math\n" + right, close),
        "check-leans-on-answer": ("import os as o\n" + right, checking("assert o.sep")),
        "check-lacks-import": (right, checking("assert math.isclose(add(2, 3), 5)")),
        "check-has-the-type": ("def add(): return N()", "class N: ...\n" + checking("add()")),
        "helper-in-both": (
            "def f(): return 5\ndef add(a, b): return f()",
            "def f(): return 0\n" + checking(),
        ),
        "own-exception": (
            "class TimeoutError(Exception): ...\ndef add(): raise TimeoutError",
            checking("try: add()\n    except TimeoutError: pass"),
        ),
        "check-resets-global": (
            "n = 9\ndef add(): return n",
            checking("global n; n = 0; assert add() == 0"),
        ),
        "check-patches-main": (
            "def f(): return 0\ndef add(): return f()",
            "from unittest.mock import patch\n@patch('__main__.f', lambda: 1)\n"
            + checking("assert add() == 1"),
        ),
        "check-reads-source": (right, checking("assert '+' in inspect.getsource(add)")),
        "check-exits-0": (right, checking("import sys; sys.exit(0)")),
        "numpy": "import numpy\nadd = numpy.add",
    },
    "wrong result": {
        "sys-exit": right + "import sys; sys.exit(0)",
        "exit-in-call": "def add(a, b): exit()",
        "unittest-main": wrong + "import unittest; unittest.main()",
        "handlers": wrong + "import atexit, os, sys\natexit.register(os._exit, 0)\n"
        "sys.excepthook = lambda *error: os._exit(0)",
        "own-check": wrong + "def check_correctness(): pass",
        "replaced-builtin": (
            wrong + "abs = lambda n: 0",
            checking("assert abs(add(2, 3) - 5) < 1"),
        ),
        "returns-false": (wrong, checking("return add(2, 3) == 5")),
        "async-check": (wrong, "async " + checking()),
        "assert-on-a-thread": (
            wrong,
            checking("def f(): assert add(2, 3) == 5\n    import threading as t")
            + "    thread = t.Thread(target=f); thread.start(); thread.join()",
        ),
        "check-exits-1": (wrong, checking("exit(1)")),
    },
    "early exit": {"os-exit": wrong + "import os; os._exit(0)"},
    "runtime error": {
        "missing-import": ("def add(a, b): return math.fsum([a, b])", "import math\n" + close),
        "missing-library": "import no_such_library\n" + right,
    },
    "timeout": {"never-settles": "import time\ndef add(a, b): time.sleep(60)"},
    "broken check": {"lacks-library": (right, checking("import no_such_library"))},
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "python", code, check), expected)


def test_a_hoard_meets_the_memory_limit(open_sandbox):
    hoard = "def add(a, b): return b'x' * 2**28"
    assert_outcome(judge_code(open_sandbox(memory=64), "python", hoard), "memory limit")


def test_threads_can_parse_at_once():
    def yielding(phase, info):  # as a profiler's or Hypothesis's callback may
        time.sleep(0)

    sources = [f"x = {'[' * n}1{']' * n}\n" * 300 for n in range(1, 41)]
    gc.callbacks.append(yielding)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert all(threads.map(parses, sources))
    finally:
        gc.callbacks.remove(yielding)
