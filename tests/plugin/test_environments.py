"""Repository samples on a worker that shares no folder with the controller, and kept workspaces."""

import os
import subprocess
import sys
from pathlib import Path

from pytest_ifevalcode.sandbox.toolchains import toolchain_home
from tests.background import child_process
from tests.plugin.test_machines import SERVER
from tests.project import read_lines, statuses
from tests.repository import BUGGY, MENDED, RIGHT, git, whole, write_samples

WRONG = whole({"calc/__init__.py": BUGGY.replace("3 * x", "4 * x")})
SETUP = 'echo "${#TOKEN}" > ~/length; echo "$TOKEN" > ~/.netrc'


def test_a_remote_worker_fetches_the_repository_and_a_failure_is_kept(
    project, ifevalcode, tmp_path, monkeypatch
):
    samples = [{"id": "right", "reply": RIGHT}, {"id": "wrong", "reply": WRONG}]
    dataset = write_samples(project.path, samples, setup=SETUP)
    monkeypatch.setenv("TOKEN", "a-registry-token")
    (cache := tmp_path / "cache/ifevalcode").mkdir(parents=True)
    toolchain_home().mkdir(parents=True, exist_ok=True)
    (cache / "toolchains").symlink_to(toolchain_home())
    own_cache = os.environ | {"XDG_CACHE_HOME": str(cache.parent)}
    server = [sys.executable, "-c", SERVER]
    with child_process(server, cwd=tmp_path, env=own_cache, stdout=subprocess.PIPE) as worker:
        remote = ["--dist=load", f"--tx=socket=127.0.0.1:{int(worker.stdout.readline())}"]
        given = {"dataset": dataset, "model": "replay:replies.jsonl", "setup_env": "TOKEN"}
        project.run(*remote, **given, keep_workspaces="kept", save="run.jsonl")
    assert list(statuses("run.jsonl").values()) == ["passed", "failed"]
    (environment,) = read_lines("run.jsonl")[0]["environments"].values()
    assert (environment["setup"], environment["samples"]) == (SETUP, ["right", "wrong"])
    assert "a-registry-token" not in Path("run.jsonl").read_text()
    assert git(project.path / "repo", "status", "--short", "--ignored") == ""

    (kept,) = Path("kept").iterdir()
    assert kept.name.startswith("wrong-")
    assert git(kept, "status", "--short") == " M calc/__init__.py\n?? tests/test_double.py\n"
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache.parent))
    status, text = ifevalcode("rerun", kept)
    assert (status, "assert 8 == 4" in text) == (1, True), text
    (kept / "calc/__init__.py").write_text(MENDED)
    status, text = ifevalcode("rerun", kept, "--run=cat ~/length; grep x calc/*.py")
    assert (status, text.split()[0], "2 * x" in text) == (0, "16", True), text
    assert ifevalcode("rerun", "repo")[0] == 4
