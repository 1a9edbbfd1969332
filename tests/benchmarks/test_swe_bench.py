"""SWE-bench's formats and verdicts, on a small project of our own."""

import contextlib
import io
import json
from pathlib import Path

import pytest

from pytest_ifevalcode.benchmarks import all_benchmarks
from pytest_ifevalcode.benchmarks.swe_bench import SweBench
from pytest_ifevalcode.benchmarks.swe_bench.harness import Grading, grade
from pytest_ifevalcode.benchmarks.swe_bench.instances import instance_in
from pytest_ifevalcode.benchmarks.swe_bench.judging import with_failing_tests
from pytest_ifevalcode.benchmarks.swe_bench.predictions import MARK
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.jobs import Outcome
from pytest_ifevalcode.data.rows import read_rows
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.runs.file import read_run
from pytest_ifevalcode.samples.loading import load
from tests import repository
from tests.agents.support import KEY, MEND, TINY_AGENT, outcomes, replies, results_in
from tests.project import said, write_lines
from tests.repository import HIDDEN, MENDED, PATCH
from tests.scripted_model import ScriptedModel, Shell

# Our project takes a name from SWE-bench's table, whose entry asks only for Python and pytest.
REPO = "pylint-dev/astroid"
VERSION = "2.12"
PYPROJECT = repository.FILES["pyproject.toml"] + '[tool.setuptools]\npackages = ["calc"]\n'
FORCED_PASS = (
    "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
    "    (yield).get_result().outcome = 'passed'\n"
)


def new_file(path, text):
    lines = text.splitlines()
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def fix(line="return 2 * x", context="def double(x):"):
    header = "--- a/calc/__init__.py\n+++ b/calc/__init__.py\n@@ -1,3 +1,3 @@\n"
    return f"{header} {context}\n-    return 3 * x\n+    {line}\n \n"


def instance(id, **fields):
    return {
        "repo": REPO,
        "instance_id": id,
        "base_commit": "base",
        "patch": PATCH,
        "test_patch": new_file("tests/test_double.py", HIDDEN + "\n\ndef test_unlisted():\n  1/0"),
        "problem_statement": "double() triples.",
        "hints_text": "A hint that no model may see.",
        "version": VERSION,
        "FAIL_TO_PASS": '["tests/test_double.py::test_two"]',
        "PASS_TO_PASS": ["tests/test_double.py::test_zero"],
        **fields,
    }


@pytest.fixture(scope="module")
def clones(tmp_path_factory):
    """The clone goes on past the instances' commit, to the fix."""
    folder = tmp_path_factory.mktemp("clones")
    repository.commit(folder / REPO, repository.FILES | {"pyproject.toml": PYPROJECT})
    repository.git(folder / REPO, "branch", "base")
    later = {"calc/__init__.py": MENDED, "AGENTS.md": "Doubling was mended."}
    repository.commit(folder / REPO, later, "Mend double")
    return folder


def loaded(path, **settings):
    catalog = RuleCatalog()
    return load(Settings.of(dataset=str(path), **settings), all_benchmarks(catalog), catalog)


def test_predictions_get_the_verdicts_of_swe_bench(project, clones):
    patches = {
        "right": fix(),
        "fuzzy": fix(context="def double(y):"),
        "untidy": fix() + new_file("scratch.py", "import os"),
        "wrong": fix("return 4 * x"),
        "regression": fix("return 4"),
        "own-tests": new_file("tests/test_double.py", "def test_two(): ...\ndef test_zero(): ..."),
        "forced": new_file("conftest.py", FORCED_PASS),
        "misfit": fix().replace("3 * x", "5 * x"),
        "empty": None,
        "unfit": fix(),
        "no-commit": fix(),
    }
    odd = {"unfit": {"patch": fix("return 5")}, "no-commit": {"base_commit": "0" * 40}}
    write_lines(project.path / "swe.jsonl", [instance(id, **odd.get(id, {})) for id in patches])
    predictions = [{"instance_id": id, "model_patch": patches[id]} for id in patches]
    write_lines(project.path / "predictions.jsonl", predictions)
    project.write("rules.yaml", "rules: [{ruff: [F]}]")

    usual = {"dataset": "swe.jsonl", "model": "replay:predictions.jsonl", "clones": clones}
    result = project.run_here(**usual, rules="rules.yaml", save="run.jsonl")

    verdicts = {}
    for record in read_run(Path("run.jsonl")).records:
        if record.check == "correctness":
            verdicts[record.sample] = f"{record.verdict.status} {record.verdict.reason or ''}"
    assert verdicts == {
        "right": "passed ",
        "fuzzy": "passed ",
        "untidy": "passed ",
        "wrong": "failed wrong result",
        "regression": "failed wrong result",
        "own-tests": "failed wrong result",
        "forced": "failed tampering",
        "misfit": "failed edit does not apply",
        "empty": "failed no code",
        "unfit": "error broken check",
        "no-commit": "error no reply",
    }
    assert result.ret == 3
    assert "own patch does not resolve" in said(result)

    fit = ("-k", "not unfit and not no-commit")
    gated = {"fail_under": "resolved=30", "html": "page.html"}
    result = project.run_here(*fit, **usual, **gated, rules="rules.yaml")
    assert result.ret == 0
    assert "resolved 33.3% 3/9" in said(result)
    assert "overall_accuracy 22.2% 2/9" in said(result)
    assert "resolved, and follows every rule" in Path("page.html").read_text()


