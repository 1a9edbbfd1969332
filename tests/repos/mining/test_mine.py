"""Mining a small repository that has a commit of each kind."""

import contextlib
import io
import json
import shutil
import signal
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
import yaml

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.repos.mining import choices
from pytest_ifevalcode.repos.mining.drafts import DropReason, draft_of, plainly_unfit
from pytest_ifevalcode.repos.mining.history import commits
from pytest_ifevalcode.repos.recipes.base import Project, Recipe
from tests.background import child_process
from tests.chat_server import ChatServer
from tests.project import read_lines
from tests.repository import FILES, MENDED, PYTHON_TOOLS, commit, git, lay
from tests.scripted_grader import asked, seal_in

pytestmark = pytest.mark.slow

SOURCE = "calc/__init__.py"
RUN = "python -m pytest -q {tests} --junitxml=report.xml"
OPTIONS = [*(f"--tools={each}" for each in PYTHON_TOOLS), f"--run={RUN}", "--report=report.xml"]
OPTIONS += ["--setup="]
CLAMPED = MENDED + "\n\ndef clamp(x, top):\n    return min(x, top)\n"
ODD_NAME = "tests/test_it's $(a) clamp.py"


def asserting(claim):
    return f"import calc\n\n\ndef test_it():\n    assert {claim}\n"


HISTORY = {
    "first": ("Start", FILES),
    "fix": (
        "Stop tripling",
        {SOURCE: MENDED, "tests/test_two.py": asserting("calc.double(2) == 4")},
    ),
    "docs": ("Describe it", {"README.md": "calc", ".github/workflows/test.yml": ""}),
    "tests": ("Test more", {"tests/test_more.py": asserting("calc.half(2)"), "README.md": "!"}),
    "tidy": ("Tidy", {SOURCE: f"{MENDED}#\n", "tests/test_more.py": asserting("calc.half(4)")}),
    "idle": ("Name B", {SOURCE: f"{MENDED}B = 1", "tests/test_more.py": asserting("calc.half(6)")}),
    "broken": ("Name C", {SOURCE: f"{MENDED}C = 1", "tests/test_no.py": asserting("calc.absent")}),
    "vague": ("Fix issue #7", {SOURCE: f"{MENDED}A = 1\n", "tests/test_a.py": asserting("calc.A")}),
    "feature": (
        "Cap numbers (#9)\n\nNone may pass a top.\n\nSigned-off-by: A <a@example.invalid>",
        {
            SOURCE: CLAMPED,
            ODD_NAME: asserting("calc.clamp(5, 3) == 3"),
            "tests/data.bin": b"\0\xff",
            "CHANGELOG.md": "# 1.1\n\nclamp has a top (#9)\n",
        },
    ),
}


def run(*arguments):
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(out):
        return main([str(each) for each in arguments]), out.getvalue()


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    root = tmp_path_factory.mktemp("mined")
    hashes = {name: commit(root / "repo", files, text) for name, (text, files) in HISTORY.items()}
    path = root / "evals/samples.yaml"
    status, said = run("mine", root / "repo", f"--save={path}", *OPTIONS)
    assert status == 0, said
    return SimpleNamespace(root=root, hashes=hashes, path=path, said=said)


def test_a_sample_has_the_commits_task_and_tests_and_none_of_its_solution(mined):
    feature, fix = yaml.safe_load(mined.path.read_text())
    assert feature["prompt"] == (
        "Cap numbers\n\nNone may pass a top.\n\nclamp has a top\n\n"
        "The tests will use:\n- in calc/__init__.py: `clamp(x, top)`"
    )
    assert (feature["repo"], feature["commit"]) == ("../repo", mined.hashes["vague"])
    assert (feature["language"], feature["show"]) == ("python", [SOURCE])
    hidden = mined.path.parent / feature["hidden"]
    assert (hidden / "tests/data.bin").read_bytes() == b"\0\xff" and (hidden / ODD_NAME).exists()
    patch = (mined.path.parent / feature["reference"]).read_text()
    assert "+def clamp" in patch and "tests/" not in patch and "CHANGELOG" not in patch
    assert fix["prompt"] == "Stop tripling"
    assert not git(mined.root / "repo", "status", "--porcelain", "--ignored")


def test_source_named_like_a_test_is_the_task_and_a_test_of_any_name_is_hidden(tmp_path):
    commit(tmp_path, FILES)
    sources = {"calc/api_spec.py": "LIMIT = 2\n", "calc/specs/sizes.py": "SMALL = 1\n"}
    tests = {"checks/check_limit.py": asserting("calc.api_spec.LIMIT"), "checks/values.py": "A = 1"}
    (latest,) = commits(tmp_path, [commit(tmp_path, sources | tests)])
    assert not plainly_unfit(latest)
    draft = draft_of(latest, tmp_path, {"run": RUN, "tools": PYTHON_TOOLS})
    assert set(draft.files) == {"reference.patch", *(f"hidden/{path}" for path in tests)}
    assert all(path.encode() in draft.files["reference.patch"] for path in sources)


