"""What `mine` makes of a commit before it runs anything, and of the output of a failed run."""

import pytest

from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.repos.mining import loaders
from pytest_ifevalcode.repos.mining.drafts import Dropped, DropReason, draft_of, plainly_unfit
from pytest_ifevalcode.repos.mining.excerpts import cause_in, is_unreachable, lacks_a_compiler
from pytest_ifevalcode.repos.mining.history import commits, runnable_tests
from tests.repository import FILES, HIDDEN, MENDED, commit

EXTENSION = {"calc/fast.c": "int twice(int x) { return 2 * x; }\n"}
TEST = {"tests/test_double.py": HIDDEN}


def committed(folder, changes):
    commit(folder, FILES | {"calc/fast.c": "int twice(int x) { return 3 * x; }\n"})
    [latest] = commits(folder, [commit(folder, changes, "Make double() double its argument")])
    return latest


@pytest.mark.parametrize("path", ["requirements/tests.txt", "requirements-test.txt"])
def test_a_list_of_packages_is_no_test(tmp_path, path):
    latest = committed(tmp_path, EXTENSION | {path: "pytest\n"})
    assert plainly_unfit(latest) == DropReason.NO_TESTS


def test_the_packages_of_the_tests_are_no_part_of_the_task(tmp_path):
    changes = TEST | {"calc/__init__.py": MENDED, "requirements/tests.txt": "pytest\n"}
    draft = draft_of(committed(tmp_path, changes), tmp_path, {})
    assert draft.sample["run"].endswith("pytest tests/test_double.py")
    assert "hidden/requirements/tests.txt" in draft.files
    assert b"requirements" not in draft.files["reference.patch"]


@pytest.mark.parametrize("more", [{}, {"tests/test_c.c": "int main() { assert(twice(2) == 4); }"}])
def test_a_change_to_an_extension_is_tested_from_python(tmp_path, more):
    draft = draft_of(committed(tmp_path, EXTENSION | TEST | more), tmp_path, {})
    assert draft.sample["run"].endswith("pytest tests/test_double.py")
    assert draft.sample["show"] == ["calc/fast.c"]


def test_a_change_to_an_extension_and_to_data_alone_asks_for_no_command(tmp_path):
    latest = committed(tmp_path, EXTENSION | {"tests/data/cases.json": "[]"})
    with pytest.raises(Dropped) as dropped:
        draft_of(latest, tmp_path, {})
    assert dropped.value.why == DropReason.ONLY_DATA


def test_a_change_to_a_helper_alone_is_dropped_with_no_run(tmp_path):
    changes = {"calc/__init__.py": MENDED, "tests/models.py": "import pytest\nclass Order: ...\n"}
    with pytest.raises(Dropped) as dropped:
        draft_of(committed(tmp_path, changes), tmp_path, {})
    assert dropped.value.why == DropReason.ONLY_DATA


@pytest.mark.parametrize(
    ("data", "loading"),
    [
        ("tests/cases.py", "from tests.cases import CASES"),
        ("tests/data/cases.json", "CASES = read('data/cases.json')"),
        ("tests/data/cases.json", "CASES = glob('data/*')"),
        ("tests/__snapshots__/test_double.ambr", ""),
    ],
)
def test_a_change_to_data_alone_is_judged_by_the_tests_that_load_it(tmp_path, data, loading):
    commit(tmp_path, {"tests/test_other.py": f"KEY = 'data'\n{HIDDEN}"})
    commit(tmp_path, {"tests/test_double.py": f"{loading}\n{HIDDEN}", data: "[0]\n"})
    latest = committed(tmp_path, {"calc/__init__.py": MENDED, data: "[0, 2]\n"})
    draft = draft_of(latest, tmp_path, {})
    assert draft.sample["run"].endswith("pytest tests/test_double.py")
    assert set(draft.files) == {"reference.patch", f"hidden/{data}"}


def test_a_folder_that_is_joined_to_a_path_is_as_sure_a_sign_as_one_in_a_string():
    files = {
        "tests/test_api.py": f"URL = '/api/data/1'\n{HIDDEN}".encode(),
        "tests/test_cases.py": f"CASES = HERE / 'data'\n{HIDDEN}".encode(),
    }
    snapshot = Snapshot().with_files(files)
    assert loaders.tests_that_load(["tests/data/one.json"], snapshot) == list(files)


def test_a_runner_is_not_given_a_snapshot_that_is_named_like_a_test():
    assert runnable_tests(["tap-snapshots/test/a.js.test.cjs", "test/a.js"]) == ["test/a.js"]
    assert not runnable_tests(["test/__file_snapshots__/out.js"])
    assert runnable_tests(["tests/volume_snapshots/test_a.py"])


def test_failed_tests_with_no_error_message_are_told_apart_by_name():
    output = "the reference fails: 1 test failed\ntest/a.js\n    ---\n    ... (10 more lines)"
    assert cause_in(output) == "test/a.js"


def test_a_runner_is_given_no_test_of_another_language(tmp_path):
    changes = TEST | {"calc/__init__.py": MENDED, "static/a.test.js": "it('a', () => expect(1))"}
    draft = draft_of(committed(tmp_path, changes), tmp_path, {})
    assert draft.sample["run"].endswith("pytest tests/test_double.py")


def test_a_missing_compiler_is_told_from_a_failed_build():
    assert lacks_a_compiler("error: command 'gcc' failed: No such file or directory")
    assert not lacks_a_compiler("error: command '/usr/bin/gcc' failed with exit code 1")


def test_a_runner_is_not_given_the_tests_of_types():
    paths = ["test.js", "index.test-d.ts", "test-d/index.ts", "test/globals.d.ts", "test/a.tst.ts"]
    assert runnable_tests(paths) == ["test.js"]
    assert runnable_tests(paths[1:]) == []


def test_a_missing_module_is_not_an_unreachable_host():
    missing = "ModuleNotFoundError: No module named 'calc'"
    unreachable = "npm error getaddrinfo ENOTFOUND registry.example.invalid"
    assert not is_unreachable(missing)
    assert is_unreachable(unreachable)
    assert cause_in(f"the setup failed:\n{missing}\n{unreachable}\nDone") == unreachable