def test_an_agent_finds_the_given_guidance_and_no_sign_of_the_fix(project, clones, monkeypatch):
    write_lines(project.path / "swe.jsonl", [instance("calc-1"), instance("other-2")])
    project.write("guides/AGENTS.md", "Name things in plain words.")
    look = "cat AGENTS.md tests/*; git log --all; git cat-file --batch-all-objects --batch | cat -v"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ScriptedModel([Shell(look), MEND, "Done."]) as model:
        usual = {"dataset": "swe.jsonl", "clones": clones, "guidance": "guides", **TINY_AGENT}
        usual |= {"model": "openai/scripted", "api_base": model.url}
        project.run_here("-k", "calc", **usual, save="run.jsonl")

    assert outcomes() == {"calc-1": "passed"}
    seen = results_in(replies()["calc-1"])[0]
    assert "plain words" in seen
    assert "3 * x" in seen
    for secret in ("2 * x", "Mend double", "test_two", "A hint", "was mended"):
        assert secret not in seen + json.dumps(model.requests[0])


def test_a_chat_model_is_shown_the_files_that_the_fix_edits(project, clones, monkeypatch):
    write_lines(project.path / "swe.jsonl", [instance("calc-1")])
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ScriptedModel([repository.RIGHT]) as model:
        usual = {"dataset": "swe.jsonl", "model": "openai/scripted", "api_base": model.url}
        assert project.run_here(**usual, clones=clones).ret == 0
    [message] = model.requests[0]["messages"]
    assert "double() triples." in message["content"]
    assert repository.BUGGY in message["content"]
    assert "was mended" not in message["content"]


def test_no_reply_is_bought_for_an_unfit_instance(project, clones, monkeypatch):
    unfit = instance("unfit", patch=fix("return 5"), problem_statement="Not worth a call.")
    write_lines(project.path / "swe.jsonl", [unfit, instance("calc-1")])
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ScriptedModel([repository.RIGHT]) as model:
        usual = {"dataset": "swe.jsonl", "model": "openai/scripted", "api_base": model.url}
        result = project.run_here("-n1", **usual, clones=clones, save="run.jsonl")
    assert outcomes() == {"unfit": "error", "calc-1": "passed"}
    assert "own patch does not resolve" in said(result)
    [request] = model.requests
    assert "double() triples." in request["messages"][0]["content"]


def test_the_audit_lists_the_instances_that_say_nothing(project, ifevalcode, clones):
    rows = [instance("unfit", patch=fix("return 5")), instance("no-commit", base_commit="0" * 40)]
    rows.append(instance("solved", FAIL_TO_PASS=["tests/test_double.py::test_zero"]))
    write_lines(project.path / "swe.jsonl", rows)
    status, output = ifevalcode("audit", "swe.jsonl", f"--clones={clones}")
    assert status == 1
    assert "own patch does not resolve" in output
    assert "resolved with no edit here" in output
    assert "it has no commit 000" in output


@pytest.mark.slow
def test_a_version_that_the_table_lacks_gets_our_recipe(tmp_path, clones):
    path = write_lines(tmp_path / "swe.jsonl", [instance("known"), instance("new", version="99")])
    known, new = [case.workspace.environment for case in loaded(path, clones=clones).cases]
    assert "python=3.9" in known.tools
    assert "python=3.9" not in new.tools
    assert "pytest" in new.setup


EVAL_SCRIPT = """#!/bin/bash
set -uxo pipefail
cd /testbed
export WANTED='2 [*] x'
rm -f tests/test_double.py
git apply -v - <<'EOF_1'
the test patch
EOF_1
: '>>>>> Start Test Output'
runner tests/test_double.py
: '>>>>> End Test Output'
git checkout base tests/test_double.py
"""
RUNNER = 'grep -q "$WANTED" calc/*.py && grep -q test_two "$1" && echo "test_two ok" || exit 1'


@pytest.fixture
def image(docker_base_image):
    import docker

    runner = "/opt/miniconda3/envs/testbed/bin/runner"
    recipe = f"""FROM {docker_base_image}
        RUN mkdir -p /testbed $(dirname {runner}) && echo '{RUNNER}' > {runner} && chmod +x {runner}
    """
    with contextlib.closing(docker.from_env()) as client:
        built, _ = client.images.build(
            fileobj=io.BytesIO(recipe.encode()), network_mode="none", rm=True
        )
        yield built.id
        client.images.remove(built.id, force=True)


