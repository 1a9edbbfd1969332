"""Takes jobs from the host, one JSON line each, until the host goes away."""

from __future__ import annotations

import base64
import contextlib
import gc
import importlib
import json
import os
import signal
import stat
from typing import IO, Any

from . import isolation
from .child import CannotStart, Child, Kept, Trouble
from .relay import Relay
from .watchdog import Watchdog, end_family, family

# Imported once here, so that no Python job has to.
_PRELOADED = (
    "ast atexit collections copy dataclasses datetime functools hashlib heapq inspect itertools "
    "linecache math re statistics string threading tokenize traceback typing unittest"
)
_MAX_FILE_BYTES = 64 * 2**20


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Agent:
    def __init__(self, isolated: isolation.Unprotected) -> None:
        self._isolation = isolated
        self._compilers: dict[str, Child] = {}

    def run(self, job: dict[str, Any]) -> dict[str, Any]:
        kept = [Kept(job["kept_output"]) for _ in range(3)]
        spared = [compiler.pid for compiler in self._compilers.values()]
        with self._isolation.scratch() as (folder, temporary):
            files = {name: base64.b64decode(content) for name, content in job["files"].items()}
            environment = {"HOME": temporary, "TMPDIR": temporary, **job["environment"]}
            relay = Relay() if job["service"] else None
            child = Child(
                job["command"], environment, folder, files, self._isolation, warm=False, relay=relay
            )
            watchdog = Watchdog(job["seconds"], job["memory"], spared, 0)
            try:
                stdin = base64.b64decode(job["stdin"])
                exceeded = child.attend(stdin, kept, watchdog, job["wall_seconds"])
                code = 128 + signal.SIGKILL
                if not exceeded:
                    _, status, used = os.wait4(child.pid, 0)
                    code = isolation.exit_code(status)
                    exceeded = watchdog.exceeded(
                        used.ru_utime + used.ru_stime, used.ru_maxrss << 10
                    )
            finally:
                self._isolation.kill_all()
                end_family(spared)
                if relay:
                    relay.close()
            child.close(kept)
            made = {name: _read_file(os.path.join(folder, name)) for name in job["collect"]}
        return _outcome(code, kept, exceeded, made) | {"seconds": watchdog.seconds}

    def ask(self, job: dict[str, Any]) -> dict[str, Any]:
        """One line in and one line out. A compiler that hangs, grows or dies is not used again."""
        key = json.dumps([job["command"], job["environment"]])
        compiler = self._compilers.pop(key, None)
        spared = [other.pid for other in self._compilers.values()]
        fresh = compiler is None
        if compiler is None:
            environment = {"HOME": "/", **job["environment"]}
            compiler = Child(job["command"], environment, "/", {}, self._isolation, warm=True)
        spent = sum(process.cpu for process in family(spared))
        watchdog = Watchdog(job["seconds"], job["memory"], spared, spent)
        kept = [Kept(_MAX_FILE_BYTES), Kept(job["kept_output"]), Kept(0)]

        def answered() -> bool:
            return kept[0].data.endswith(b"\n")

        line = base64.b64decode(job["stdin"]) + b"\n"
        exceeded = compiler.attend(line, kept, watchdog, job["wall_seconds"], answered)
        if answered() and not exceeded:
            self._compilers[key] = compiler
            return _outcome(0, kept, None, {})
        code = (
            128 + signal.SIGKILL
            if exceeded
            else isolation.exit_code(os.waitpid(compiler.pid, 0)[1])
        )
        end_family(spared)
        compiler.close(kept)
        # Earlier answers may have worn it out, so only a new one can blame this answer.
        return _outcome(code or 1, kept, exceeded, {}) if fresh else self.ask(job)


def _read_file(path: str) -> bytes | None:
    """Only a plain file: the job could have left a link or a pipe there."""
    with contextlib.suppress(OSError):
        found = os.lstat(path)
        if stat.S_ISREG(found.st_mode) and found.st_size <= _MAX_FILE_BYTES:
            with open(path, "rb") as file:
                return file.read()
    return None


def _outcome(
    code: int, kept: list[Kept], exceeded: str | None, files: dict[str, bytes | None]
) -> dict[str, Any]:
    return {
        "exit_code": code,
        "streams": [_encode(stream.value()) for stream in kept],
        "exceeded": exceeded,
        "files": {name: _encode(data) for name, data in files.items() if data is not None},
    }


def serve(requests: IO[bytes], mode: str) -> None:
    """Called by the few lines that the host starts Python with."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 then ignores it
    os.umask(0o022)
    agent = Agent(getattr(isolation, mode)())
    for name in _PRELOADED.split():
        importlib.import_module(name)
    gc.freeze()  # or a fork's first collection would copy every page
    with open(1, "wb", closefd=False) as answers:
        try:
            for line in requests:
                job = json.loads(line)
                try:
                    answer = agent.ask(job) if job["warm"] else agent.run(job)
                except Trouble as trouble:
                    answer = {"trouble": str(trouble), "fatal": isinstance(trouble, CannotStart)}
                answers.write(json.dumps(answer).encode() + b"\n")
                answers.flush()
                del answer  # the next job is a fork, and could read it from this frame
        except (EOFError, BrokenPipeError):
            pass
        finally:
            end_family(())
