import shlex
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.config.ini import ini_source
from pytest_ifevalcode.rules.catalog import RuleCatalog
from tests.chat_server import ChatServer
from tests.project import FIXTURES, PACKAGE, RIGHT, WRONG, read_lines, said, write_lines
from tests.repository import commit, git


def test_the_installed_command_helps(project):
    result = project.pytester.run(Path(sysconfig.get_path("scripts"), "ifevalcode"))
    assert result.ret == 0
    assert "--ifevalcode-model=reference" in said(result)


@pytest.mark.parametrize(
    "arguments",
    [["nonsense"], ["report", "absent.jsonl"], ["doctor", "--timeout=never"], ["audit", "absent"]],
)
def test_bad_input_is_status_4(ifevalcode, arguments):
    assert ifevalcode(*arguments)[0] == 4


def test_doctor_probes_each_language(ifevalcode):
    status, text = ifevalcode("doctor", "--ifevalcode-languages=shell,php")
    assert status == 0
    assert "shell ok in bubblewrap php ok in bubblewrap" in text


def test_doctor_probes_the_benchmarks_that_have_their_own_python(ifevalcode):
    status, text = ifevalcode("doctor", "--languages=python")
    assert status == 0
    for name in ("big-swe-if", "live-swe-if", "codeflow-comp", "codeflow-repo"):
        assert f"{name} ok in" in text