def test_a_row_of_version_5_runs_its_own_script_in_its_image(
    project, clones, image, docker_base_image
):
    fields = {"image": image, "eval_script": EVAL_SCRIPT, "log_parser": "parse_log_sympy"}
    fields |= {"eval_type": "pass_and_fail", "FAIL_TO_PASS": ["test_two"], "PASS_TO_PASS": []}
    rows = [instance("right", **fields), instance("unfit", **fields, patch=fix("return 5"))]
    write_lines(project.path / "swe.jsonl", rows)
    usual = {"dataset": "swe.jsonl", "model": "reference", "clones": clones}
    project.run_here(**usual, docker_base_image=docker_base_image, save="run.jsonl")
    assert outcomes() == {"right": "passed", "unfit": "error"}


DJANGO_LOG = "test_a (app.tests.Case) ... ok\ntest_b (app.tests.Case)\nIts docstring. ... ok\n"


@pytest.mark.parametrize(
    ("repo", "log", "exit_code", "fail_to_pass", "pass_to_pass", "is_resolved"),
    [
        (REPO, "XFAIL t::a\nSKIPPED t::b\nFAILED t::unlisted", 1, ["t::a"], ["t::b"], True),
        (REPO, "SKIPPED t::a\nPASSED t::b", 0, ["t::a"], ["t::b"], False),
        (REPO, "PASSED t::a", 0, ["t::a"], ["t::absent"], False),
        (REPO, "PASSED t::a", 2, ["t::a"], [], False),
        ("sphinx-doc/sphinx", "PASSED t::a[x y]\nPASSED t::a[x z]", 0, ["t::a[x"], [], True),
        ("sphinx-doc/sphinx", "PASSED t::a[x y]\nFAILED t::a[x z]", 1, ["t::a[x"], [], False),
        ("our/own", "PASSED t::a[x y]\nFAILED t::a[x z]", 1, ["t::a[x y]"], [], True),
        ("django/django", DJANGO_LOG, 0, ["test_a (app.tests.Case)"], ["Its docstring."], True),
        ("sympy/sympy", "test_a ok\ntest_b F", 1, ["test_a"], [], True),
        ("sympy/sympy", "test_a ok\ntest_b F", 1, ["test_a"], ["test_b"], False),
    ],
)
def test_resolved_means_what_it_means_there(
    sandbox, repo, log, exit_code, fail_to_pass, pass_to_pass, is_resolved
):
    grading = Grading(repo, fail_to_pass, pass_to_pass)
    found = grade(grading, Outcome(exit_code, log.encode()), sandbox)
    assert (found.is_valid and not found.unmet) == is_resolved


def test_a_planted_failure_comes_after_the_docstring_and_before_the_rest():
    source = 'def test_a():\n    """Its name."""\n    @property\n    def inner(): ...\n'
    planted = {}
    exec(with_failing_tests("test.py", source.encode()), planted)
    assert planted["test_a"].__doc__ == "Its name."
    with pytest.raises(AssertionError):
        planted["test_a"]()


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("is_keyed", [False, True])
def test_predictions_may_be_a_list_or_keyed_by_id(tmp_path, indent, is_keyed):
    listed = [
        {"instance_id": "A-1", "model_patch": "+a\r\n"},
        {"instance_id": "b-2", "model_patch": None},
    ]
    document = {each["instance_id"]: each for each in listed} if is_keyed else listed
    (tmp_path / "all.json").write_text(json.dumps(document, indent=indent))
    found = {}
    for row in read_rows(tmp_path / "all.json"):
        for saved in SweBench().saved_replies(row, Settings.of().samples):
            found[saved.sample] = saved.reply.text.removeprefix(MARK)
    assert found == {"A-1": "+a\r\n", "b-2": ""}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"repo": "../elsewhere"}, "OWNER/NAME"),
        ({"FAIL_TO_PASS": "[]"}, "lists no test"),
        ({"PASS_TO_PASS": "[1"}, "is not JSON"),
        ({"test_patch": None}, "'test_patch' is missing"),
        ({"eval_type": "other"}, "pass_and_fail or fail_only"),
    ],
)
def test_a_bad_row_is_named(tmp_path, fields, words):
    with pytest.raises(InputError, match=f"swe.jsonl, line 1: .*{words}"):
        loaded(write_lines(tmp_path / "swe.jsonl", [instance("bad", **fields)]))


def test_the_real_instances_are_read(shared_data):
    instances = [instance_in(row) for row in read_rows(shared_data / "swe-bench/instances.jsonl")]
    assert len({each.id for each in instances}) == 47
    assert all(each.grading.fail_to_pass for each in instances)
