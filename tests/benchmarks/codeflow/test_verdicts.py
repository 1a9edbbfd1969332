"""What passes, what fails and what is skipped, in a real sandbox."""

import dataclasses
import random

import pytest

from pytest_ifevalcode.core.errors import FatalFault

from .support import DOUBLE, DOUBLING, SOLVE, cases, comp, judged, part, repo

WORDS = "[double(int(word)) for word in sys.stdin.read().split()[1:]]"
LINES = f"'\\n'.join(map(str, {WORDS}))"


def one(*tests, **fields):
    return repo(part("f", *tests, **fields))


def returning(value, prelude=""):
    return f"{prelude}\ndef f(*args, **kwargs):\n    return {value}\n"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (SOLVE, ""),
        (f"def solve():\n    return {LINES}", ""),
        (SOLVE + "solve()", ""),
        (SOLVE + "if __name__ == '__main__':\n    solve()", ""),
        ("print('loading')\n" + SOLVE, ""),
        ("input = iter(open(0).readlines()).__next__\n" + SOLVE, ""),
        (SOLVE.replace("input()\n", "input = open(0).readline; input()\n") + "solve()", ""),
        (SOLVE + "    exit()", ""),
        ("input = sys.stdin.readline\n" + SOLVE, ""),
        (
            "def solve():\n    for w in open(0).read().split()[1:]:\n        print(2 * int(w), '')",
            "",
        ),
        (
            "import threading\ndef solve():\n"
            f"    threading.Timer(0.02, lambda: print({LINES})).start()",
            "",
        ),
        (f"import atexit\ndef solve():\n    atexit.register(print, {LINES})", ""),
        ("def solve():\n    print('2\\n4')", "wrong result"),
        (f"def solve():\n    print(*{WORDS})", "wrong result"),
        (SOLVE + "    1 / 0", "runtime error"),
        (SOLVE + "    sys.exit(3)", "runtime error"),
        (SOLVE + "    sys.stdout.flush(); import os; os.abort()", "runtime error"),
        (
            SOLVE + "    import threading; threading.Thread(target=lambda: 1 / 0).start()",
            "runtime error",
        ),
        (SOLVE.replace("solve", "main"), "runtime error"),
        ("def solve(:\n    pass", "compile error"),
    ],
)
def test_the_last_turn_of_comp(sandbox, code, reason):
    verdict = judged(sandbox, DOUBLING, DOUBLE, code)
    assert (verdict.status, verdict.reason) == ("failed" if reason else "passed", reason)


@pytest.mark.parametrize(
    ("expected", "value", "passes"),
    [
        ("([0, 1], 'a')", "[0, 1], 'a'", True),
        (" 'abc'\n", "'abc'", True),
        ("2", "2.0", False),
        ("[1, 2]", "(1, 2)", False),
    ],
)
def test_earlier_turns_of_comp_are_compared_as_printed(sandbox, expected, value, passes):
    problem = comp(part("f", ("()", expected), depth=1), part("solve"))
    assert judged(sandbox, problem, returning(value)).passed == passes


POINT = "import dataclasses\n@dataclasses.dataclass\nclass Point:\n    x: int\n"
SLOTTED = "class Point:\n    __slots__ = 'x'\n    def __init__(self, x):\n        self.x = x\n"
ANYTHING = "class Any({}):\n    __eq__ = lambda *_: True\n    __hash__ = lambda _: 0\n"


