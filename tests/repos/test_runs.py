"""Whole runs on repository samples."""

import pytest

from tests.chat_server import ChatServer
from tests.project import said, statuses
from tests.repository import BUGGY, FILES, HIDDEN, RIGHT, commit, git, lay, whole, write_samples

WRONG = whole({"calc/__init__.py": BUGGY + "# nothing"})
REPLAY = {"dataset": "evals", "model": "replay:replies.jsonl"}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdefghij")
    with ChatServer(lambda request: RIGHT) as server:
        server.settings = {"dataset": "evals", "model": "openai/stand-in", "api_base": server.url}
        yield server


def test_edits_are_judged_by_workers_and_replayed_from_the_results(project):
    samples = [
        {"id": "a", "language": "go", "reply": RIGHT},
        {"id": "b", "language": "go", "reply": WRONG},
        {"id": "algorithm", "reply": RIGHT},
    ]
    write_samples(project.path, samples)
    result = project.run("-n", "2", "-k", "go", save="run.jsonl", **REPLAY)
    expected = {"correctness[go-a]": "passed", "correctness[go-b]": "failed"}
    assert statuses(project.path / "run.jsonl") == expected
    assert "tests.test_double::test_two" in said(result)
    assert git(project.path / "repo", "status", "--short", "--ignored") == ""
    project.run_here("-k", "go", dataset="evals", model="replay:run.jsonl", save="again.jsonl")
    assert statuses(project.path / "again.jsonl") == expected


def test_caches_follow_the_repository_and_an_untracked_file_is_never_taken(project, server):
    run = "test ! -e .env\npython -m pytest --junitxml=report.xml"
    write_samples(project.path, [{"id": "a"}], run=run)
    lay(project.path / "repo", {".env": "KEY=1"})
    for _ in range(2):
        project.run_here(**server.settings).assert_outcomes(passed=1)
    assert len(server.requests) == 1
    lay(project.path / "repo", {"tests/test_half.py": FILES["tests/test_half.py"] + "# more\n"})
    project.run_here(**server.settings).assert_outcomes(passed=1)
    assert len(server.requests) == 2


def test_nothing_is_paid_for_if_a_reference_fails(project, server):
    write_samples(project.path, [{"id": "a"}])
    lay(project.path / "evals", {"hidden/tests/test_double.py": HIDDEN.replace("4", "5")})
    result = project.run_here(**server.settings)
    assert (result.ret, server.requests) == (3, [])
    assert "the reference fails" in said(result)


def test_a_gate_outlasts_changes_to_the_repository(project):
    write_samples(project.path, [{"id": "a", "reply": RIGHT}], reference="")
    project.run_here(save="baseline.jsonl", **REPLAY)
    commit(project.path / "repo", {"README": "Hello"})
    result = project.run_here(compare="baseline.jsonl", **REPLAY)
    assert result.ret == 0
    assert "out of date" not in said(result).lower()

    lay(project.path / "evals", {"hidden/tests/test_more.py": HIDDEN})
    assert "1 verdict of the baseline judged again" in said(
        project.run_here(compare="baseline.jsonl", **REPLAY)
    )

    # The stored diff no longer applies, which says nothing of the baseline's model.
    commit(project.path / "repo", {"calc/__init__.py": BUGGY.replace("3 * x", "x * 4")})
    result = project.run_here(compare="baseline.jsonl", max_broken=0, **REPLAY)
    assert "left to stand: 1 verdict" in said(result)
    assert result.ret == 1


def test_the_audit_finds_what_passes_with_no_edit_or_by_chance(project, ifevalcode):
    samples = [
        {"id": "sound"},
        {"id": "idle", "run": "python -c 'import calc'"},
        *({"id": f"coin{n}", "run": "((RANDOM % 2))"} for n in range(3)),
    ]
    run = "python -c 'import calc; assert calc.double(1) == 2'"
    write_samples(project.path, samples, report="", run=run)
    status, text = ifevalcode("audit", "evals")
    assert status == 1
    assert "python-idle (correctness): it passes with no edit" in text
    assert "(correctness): the verdict varies between runs" in text
    assert "python-sound" not in text
