"""Starts one job's process, and moves bytes to and from it."""

import contextlib
import functools
import os
import select
import shutil
import signal
import sys
import time
import types
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from .isolation import Unprotected, pidfd_open
from .recorder import Recorder
from .relay import Relay
from .watchdog import Watchdog

REPORT_DESCRIPTOR = 97
_LOOK_EVERY = 0.04
_PIPE_BYTES = 65536
_TROUBLE_DESCRIPTOR = 3
_FROM_HOST = 0


class Trouble(Exception):
    """Something that is not the job's fault."""


class CannotStart(Trouble):
    """The job's program is not there, or the job could not be confined."""


class BoundedOutput:
    """Keeps the start and the end of a stream, within a limit."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self.buffer = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self.buffer += chunk
        excess = len(self.buffer) - 2 * self._half
        if excess > 0:
            del self.buffer[self._half : self._half + excess]
            self._dropped += excess

    def value(self) -> bytes:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return bytes(self.buffer[: self._half]) + gap + bytes(self.buffer[self._half :])


class Outputs(NamedTuple):
    """What is kept of a job's three streams."""

    stdout: BoundedOutput
    stderr: BoundedOutput
    report: BoundedOutput

    @classmethod
    def of(cls, limit: int) -> "Outputs":
        return cls(BoundedOutput(limit), BoundedOutput(limit), BoundedOutput(limit))


class _Pipe(NamedTuple):
    reader: int
    writer: int


@functools.lru_cache(maxsize=32)
def _compile_driver(source: str) -> types.CodeType:
    return compile(source, "<driver>", "exec", dont_inherit=True)