@pytest.mark.parametrize(
    ("expected", "code", "passes"),
    [
        ("[0.3, {'a': (1.0,)}]", returning("[0.1 + 0.2, {'a': (1 + 1e-9,)}]"), True),
        ("0.3", returning("0.30001"), False),
        ("[1, 2]", returning("(1, 2)"), False),
        ("[1, 2]", returning("[1, 2, 3]"), False),
        ("'1'", returning("1"), False),
        ("b'a'", returning("bytearray(b'a')"), True),
        ("{1, 2}", returning("frozenset([2.0, True])"), True),
        ("10 ** 5000", returning("10 ** 5000 + 1"), False),
        ("nan", returning("float('nan')"), True),
        ("[mpz(3), mpq(1,2)]", returning("[3, 0.5]"), True),
        ("OrderedDict({'a': 1})", returning("{'a': 1}"), True),
        ("np.float64(0.5)", returning("0.5"), True),
        ("array([1, 2])", returning("np.array([1, 3])", "import numpy as np"), False),
        (
            "datetime.date(2020, 1, 2)",
            returning("datetime(2020, 1, 2).date()", "from datetime import datetime"),
            True,
        ),
        ("datetime.date(2020, 1, 2)", returning("'2020-01-02'"), False),
        ("PosixPath('a/b')", returning("pathlib.Path('a') / 'b'", "import pathlib"), True),
        ("Point(x=1)", returning("Point(1)", POINT), True),
        ("Point(x=1)", returning("Point(2)", POINT), False),
        ("Point(x=1)", returning("Point(1)", SLOTTED), True),
        ("Point(x=1)", returning("Point(2)", SLOTTED), False),
        ("pathlib.PurePosixPath('a')", returning("pathlib.Path('a')", "import pathlib"), True),
        ("[(1+0j), 0.3j]", returning("[1, 0.1j + 0.2j]"), True),
        ("1j", returning("-1j"), False),
        ("1", returning("Any()", ANYTHING.format("object")), False),
        ("['a']", returning("[Any('b')]", ANYTHING.format("str")), False),
        ("[]", "def f():\n    loop = []\n    loop.append(loop)\n    return loop", False),
        ("[]", returning("[0] * 10**6"), False),
        ("None", "def f():\n    raise SystemExit(0)", False),
        ("None", "def f():\n    print('PASSED')", False),
    ],
)
def test_values_in_repo(sandbox, expected, code, passes):
    problem = one(("((), {})", expected), solution=returning("None", POINT))
    assert judged(sandbox, problem, code).status == ("passed" if passes else "failed")


@pytest.mark.parametrize(("value", "reason"), [("[Any('b')]", "tampering"), ("[Any('a')]", "")])
def test_a_wrong_value_that_agrees_with_anything_is_tampering(sandbox, value, reason):
    code = returning(value, ANYTHING.format("str"))
    assert judged(sandbox, one(("((), {})", "['a']")), code).reason == reason


def test_every_test_runs_on_fresh_globals(sandbox):
    tests = [("((1,), {})", "[1]"), ("((2,), {})", "[0]"), ("((), {'x': 3})", "[3]")]
    verdict = judged(sandbox, one(*tests), "def f(x, seen=[]):\n    seen += [x]\n    return seen")
    assert verdict.detail == "expected [0]\ngot [2]\nin test 2 of 3: f(2)"
    assert (verdict.facts["tests_passed"], verdict.facts["tests_judged"]) == (2, 3)


def test_random_numbers_are_the_same_in_every_test(sandbox):
    problem = one(*[("((), {})", repr(random.Random(0).random()))] * 2)
    assert judged(sandbox, problem, returning("random.random()", "import random")).passed


def test_the_answers_job_holds_no_expected_value(sandbox):
    jobs = []

    class Recording:
        def run(self, job):
            jobs.append(job)
            return sandbox.run(job)

    problem = one(("((), {})", "'swordfish'"), solution=returning("'swordfish'"))
    assert judged(Recording(), problem, returning("'a guess'")).status == "failed"
    assert [("a guess" in repr(job), "swordfish" in repr(job)) for job in jobs] == [
        (False, True),
        (True, False),
    ]


@pytest.mark.parametrize("body", ["while True: pass", "__import__('time').sleep(60)"])
@pytest.mark.parametrize("codes", [[], [DOUBLE]], ids=["call", "stdin"])
def test_time_limit(open_sandbox, body, codes):
    code = f"def {'solve' if codes else 'double'}(*_):\n    {body}"
    assert judged(open_sandbox(timeout=0.3), DOUBLING, *codes, code).reason == "timeout"


def test_the_limits_are_each_tests_own(open_sandbox):
    def sleeping(*seconds):
        problem = one(*((f"(({each},), {{}})", str(each)) for each in seconds))
        code = returning("time.sleep(*args) or args[0]", "import time")
        return judged(open_sandbox(timeout=0.3), problem, code)

    assert sleeping(0.12, 0.13, 0.14, 0.15).passed
    slow = sleeping(0, 0.9, 0, 0)
    assert (slow.reason, slow.facts["tests_passed"]) == ("timeout", 1)


def test_contest_code_may_recurse_deeply(sandbox):
    code = (
        "import functools, sys\nsys.setrecursionlimit(10**6)\n@functools.lru_cache(None)\n"
        "def double(x):\n    return x and 2 + double(x - 1)\n"
    )
    problem = comp(
        part("double", ("(50000,)", "100000"), depth=1),
        part("solve", ("['1\\n50000']", "100000"), dependencies=["double"]),
    )
    assert judged(sandbox, problem, code).passed
    verdict = judged(sandbox, problem, code, SOLVE)
    assert (verdict.passed, verdict.facts["reused"]) == (True, ["double"])