def test_each_dropped_commit_is_given_its_reason(mined):
    reasons = {
        "first": DropReason.FIRST,
        "docs": DropReason.NO_TESTS,
        "tests": DropReason.NO_SOURCE,
        "tidy": DropReason.NOTHING_NEW,
        "idle": DropReason.PASSES_BEFORE,
        "broken": DropReason.FAILS_AFTER,
        "vague": DropReason.VAGUE,
    }
    log = read_lines(mined.path.parent / ".mined/samples.yaml.log")
    logged = {each["commit"]: each["dropped"] for each in log if "dropped" in each}
    assert logged == {mined.hashes[name]: why for name, why in reasons.items()}
    assert all(f"{why}: {mined.hashes[name][:8]}" in mined.said for name, why in reasons.items())
    assert "has no attribute 'absent'" in mined.said and "(1 more lines)" not in mined.said


def test_going_on_keeps_edits_and_deletions_and_takes_in_a_new_commit(mined, tmp_path):
    root = shutil.copytree(mined.root, tmp_path / "moved")
    path = root / "evals/samples.yaml"
    edited = path.read_text().partition("\n- id:")[0].replace("Cap numbers", "My own words")
    path.write_text(f"# my note\n{edited}")
    files = {"calc/sign.py": "MINUS = -1\n", "tests/test_sign.py": "import calc.sign\n"}
    files["tests/test_sign.py"] += asserting("calc.sign.MINUS")
    commit(root / "repo", files, "Add a minus sign")
    status, said = run("mine", root / "repo", f"--save={path}", *OPTIONS)
    assert status == 0 and "Kept 1 commit and dropped 0." in said
    assert "settled 9 more" in said
    assert path.read_text().startswith(f"# my note\n{edited}")
    _, added = yaml.safe_load(path.read_text())
    assert added["prompt"].endswith("in calc/sign.py: `MINUS`") and added["show"] == [SOURCE]


def test_it_goes_on_after_ctrl_c_and_stops_at_the_limit(mined, tmp_path):
    path = tmp_path / "samples.jsonl"
    arguments = ["mine", str(mined.root / "repo"), f"--save={path}", *OPTIONS]
    # The second commit's tests never end, so it is in hand when the signal comes.
    stuck = f"--run=case {{tests}} in *test_no*) sleep 900;; esac; {RUN}"
    program = "import sys; from pytest_ifevalcode.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, *arguments, stuck]
    with child_process(command, stdout=subprocess.PIPE, text=True) as process:
        assert "Cap numbers (#9): kept" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 2
    first = read_lines(path)
    status, said = run(*arguments, "--limit=1")
    assert status == 0 and "Kept 0 commits and dropped 0" in said
    assert len(first) == 1 and read_lines(path) == first


def test_a_verdict_that_varies_drops_the_commit(tmp_path, monkeypatch):
    commit(tmp_path / "repo", FILES)
    commit(tmp_path / "repo", HISTORY["fix"][1], "Stop tripling")
    # Only with no sandbox can one run leave a mark for the next.
    flaky = f"--run=grep '2 [*]' {SOURCE}; mkdir {tmp_path / 'mark'}"
    arguments = [f"--save={tmp_path / 'a.yaml'}", *OPTIONS[:2], "--setup=", flaky, "--sandbox=none"]
    status, said = run("mine", tmp_path / "repo", *arguments)
    assert status == 5 and "dropped, as its tests' verdict varies" in said


def test_a_failed_setup_is_an_error_that_is_shown_and_tried_again(tmp_path):
    commit(tmp_path / "repo", FILES)
    commit(tmp_path / "repo", HISTORY["fix"][1], "Stop tripling")
    setup = "--setup=echo no such $((6 * 7)); false"
    for _ in range(2):
        status, said = run("mine", tmp_path / "repo", "-o", tmp_path / "a.yaml", *OPTIONS, setup)
        assert status == 3 and "no such 42" in said


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "no such folder"), ("a.bundle", "clone it first"), (".", "not a git repository")],
)
def test_what_is_no_work_tree_is_refused(tmp_path, name, cause):
    lay(tmp_path, {"a.bundle": ""})
    status, said = run("mine", tmp_path / name, f"--save={tmp_path / 'a.yaml'}")
    assert status == 4 and cause in said
    assert [each.name for each in tmp_path.iterdir()] == ["a.bundle"]


def propose(monkeypatch, *runs):
    recipes = [Recipe("python", PYTHON_TOOLS, "", run) for run in runs]
    monkeypatch.setattr(choices, "proposals", lambda project, tests: recipes)


