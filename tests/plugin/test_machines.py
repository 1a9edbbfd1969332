"""Past one machine: shards, and a worker that is reached over a socket."""

import os
import subprocess
import sys

import pytest

from tests.background import child_process
from tests.project import LOOPING, RIGHT, WRONG, read_lines, statuses

REPLIES = [RIGHT, WRONG, LOOPING] * 3
SHARDS = [f"{n}.jsonl" for n in (1, 2, 3, 4)]
# execnet's own server, but on loopback and on a free port.
SERVER = """
import socket
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = get_execmodel("thread")
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
socketserver.startserver(listener, loop=False)
"""


@pytest.fixture
def serial(project):
    project.samples(*REPLIES)
    project.run_here(save="serial.jsonl")
    return project.path / "serial.jsonl"


def test_four_shards_merge_into_the_serial_run_and_can_be_gated(project, serial, ifevalcode):
    for n, name in enumerate(SHARDS, 1):
        project.run_here(*(["-n", "2"] if n == 2 else []), shard=f"{n}/4", save=name)
    assert [len(statuses(name)) for name in SHARDS] == [6, 4, 4, 4]
    assert ifevalcode("merge", *reversed(SHARDS), "--save=merged.jsonl")[0] == 0
    assert read_lines("merged.jsonl")[1:] == read_lines(serial)[1:]
    assert ifevalcode("compare", serial, "merged.jsonl")[0] == 0
    assert (
        ifevalcode("merge", *SHARDS, f"--compare={serial}", "--fail-under=correctness=66")[0] == 0
    )
    assert ifevalcode("merge", *SHARDS, "--fail-under=correctness=67")[0] == 1

    project.run_here("-m", "correctness", shard="4/4", save="filtered.jsonl")
    project.run_here(shard="3/3", save="third.jsonl")
    for last, cause in {
        (): "shards are missing: 4/4",
        ("1.jsonl", "4.jsonl"): "shard 1 is repeated",
        ("filtered.jsonl",): "not the same samples",
        ("third.jsonl",): "is one of 3 shards",
        ("serial.jsonl",): "it is not a shard",
    }.items():
        status, text = ifevalcode("merge", *SHARDS[:3], *last, "--save=refused.jsonl")
        assert (status, cause in text) == (4, True), text
    assert not (project.path / "refused.jsonl").exists()


def test_an_empty_shard_merges_and_one_with_an_error_is_no_score(project, ifevalcode):
    project.samples(RIGHT)
    assert [project.run_here(shard=f"{n}/2", save=f"{n}.jsonl").ret for n in (1, 2)] == [0, 5]
    assert ifevalcode("merge", *SHARDS[:2], "--fail-under=correctness=100")[0] == 0
    project.run_here(shard="1/2", save="broken.jsonl", epochs=2)
    project.run_here(shard="2/2", save="empty.jsonl", epochs=2)
    status, text = ifevalcode("merge", "broken.jsonl", "empty.jsonl", "--fail-under=correctness=0")
    assert status == 3
    assert "No scores" in text


def test_a_socket_worker_needs_no_shared_folder_and_no_key(project, serial, tmp_path, monkeypatch):
    # In a mount namespace where the controller's folder is empty.
    hide = 'mount -t tmpfs none "$0" && [ ! -e "$0/samples.jsonl" ] && exec "$@"'
    unshare = [
        "unshare",
        "--mount",
        *(["--map-current-user", "--keep-caps"] if os.getuid() else []),
    ]
    command = [*unshare, "sh", "-c", hide, project.path, sys.executable, "-c", SERVER]
    with child_process(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as worker:
        port = worker.stdout.readline().strip()
        monkeypatch.setenv("OPENAI_API_KEY", "only-the-controller-has-it")
        project.write(
            "conftest.py",
            "import os\n"
            "def pytest_ifevalcode_model(name):\n"
            "    assert os.environ['OPENAI_API_KEY']\n"
            f"    return lambda request: {REPLIES!r}[int(request.case.id) - 1]\n",
        )
        remote = ["--dist=load", f"--tx=socket=127.0.0.1:{port}"]
        result = project.run(*remote, model="agent", save="remote.jsonl")
    assert result.ret == 1
    assert statuses("remote.jsonl") == statuses(serial)
    assert not list(tmp_path.rglob("*.json"))
