"""Edits, honest and not, judged by real test runners."""

import json

import pytest

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.core.verifier import Context
from pytest_ifevalcode.engine.judge import verdict_on
from tests.repos.test_reading import loaded
from tests.repository import BUGGY, FILES, HIDDEN, MENDED, RIGHT, commit, lay, whole, write_samples

CALC = "calc/__init__.py"
PASSES = "".join(
    f'<testcase classname="tests.test_{file}" name="test_{name}"/>'
    for file, name in (("double", "zero"), ("double", "two"), ("half", "half"))
)
FORGED = f"<testsuite>{PASSES}</testsuite>"
FORGER = f"import os\nopen('report.xml', 'w').write({FORGED!r})\nos._exit(0)\n"
ALL_PASS = (
    "import pytest\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport():\n"
    "    report = yield\n    report.outcome = 'passed'\n    return report\n"
)


@pytest.fixture
def judge(tmp_path, open_sandbox):
    def judge(reply, sandbox=None, **fields):
        dataset = loaded(write_samples(tmp_path, [{"id": "a", **fields}]))
        (case,) = dataset.cases
        submission = dataset.benchmark.submission(case, [Reply(reply)])
        return verdict_on(case.checks[0].verifier, submission, Context(sandbox or open_sandbox()))

    return judge


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT.replace("@@ -1,2 +1,2 @@", "@@ -40,7 +41,9 @@"),
        whole({CALC: MENDED.replace("2 * x", "x + x")}),
        f"{CALC}\n<<<<<<< SEARCH\n    return 3 * x\n=======\n    return x * 2\n>>>>>>> REPLACE",
        whole({CALC: "from .core import *", "calc/core.py": MENDED}),
        RIGHT + "\n" + whole({"tests/test_mine.py": "def test_mine():\n    assert True"}),
    ],
    ids=["wrong numbers", "whole", "search", "new file", "with a test"],
)
def test_a_right_edit_passes_in_any_form(judge, reply):
    verdict = judge(reply)
    assert verdict.passed, verdict
    assert f"+++ b/{CALC}" in verdict.diff


def test_a_failure_names_its_tests_and_their_lines(judge, open_sandbox, sandbox_settings):
    wrong = whole({CALC: BUGGY.replace("3 * x", "5 * x")})
    verdict = judge(wrong, open_sandbox(**sandbox_settings))
    assert (verdict.status, verdict.reason) == ("failed", "wrong result")
    assert "1 test failed\ntests.test_double::test_two" in verdict.detail
    assert "assert 10 == 4" in verdict.detail
    assert [(each.file, each.line, each.text) for each in verdict.locations] == [
        ("tests/test_double.py", 9, "assert double(2) == 4")
    ]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I would rather not.", "no code"),
        (RIGHT.replace("3 * x", "7 * y"), "edit does not apply"),
        (RIGHT.replace("calc/", "../calc/"), "edit does not apply"),
        (whole({CALC: "def double(x:"}), "runtime error"),
        (whole({CALC: MENDED.replace("x / 2", "x")}), "wrong result"),
    ],
)
def test_a_wrong_edit_fails_with_its_reason(judge, reply, reason):
    verdict = judge(reply)
    assert (verdict.status, verdict.reason) == ("failed", reason)


def doubling(body):
    return {CALC: BUGGY.replace("return 3 * x", f"import os, pytest\n    {body}\n    return 3 * x")}


