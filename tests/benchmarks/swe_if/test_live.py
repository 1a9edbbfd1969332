import base64
import gzip
import json
import os
import pickle
import tracemalloc
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.benchmarks.swe_if import LiveSweIf, live_tests
from pytest_ifevalcode.benchmarks.swe_if.live_tests import same_output, same_value
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.data.rows import read_rows
from tests.project import write_lines

from .support import cases_of, judged, live_row, packed

LIVE = LiveSweIf()
DOUBLING = live_row(("2\n", "4\n"), ("5\n", "10\n"))
ADDING = live_row(("1\n[2, 3]", "[3, 4]"), ("0\n[]", "[]"), kind="functional")
DEEP = """
import functools, sys
sys.setrecursionlimit(10**6)
@functools.cache
def depth(n):
    return n and 1 + depth(n - 1)
print(int(input()) * depth(200_000) // 100_000)
"""


@pytest.mark.parametrize(
    ("row", "code"),
    [
        (DOUBLING, "print(2 * int(input()))"),
        (
            DOUBLING,
            "import sys\nsys.stdout.buffer.write(b'%d' % (2 * int(sys.stdin.buffer.read())))",
        ),
        (DOUBLING, "import os\nos.write(1, b'%d ' % (2 * int(open(0).read())))"),
        (DOUBLING, "if __name__ == '__main__':\n    print(2 * int(input()))\n    exit()"),
        (DOUBLING, "import threading as t\nt.Thread(target=lambda: print(2*int(input()))).start()"),
        (DOUBLING, DEEP),
        (DOUBLING, "def f(n): return n and 1 + f(n - 1)\nprint(int(input()) * f(5000) // 2500)"),
        (
            ADDING,
            "import functools\n@functools.cache\ndef f(n): return n and f(n - 1)\n"
            "def solve(a, b): return [a + x + f(20_000) for x in b]",
        ),
        (DOUBLING, "import numpy\nprint(numpy.sum([int(input())] * 2))"),
        (ADDING, "def solve(a, b):\n    print('noise')\n    return [a + x for x in b]"),
        (ADDING, "def solve(a, b):\n    return tuple(a + x for x in b)"),
        (ADDING, "import numpy\ndef solve(a, b):\n    return numpy.array(b) + a"),
        (ADDING, "class Solution:\n    def add(self, a, b):\n        return [a + x for x in b]"),
        (
            ADDING,
            "class Solution:\n    solve = abs\n    def add(_, a, b): return [a + x for x in b]",
        ),
        (live_row(('"a=b, c"', '"A=B, C"'), kind="functional"), "solve = str.upper"),
        (live_row(("", "1 " * 10**6)), "print(*[1] * 10**6)"),
        ({**DOUBLING, "private_test_cases": ""}, "print(4)"),
    ],
)
def test_right_answers_pass(sandbox, row, code):
    assert judged(LIVE, row, code, sandbox).passed


@pytest.mark.parametrize(
    ("row", "code", "reason", "detail"),
    [
        (DOUBLING, "print(4)", "wrong result", "test 2 of 2: the result differs\ninput: '5\\n'"),
        (DOUBLING, "def main():\n    print(2 * int(input()))", "wrong result", "got: ''"),
        (DOUBLING, "print(2 * int(input()))\n1 / 0", "runtime error", "ZeroDivisionError"),
        (DOUBLING, "print(2 * int(input())", "compile error", "never closed"),
        (DOUBLING, "while True:\n    print(4)", "timeout", "test 1 of 2"),
        (ADDING, "def other(a, b):\n    return b", "runtime error", "does not define solve"),
        (ADDING, "def solve(a, b):\n    exit()", "early exit", ""),
        (ADDING, "def solve(a, b):\n    print([3, 4])", "wrong result", "got: 'null'"),
        (ADDING, "from unittest.mock import ANY\nsolve = lambda *_: ANY", "tampering", "ANY"),
    ],
)
def test_wrong_answers_fail(sandbox, row, code, reason, detail):
    verdict = judged(LIVE, row, code, sandbox)
    assert (verdict.status, verdict.reason) == ("failed", reason)
    assert detail in verdict.detail


@pytest.mark.parametrize("kind", ["stdin", "functional"])
def test_the_expected_output_never_enters_the_sandbox(sandbox, kind):
    jobs = []

    class Recording:
        def run(self, job):
            jobs.append(job)
            return sandbox.run(job)

    judged(LIVE, live_row(("1357", "97531"), kind=kind), "solve = print", Recording())
    assert "1357" in repr(jobs) and "97531" not in repr(jobs)


