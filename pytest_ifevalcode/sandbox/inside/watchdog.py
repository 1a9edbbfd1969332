"""Measures a job's whole tree of processes, and ends it."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

# A flood of output costs us more than the job, which would never reach its limit in time.
_OUTPUT_BYTES_PER_SECOND = 500e6
SERVER_MEMORY = 4 * 2**30
_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")

OtherLimit = Callable[[], str | None]
"""Names a limit that the job has exceeded, if any. The watchdog asks it at each look."""


class Process(NamedTuple):
    pid: int
    parent: int
    running: bool
    cpu: float
    threads: int
    pages: int


def _read(pid: int, path: str) -> Process | None:
    """Read a `stat` file in /proc. Its fields are counted from the one after the name."""
    try:
        with open(path, "rb", buffering=0) as file:
            stat = file.read().rpartition(b") ")[2].split()
        return Process(
            pid,
            parent=int(stat[1]),
            running=stat[0] in b"RD",
            cpu=sum(int(ticks) for ticks in stat[11:15]) / _TICKS,  # with its ended children's
            threads=int(stat[17]),
            pages=int(stat[21]),
        )
    except (OSError, IndexError):
        return None


def family(spared: Collection[int]) -> list[Process]:
    """Return the supervisor's descendants, less the `spared` children and theirs."""
    children: dict[int, list[Process]] = {}
    for name in os.listdir("/proc"):
        process = _read(int(name), f"/proc/{name}/stat") if name.isdigit() else None
        if process:
            children.setdefault(process.parent, []).append(process)
    descendants = [child for child in children.pop(os.getpid(), []) if child.pid not in spared]
    for process in descendants:
        descendants.extend(children.pop(process.pid, []))
    return descendants


def _split(processes: list[Process], roots: Collection[int]) -> tuple[list[Process], list[Process]]:
    """Divide a `family` into the rest, and the `roots` with their descendants."""
    below = set(roots)
    for process in processes:  # parents come before their children
        if process.parent in below:
            below.add(process.pid)
    rest = [process for process in processes if process.pid not in below]
    return rest, [process for process in processes if process.pid in below]


def end_family(spared: Collection[int]) -> None:
    """Kill the descendants until none is left, since they may start others meanwhile."""
    while True:
        descendants = family(spared)
        if not descendants:
            return
        for process in descendants:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        for process in descendants:
            if process.parent == os.getpid():
                os.waitpid(process.pid, 0)


def _wants_cpu(process: Process) -> bool:
    if process.running or process.threads == 1:
        return process.running
    try:
        tasks = os.listdir(f"/proc/{process.pid}/task")
    except OSError:
        return False
    threads = (_read(process.pid, f"/proc/{process.pid}/task/{task}/stat") for task in tasks)
    return any(thread and thread.running for thread in threads)


def _all_asleep(processes: Collection[Process]) -> bool:
    return not any(_wants_cpu(process) for process in processes)


def _own_memory(process: Process) -> int:
    """Return a process's bytes with shared pages counted in proportion. This is slow."""
    with contextlib.suppress(OSError), open(f"/proc/{process.pid}/smaps_rollup", "rb") as file:
        return sum(int(line.split()[1]) for line in file if line.startswith(b"Pss:")) * 1024
    now = _read(process.pid, f"/proc/{process.pid}/stat")  # most likely it has just ended
    return now.pages * _PAGE if now else 0


def _memory_of(processes: Collection[Process], limit: int) -> int:
    """Return the processes' bytes. They are counted with care only if they seem to pass `limit`."""
    memory = sum(process.pages for process in processes) * _PAGE
    # Twice, as the shares shift while they are added up, when a process starts or ends.
    for _ in range(2):
        if memory > limit:
            memory = sum(_own_memory(process) for process in processes)
    return memory


class Watchdog:
    """Charges a job for computing and for sleeping, but not for waiting its turn on a busy CPU."""

    def __init__(
        self,
        seconds: float,
        memory: int,
        threads: int,
        spared: Collection[int],
        spent: float = 0,
        other_limit: OtherLimit = lambda: None,
        servers: Collection[int] = (),
    ) -> None:
        self._seconds = seconds
        self._memory = memory
        self._threads = threads
        self._spared = spared
        self._servers = servers
        self._other_limit = other_limit
        self._last_look = time.monotonic()
        self._spent_before = spent
        self._servers_spent: float | None = None
        self._waited = 0.0
        self.served = 0.0
        """The seconds that the job's service has charged it."""
        self.seconds = 0.0
        """All that the job had been charged at the last look."""

    def charge_output(self, size: int) -> None:
        self._waited += size / _OUTPUT_BYTES_PER_SECOND

    def look(self, *, held_up: bool) -> str | None:
        """Return the limit that is exceeded. `held_up` says that the job has waited for us."""
        processes = family(self._spared)
        now = time.monotonic()
        # Twice, as a listing that is made while one process hands over to the next can miss both.
        if not held_up and _all_asleep(processes) and _all_asleep(family(self._spared)):
            # A longer gap means that we were stopped.
            self._waited += min(now - self._last_look, 0.2)
        self._last_look = now
        if self._servers:
            processes, servers = _split(processes, self._servers)
            exceeded = self._exceeded_by(servers)
            if exceeded:
                return exceeded
        if sum(process.threads for process in processes) > self._threads:
            return "processes"
        memory = _memory_of(processes, self._memory)
        cpu = sum(process.cpu for process in processes)
        return self.exceeded_limit(cpu, memory) or self._other_limit()

    def _exceeded_by(self, servers: Collection[Process]) -> str | None:
        """Name the limit that the servers have passed. They have an allowance of their own."""
        if sum(process.threads for process in servers) > self._threads:
            return "processes"
        if _memory_of(servers, SERVER_MEMORY) > SERVER_MEMORY:
            return "memory"
        cpu = sum(process.cpu for process in servers)
        if self._servers_spent is None:
            self._servers_spent = cpu
        return "time" if cpu - self._servers_spent > self._seconds else None

    def exceeded_limit(self, cpu: float, memory: int) -> str | None:
        self.seconds = cpu - self._spent_before + self._waited + self.served
        if memory > self._memory:
            return "memory"
        return "time" if self.seconds > self._seconds else None
