"""Runs jobs on the workers of a Dask scheduler, each of which has sandboxes of its own.

In the controller, `place` is what a `Runner` holds, `connection` follows the scheduler's list of
workers, `slots` says which job goes next, and `member` talks to one worker. `worker` and `mailbox`
run on the workers. All talk passes through the scheduler, so no machine needs to reach another.

This module keeps a process's connections. Dask is imported when the first job needs it.
"""

import atexit
import contextlib
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...config.settings import SandboxSettings
from ...core.errors import FatalFault, Fault
from ..toolchains import Notify

if TYPE_CHECKING:
    from .connection import Cluster
    from .place import OnCluster

MOST_ATTEMPTS = 5
"""A job may itself be what kills its workers, so it is not tried for ever."""
SECONDS_OF_SILENCE = 300
"""After so long, the other end counts as lost. Dask tells at once of one that has been killed, and
giving up on one that is only busy would throw away turns that are being paid for."""

_clusters: dict[SandboxSettings, "Cluster"] = {}
_users: Counter[SandboxSettings] = Counter()
_lock = threading.Lock()


class JobLost(Fault):
    """The job's worker could not finish it, which says nothing of the job.

    A job is run again unless it has called its service. Then only the service's owner can do that.
    """


def open_cluster(settings: SandboxSettings, notify: Notify) -> "OnCluster":
    """Return the place. All of this process's runners share one connection."""
    try:
        from .connection import Cluster
        from .place import OnCluster
    except ImportError as error:
        raise FatalFault(
            f"--ifevalcode-cluster needs Dask, so install pytest-ifevalcode[cluster]: {error}"
        ) from None
    key = _without_timeout(settings)
    with _lock:
        if key not in _clusters:
            _clusters[key] = Cluster(key, notify)
            atexit.register(_clusters[key].close)
        return OnCluster(_clusters[key], settings)


def slots_of(settings: SandboxSettings) -> int:
    """Return how many jobs can run now. It is at least one, as the first job connects."""
    cluster = _clusters.get(_without_timeout(settings))
    return max(1, cluster.slots.total) if cluster else 1


@contextlib.contextmanager
def cluster_in_use(settings: SandboxSettings) -> Iterator[None]:
    """Count an engine as a user of the cluster. The last to leave ends the jobs and disconnects."""
    key = _without_timeout(settings)
    with _lock:
        _users[key] += 1
    try:
        yield
    finally:
        with _lock:
            _users[key] -= 1
            cluster = None if _users[key] else _clusters.pop(key, None)
        if cluster:
            atexit.unregister(cluster.close)
            cluster.close()


def _without_timeout(settings: SandboxSettings) -> SandboxSettings:
    """Agents have no time limit for answers, and share the cluster with jobs that have one."""
    return replace(settings, timeout=None)
