"""Runs in a task's container, and gives the agent and each run of the tests new, empty servers."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import Fault
from ...core.jobs import Toolchain
from ...core.workspaces import Environment, Workspace
from ...sandbox.servers import script_of, servers_of
from ...sandbox.toolchains import MOUNT

_NOBODY = 65534  # PostgreSQL refuses to run as root
_GROUPS = Path(MOUNT, "services.pids")


def expand_toolchains(script: str, toolchains: Sequence[Toolchain]) -> str:
    for toolchain in toolchains:
        script = script.replace(f"@{{{toolchain.name}}}", f"{MOUNT}/{toolchain.folder}")
    return script


def restart_services(environment: Environment) -> None:
    servers = servers_of(Workspace(environment=environment))
    if not servers:
        return
    _stop()
    for name, server in servers.items():
        process = subprocess.Popen(
            ["bash", "-ec", expand_toolchains(script_of(name, server), [server.toolchain])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd="/",
            user=_NOBODY,
            group=_NOBODY,
            start_new_session=True,
        )
        with _GROUPS.open("a") as groups:
            print(process.pid, file=groups)
        assert process.stdout
        line = process.stdout.readline()
        if line != b"ready\n":
            log = (line + process.stdout.read()).decode(errors="replace")
            raise Fault(f"the service {name} did not start: {log}")


def _stop() -> None:
    """End the servers that were started before, and remove their data, sockets and locks."""
    if not _GROUPS.exists():
        return
    for group in _GROUPS.read_text().split():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(int(group), signal.SIGKILL)
        # Nothing in the container may reap them, so only the living are waited for.
        living = ["pgrep", "--pgroup", group, "--runstates", "D,R,S"]
        while subprocess.run(living, capture_output=True).returncode == 0:
            time.sleep(0.05)
    _GROUPS.unlink()
    theirs = ["find", "/tmp", "/dev/shm", "-mindepth", "1", "-uid", str(_NOBODY), "-delete"]
    subprocess.run(theirs, capture_output=True)
