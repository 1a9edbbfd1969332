"""How many agents work at once, and how many calls they make."""

import contextlib
import os
import sys
from pathlib import Path

from ..config.settings import Settings

# Most agents take about half of this, and the tests that they run take the rest.
_BYTES_FOR_EACH = 2**30
_BYTES_FOR_THE_REST = 2 * 2**30
# Each agent holds a few of the 1,024 files that a process can usually have open.
_MOST_ON_A_MACHINE = 128
# A cluster's slots decide how many really work. The others wait for one, each in a thread.
_MOST_ON_A_CLUSTER = 1000
_SECONDS_FOR_DOCKER = 5


def agents_at_once(settings: Settings) -> int:
    if settings.agent.max_agents:
        return settings.agent.max_agents
    if settings.sandbox.cluster:
        return _MOST_ON_A_CLUSTER
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = min([installed, *cgroup_limits(Path("/"))])
    if settings.sandbox.kind == "docker" or sys.platform != "linux":
        memory = _memory_of_docker() or memory
    room = (memory - _BYTES_FOR_THE_REST) // _BYTES_FOR_EACH
    return max(1, min(room, _MOST_ON_A_MACHINE))


def calls_at_once(settings: Settings, agents: int) -> int:
    """By default no agent queues for a connection, as it might give up waiting for its answer."""
    if "max_connections" in settings.given:
        return settings.calls.max_connections
    return max(settings.calls.max_connections, agents)


def cgroup_limits(root: Path) -> list[int]:
    """List the memory limits of our cgroup and those above it, as in a container."""
    memberships = root / "proc/self/cgroup"
    if not memberships.exists():
        return []
    files = []
    for line in memberships.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents):
            if not controllers:
                files.append(root / f"sys/fs/cgroup{folder}/memory.max")
            elif "memory" in controllers.split(","):
                files.append(root / f"sys/fs/cgroup/memory{folder}/memory.limit_in_bytes")
    limits = []
    for file in files:
        with contextlib.suppress(OSError, ValueError):  # it is absent, or says "max"
            limits.append(int(file.read_text()))
    return limits


def _memory_of_docker() -> int | None:
    """Ask Docker for its memory, as it may be on another machine. None if it does not answer."""
    import docker
    import docker.errors
    from docker.credentials.errors import StoreError

    try:
        with contextlib.closing(docker.from_env(timeout=_SECONDS_FOR_DOCKER)) as client:
            return int(client.info().get("MemTotal", 0))
    except (docker.errors.DockerException, StoreError, OSError):
        return None