def test_doctor_says_how_to_mend(ifevalcode, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    status, text = ifevalcode("doctor", "--sandbox=docker")
    assert status == 3
    assert "Start an engine" in text
    status, text = ifevalcode("doctor", "--languages=php", "--memory=1")
    assert status == 3
    assert "php FAILS" in text
    assert "installed again, delete" in text


def test_rules_lists_every_rule(ifevalcode):
    status, text = ifevalcode("rules")
    assert status == 0
    assert all(f"{rule.name} " in text for rule in RuleCatalog().rules)
    assert "style_3" in text
    assert "style_3" not in ifevalcode("rules", "--languages=java")[1]


def test_init_is_green_with_the_reference_and_red_with_a_worse_replay(project, ifevalcode):
    status, text = ifevalcode("init")
    assert status == 0
    command = shlex.split(text[text.index("pytest evals") : text.index(" Then name")])
    command += ["-n0", "--ifevalcode-epochs=1"]
    assert project.pytester.run(sys.executable, "-m", *command).ret == 0
    samples = yaml.safe_load((project.path / "evals/samples.yaml").read_text())
    worse = [{"id": each["id"], "reply": each["reference"].replace("-", "_")} for each in samples]
    write_lines(project.path / "worse.jsonl", worse)
    red = project.pytester.run(
        sys.executable, "-m", *command, "--ifevalcode-model=replay:worse.jsonl"
    )
    assert red.ret == 1
    assert "The gate does not hold" in said(red)


@pytest.mark.parametrize(
    ("paths", "agent"),
    [
        (["README.md"], ""),
        (["AGENTS.md"], "codex"),
        (["src/AGENTS.md"], "codex"),
        (["CLAUDE.md"], "claude-code"),
        (["AGENTS.md", "CLAUDE.md", ".claude/skills/a/SKILL.md"], "claude-code"),
        (["AGENTS.md", ".claude/settings.json", ".claude/commands/a.md"], "codex"),
        (["AGENTS.md", "opencode.json"], "opencode"),
        (["GEMINI.md"], "gemini-cli"),
        ([".aider.conf.yml"], "aider"),
    ],
)
def test_init_names_the_agent_that_the_guidance_is_for(tmp_path, paths, agent):
    commit(tmp_path, dict.fromkeys(paths, "x"))
    git(tmp_path, "branch", "-M", "trunk")
    assert main(["init", str(tmp_path), "--model=openai/a", "--api-base=http://own/v1"]) == 0
    ini = tmp_path / "evals/pytest.ini"
    options = ini_source(ini, ini.read_bytes()).read()
    assert (options.get("agent", ""), options["model"]) == (agent, "openai/a")
    assert options["api_base"] == "http://own/v1"
    assert '["trunk"]' in (tmp_path / ".github/workflows/ifevalcode.yml").read_text()


def test_init_makes_rules_of_the_projects_own_linters(tmp_path):
    commit(tmp_path, {"pyproject.toml": '[project]\nname = "a"\n[tool.ruff]\nline-length = 120\n'})
    assert main(["init", str(tmp_path)]) == 0
    (rule,) = yaml.safe_load((tmp_path / "evals/rules.yaml").read_text())
    assert "ruff-check" in rule
    assert not (tmp_path / "evals/samples.yaml").exists()


def test_init_overwrites_nothing(project, ifevalcode):
    mine = project.write("evals/rules.yaml", "- no-loops")
    assert "Kept evals/rules.yaml" in ifevalcode("init")[1]
    assert "references, from other:" in ifevalcode("init", "other")[1]
    assert mine.read_text() == "- no-loops"
    workflow = (project.path / ".github/workflows/ifevalcode.yml").read_text()
    assert workflow == (PACKAGE / "starter/init/workflow.yml").read_text()


def test_saved_runs_are_compared_reported_and_shown(project, ifevalcode):
    for name, reply in (("a", RIGHT), ("b", WRONG)):
        project.samples(*[reply] * 10)
        project.run(save=f"{name}.jsonl")
    assert ifevalcode("compare", "b.jsonl", "a.jsonl")[0] == 0
    status, text = ifevalcode("compare", "a.jsonl", "b.jsonl", "--html=diff.html")
    assert status == 1
    assert "correctness dropped by 100" in text
    assert (project.path / "diff.html").exists()
    assert ifevalcode("compare", "a.jsonl", "b.jsonl", "--max-drop=100")[0] == 0
    assert ifevalcode("compare", "a.jsonl", "b.jsonl", "--markdown=a.jsonl")[0] == 4
    status, text = ifevalcode("report", "a.jsonl", "b.jsonl")
    assert (status, "100.0%" in text, " 0.0%" in text) == (0, True, True)
    assert "return 3 * x" in ifevalcode("show", "b.jsonl", "python-7")[1]
    assert ifevalcode("show", "b.jsonl", "77")[0] == 4


def test_rules_cost_correctness_against_a_run_without_them(project, ifevalcode):
    project.samples(*[RIGHT] * 10)
    project.run(save="plain.jsonl")
    project.samples(*[RIGHT] * 7, *[WRONG] * 3)
    project.write("rules.yaml", "- no-loops")
    result = project.run(rules="rules.yaml", compare="plain.jsonl")
    assert "rules cost 30.0 points" in said(result)
    assert "new baseline: rules_followed, all_rules_followed" in said(result)


def test_attach_chooses_by_seed_or_by_model(project, ifevalcode):
    tasks = read_lines(PACKAGE / "starter/big.jsonl")
    write_lines(project.path / "plain.jsonl", [each | {"instruction_list": None} for each in tasks])

    def attached(*options):
        assert ifevalcode("attach", "plain.jsonl", "-o", "new.jsonl", "--count=2", *options)[0] == 0
        lists = (line["instruction_list"] for line in read_lines("new.jsonl"))
        return [[each["instruction_idx"] for each in listed] for listed in lists]

    assert attached("--seed=1") == attached("--seed=1") != attached("--seed=2")
    with ChatServer(lambda request: '["style_3", "doc_1"]') as server:
        for _ in range(2):
            chosen = attached("--model=openai/stand-in", f"--api-base={server.url}")
            assert chosen == [["style_3", "doc_1"]] * len(tasks)
    assert len(server.requests) == len(tasks)


@pytest.mark.parametrize("spelling", ["python", "Python "])
def test_a_stored_run_is_reported(project, ifevalcode, spelling):
    lines = read_lines(FIXTURES / "formats/results-1-starter.jsonl")
    lines[1]["language"] = spelling
    status, text = ifevalcode("report", write_lines(project.path / "run.jsonl", lines))
    assert status == 0
    assert "correctness 50.0% 1/2 9-91" in text
    assert "by language" not in text, "both spellings are one language"
