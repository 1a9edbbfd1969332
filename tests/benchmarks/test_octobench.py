"""OctoBench's rows, and its tasks on an image that is built here."""

import contextlib
import io
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from pytest_ifevalcode.benchmarks import all_benchmarks
from pytest_ifevalcode.benchmarks.octobench import OctoBench
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.runs.file import read_run
from pytest_ifevalcode.samples.loading import load
from pytest_ifevalcode.samples.scoring import scorer
from pytest_ifevalcode.stats.metrics import measure
from tests.agents.support import KEY, TINY_AGENT, by_sample
from tests.project import read_lines, said, write_lines
from tests.scripted_grader import ScriptedGrader, asked
from tests.scripted_model import ScriptedModel, Shell

CHECKLIST = {
    "SP": {
        "description": "What the system prompt asks.",
        "checks": [
            {"check_id": "SP_brief", "description": "Is brief.", "check_type": "compliance"}
        ],
    },
    "Agents.md": {"checks": [{"check_id": "signs", "description": "Signs the note."}]},
}


def task(id="note", **fields):
    return {
        "instance_id": id,
        "user_query": [f"Task {id}: write a note."],
        "system_prompt": "",
        "category": "AGENTS.md",
        "image": "absent.invalid/image:1",
        "workspace_abs_path": "/app",
        "scaffold": {"name": "claudecode", "version": "2.0.69"},
        "checklist": CHECKLIST,
        **fields,
    }


def loaded(path):
    catalog = RuleCatalog()
    settings = Settings.of(dataset=str(path), grader="openai/grader")
    return load(settings, all_benchmarks(catalog), catalog)


def test_the_real_tasks(shared_data):
    dataset = loaded(shared_data / "octobench/tasks.jsonl")
    checks = [(case.id, check.kind, check.rule) for case in dataset.cases for check in case.checks]
    assert (len(dataset.cases), len(checks), len(set(checks))) == (72, 2422, 2422)
    assert Counter(map(dataset.benchmark.agent, dataset.cases)) == {
        "claude-code@2.0.69": 54,
        "droid": 7,
        "kilo-dev": 6,
        "kilo-dev@0.10.2": 5,
    }
    assert Counter(case.tags[1] for case in dataset.cases) == {
        "skill": 17,
        "claude.md": 15,
        "agents.md": 13,
        "memory": 12,
        "sp": 11,
        "user-query": 4,
    }


def test_a_tables_export_gives_the_same_tasks(tmp_path):
    import pyarrow.parquet

    rows = [task(), task("other", checklist={"SP": CHECKLIST["SP"]}, scaffold={"name": "droid"})]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "tasks.parquet")
    lines = write_lines(tmp_path / "tasks.jsonl", rows)
    assert loaded(tmp_path / "tasks.parquet").cases == loaded(lines).cases


def test_a_repeated_check_id_keeps_both_checks(tmp_path):
    rows = [task(checklist=CHECKLIST | {"Memory": CHECKLIST["Agents.md"]})]
    [case] = loaded(write_lines(tmp_path / "tasks.jsonl", rows)).cases
    assert [check.rule for check in case.checks] == ["SP_brief", "signs", "signs-2"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"image": " "}, "'image' is empty"),
        ({"workspace_abs_path": "app"}, "must start with /"),
        ({"user_query": []}, "one for each turn"),
        ({"scaffold": None}, "'scaffold' is missing"),
        ({"checklist": {}}, "checklist is empty"),
        ({"checklist": ["Is brief."]}, "'checklist'"),
        ({"checklist": {"SP": {"checks": [{"check_id": "a"}]}}}, "'description' is missing"),
    ],
)
def test_a_bad_row_is_named(tmp_path, fields, words):
    with pytest.raises(InputError, match=f"tasks.jsonl, line 2: .*{words}"):
        loaded(write_lines(tmp_path / "tasks.jsonl", [task(), task("bad", **fields)]))


