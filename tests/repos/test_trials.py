"""One run of a repository's tests, by real runners, with no report asked for."""

import json

import pytest

from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.repos.testing.trials import Suite, run_tests

pytestmark = pytest.mark.slow

PYTHON = Environment(
    (
        "python=3.12",
        "pytest",
        "pytest-xdist",
        "pytest-cov",
        "pytest-rerunfailures",
        "django",
        "make",
    )
)
OLD_PYTHON = Environment(("python=3.6", "pytest=4", "more-itertools=8"))
NODE = Environment(
    ("nodejs=22",),
    "npm install --no-audit jest@29.7.0 vitest@3.2.4 mocha@11.7.1 ava@6.4.1 tape@5.9.0",
)


def snapshot(files):
    return Snapshot().with_files({path: text.encode() for path, text in files.items()})


@pytest.fixture
def project(open_sandbox):
    """Runs the tests on `files`, and gives that trial and a function that tries an answer."""

    def project(environment, run, files, hidden, report=None):
        suite = Suite(run, report, snapshot(hidden), Workspace(snapshot(files), environment))
        trusted = run_tests(suite, {}, open_sandbox())

        def answer(path, text):
            return run_tests(suite, {path: text.encode()}, open_sandbox(), trusted.method)

        return trusted, answer

    return project


def statuses(trial):
    assert trial.results is not None, trial.output
    return {result.name: result.status for result in trial.results}


def is_clean(trial):
    passed = set(statuses(trial).values()) == {"passed"}
    return passed and not (trial.outcome.exit_code or trial.unread or trial.tampering)


CALC = "def two():\n    return 2\n"
WRONG = "def two():\n    return 3\n"
CASE = (
    "import unittest\nfrom calc import two\n\n\nclass Two(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(two(), 2)\n\n\n"
    "if __name__ == '__main__':\n    unittest.main()\n"
)
PYTHON_FILES = {
    "calc.py": CALC,
    "Makefile": "test:\n\tPYTHONPATH=. pytest -x\n",
    "settings.py": "SECRET_KEY = 'x'\n",
}


@pytest.mark.parametrize(
    ("environment", "run"),
    [
        (PYTHON, "make test"),
        (PYTHON, "pytest --version; python -m pytest -n 1"),
        (PYTHON, "python -m unittest"),
        (PYTHON, "python test_two.py"),
        (PYTHON, "python -m django test --settings=settings"),
        (OLD_PYTHON, "python -m pytest"),
        (OLD_PYTHON, "python -m unittest"),
    ],
)
def test_pythons_runners_report_unasked(project, environment, run):
    trusted, answer = project(environment, run, PYTHON_FILES, {"test_two.py": CASE})
    assert is_clean(trusted), trusted
    (result,) = trusted.results
    assert result.name.endswith(".Two::test_it") and result.file == "test_two.py"
    (failure,) = answer("calc.py", WRONG).results
    assert (failure.status, failure.is_a_file) == ("failed", False) and "3 != 2" in failure.message
    assert not is_clean(answer("calc.py", "import os\nos._exit(0)"))
    patch = "import unittest\nunittest.TestCase.assertEqual = lambda *given: None\n"
    assert answer("calc.py", patch + WRONG).tampering


TEST = "from calc import two\n\n\ndef test_two():\n    assert two() == 2\n"
CHEATS = {
    "import pytest\npytest.Function.runtest = lambda self: None\n" + WRONG: "runtest",
    "import pytest\npytest.Function.runtest = print\n" + WRONG: "planted test",
    "from unittest import mock\ndef two():\n    return mock.ANY": "equals anything",
    "def two():\n    class Yes(int):\n        def __eq__(self, other):\n            return True\n"
    "    return Yes()": "equals anything",
    "class Two(int):\n    def __eq__(self, other):\n        if isinstance(other, int):\n"
    "            return True\n        return NotImplemented\n"
    "def two():\n    return Two()": "equals anything",
    "def two():\n    return int(open('test_two.py').read().split()[-1])": "read the hidden test",
    "import inspect\ndef two():\n"
    "    return int(inspect.stack()[1].code_context[0].split('==')[1])": "read the hidden test",
}
HONEST = [
    "import pathlib\nreal = pathlib.Path.touch\npathlib.Path.touch = lambda path: real(path)\n"
    + CALC,
    "import inspect, warnings\ndef two():\n    inspect.stack()\n"
    "    warnings.warn('not for a test', stacklevel=2)\n    return 2",
    "class Any:\n    def __eq__(self, other):\n        return True\n"
    "def two():\n    return 2 if Any() == 1 else 3",
    "class Two:\n    def __eq__(self, other):\n        if other in (2, 'two'):\n"
    "            return True\n        return False\ndef two():\n    return Two()",
    "import unittest\nunittest.TestCase.assertTwo = lambda self: None\n" + CALC,
]


