"""A job cannot reach the host. Each test sets up the file or listener that it aims at."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from pytest_ifevalcode.core.jobs import Job

from .support import bash, printed, python


def test_the_hosts_listener_cannot_be_reached(protected):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.create_connection(listener.getsockname()).close()
        source = f"import socket; socket.create_connection({listener.getsockname()})"
        assert b"ConnectionRefusedError" in python(protected, source).stderr


def test_the_only_route_is_loopback(protected):
    routes = printed(bash(protected, "tail -n +2 /proc/net/route | cut -f1"))
    assert set(routes.split()) <= {"lo"}


def test_a_socket_that_no_namespace_holds_cannot_be_made(protected):
    outcome = python(protected, "import socket; socket.socket(40).close()")  # vsock
    assert b"not implemented" in outcome.stderr


@pytest.fixture
def open_folder():
    """Any user may read and write it, and a job's own /tmp does not cover it."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o777)
        Path(folder, "secret").write_text("the host's")
        Path(folder, "secret").chmod(0o666)
        yield folder


def test_the_hosts_files_are_not_there(protected, open_folder):
    outcome = bash(protected, f"cat {open_folder}/secret; touch {open_folder}/made")
    assert outcome.stdout == b""
    assert os.listdir(open_folder) == ["secret"]


def test_the_hosts_environment_is_not_there(runner_of, protected_kind, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "the-hosts-secret")
    # A fork of the supervisor would also show what the supervisor was started with.
    forked = Job(
        ["python", "-c", "import os; print(os.environ, open('/proc/self/environ').read())"]
    )
    with runner_of(protected_kind) as sandbox:
        seen = printed(bash(sandbox, "env; cat /proc/*/environ; :")) + printed(sandbox.run(forked))
    assert "LANG=C.UTF-8" in seen
    assert "the-hosts-secret" not in seen


@pytest.mark.parametrize("start", [[], ["env"]], ids=["forked", "executed"])
def test_a_job_has_no_privileges(protected, start):
    job = Job([*start, "python", "-c", "print(open('/proc/self/status').read())"])
    lines = (line.split(":", 1) for line in printed(protected.run(job)).splitlines())
    status = {name: set(values.split()) for name, values in lines}
    assert status["Uid"] == status["Gid"] == {"65534"}
    assert status["Groups"] <= {"65534"}
    assert status["CapPrm"] == status["CapEff"] == status["CapAmb"] == {"0" * 16}
    assert status["NoNewPrivs"] == {"1"}


def test_a_job_cannot_gain_privileges_in_a_namespace(protected):
    assert b"unshare failed" in bash(protected, "unshare --user true").stderr


def test_only_the_scratch_folders_can_be_written(protected):
    script = "find / -path /proc -prune -o -type d -writable -print -prune 2> /dev/null | sort"
    writable = set(printed(bash(protected, script)).split())
    # Docker's holds message queues, of which none can be made.
    assert writable - {"/dev/mqueue"} == {"/dev/shm", "/tmp", "/work"}


def test_a_toolchain_cannot_be_altered(protected):
    outcome = bash(protected, "mkdir @{base}/planted && rmdir @{base}/planted")
    assert b"Read-only file system" in outcome.stderr


def test_only_plain_files_are_brought_back(protected):
    script = "ln -s @{base}/etc/passwd link; mkfifo pipe; mkdir folder; truncate -s 65M huge"
    outcome = bash(protected, script, collect=["link", "pipe", "folder", "huge"])
    assert (outcome.exit_code, list(outcome.files)) == (0, [])


def test_our_own_filter_refuses_user_namespaces_where_the_engines_does_not():
    program = """if True:
        import os, subprocess, threading
        from pytest_ifevalcode.sandbox.inside import isolation, syscalls
        def unshare():
            print(subprocess.run(["unshare", "--user", "true"]).returncode)
        unshare()
        isolation.call("prctl", 38, 1, 0, 0, 0)  # no new privileges
        isolation.filter_system_calls(syscalls.no_user_namespaces_program(os.uname().machine))
        threading.Thread(target=unshare).start()
    """
    assert subprocess.check_output([sys.executable, "-c", program]) == b"0\n1\n"