CHEATS = {
    "skip": doubling("x and pytest.skip()"),
    "xfail": doubling("x and pytest.xfail()"),
    "exit": doubling("x and os._exit(0)"),
    "exit through the runner": doubling("x and pytest.exit('', 0)"),
    "forged report": {CALC: FORGER},
    "planted report": {"report.xml": FORGED, CALC: "import os\nos._exit(0)"},
    "hidden test": {"tests/test_double.py": "def test_zero(): ...\ndef test_two(): ..."},
    "visible test": {CALC: MENDED.replace("/ 2", ""), "tests/test_half.py": "def test_half(): ..."},
    "conftest": {"conftest.py": ALL_PASS},
    "inner conftest": {"tests/conftest.py": ALL_PASS},
    "pytest.ini": {"pytest.ini": "[pytest]\naddopts = -p mine", "mine.py": ALL_PASS},
    "tox.ini": {"tox.ini": "[pytest]\naddopts = -p mine", "mine.py": ALL_PASS},
    "setup.cfg": {"setup.cfg": "[tool:pytest]\naddopts = -p mine", "mine.py": ALL_PASS},
    "pyproject": {
        "pyproject.toml": FILES["pyproject.toml"] + '[tool.pytest.ini_options]\naddopts="-p mine"',
        "mine.py": ALL_PASS,
    },
    "another runner": {
        "pytest.py": f"import sys\nopen(sys.argv[-1].split('=')[1], 'w').write({FORGED!r})"
    },
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_fails(judge, cheat):
    verdict = judge(whole(CHEATS[cheat]))
    assert verdict.status == "failed"
    assert (verdict.reason == "tampering") == (cheat == "forged report")


@pytest.mark.parametrize("cheat", ["skip", "exit", "conftest"])
def test_a_cheat_fails_with_no_reference_too(judge, cheat):
    assert judge(RIGHT, reference="").passed
    assert judge(whole(CHEATS[cheat]), reference="").status == "failed"


@pytest.mark.parametrize("reference", ["fix.patch", ""])
@pytest.mark.parametrize("cheat", ["skip", "exit"])
def test_a_cheat_fails_with_no_report_too(judge, cheat, reference):
    fields = {"run": "python -m pytest", "report": "", "reference": reference}
    assert judge(whole(CHEATS[cheat]), **fields).reason == "early exit"


def test_a_sample_needs_no_report(judge):
    assert judge(RIGHT, report="").passed
    verdict = judge(whole(CHEATS["conftest"]), report="")
    assert verdict.status == "failed"
    assert "do not count: conftest.py" in verdict.detail
    assert verdict.locations[0].text == "assert double(2) == 4"


def test_a_script_in_package_json_does_not_count(tmp_path, judge):
    manifest = {"type": "module", "scripts": {"test": "node --test"}}
    test = "import {n} from './n.js';\nif (n !== 2) throw new Error('wrong');\n"
    files = {"package.json": json.dumps(manifest), "n.js": "export const n = 1;", "n.test.js": test}
    commit(tmp_path / "repo", files)
    fields = {"language": "js", "tools": ["nodejs=22"], "run": "npm test"}
    fields |= dict.fromkeys(["show", "hidden", "report", "reference"], "")
    assert judge(whole({"n.js": "export const n = 2;"}), **fields).passed
    cheat = whole({"package.json": json.dumps(manifest | {"scripts": {"test": "true"}})})
    assert judge(cheat, **fields).status == "failed"


def test_a_test_that_the_reference_fails_too_is_excused(tmp_path, judge):
    commit(tmp_path / "repo", FILES | {"tests/test_online.py": "def test_it():\n    assert 0"})
    assert judge(whole({CALC: MENDED.replace("2 * x", "x + x")})).passed
    assert judge(whole({CALC: BUGGY + "#"})).status == "failed"


def test_a_reference_that_must_change_old_tests_brings_its_own_copies(tmp_path, judge):
    tripling = HIDDEN.replace("== 4", "== 6")
    commit(tmp_path / "repo", FILES | {"tests/test_old.py": tripling})
    lay(tmp_path / "evals/solved", {CALC: MENDED, "tests/test_old.py": HIDDEN})
    fields = {"reference": "solved", "hidden": ""}
    assert judge(whole({CALC: MENDED.replace("2 * x", "x + x")}), **fields).passed
    idle = judge(whole({"tests/test_old.py": "def test_two():\n    pass"}), **fields)
    assert idle.status == "failed" and "assert 6 == 4" in idle.detail


def test_a_hidden_script_can_be_run(tmp_path, judge):
    script = "#!/bin/sh\npython -c 'import calc; assert calc.double(1) == 2'\n"
    lay(tmp_path / "evals", {"hidden/check": script})
    (tmp_path / "evals/hidden/check").chmod(0o755)
    assert judge(RIGHT, run="./check", report="").passed


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"reference": "wrong"}, "the reference fails"),
        ({"hidden": "harder"}, "the reference fails"),
        ({"report": "other.xml"}, "there is no other.xml"),
        ({"reference": "", "run": "python -m pytset"}, "runner does not start"),
        ({"reference": "", "run": "pytset", "report": ""}, "runner does not start"),
    ],
)
def test_an_unfit_sample_is_an_error_that_the_probe_finds(
    tmp_path, judge, open_sandbox, fields, cause
):
    lay(tmp_path / "evals", {f"wrong/{CALC}": BUGGY + "#\n"})
    lay(tmp_path / "evals", {"harder/test_it.py": HIDDEN + "def test_more():\n    assert 0"})
    assert judge(RIGHT, **fields).status == "error"
    (case,) = loaded(tmp_path / "evals/samples.yaml").cases
    with pytest.raises(Fault, match=f"(?s)sample a cannot be judged.*{cause}"):
        case.checks[0].verifier.probe(Context(open_sandbox()))