@pytest.fixture
def image(docker_base_image):
    import docker

    recipe = f"""FROM {docker_base_image}
        RUN mkdir -p /srv/task /root/.skills && echo 'Sign each note.' > /srv/task/AGENTS.md \\
            && echo 'a skill at home' > /root/.skills/notes.md
    """
    with contextlib.closing(docker.from_env()) as client:
        built, _ = client.images.build(
            fileobj=io.BytesIO(recipe.encode()), network_mode="none", rm=True
        )
        yield built.id
        client.images.remove(built.id, force=True)


HOOK = f"""
from pytest_ifevalcode import Agent

def pytest_ifevalcode_agents():
    script = {TINY_AGENT["agent_file"].read_text()!r}
    return [Agent("tiny", "tiny", files={{"commands/tiny": script}})]
"""


def test_tasks_run_in_their_image_and_are_graded_on_their_own_transcripts(
    project, ifevalcode, monkeypatch, image, docker_base_image
):
    here = {"image": image, "workspace_abs_path": "/srv/task", "scaffold": {"name": "tiny"}}
    turns = ["Task signed: write a note.", "Task again: read it out."]
    write_lines(
        project.path / "tasks.jsonl",
        [
            task("signed", **here, user_query=turns, system_prompt="Be brief.", category="SP"),
            task("unsigned", **here),
            task("no-image", scaffold={"name": "tiny"}),
            task("no-agent", **here | {"scaffold": {"name": "droid"}}),
        ],
    )
    project.write("tiny_hook.py", HOOK)
    project.write("conftest.py", HOOK)
    project.write("rules.yaml", "rules: [{forbidden-commands: {commands: [rm], stated: false}}]")
    script = by_sample(
        signed=[Shell("echo yours truly > note; pwd; cat ~/.skills/*"), "Written."],
        again=[Shell("tr a-z A-Z < note"), "Read."],
        unsigned=[Shell("cat note; rm AGENTS.md"), "Written."],
    )

    def decide(rule, prompt):
        return "broken" if "Signs" in rule and "YOURS TRULY" not in prompt else "followed"

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ScriptedModel(script) as model, ScriptedGrader(decide) as grader:
        usual = {"dataset": "tasks.jsonl", "model": "openai/scripted", "api_base": model.url}
        usual |= {"docker_base_image": docker_base_image, "rules": "rules.yaml", **grader.options}
        result = project.run_here(**usual, save="all.jsonl")
        assert result.ret == 3
        assert "absent.invalid/image:1" in said(result)
        assert "unknown agent 'droid'" in said(result)

        base = f"--docker-base-image={docker_base_image}"
        assert (
            ifevalcode("audit", "tasks.jsonl", "--save=missing.jsonl", "-ptiny_hook", base)[0] == 1
        )
        calls = len(model.requests)
        rest = project.run_here(**usual, exclude="missing.jsonl", save="rest.jsonl")
        assert rest.ret == 1
        assert len(model.requests) == calls

    missing = [(each["sample"], each["check"]) for each in read_lines("missing.jsonl")]
    assert missing == [("no-image", "image"), ("no-agent", "agent")]
    outcomes = defaultdict(list)
    for record in read_run(Path("all.jsonl")).records:
        outcomes[record.sample].append(record.verdict.status)
    assert outcomes == {
        "signed": ["passed"] * 3,
        "unsigned": ["passed", "failed", "failed"],
        "no-image": ["error"] * 3,
        "no-agent": ["error"] * 3,
    }
    [signed] = [asked(each) for each in grader.requests if "Task signed" in asked(each)]
    assert len(grader.requests) == 2
    assert "Task unsigned" not in signed
    for words in ("Sign each note.", "Be brief.", "/srv/task", "a skill at home", "prompt asks"):
        assert words in signed
    metrics = measure(read_run(Path("rest.jsonl")), scorer(OctoBench()))
    for name, values in {"csr": (0.75, 1, 0.5), "isr": (0.5, 1, 0)}.items():
        names = name, f"{name}_by_tag:sp", f"{name}_by_tag:agents.md"
        assert tuple(metrics[each].value for each in names) == values