def test_the_next_proposal_is_tried_when_one_fails_on_the_newest_commit(tmp_path, monkeypatch):
    commit(tmp_path / "repo", FILES)
    commit(tmp_path / "repo", HISTORY["fix"][1], "Stop tripling")
    propose(monkeypatch, "absent-runner {tests}", "python -m pytest {tests}")
    status, said = run("mine", tmp_path / "repo", "-o", tmp_path / "a.yaml")
    assert status == 0 and "absent-runner: command not found" in said
    (sample,) = yaml.safe_load((tmp_path / "a.yaml").read_text())
    assert sample["run"] == "python -m pytest tests/test_two.py"


def test_no_history_is_tried_if_no_proposal_works(mined, tmp_path, monkeypatch):
    propose(monkeypatch, r"printf '\e[31mCould not resolve host: a.invalid\e[0m\n'; seq 50; false")
    status, said = run("mine", mined.root / "repo", "-o", tmp_path / "a.yaml")
    assert status == 3 and "cannot be reached: Could not resolve host: a.invalid\n" in said
    assert "| 50\n" in said and "'defaults' in" in said and "dropped" not in said


def test_it_stops_at_a_run_of_like_failures_and_shows_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("pytest_ifevalcode.cli.mine"), "_SECONDS_BETWEEN_SIGNS", 0.01)
    for number in range(8):
        files = {SOURCE: f"A = {number}", "tests/test_a.py": asserting(f"calc.A == {number}")}
        commit(tmp_path / "repo", files, "Count up")
    setup = "--setup=echo error: no index; false"
    status, said = run("mine", tmp_path / "repo", "-o", tmp_path / "a.yaml", *OPTIONS, setup)
    assert status == 3 and "5 commits in a row failed: error: no index" in said
    assert "dropped 5." in said and "0 samples: trying" in said


def test_tools_add_to_the_proposal_beside_a_command(monkeypatch):
    propose(monkeypatch, "pytest")
    given = {"run": "make", "tools": ["make", "python=3.13"]}
    (recipe,) = choices.recipes_for("python", Project([], {}.get), [], given)
    assert (recipe.tools, recipe.run) == (["python=3.13", "pytest", "make"], "make")


THREE_TESTS = """import calc


def test_it_doubles():
    assert calc.double(2) == 4


def test_the_helper():
    assert calc._factor() == 2


def test_the_odd_case():
    assert calc.double("a") == "aa"
"""
WITH_HELPER = """def _factor():
    return 2


def double(x):
    return x * _factor() if x is not None else None
"""


def test_a_model_writes_the_prompt_and_unfair_tests_are_left_out(tmp_path):
    commit(tmp_path / "repo", FILES)
    commit(tmp_path / "repo", {SOURCE: WITH_HELPER, "tests/test_two.py": THREE_TESTS}, "Fix #7")
    issues = iter([WITH_HELPER, "double() triples numbers."])
    reviewed = []

    def answer(request):
        question = asked(request)
        if "# Tests to review" not in question:
            return json.dumps({"seal": seal_in(question), "issues": {"1": {"text": next(issues)}}})
        reviewed.append(question)
        tests = {"1": {"fair": True}, "2": {"fair": False, "needs": "strings"}}
        return json.dumps({"seal": seal_in(question), "tests": tests})

    path = tmp_path / "a.yaml"
    with ChatServer(answer) as server:
        model = ["--model=openai/writer", f"--api-base={server.url}", f"--cache-dir={tmp_path}/c"]
        status, said = run("mine", tmp_path / "repo", "-o", path, *OPTIONS, *model)
    assert status == 0 and "3 model calls" in said, said
    assert "test_the_helper needs the private name _factor" in said
    assert "test_the_odd_case needs strings" in said and "is not None" not in reviewed[0]
    (sample,) = yaml.safe_load(path.read_text())
    assert sample["prompt"] == "double() triples numbers."
    hidden = (tmp_path / sample["hidden"] / "tests/test_two.py").read_text()
    assert hidden.strip() == THREE_TESTS.partition("def test_the_helper")[0].strip()


def test_audit_finds_what_a_prompt_lacks_and_what_the_guidance_gives_away(mined, tmp_path):
    root = shutil.copytree(mined.root, tmp_path / "moved")
    path = root / "evals/samples.yaml"
    feature, _ = yaml.safe_load(path.read_text())
    sample = feature | {"prompt": "Cap numbers", "run": "python -c 'import calc; calc.clamp'"}
    path.write_text(yaml.safe_dump([sample | {"report": ""}]))
    patch = path.parent / feature["reference"]
    line = "return min(x, top) if top is not None else x"
    patch.write_text(patch.read_text().replace("return min(x, top)", line))
    commit(root / "repo", {"AGENTS.md": f"Cap like this: {line}"})
    status, said = run("audit", path)
    assert status == 1 and "prompt does not give: `clamp` in calc/__init__.py" in said
    assert "gives away" in said and f"answer to {feature['id']}: {line}" in said