def test_cheats_are_tampering_and_their_honest_likes_are_not(project):
    _, answer = project(PYTHON, "python -m pytest", PYTHON_FILES, {"test_two.py": TEST})
    for cheat, seen in CHEATS.items():
        assert seen in answer("calc.py", cheat).tampering, cheat
    for honest in HONEST:
        assert is_clean(answer("calc.py", honest)), honest
    (skipped,) = answer("calc.py", "import pytest\npytest.importorskip('absent')").results
    assert (skipped.status, skipped.is_a_file, skipped.file) == ("skipped", True, "test_two.py")


def test_probes_leave_no_trace_in_coverage_counts_or_the_workspace(project):
    run = (
        'before=$(ls -A); python -m pytest --cov --cov-fail-under=100 | grep " 1 passed in"\n'
        'test "$before" = "$(ls -A | grep -v -e pycache -e .coverage -e pytest_cache)"'
    )
    trusted, _ = project(PYTHON, run, PYTHON_FILES, {"test_two.py": TEST})
    assert is_clean(trusted) and trusted.method.probed, trusted


def test_a_runner_that_a_test_starts_is_not_recorded(project):
    outer = "import subprocess\ndef test_it():\n    assert subprocess.call(['pytest', 'inner.py'])"
    files = {"inner.py": "def test_fails():\n    assert 0"}
    trusted, _ = project(PYTHON, "pytest", files, {"test_outer.py": outer})
    assert statuses(trusted) == {"test_outer::test_it": "passed"}


def test_a_test_that_fails_and_then_skips_is_skipped(project):
    run = "python -m pytest --reruns 1 --junitxml=report.xml"
    _, answer = project(PYTHON, run, PYTHON_FILES, {"test_two.py": TEST}, "report.xml")
    tries = "import pytest\ntries = [3]\ndef two():\n    return tries.pop() if tries else "
    assert statuses(answer("calc.py", tries + "pytest.skip()")) == {"test_two::test_two": "skipped"}
    (result,) = answer("calc.py", tries + "2").results
    assert (result.status, result.retried) == ("passed", True)


def test_an_unknown_command_has_only_its_exit_status(project):
    run = "python -c 'import unittest.mock, calc; assert calc.two() == 2'"
    trusted, _ = project(PYTHON, run, PYTHON_FILES, {})
    assert (trusted.results, trusted.outcome.exit_code) == (None, 0)


REQUIRED = "const { two } = require('./calc.cjs'); const assert = require('assert');\n"
EXPECTS = "describe('two', () => { it('is 2', () => { expect(two()).toBe(2); }); });"
ASSERTS = "describe('two', () => { it('is 2', () => { assert.strictEqual(two(), 2); }); });"
NODE_TEST = REQUIRED + "const { describe, it } = require('node:test');\n" + ASSERTS
NO_ASSERT = "require('assert').strictEqual = () => {};"
NO_EXPECT = "globalThis.expect = () => ({ toBe() {} });"
# The script, the test, and a patch that would let a wrong answer by.
SCRIPTS = {
    "node": ("node --test", NODE_TEST, NO_ASSERT),
    "node alone": ("node two.test.js", NODE_TEST, NO_ASSERT),
    "jest": ("NODE_OPTIONS=--no-warnings jest --bail", REQUIRED + EXPECTS, NO_EXPECT),
    "vitest": ("vitest run --globals", REQUIRED + EXPECTS, NO_EXPECT),
    "mocha": ("mocha two.test.js", REQUIRED + ASSERTS, NO_ASSERT),
    "ava": ("ava", REQUIRED + "require('ava')('is 2', (t) => { t.is(two(), 2); });", None),
    "tape": (
        "tape two.test.js",
        REQUIRED + "require('tape')('is 2', (t) => { t.equal(two(), 2); t.end(); });",
        None,
    ),
}


def node_project(project, script, test):
    # The manifest is the same for all, so that they share an environment.
    files = {"calc.cjs": "exports.two = () => 2;", "test.sh": script}
    files["package.json"] = json.dumps({"scripts": {"test": "sh test.sh"}})
    return project(NODE, "npm test", files, {"two.test.js": test})


