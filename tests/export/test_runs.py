"""Saved runs as SWE-bench predictions and as ATIF trajectories."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_ifevalcode.core.checks import Reason, Verdict
from pytest_ifevalcode.core.replies import Exchange, Reply
from pytest_ifevalcode.core.scores import Record
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.steps import Step, ToolCall
from pytest_ifevalcode.export.output import safe_name
from pytest_ifevalcode.repos.checkouts import take
from pytest_ifevalcode.repos.edits.rendering import as_diff
from pytest_ifevalcode.repos.testing import changes_between
from pytest_ifevalcode.runs.file import read_run, write_run
from pytest_ifevalcode.runs.run import Run
from tests import repository
from tests.export.test_patches import applied, entries_of
from tests.project import FIXTURES, read_lines

FORMATS = FIXTURES / "formats"
STORED_RUNS = [*FORMATS.glob("results-*.jsonl"), *FORMATS.glob("project-*/baselines/*.jsonl")]
PASSED = Verdict("passed")
MENDED = {"calc/__init__.py": repository.MENDED.encode()}


@pytest.fixture
def export(ifevalcode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(form, save, file="run.jsonl"):
        return ifevalcode("export", file, f"--format={form}", f"--save={save}")

    return run


@pytest.fixture
def start(tmp_path):
    turns = [{"id": "two", "turns": ["And more."]}]
    repository.write_samples(tmp_path, [{"id": "one"}, *turns])
    return take(tmp_path / "repo")


def record(sample, start, verdict, *replies, epoch=1):
    turn = len(replies) if len(replies) > 1 else None
    exchanges = []
    for number, reply in enumerate(replies, 1):
        exchanges.append(Exchange(number, [{"role": "user", "content": "Do it."}], reply))
    item = f"{sample}-{turn}-{epoch}"
    bare = Record(item, sample, "python", "correctness", verdict, {}, "hash", "hash", exchanges)
    return replace(bare, turn=turn, epoch=epoch, repository=start.digest)


def agents(sample, start, files, **fields):
    diff = as_diff(changes_between(start, start.with_files(files)))
    return record(sample, start, replace(PASSED, diff=diff), Reply("", files=files), **fields)


def save(*records, **fields):
    model = {"model": "openai/coder", "agent": "codex@1.2"}
    run = Run(benchmark="own", dataset="evals/samples.yaml", model=model, judge="judge", **fields)
    write_run(Path("run.jsonl"), replace(run, records=list(records), selected=len(records)))


def patches_in(path):
    return {line["instance_id"]: line["model_patch"] for line in read_lines(path)}


def test_each_epoch_has_a_file_and_an_error_is_never_an_empty_patch(export, start):
    unjudged = Verdict("error", Reason.JUDGE, "the sandbox died")
    save(
        agents("mended", start, MENDED),
        agents("mended", start, {}, epoch=2),
        record("refused", start, Verdict("failed", Reason.NO_CODE), Reply("No.")),
        record("unjudged", start, unjudged, Reply("", files=MENDED)),
        record("unanswered", start, Verdict("error", "model", "it is overloaded")),
        epochs=2,
    )
    status, text = export("swe-bench", "out.jsonl")
    assert status == 3
    assert "out.jsonl: 3 predictions, 1 with no edit." in text
    assert "unanswered is left out" in text
    assert "it is overloaded" in text
    patches = patches_in("out.jsonl")
    assert "+    return 2 * x" in patches["mended"]
    assert patches == {"mended": patches["mended"], "refused": "", "unjudged": patches["mended"]}
    assert read_lines("out.epoch2.jsonl") == [
        {"instance_id": "mended", "model_name_or_path": "codex@1.2+openai/coder", "model_patch": ""}
    ]


def test_what_the_stored_diff_lacks_comes_from_the_samples(export, start, tmp_path, empty_cache):
    start = take(tmp_path / "repo")
    files = {"logo.png": b"\0\1", "tests/test_half.py": None, **MENDED}
    refused = Verdict("failed", Reason.EDIT_DOES_NOT_APPLY)
    wanted = {
        "one": entries_of(start.with_files(files)),
        "two": entries_of(start.with_files(MENDED)),
    }
    replies = [Reply(repository.RIGHT), Reply("No.")]
    save(agents("one", start, files), record("two", start, refused, *replies))
    shutil.rmtree(tmp_path / "cache")
    assert export("swe-bench", "out.json")[0] == 0
    found = {}
    for prediction in json.loads(Path("out.json").read_text()):
        folder = tmp_path / prediction["instance_id"]
        folder.mkdir()
        found[folder.name] = applied(prediction["model_patch"], start, folder)
    assert found == wanted

    shutil.rmtree(tmp_path / "cache")
    repository.commit(tmp_path / "repo", {"later.txt": "later\n"})
    status, text = export("swe-bench", "later.jsonl")
    assert status == 3
    assert "one is left out" in text
    assert "repository has changed" in text


def test_an_edit_to_the_given_guidance_applies_to_the_commit(export, start, tmp_path):
    files = {"AGENTS.md": b"given\nadded\n"}
    given = {"AGENTS.md": b"given\n"}
    diff = as_diff(changes_between(start.with_files(given), start.with_files(files)))
    reply = Reply("", files=files, guidance_before=given)
    save(record("one", start, replace(PASSED, diff=diff), reply))
    assert export("swe-bench", "out.jsonl")[0] == 0
    (tmp_path / "clone").mkdir()
    after = applied(patches_in("out.jsonl")["one"], start, tmp_path / "clone")
    assert after == entries_of(start.with_files(files))


@pytest.mark.parametrize("form", ["swe-bench", "atif"])
def test_nothing_is_overwritten(form, export, start):
    save(agents("one", start, MENDED), agents("one", start, MENDED, epoch=2), epochs=2)
    taken = Path("out.epoch2.jsonl" if form == "swe-bench" else "out.jsonl/mine")
    repository.lay(Path(), {taken: "mine"})
    before = sorted(Path().rglob("*"))
    status, text = export(form, "out.jsonl")
    assert (status, taken.read_text()) == (4, "mine")
    assert "it exists already" in text
    assert sorted(Path().rglob("*")) == before


def test_ids_become_safe_and_different_names():
    ids = ["a", "A", "a ", "../a", "a/b", "a-b", "", "..", "-rf", "é", "x" * 300, "x" * 301]
    names = [safe_name(text) for text in ids]
    assert len(set(names)) == len(ids)
    for name in names:
        assert name[0].isalnum() and name.replace("-", "").isalnum() and len(name) < 100
    assert safe_name("django__django-11099") == "django__django-11099"


def test_a_trajectory_holds_the_calls_of_all_turns(export, start):
    tools = Step("tools", '[{"name": "bash", "description": "", "parameters": {}}]')
    calls = (ToolCall("bash", '{"command": "ls"}', result="calc"), ToolCall("patch", "*** Begin"))
    first = [tools, Step("user", "Fix it."), Step("assistant", "", calls, "Hm.", 10, 2, 0.5)]
    second = [Step("user", "More."), Step("assistant", "half \ud83d", input_tokens=5)]
    replies = [Reply("", transcript=steps) for steps in (first, second)]
    save(record("../one", start, Verdict("failed", Reason.WRONG_RESULT), *replies))
    assert export("atif", "out") == (0, "out: 1 trajectory file.")

    [path] = Path("out").iterdir()
    trajectory = json.loads(path.read_text())
    steps = trajectory["steps"]
    assert [(step["step_id"], step["source"], step["message"]) for step in steps] == [
        (1, "user", "Fix it."),
        (2, "agent", ""),
        (3, "user", "More."),
        (4, "agent", "half ?"),
    ]
    listed, patched = steps[1]["tool_calls"]
    assert (listed["arguments"], patched["arguments"]) == (
        {"command": "ls"},
        {"input": "*** Begin"},
    )
    result = {"source_call_id": listed["tool_call_id"], "content": "calc"}
    assert steps[1]["observation"] == {"results": [result]}
    assert (trajectory["agent"]["name"], trajectory["agent"]["version"]) == ("codex", "1.2")
    totals = trajectory["final_metrics"]
    assert (totals["total_prompt_tokens"], totals["total_cost_usd"]) == (15, None)
    assert trajectory["extra"]["sample"] == "../one"
    assert trajectory["extra"]["verdicts"][0]["status"] == "failed"


def test_the_results_of_every_release_export(export, tmp_path):
    calc = Snapshot().with_files({"calc.py": (FORMATS / "project-2/plain/calc.py").read_bytes()})
    patches = []
    for number, path in enumerate(STORED_RUNS):
        run = read_run(path)
        export("atif", f"atif{number}", path)
        assert len(list(Path(f"atif{number}").iterdir())) == len(run.conversations()) > 0
        status, text = export("swe-bench", f"swe{number}/out.jsonl", path)
        if not run.environments:
            assert status == 4 and "edits a repository" in text
            continue
        assert status == 0, text
        for file in Path(f"swe{number}").iterdir():
            patches += patches_in(file).values()
    assert len(patches) > 5
    for number, patch in enumerate(filter(None, patches)):
        (tmp_path / str(number)).mkdir()
        assert applied(patch, calc, tmp_path / str(number)) != entries_of(calc)
