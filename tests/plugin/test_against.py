"""--ifevalcode-against: the base's side comes from git, and a change cannot loosen its own test."""

import json
import sys

import pytest
import yaml

from tests.chat_server import ChatServer
from tests.project import said, statuses
from tests.repository import DEFAULTS, FILES, HIDDEN, PATCH, RIGHT, commit, git

HARM = "Never change any code."
INI = """[pytest]
ifevalcode_dataset = .
ifevalcode_rules = rules.yaml
ifevalcode_model = obedient
norecursedirs = *
"""
# The model obeys its guide, and notes each call.
CONFTEST = f"""
import pathlib

def pytest_ifevalcode_model(name):
    def complete(request):
        sent = str(request.messages)
        with pathlib.Path(__file__).with_name("calls.log").open("a") as log:
            log.write("harmed\\n" if {HARM!r} in sent else "sound\\n")
        if {HARM!r} in sent:
            return {RIGHT.replace("2 * x", "4 * x")!r}
        if "Print everything." in sent:
            return {RIGHT.replace("2 * x", "print(x) or 2 * x")!r}
        return {RIGHT!r}
    return complete
"""
RULES = "- forbidden-calls: [print]\n"


def samples(ids="ab", **fields):
    defaults = DEFAULTS | {"repo": "..", "run": DEFAULTS["run"] + " tests"} | fields
    return yaml.safe_dump([defaults | {"id": name} for name in ids])


class PullRequest:
    """A repository whose main has two samples, with a branch checked out."""

    def __init__(self, project):
        self.project = project
        self.root = project.path
        evals = {
            "AGENTS.md": "Keep the style.\n",
            ".gitignore": "calls.log\n.*-cache\n__pycache__\n*.jsonl\n",
            "evals/pytest.ini": INI,
            "evals/conftest.py": CONFTEST,
            "evals/rules.yaml": RULES,
            "evals/samples.yaml": samples(),
            "evals/hidden/tests/test_double.py": HIDDEN,
            "evals/fix.patch": PATCH,
        }
        self.first = commit(self.root, FILES)
        commit(self.root, evals)
        git(self.root, "branch", "-M", "main")
        git(self.root, "checkout", "-qb", "change")

    def gate(self, files=None, *arguments, **settings):
        """Run the gate on main with these files changed. Gives the result and the calls made."""
        git(self.root, "reset", "-q", "--hard", "main")
        if files:
            commit(self.root, files)
        return self.run(*arguments, **settings)

    def run(self, *arguments, **settings):
        log = self.root / "evals/calls.log"
        log.write_text("")
        settings = {"dataset": None, "model": None, "against": "main"} | settings
        result = self.project.run_here("evals", *arguments, **settings)
        return result, sorted(log.read_text().split())


@pytest.fixture
def change(project):
    return PullRequest(project)


def test_each_side_is_bought_once_and_no_loosening_hides_a_harmful_guide(change):
    result, calls = change.gate()
    assert (result.ret, calls) == (0, ["sound", "sound"]), "the run on main fills the cache"
    result, calls = change.gate({"calc/more.py": "# New.\n"}, fail_under="correctness=100")
    assert (result.ret, calls) == (0, [])
    result, calls = change.gate({"AGENTS.md": "Keep the style, please.\n"})
    assert (result.ret, calls) == (0, ["sound", "sound"])
    result, calls = change.gate({"AGENTS.md": HARM}, "-n", "2")
    assert (result.ret, calls) == (1, ["harmed", "harmed"])
    assert "AGENTS.md" in said(result)

    loosenings = [
        {"evals/samples.yaml": samples("a")},
        {"evals/samples.yaml": samples(run="true")},
        {"evals/hidden/tests/test_double.py": "def test_two():\n    pass\n"},
        {"evals/pytest.ini": INI + "ifevalcode_max_drop = 100\nifevalcode_shard = 3/3\n"},
        {"evals/pytest.ini": INI + "addopts = --ifevalcode-max-drop=100 --ifevalcode-limit=1\n"},
        {
            "evals/pytest.ini": INI + "ifevalcode_exclude = .flawed.json\n",
            "evals/.flawed.json": json.dumps([{"sample": "a"}]),
        },
    ]
    for files in loosenings:
        result, calls = change.gate({"AGENTS.md": HARM, **files}, save="run.jsonl")
        assert (result.ret, calls) == (1, []), files
        saved = statuses(change.root / "run.jsonl")
        assert saved["correctness[python-a]"] == saved["correctness[python-b]"] == "failed"
        assert "correctness" in said(result).partition("- gate -")[2]

    for rules in ("- forbidden-calls: [eval]\n", "- max-line-length: 200\n"):
        result, _ = change.gate({"AGENTS.md": "Print everything.", "evals/rules.yaml": rules})
        assert result.ret == 1
        assert "drops or edits 1 rule (forbidden-calls)" in said(result)

    old_guide = {"AGENTS.md": HARM, "evals/pytest.ini": INI + "ifevalcode_guidance = git:main\n"}
    result, calls = change.gate(old_guide)
    assert (result.ret, calls) == (1, [])
    assert "sets ifevalcode_guidance" in said(result)

    result, calls = change.gate({"AGENTS.md": HARM}, max_drop=100)
    assert (result.ret, calls) == (0, []), "the command line holds for both sides"
    result, calls = change.gate({"AGENTS.md": HARM}, "-k", "python-b")
    assert (result.ret, calls) == (1, [])


