"""A full disk is our trouble, whatever a job makes of it. Each disk here is a small tmpfs."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import docker
import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.sandbox import connection
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.sandbox.toolchains import BASE, install, toolchain_home
from tests.sandbox.conftest import environments_in
from tests.sandbox.support import bash

FILL = "cat /dev/zero > /tmp/big"
RESERVE = "touch a; python -c 'import os; os.posix_fallocate(os.open(\"a\", 1), 0, 2**29)'"
QUOTES = "echo 'No space left on device'; exit 1"


def ending(sandbox, script, **job):
    try:
        outcome = bash(sandbox, script, **job)
    except Fault as fault:
        return str(fault).partition(":")[0]
    return outcome.exceeded or outcome.exit_code


def endings_on(disk):
    """Runs in a process of its own, which alone sees the small disk."""
    endings = {}
    empty = Workspace()
    with (
        environments_in(disk / "environments"),
        Runner(Settings.of(sandbox="bubblewrap").sandbox) as sandbox,
    ):
        endings["hushed"] = ending(sandbox, f"{FILL} 2> /dev/null; exit 0", workspace=empty)
        endings["wrong"] = ending(sandbox, "exit 1", workspace=empty)
        endings["all at once"] = ending(sandbox, RESERVE, workspace=empty)
        endings["own limit"] = ending(sandbox, FILL)

        setup = "head -c 8M /dev/zero > made || true"
        built = Workspace(environment=Environment(setup=setup))
        free = os.statvfs(disk).f_bavail * os.statvfs(disk).f_frsize
        (disk / "ballast").write_bytes(bytes(free - 4 * 2**20))
        endings["setup"] = ending(sandbox, "true", workspace=built)
        (disk / "ballast").unlink()
        endings["setup again"] = ending(sandbox, "[ $(wc -c < made) = 8388608 ]", workspace=built)

    # With no sandbox, a block of code runs in the temporary folder.
    start = connection.supervisor_command
    with (
        pytest.MonkeyPatch.context() as patch,
        Runner(Settings.of(sandbox="none").sandbox) as sandbox,
    ):
        patch.setattr(
            "pytest_ifevalcode.sandbox.host.supervisor_command",
            lambda *words: ["/usr/bin/env", f"TMPDIR={disk}", *start(*words)],
        )
        endings["block"] = ending(sandbox, "cat /dev/zero > big")
    return endings


def test_a_full_disk_is_an_error_and_nothing_is_kept_of_it():
    install([BASE], print)
    bwrap = toolchain_home() / BASE.folder / "bin/bwrap"
    with tempfile.TemporaryDirectory() as disk:
        command = [bwrap, "--dev-bind", "/", "/", "--size", str(64 * 2**20), "--tmpfs", disk]
        command += [sys.executable, "-m", __name__, disk]
        done = subprocess.run(command, capture_output=True, cwd=Path(__file__).parents[2])

    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout) == {
        "hushed": "the disk is full",
        "wrong": 1,
        "all at once": "the disk is full",
        "own limit": 128 + signal.SIGXFSZ,
        "setup": "the disk is full",
        "setup again": 0,
        "block": "the disk is full",
    }


@pytest.mark.parametrize("script", [FILL, "touch /tmp/{1..300}"], ids=["space", "inodes"])
def test_a_full_disk_in_docker(shared_runner_of, monkeypatch, script):
    sandbox = shared_runner_of("docker")
    assert ending(sandbox, "exit 1", workspace=Workspace()) == 1
    configure = docker.APIClient.create_host_config

    def with_a_small_disk(self, **settings):
        return configure(self, **settings, tmpfs={"/tmp": "size=16m,nr_inodes=200"})

    monkeypatch.setattr(docker.APIClient, "create_host_config", with_a_small_disk)
    assert ending(sandbox, script, workspace=Workspace()) == "the disk is full"


def test_a_job_that_only_speaks_of_a_full_disk_fails(shared_runner_of):
    assert ending(shared_runner_of("bubblewrap"), QUOTES, workspace=Workspace()) == 1


if __name__ == "__main__":
    print(json.dumps(endings_on(Path(sys.argv[1]))))