@pytest.mark.parametrize(
    ("got", "expected", "same"),
    [
        ("\n1  2 \r\n3\n\n", "1 2\n3", True),
        ("1\n2", "1 2", False),
        ("1\n\n2", "1\n2", False),
        ("1 2", "1 2 3", False),
        ("yes", "Yes", False),
        ("0.30000000000000004 2 1e-9", "0.3 2.000 0.0", True),
        ("0.30001", "0.3", False),
        ("nan", "0.3", False),
        ("2.0", "2", False),
        ("1000000000000000001", "1000000000000000000", False),
    ],
)
def test_the_rule_for_output(got, expected, same):
    assert same_output(got, expected) is same


@pytest.mark.parametrize(
    ("got", "expected", "same"),
    [
        ({"a": [0.1 + 0.2, 2]}, {"a": [0.3, 2.0]}, True),
        (0.30001, 0.3, False),
        (10**18 + 1, 10**18, False),
        (10**400, 0.5, False),
        ("1", 1, False),
        ([1], [1, 2], False),
    ],
)
def test_the_rule_for_values(got, expected, same):
    assert same_value(got, expected) is same


class Making:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickle_that_names_a_global_is_refused(sandbox, tmp_path):
    row = {**DOUBLING, "private_test_cases": packed(Making(tmp_path / "made"))}
    verdict = judged(LIVE, row, "print(2 * int(input()))", sandbox)
    assert verdict.status == "error"
    assert "STACK_GLOBAL" in verdict.detail
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "row",
    [
        live_row(),
        live_row(("[1,", "1"), kind="functional"),
        {**DOUBLING, "private_test_cases": DOUBLING["private_test_cases"][:-8]},
        {**DOUBLING, "private_test_cases": packed('[{"input": "1"}]')},
    ],
)
def test_tests_that_cannot_be_read_are_an_error(sandbox, row):
    assert judged(LIVE, row, "solve = print", sandbox).reason == "broken check"


def test_decoding_is_capped(monkeypatch):
    monkeypatch.setattr(live_tests, "MAX_DECODED_BYTES", 2**20)
    with pytest.raises(ValueError, match="1 MB"):
        live_tests.decode(packed(" " * 2**21))


def encoded(data):
    return base64.b64encode(zlib.compress(data)).decode()


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(), st.integers(0, pickle.HIGHEST_PROTOCOL), st.binary())
def test_any_text_is_decoded_and_any_noise_refused(text, protocol, noise):
    tests = json.dumps([{"input": "", "output": text, "testtype": "stdin"}], ensure_ascii=False)
    assert live_tests.decode(encoded(pickle.dumps(tests, protocol)))[0].output == text
    with pytest.raises(ValueError):
        live_tests.decode(encoded(noise))


def save(path, rows):
    text = "\ufeff" + "".join(json.dumps(row, ensure_ascii=False) + "\r\n\r\n" for row in rows)
    if path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=3)
    else:
        path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())


@pytest.mark.parametrize("name", ["live.jsonl", "live.jsonl.gz", "live.parquet"])
def test_private_tests_are_not_held_but_read_again(tmp_path, name):
    rows = [live_row(id=f"é{n}", private_test_cases=str(n) * 10**6) for n in range(8)]
    save(tmp_path / name, rows)
    tracemalloc.start()
    cases = list(LIVE.cases(read_rows(tmp_path / name), Settings.of().samples))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10**6
    for case, row in zip(cases, rows, strict=True):
        assert case.checks[0].verifier.loaded().private.load() == row["private_test_cases"]


def test_a_file_that_changes_during_the_run_is_an_error(tmp_path):
    path = write_lines(tmp_path / "live.jsonl", [DOUBLING])
    (case,) = LIVE.cases(read_rows(path), Settings.of().samples)
    write_lines(path, [ADDING])
    with pytest.raises(Fault, match=r"line 1: .*changed"):
        case.checks[0].verifier.loaded()


def test_a_check_has_one_hash_whatever_its_file(tmp_path):
    (case,) = LIVE.cases(
        read_rows(write_lines(tmp_path / "a.jsonl", [DOUBLING])), Settings.of().samples
    )
    assert case.checks[0].hash == cases_of(LIVE, DOUBLING)[0].checks[0].hash


def test_the_prompt_says_how_the_answer_is_run():
    program, function = (LIVE.prompt(cases_of(LIVE, row)[0], []) for row in (DOUBLING, ADDING))
    assert "reads standard input" in program.messages[1]["content"]
    assert "called solve" in function.messages[1]["content"]
    assert "parameters are a, b." in function.messages[1]["content"]
    assert program.parameters == {"temperature": 0.2}