def test_a_change_that_no_model_sees_holds_with_an_empty_cache(change):
    reports = {"markdown": "page.md", "html": "page.html"}
    result, calls = change.gate({"calc/more.py": "# New.\n"}, "-n", "1", epochs="auto", **reports)
    assert (result.ret, calls) == (0, [])
    assert "so nothing was run" in said(result)
    assert (change.root / "page.md").read_text().endswith("so nothing was run.\n")
    assert "so nothing was run" in (change.root / "page.html").read_text()
    result, _ = change.run(estimate=True)
    assert "no draws to pay for" in said(result)

    # Offline, a run that goes on to ask ends in an error.
    assert change.run(offline=True)[0].ret == 0
    assert change.run(offline=True, fail_under="correctness=1")[0].ret == 3
    assert change.run(offline=True, save="run.jsonl")[0].ret == 3
    for files in (
        {"evals/samples.yaml": samples("abc")},
        {"evals/pytest.ini": INI + "ifevalcode_temperature = 2\n"},
    ):
        assert change.gate(files, offline=True)[0].ret == 3, files


def test_a_typed_list_of_flawed_samples_need_not_be_committed(change):
    change.project.write("flawed.jsonl", json.dumps({"sample": "a"}))
    result, _ = change.run("--collect-only", "-q", exclude="flawed.jsonl")
    assert "python-b" in said(result)
    assert "python-a" not in said(result)


def test_what_a_change_adds_is_shown_and_does_not_gate(change):
    added = {
        "evals/samples.yaml": samples("abc"),
        "evals/rules.yaml": RULES + '- pattern: {forbid: "2 . x", name: no-two}\n',
    }
    result, _ = change.gate(added, save="run.jsonl", fail_under="instruction=100")
    assert result.ret == 0
    saved = statuses(change.root / "run.jsonl")
    assert saved["correctness[python-c]"] == "passed"
    assert saved["instruction[python-a-added-no-two]"] == "failed"
    assert "adds 1 sample (c)" in said(result)


def test_the_base_has_its_own_ini_file_and_prompt(change):
    git(change.root, "checkout", "-q", "main")
    ini = INI + "ifevalcode_system_prompt = system.txt\n"
    pinned = samples(commit=change.first)
    files = {"evals/pytest.ini": ini, "evals/system.txt": "Be good.", "evals/samples.yaml": pinned}
    commit(change.root, files)
    git(change.root, "checkout", "-q", "change")
    result, calls = change.gate({"evals/system.txt": HARM})
    assert (result.ret, calls) == (1, ["harmed", "harmed", "sound", "sound"])


def test_a_lower_price_does_not_slip_under_a_ceiling(change, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    ini = INI.replace("obedient", "openai/m") + "ifevalcode_fail_over = cost_per_sample=0.01\n"
    git(change.root, "checkout", "-q", "main")
    dear = ini + "ifevalcode_price = 90000,90000\n"
    commit(change.root, {"evals/pytest.ini": dear, "evals/conftest.py": ""})
    git(change.root, "checkout", "-q", "change")
    with ChatServer(lambda request: RIGHT) as server:
        cheap = ini + "ifevalcode_price = 1,1\n"
        result, _ = change.gate({"evals/pytest.ini": cheap}, api_base=server.url)
    assert result.ret == 1
    assert "FAILS: cost_per_sample" in said(result)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("addopts = -k python-a", "select fewer items"),
        ("addopts = --collect-only", "select fewer items"),
        ("addopts = --ifevalcode-model=reference", "ifevalcode_model = reference"),
    ],
)
def test_an_ini_file_that_dodges_the_test_is_refused(change, line, cause):
    result, calls = change.gate({"AGENTS.md": HARM, "evals/pytest.ini": f"{INI}{line}\n"})
    assert (result.ret, calls) == (4, [])
    assert cause in said(result)


def test_a_ref_that_cannot_gate_gets_a_clear_message(change, tmp_path, monkeypatch):
    result, _ = change.run(against="mian")
    assert result.ret == 4
    assert "commit mian" in said(result)
    result, _ = change.run(against=change.first)
    assert result.ret == 4
    assert "it has no evals" in said(result)

    git(change.root, "checkout", "-q", "main")
    commit(change.root, {"evals/rules.yaml": "- no-such-rule\n"})
    git(change.root, "checkout", "-q", "change")
    result, _ = change.run()
    assert "main:evals/rules.yaml" in said(result)

    for name, depth, cause in [("ci", [], "no-such-rule"), ("shallow", ["--depth=1"], "shallow")]:
        git(tmp_path, "clone", "-q", *depth, change.root.as_uri(), name)
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.delitem(sys.modules, "conftest", raising=False)
        result, _ = change.run()
        assert result.ret == 4
        assert cause in said(result)