class Child:
    """A job's first process. It is forked and confined as this object is made."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        folder: str,
        files: Mapping[str, bytes],
        isolation: Unprotected,
        *,
        warm: bool,
        relay: Relay | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self._relay = relay
        program = shutil.which(command[0], path=environment["PATH"]) or command[0]
        # A fork of the supervisor is a Python that has already started.
        own_python = program == sys.executable and command[1:2] == ["-c"]
        code = _compile_driver(command[2]) if own_python else None
        stdin, stdout, stderr, report, trouble = (_Pipe(*os.pipe()) for _ in range(5))
        theirs = {
            0: stdin.reader,
            1: stdout.writer,
            2: stderr.writer,
            REPORT_DESCRIPTOR: report.writer,
        }
        for descriptor in theirs.values():
            os.fchmod(descriptor, 0o666)  # so that another user can open /dev/stdout
        self.pid = os.fork()
        if self.pid == 0:
            try:
                isolation.enter(warm=warm)
                if relay:
                    command, environment = relay.listen(command, environment)
                os.chdir(folder)
                _write_files(files)  # as the job's user, who then owns them
                if recorder:
                    recorder.attach()
                _keep_only(theirs, trouble.writer)
                if code is None:
                    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
                    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                    os.execve(program, list(command), environment)
                os.close(_TROUBLE_DESCRIPTOR)
            except BaseException as error:
                for descriptor in (trouble.writer, _TROUBLE_DESCRIPTOR):
                    with contextlib.suppress(OSError):
                        os.write(descriptor, f"cannot start {command[0]}: {error}".encode())
                os._exit(1)
            _run_python(code, command[3:], environment)
        for descriptor in (*theirs.values(), trouble.writer):
            os.close(descriptor)
        self._stdin: int | None = stdin.writer
        self._outputs = [stdout.reader, stderr.reader, report.reader]
        self._ended = pidfd_open(self.pid)
        self._trouble = trouble.reader
        for descriptor in (stdin.writer, *self._outputs):
            os.set_blocking(descriptor, False)
        if relay:
            relay.start()
        if recorder:
            recorder.start()

    def attend(
        self,
        stdin: bytes,
        outputs: Outputs,
        watchdog: Watchdog,
        wall_seconds: float,
        answered: Callable[[], bool] | None = None,
    ) -> str | None:
        """Wait for the end, or for an answer. Returns the limit that was exceeded first."""
        unsent = memoryview(stdin)
        open_outputs = dict(zip(self._outputs, outputs, strict=True))
        started = time.monotonic()
        last_look = started
        held_up = False
        while not (answered and answered()):
            if not unsent and not answered:
                self._close_stdin()
            writers = [self._stdin] if unsent and self._stdin is not None else []
            readable, writable, _ = select.select(
                [_FROM_HOST, self._ended, *open_outputs], writers, [], _LOOK_EVERY
            )
            if _FROM_HOST in readable:
                if not self._relay:  # the host sends nothing during such a job, so it has gone
                    raise EOFError
                readable.remove(_FROM_HOST)
                self._relay.read_from_host()
                watchdog.served = self._relay.charged
                if self._relay.ended:
                    return "service"
            if self._ended in readable:
                break
            for descriptor in writable:
                try:
                    unsent = unsent[os.write(descriptor, unsent) :]
                    held_up = True
                except BrokenPipeError:
                    unsent = unsent[:0]
            for descriptor in readable:
                chunk = os.read(descriptor, _PIPE_BYTES)
                if chunk:
                    open_outputs[descriptor].add(chunk)
                    watchdog.charge_output(len(chunk))
                    held_up |= len(chunk) > _PIPE_BYTES // 2
                else:
                    del open_outputs[descriptor]
            now = time.monotonic()
            if now - last_look < _LOOK_EVERY:
                continue
            if self._relay and self._relay.waiting:  # the host's time is not the job's
                held_up = True
                started += now - last_look
            exceeded = watchdog.look(held_up=held_up)
            if exceeded:
                return exceeded
            if now - started > wall_seconds:
                raise Trouble(
                    f"the job got too little CPU in {wall_seconds:.0f} s to finish or to reach "
                    "its limit; the machine is overloaded, so use fewer workers"
                )
            last_look = now
            held_up = False
        return None

    def close(self, outputs: Outputs) -> None:
        """Read the last of the output. Call it once the job's processes have ended."""
        for descriptor, stream in zip(self._outputs, outputs, strict=True):
            with contextlib.suppress(BlockingIOError):
                while True:
                    chunk = os.read(descriptor, _PIPE_BYTES)
                    if not chunk:
                        break
                    stream.add(chunk)
        trouble = os.read(self._trouble, _PIPE_BYTES)
        self._close_stdin()
        for descriptor in (*self._outputs, self._ended, self._trouble):
            os.close(descriptor)
        if trouble:
            raise CannotStart(trouble.decode())

    def _close_stdin(self) -> None:
        if self._stdin is not None:
            os.close(self._stdin)
            self._stdin = None


def _write_files(files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(os.open(name, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
            file.write(content)


def _keep_only(descriptors: Mapping[int, int], trouble: int) -> None:
    """Give the job its streams, and close the supervisor's. `trouble` lasts until the exec."""
    for number, descriptor in descriptors.items():
        os.dup2(descriptor, number)
    os.dup2(trouble, _TROUBLE_DESCRIPTOR, inheritable=False)
    os.closerange(_TROUBLE_DESCRIPTOR + 1, REPORT_DESCRIPTOR)
    os.closerange(REPORT_DESCRIPTOR + 1, 1024)


def _run_python(
    code: types.CodeType, arguments: Sequence[str], environment: Mapping[str, str]
) -> NoReturn:
    """Behave as `python -c` would. The supervisor's stack is never returned to."""
    import atexit
    import threading
    import traceback

    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["-c", *arguments]
    python_path = [folder for folder in environment.get("PYTHONPATH", "").split(":") if folder]
    sys.path[:0] = ["", *python_path]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    status = 1
    try:
        try:
            exec(code, vars(main))
            status = 0
        except SystemExit as stop:
            if stop.code is None or isinstance(stop.code, int):
                status = stop.code or 0
            else:
                print(stop.code, file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr, sys.__stdout__):
            if stream and not stream.closed:
                stream.flush()
    finally:
        os._exit(status & 0xFF)
