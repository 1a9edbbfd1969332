"""What mining spends on one commit: which are rejected with no run, and the runs of the others."""

from types import SimpleNamespace

import pytest

from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.repos.mining import proof
from pytest_ifevalcode.repos.mining.drafts import Dropped, DropReason
from pytest_ifevalcode.repos.mining.layout import changes_nothing, checks_nothing_new
from pytest_ifevalcode.repos.testing import RepositoryTests
from tests.repository import PYTHON_TOOLS

TEST = "def test_a(a):\n    assert f(a) == 'x'\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [
        ("a.py", "x = f('a',1)", 'x = f(\n    "a",  # why\n    1,\n)', True),
        ("a.py", "x: int = 1", "x: float = 1", False),
        ("a.py", "x = 'a b'", "x = 'a  b'", False),
        ("a.js", "f('a', 1) // why", 'f(\n  "a",\n  1,\n);', True),
        ("a.js", "f('a b')", "f('a  b')", False),
        ("a.js", "f('http://a')", "f('http://b')", False),
        ("a.ts", "let a: A | B", "let a:\n  | A\n  | B", True),
        ("a.ts", "let a: A | B", "let a:\n  | A\n  | C", False),
        ("a.html", "<p>a</p>", "<p> a</p>", False),
    ],
)
def test_source_that_is_only_laid_out_anew_is_told(path, before, after, is_same):
    assert changes_nothing({path: FileChange(before.encode(), after.encode())}) == is_same


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        (TEST, "import typing\n" + TEST.replace("(a):", "(a: int) -> None:"), True),
        (TEST + TEST.replace("a", "b").replace("bssert", "assert"), TEST, True),
        (TEST, TEST.replace("x", "y"), False),
        (TEST, TEST + "    assert f(a) == 'x'\n", False),
        ("@skip\n" + TEST, TEST, False),
    ],
)
def test_tests_that_check_nothing_new_are_told(before, after, is_same):
    assert checks_nothing_new({"test_a.py": FileChange(before.encode(), after.encode())}) == is_same


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old_count", "runs_of_old_tests"), [(1, [1, 1, 1, 1]), (50, [0, 0, 1, 0])]
)
def test_a_proof_takes_four_runs_and_many_old_tests_are_in_only_one(
    sandbox, tmp_path, old_count, runs_of_old_tests
):
    old = "import unittest, calc\nclass Old(unittest.TestCase):\n"
    old += "".join(f"    def test_old_{number}(self): pass\n" for number in range(old_count))
    new = "class New(unittest.TestCase):\n    def test_two(self): assert calc.TWO == 2\n"
    new += "    def test_one(self): assert calc.TWO\n"
    source = f"TWO = 3  # in {tmp_path}"  # or an earlier run's lesson would be found
    before = Snapshot().with_files({"calc.py": source.encode(), "test_calc.py": old.encode()})
    tests = RepositoryTests(
        "python -m unittest -v test_calc.py",
        hidden=Snapshot().with_files({"test_calc.py": (old + new).encode()}),
        solved=before.with_files({"calc.py": b"TWO = 2"}),
        workspace=Workspace(before, Environment(tuple(sorted(PYTHON_TOOLS)))),
    )
    runs = []

    def run(job):
        outcome = sandbox.run(job)
        runs.append(b"test_old_0" in outcome.stdout + outcome.stderr)
        return outcome

    idle = proof.prove(tests, SimpleNamespace(run=run))
    assert "test_one" in idle and "test_two" not in idle
    assert runs == runs_of_old_tests


@pytest.mark.slow
def test_a_run_that_learning_makes_with_no_edit_is_not_made_again(sandbox, tmp_path):
    old = "import pytest, calc\n@pytest.mark.parametrize('n', [1, 2])\ndef test_cases(n): pass\n"
    old += "".join(f"def test_old_{number}(): pass\n" for number in range(10))
    new = "def test_two(): assert calc.TWO == 2\ndef test_one(): assert calc.TWO\n"
    source = f"TWO = 3  # in {tmp_path}"
    before = Snapshot().with_files({"calc.py": source.encode(), "test_calc.py": old.encode()})
    tests = RepositoryTests(
        "python -m pytest test_calc.py",
        hidden=Snapshot().with_files({"test_calc.py": (old + new).encode()}),
        solved=before.with_files({"calc.py": b"TWO = 2"}),
        workspace=Workspace(before, Environment(tuple(sorted(PYTHON_TOOLS)))),
    )
    exit_codes = []

    def run(job):
        outcome = sandbox.run(job)
        exit_codes.append(outcome.exit_code)
        return outcome

    idle = proof.prove(tests, SimpleNamespace(run=run))
    assert "test_one" in idle and "test_two" not in idle
    assert exit_codes == [0, 1, 0, 1]


@pytest.mark.slow
def test_a_commit_is_dropped_and_no_error_if_only_tests_in_its_reference_pass(sandbox):
    test = "import unittest, calc\nclass Old(unittest.TestCase):\n"
    test += "    def test_two(self): assert calc.TWO == 3\n"
    before = Snapshot().with_files({"calc.py": b"TWO = 3", "test_calc.py": test.encode()})
    mended = {"calc.py": b"TWO = 2", "test_calc.py": test.replace("3", "2").encode()}
    tests = RepositoryTests(
        "python -m unittest test_calc.py",
        solved=before.with_files(mended),
        workspace=Workspace(before, Environment(tuple(sorted(PYTHON_TOOLS)))),
    )
    with pytest.raises(Dropped, match="fail after"):
        proof.prove(tests, sandbox)


@pytest.mark.slow
def test_tests_that_hang_with_no_edit_are_not_waited_for(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(proof, "_SECONDS_OF_PATIENCE", 0.5)
    source = f"import time; time.sleep(500)  # in {tmp_path}"
    before = Snapshot().with_files({"calc.py": source.encode()})
    tests = RepositoryTests(
        "python -c 'import calc'",
        solved=before.with_files({"calc.py": b"A = 1"}),
        workspace=Workspace(before, Environment(tuple(sorted(PYTHON_TOOLS)))),
    )
    with pytest.raises(Dropped) as dropped:
        proof.prove(tests, sandbox)
    assert dropped.value.why is DropReason.HANGS


@pytest.mark.slow
@pytest.mark.parametrize("wanted", [3, 2])
def test_old_tests_count_if_their_data_changes_beside_an_idle_test(sandbox, wanted):
    old = "import unittest, calc\nWANTED = 3\nclass Old(unittest.TestCase):\n"
    for number in range(10):
        old += f"    def test_{number}(self): assert calc.TWO == WANTED\n"
    new = old.replace("= 3", f"= {wanted}") + "    def test_idle(self): assert calc.TWO\n"
    before = Snapshot().with_files({"calc.py": b"TWO = 3", "test_calc.py": old.encode()})
    tests = RepositoryTests(
        "python -m unittest test_calc.py",
        hidden=Snapshot().with_files({"test_calc.py": new.encode()}),
        solved=before.with_files({"calc.py": f"TWO = +{wanted}".encode()}),
        workspace=Workspace(before, Environment(tuple(sorted(PYTHON_TOOLS)))),
    )
    if wanted == 2:
        assert "test_0" not in proof.prove(tests, sandbox)
    else:
        with pytest.raises(Dropped, match="pass before"):
            proof.prove(tests, sandbox)