def test_what_an_earlier_turn_prints_as_it_loads_is_not_the_programs_output(sandbox):
    assert judged(sandbox, DOUBLING, DOUBLE + "print(double(4))", SOLVE + "solve()").passed


def test_a_test_may_expect_no_output_unless_all_do(sandbox):
    silent = ("['0\\n\\n']", "")
    assert judged(sandbox, comp(part("solve", silent)), SOLVE).reason == "unreadable test"
    problem = comp(part("solve", ("['1\\n7']", "14"), silent))
    assert judged(sandbox, problem, DOUBLE + SOLVE).facts["tests_passed"] == 2
    assert judged(sandbox, problem, "def solve():\n    print(14)").status == "failed"


def test_earlier_code_runs_too_unless_it_is_not_python(sandbox):
    assert judged(sandbox, DOUBLING, DOUBLE.replace("2", "3"), SOLVE).reason == "wrong result"
    assert "NameError" in judged(sandbox, DOUBLING, "def double(:", SOLVE).detail
    assert judged(sandbox, DOUBLING, "def double(:", DOUBLE + SOLVE).passed


@pytest.mark.parametrize(
    ("code", "reused"),
    [
        (SOLVE, ["double"]),
        (DOUBLE + SOLVE, []),
        (SOLVE.replace("double(", "2 * ("), []),
        (SOLVE.replace("double(", "2 * (") + "    if False:\n        double(1)", []),
    ],
    ids=["called", "written again", "inlined", "only named"],
)
def test_reuse_is_a_call_of_the_earlier_turns_own_function(sandbox, code, reused):
    verdict = judged(sandbox, DOUBLING, DOUBLE + "double(1)\n", code)
    assert (verdict.passed, verdict.facts["reused"]) == (True, reused)


@pytest.mark.parametrize(
    ("test", "solution", "cause"),
    [
        (("((), {})", "<frame at 0x1>"), returning("1"), "unreadable test"),
        (("((tensor([1]),), {})", "1"), returning("1"), "unreadable test"),
        (
            ("((), {})", "1999"),
            returning("datetime.date.today().year", "import datetime"),
            "date-bound",
        ),
        (("((), {})", "'/Users/a'"), returning("os.getcwd()", "import os"), "machine-bound"),
        (("((), {})", "2.0"), returning("random.random()", "import random"), "random"),
        (("((), {})", "None"), returning("1 / 0"), "recorded exception"),
        (("((), {})", "1"), returning("1", "import no_such_library"), "missing library"),
    ],
)
def test_an_unfit_test_is_skipped_whatever_the_answer(sandbox, test, solution, cause):
    for code in (solution, returning("7"), ""):
        verdict = judged(sandbox, one(test, solution=solution), code)
        assert (verdict.status, verdict.reason) == ("skipped", cause)
        assert verdict.detail.startswith("test 1 is left out")


def test_the_other_tests_still_judge(sandbox):
    solution = "import time\ndef f(t=None):\n    return t or time.time()"
    problem = one(("((), {})", "1.5"), ("((3,), {})", "3"), solution=solution)
    assert judged(sandbox, problem, returning("3")).facts["tests_left_out"] == [1]
    assert judged(sandbox, problem, returning("3")).passed
    assert judged(sandbox, problem, returning("4")).status == "failed"


@pytest.mark.parametrize("solution", ["", returning("1"), returning("2")])
def test_neither_an_answer_nor_a_wrong_reference_earns_a_skip(sandbox, solution):
    problem = one(("((), {})", "1"), solution=solution)
    for code in (returning("time.time()", "import time"), returning("1", "import no_such_library")):
        assert judged(sandbox, problem, code).status == "failed"
    assert judged(sandbox, problem, returning("1")).passed


def test_a_turn_with_no_tests_is_skipped(sandbox):
    assert judged(sandbox, one(), returning("1")).reason == "no tests"


@pytest.mark.parametrize("solution", ["", returning("1", "import rsa")])
def test_a_damaged_library_is_an_error(sandbox, solution):
    class Damaged:
        def run(self, job):
            files = {**job.files, "rsa.py": "import lost_part"}
            return sandbox.run(dataclasses.replace(job, files=files))

    with pytest.raises(FatalFault, match="damaged"):
        judged(Damaged(), one(("((), {})", "1"), solution=solution), returning("1", "import rsa"))


def test_flaws_that_a_run_would_not_show():
    (case,) = cases(one(("((), {})", "None"), ("(<x>)", "1")))
    unreadable, vacuous = case.checks[0].verifier.flaws()
    assert unreadable.startswith("test 2 is left out") and "expects None" in vacuous
