"""Records the programs that a job executes and the files that it changes, in their true order.

A process is paused as it executes a program and as it exits. The changes so far are noted before it
goes on, so each change falls on the right side of every start and end.
"""

import contextlib
import errno
import glob
import os
import select
import socket
import threading
from typing import Any, NamedTuple

from . import execs
from .changes import FileWatcher
from .relay import Relay

Json = dict[str, Any]

_MOST_EVENTS = 200_000
_MOST_CHARACTERS = 32 * 2**20


class _ProcessIdentity(NamedTuple):
    """A process, told from a later one with the same id by its time of birth."""

    pid: int
    born: int


class Recorder:
    """Records the programs that a job runs and the files that it changes.

    `Child` calls `attach` in the job's first process, and `start` in the supervisor.
    """

    def __init__(self, top: str, plan: Json, relay: Relay | None) -> None:
        self._relay = relay
        self._ours, self._theirs = socket.socketpair()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._listener: int | None = None
        self._stop = os.eventfd(0)
        self._programs: list[Json] = []
        self._edits: list[Json] = []
        self._moment = 0
        self._characters = 0
        self._gap = ""
        """Why the record is incomplete, if it is."""
        # For each process, the moment at which the program that it belongs to was started.
        self._owners: dict[_ProcessIdentity, int] = {}
        # For each live process, all that it has executed.
        self._running: dict[_ProcessIdentity, list[Json]] = {}
        # The files that were touched and are not yet noted, each with the requests made by then.
        self._touched: dict[str, int] = {}
        self._states: dict[str, str] = {}
        self._watcher: FileWatcher | None = None
        try:
            self._watcher = FileWatcher(top, plan["paths"], plan["made"])
        except OSError as error:
            self._gap = f"the workspace could not be watched: {error}"

    def attach(self) -> None:
        try:
            listener = execs.listen()
        except OSError as error:
            self._theirs.send(str(error).encode())
        else:
            socket.send_fds(self._theirs, [b"."], [listener])

    def start(self) -> None:
        self._theirs.close()
        with self._ours:
            message, descriptors, _, _ = socket.recv_fds(self._ours, 1000, 1)
        if descriptors:
            self._listener = descriptors[0]
            self._thread.start()
        else:
            self._gap = f"the kernel gave no seccomp notifications: {message.decode()}"

    def close(self, search_path: str) -> Json:
        """Give the record. Call it once the job's processes have ended."""
        if self._listener is not None:
            os.eventfd_write(self._stop, 1)
            self._thread.join()
            os.close(self._listener)
        os.close(self._stop)
        self._gather()
        self._note_edits()
        for process in list(self._running):
            self._note_end(process)
        if self._watcher:
            os.close(self._watcher.descriptor)
        installed: set[str] = set()
        for folder in search_path.split(":"):
            with contextlib.suppress(OSError):
                installed.update(os.listdir(folder))
        return {
            "programs": self._programs,
            "edits": self._edits,
            "installed": sorted(installed),
            "gap": self._gap,
        }

    def _watch(self) -> None:
        assert self._listener is not None
        poll = select.poll()
        poll.register(self._stop, select.POLLIN)
        poll.register(self._listener, select.POLLIN)
        if self._watcher:
            poll.register(self._watcher.descriptor, select.POLLIN)
        while True:
            ready = dict(poll.poll())
            if self._stop in ready or ready.get(self._listener, 0) & select.POLLHUP:
                return
            paused = None
            if self._listener in ready:
                paused = execs.receive(self._listener)
            try:
                self._handle(paused)
            except Exception as error:  # whatever happens to the record, the job must go on
                self._gap = f"a program could not be recorded: {error!r}"
            if paused:
                execs.resume(self._listener, paused)

    def _handle(self, paused: execs.PausedCall | None) -> None:
        self._note_killed()
        self._gather()
        if paused is None:
            return
        self._note_edits()
        try:
            process = _process_of(paused.thread)
            if paused.is_exit:
                self._adopt_children(process)
                self._note_end(process)
            else:
                self._note_start(process, paused)
        except OSError as error:
            # The process was killed, or gave an address for which its own call will fail too.
            if error.errno not in (errno.ENOENT, errno.ESRCH, errno.EFAULT):
                raise

    def _note_start(self, process: _ProcessIdentity, paused: execs.PausedCall) -> None:
        words, exists = execs.command_of(paused)
        executed = self._running.setdefault(process, [])
        if executed and not executed[-1]["found"] and executed[-1]["words"] == words:
            program = executed[-1]  # it is trying each folder of the PATH in turn
            program["found"] = exists
        elif self._has_room(sum(len(word) for word in words)):
            self._moment += 1
            program = {
                "started": self._moment,
                "ended": self._moment,
                "parent": self._owner_of(process),
                "call": self._requests(),
                "words": words,
                "found": exists,
            }
            self._programs.append(program)
            executed.append(program)
        else:
            return
        if exists:
            self._owners[process] = program["started"]

    def _note_end(self, process: _ProcessIdentity) -> None:
        self._moment += 1
        for program in self._running.pop(process, ()):
            program["ended"] = self._moment
        self._owners.pop(process, None)

    def _note_killed(self) -> None:
        """Note the processes that a signal has ended, as those give no notice."""
        for process in list(self._running):
            if not os.path.exists(f"/proc/{process.pid}"):
                self._note_edits()
                self._note_end(process)

    def _owner_of(self, process: _ProcessIdentity) -> int:
        with contextlib.suppress(OSError):
            while process not in self._owners:
                parent, _ = _parent_and_birth(process.pid)
                if parent in (0, os.getpid()):
                    break
                process = _identify(parent)
        return self._owners.get(process, 0)

    def _adopt_children(self, process: _ProcessIdentity) -> None:
        """Remember whose they are, as an orphan's parent no longer tells it."""
        for listing in glob.glob(f"/proc/{process.pid}/task/*/children"):
            with contextlib.suppress(OSError), open(listing) as file:
                for pid in map(int, file.read().split()):
                    self._owners.setdefault(_identify(pid), self._owner_of(process))

    def _gather(self) -> None:
        if self._watcher is None:
            return
        try:
            for path in self._watcher.gather():
                self._touched[path] = self._requests()
        except OSError as error:
            self._gap = f"the workspace could not be watched: {error}"

    def _note_edits(self) -> None:
        if self._watcher is None:
            return
        for path, requests in sorted(self._touched.items()):
            state = self._watcher.state_of(path)
            if state != self._states.get(path) and self._has_room(len(path)):
                self._states[path] = state
                self._moment += 1
                edit = {"moment": self._moment, "call": requests, "path": path, "state": state}
                self._edits.append(edit)
        self._touched.clear()

    def _has_room(self, characters: int) -> bool:
        self._characters += characters
        events = len(self._programs) + len(self._edits)
        if events < _MOST_EVENTS and self._characters < _MOST_CHARACTERS:
            return True
        self._gap = "the job did more than the record can hold"
        return False

    def _requests(self) -> int:
        return self._relay.requests if self._relay else 0


def _process_of(thread: int) -> _ProcessIdentity:
    with open(f"/proc/{thread}/status", "rb") as file:
        status = file.read()
    pid = int(status.partition(b"\nTgid:")[2].split()[0])
    return _identify(pid)


def _identify(pid: int) -> _ProcessIdentity:
    _, born = _parent_and_birth(pid)
    return _ProcessIdentity(pid, born)


def _parent_and_birth(pid: int) -> tuple[int, int]:
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        fields = file.read().rpartition(b") ")[2].split()
    return int(fields[1]), int(fields[19])
