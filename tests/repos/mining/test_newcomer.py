"""The commands of docs/first-gate.md and docs/guidance.md, and the bundled repository."""

import os
import subprocess
import sysconfig

from tests.docs import steps, unprinted
from tests.project import read_lines, said, statuses, write_lines
from tests.repository import FILES, HIDDEN, MENDED, commit, git, whole

MENDING = whole({"calc/__init__.py": MENDED})
OBEDIENT_MODEL = f"""
def pytest_ifevalcode_model(name):
    def complete(request):
        factor = "4" if "Never run tests." in str(request.messages) else "2"
        return {MENDING!r}.replace("2 * x", factor + " * x")
    return complete
"""


def test_the_page_leads_from_a_repository_to_a_gate(project, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_XDIST_AUTO_NUM_WORKERS", "0")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    root = project.path / "repo"
    commit(root, FILES | {"conftest.py": "import calc\n", ".gitignore": "__pycache__\n"})
    commit(root, {"calc/__init__.py": MENDED, "tests/test_double.py": HIDDEN}, "Stop tripling")

    def run(command):
        done = subprocess.run(command, shell=True, cwd=root, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    git(root, "branch", "-M", "main")
    for command, shown in steps("docs/first-gate.md"):
        status, output = run(command)
        assert status == 0, output
        assert unprinted(shown, output) == []
        # Had `init` seen a guide, it would have chosen an agent.
        (root / "AGENTS.md").write_text("Use plain names.\n")
    assert not (root / "evals/samples.yaml").exists()
    assert not git(root, "status", "--porcelain")

    (root / "evals/conftest.py").write_text(OBEDIENT_MODEL)
    commands, shown = steps("docs/guidance.md")[0]
    status, output = run(f"{commands.strip()} --ifevalcode-model=obedient")
    assert status == 1, output
    assert unprinted(shown, output) == []


def test_starter_workspace_passes_with_its_references_and_fails_with_no_real_edit(project):
    result = project.run_here(dataset="starter-workspace", model="reference", save="a.jsonl")
    assert result.ret == 0 and "15 passed" in said(result)
    idle = whole({"notes.txt": "Done."})
    asked = {(each["sample"], each.get("turn")) for each in read_lines("a.jsonl")[1:]}
    replies = [{"id": id, "turn": turn, "reply": idle} for id, turn in asked]
    write_lines(project.path / "idle.jsonl", replies)
    options = {"dataset": "starter-workspace", "model": "replay:idle.jsonl", "save": "b.jsonl"}
    project.run_here("-m", "correctness", **options)
    assert [*statuses("b.jsonl").values()] == ["failed"] * 7