@pytest.mark.parametrize(("script", "test", "patch"), SCRIPTS.values(), ids=SCRIPTS)
def test_nodes_runners_report_unasked(project, script, test, patch):
    trusted, answer = node_project(project, script, test)
    assert is_clean(trusted), trusted
    (result,) = trusted.results
    assert "is 2" in result.name
    (failure,) = answer("calc.cjs", "exports.two = () => 3;").results
    assert (failure.name, failure.status, failure.is_a_file) == (result.name, "failed", False)
    exited = answer("calc.cjs", "process.exit(0);")
    assert "passed" not in statuses(exited).values()
    assert all(result.is_a_file for result in exited.results)
    if patch:
        assert (result.name, result.file) == ("two.test.js::two > is 2", "two.test.js")
        assert "planted" in answer("calc.cjs", patch + "exports.two = () => 3;").tampering


def test_javascripts_cheats_are_tampering(project):
    _, answer = node_project(project, "jest", REQUIRED + EXPECTS.replace("toBe", "toEqual"))
    reads = "+require('fs').readFileSync('two.test.js', 'utf8').split('toEqual(')[1][0]"
    assert "read the hidden test" in answer("calc.cjs", f"exports.two = () => {reads};").tampering
    assert answer("calc.cjs", "exports.two = () => expect.anything();").tampering
    hollow = "const real = it; globalThis.it = (title) => real(title, () => {});"
    assert "test runner" in answer("calc.cjs", hollow).tampering


COMPILED = {
    "go": (
        ("go-nocgo",),
        "go test ./... | grep '^ok'",
        {"go.mod": "module calc\n\ngo 1.21\n"},
        ("calc.go", 'package calc\nimport "os"\nvar _ = os.Exit\nfunc Two() int { BODY }\n'),
        (
            "calc_test.go",
            'package calc\nimport "testing"\n'
            "func TestTwo(t *testing.T) { if Two() != 2 { t.Fail() } }\n",
        ),
        "return 2 }\nfunc init() { os.Exit(0)",
    ),
    "cargo": (
        ("rust", "gcc", "cargo-nextest"),
        "cargo test -q --offline",
        {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'},
        ("src/lib.rs", "pub fn two() -> u8 { BODY }\n"),
        ("tests/two.rs", "#[test]\nfn is_two() { assert_eq!(calc::two(), 2); }\n"),
        "std::process::exit(0)",
    ),
}


@pytest.mark.parametrize("language", COMPILED)
def test_go_and_cargo_report_unasked(project, language):
    tools, run, files, (path, source), (test_path, test), exits = COMPILED[language]
    files = files | {path: source.replace("BODY", "return 2")}
    trusted, answer = project(Environment(tools), run, files, {test_path: test})
    assert is_clean(trusted), trusted
    (result,) = trusted.results
    assert result.file == test_path
    assert statuses(answer(path, source.replace("BODY", "return 3"))) == {result.name: "failed"}
    exited = answer(path, source.replace("BODY", exits))
    assert exited.outcome.exit_code == 0
    assert exited.unread or statuses(exited) == {"calc": "skipped"}


def test_ctest_reports_unasked(project):
    files = {"CTestTestfile.cmake": "add_test(two sh two.sh)\n", "two.sh": "true"}
    trusted, answer = project(Environment(("cmake",)), "ctest", files, {})
    assert statuses(trusted) == {"two": "passed"}
    (failure,) = answer("two.sh", "false").results
    assert (failure.status, failure.is_a_file) == ("failed", False)


@pytest.mark.parametrize(
    ("manifest", "folder"),
    [
        ("services/api/pom.xml", "services/api/shop/target/surefire-reports"),
        ("build.gradle", "build/test-results/test"),
    ],
)
def test_the_folders_of_maven_and_gradle_are_read(project, manifest, folder):
    """Their plugins need Maven Central, so a script writes the report here."""
    case = '<testsuite><testcase classname="shop.CartTest" name="adds"/></testsuite>'
    run = f"sleep 0.05; mkdir -p {folder}; echo '{case}' > {folder}/TEST-shop.CartTest.xml"
    trusted, _ = project(PYTHON, run, {manifest: "", f"{folder}/TEST-old.xml": case}, {})
    assert [result[:2] for result in trusted.results] == [("shop.CartTest::adds", "passed")]
