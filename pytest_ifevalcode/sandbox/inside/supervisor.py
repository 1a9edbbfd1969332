"""Takes jobs from the host, one JSON line each, until the host goes away."""

import base64
import gc
import glob
import importlib
import json
import os
import shlex
import signal
from collections.abc import Callable
from typing import IO

from . import copies, isolation, workspace
from .child import BoundedOutput, CannotStart, Child, Outputs, Trouble
from .disk import Disk
from .files import MAX_FILE_BYTES, encode, read
from .ports import connect_only_to
from .recorder import Recorder
from .relay import Relay
from .servers import Servers
from .watchdog import OtherLimit, Watchdog, end_family, family
from .workspace import Json

# Imported once here, so that no Python job has to.
_PRELOADED = (
    "ast atexit collections copy dataclasses datetime functools hashlib heapq inspect itertools "
    "linecache math re statistics string threading tokenize traceback typing unittest"
)


_KILLED = 128 + signal.SIGKILL
# A backend names one of these when it starts a supervisor.
_ISOLATIONS: dict[str, Callable[..., isolation.Unprotected]] = {
    "Unprotected": isolation.Unprotected,
    "Namespaces": isolation.Namespaces,
    "Users": isolation.Users,
    "Copies": copies.Copies,
    "Layers": copies.Layers,
    "LayersWithNetwork": copies.LayersWithNetwork,
    "Container": copies.Container,
    "TheirContainer": copies.TheirContainer,
}


class Supervisor:
    """Runs one job at a time, and keeps compilers warm between jobs. `serve` calls it."""

    def __init__(self, isolated: isolation.Unprotected) -> None:
        self._isolation = isolated
        self._compilers: dict[str, Child] = {}

    def run(self, job: Json) -> Json:
        """Run a job to its end, in a workspace or in an empty folder."""
        if isinstance(self._isolation, copies.Copies):
            return workspace.run(job, self._isolation, self._execute)
        with self._isolation.scratch() as (folder, temporary):
            environment = {"HOME": temporary, "TMPDIR": temporary, **job["environment"]}
            answer = self._execute(job | {"environment": environment}, folder, lambda: None)
            contents = {name: read(os.path.realpath(folder), name) for name in job["collect"]}
        files = {name: encode(content) for name, content in contents.items() if content is not None}
        return answer | {"files": files}

    def _execute(self, job: Json, folder: str, other_limit: OtherLimit) -> Json:
        """Run a job. Raises `DiskFull` if the machine's disk may have decided how it went."""
        if not self._isolation.shares_disk:
            return self._supervise(job, folder, other_limit)
        disk = Disk(job["environment"]["TMPDIR"], self._isolation.give)
        disk.require_room()

        def look() -> str | None:
            exceeded = other_limit()
            if not exceeded:
                disk.look()
            return exceeded

        answer = self._supervise(job, folder, look)
        if answer["exceeded"] != "disk":
            output = b"".join(base64.b64decode(stream) for stream in answer["streams"])
            disk.require_room_throughout(answer["exit_code"], output)
        return answer

    def _supervise(self, job: Json, folder: str, other_limit: OtherLimit) -> Json:
        servers = Servers(job, self._isolation)
        try:
            servers.start()
            return self._attend(job, folder, other_limit, servers.pids)
        finally:
            if job["servers"]:
                end_family(())
                servers.close()

    def _attend(
        self,
        job: Json,
        folder: str,
        other_limit: OtherLimit,
        servers: list[int],
    ) -> Json:
        outputs = Outputs.of(job["kept_output"])
        spared = [compiler.pid for compiler in self._compilers.values()]
        files = {name: base64.b64decode(content) for name, content in job["files"].items()}
        relay = Relay() if job["service"] else None
        command = _activated_command(job)
        environment = job["environment"]
        recorder = Recorder(folder, job["workspace"], relay) if job["record"] else None
        if job["ports"]:
            connect_only_to(job["ports"])
        child = Child(
            command,
            environment,
            folder,
            files,
            self._isolation,
            warm=False,
            relay=relay,
            recorder=recorder,
        )
        threads = self._isolation.allowance.threads
        watchdog = Watchdog(
            job["seconds"], job["memory"], threads, spared, other_limit=other_limit, servers=servers
        )
        try:
            stdin = base64.b64decode(job["stdin"])
            exceeded = child.attend(stdin, outputs, watchdog, job["wall_seconds"])
            code = _KILLED
            if not exceeded:
                _, status, usage = os.wait4(child.pid, 0)
                code = isolation.exit_code(status)
                exceeded = watchdog.exceeded_limit(
                    usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10
                )
        finally:
            self._isolation.kill_all()
            end_family(spared)
            trace = recorder.close(environment["PATH"]) if recorder else None
            if relay:
                relay.close()
        child.close(outputs)
        return _outcome(code, outputs, exceeded) | {"seconds": watchdog.seconds, "trace": trace}

    def ask(self, job: Json) -> Json:
        """Trade one line with a compiler. One that hangs, grows or dies is not used again."""
        key = json.dumps([job["command"], job["environment"]])
        compiler = self._compilers.pop(key, None)
        spared = [live_compiler.pid for live_compiler in self._compilers.values()]
        fresh = compiler is None
        if compiler is None:
            environment = {"HOME": "/", **job["environment"]}
            compiler = Child(job["command"], environment, "/", {}, self._isolation, warm=True)
        threads = self._isolation.allowance.threads
        spent = sum(process.cpu for process in family(spared))
        watchdog = Watchdog(job["seconds"], job["memory"], threads, spared, spent)
        outputs = Outputs(
            stdout=BoundedOutput(MAX_FILE_BYTES),
            stderr=BoundedOutput(job["kept_output"]),
            report=BoundedOutput(0),
        )

        def has_answered() -> bool:
            return outputs.stdout.buffer.endswith(b"\n")

        line = base64.b64decode(job["stdin"]) + b"\n"
        exceeded = compiler.attend(line, outputs, watchdog, job["wall_seconds"], has_answered)
        if has_answered() and not exceeded:
            self._compilers[key] = compiler
            return _outcome(0, outputs, None)
        code = _KILLED
        if not exceeded:
            _, status = os.waitpid(compiler.pid, 0)
            code = isolation.exit_code(status)
        end_family(spared)
        compiler.close(outputs)
        # Earlier answers may have worn it out, so only a new one can blame this answer.
        return _outcome(code or 1, outputs, exceeded) if fresh else self.ask(job)


def _activated_command(job: Json) -> list[str]:
    """Return the command, behind the scripts with which conda packages set their variables."""
    steps = []
    for prefix in job["activated"]:
        for script in sorted(glob.glob(f"{glob.escape(prefix)}/etc/conda/activate.d/*.sh")):
            steps.append(f"CONDA_PREFIX={shlex.quote(prefix)}; . {shlex.quote(script)}")
    if not steps:
        return list(job["command"])
    script = f'activate() {{ {"; ".join(steps)}; }}; activate &> /dev/null < /dev/null; exec "$@"'
    return ["bash", "-c", script, "bash", *job["command"]]


def _outcome(code: int, outputs: Outputs, exceeded: str | None) -> Json:
    streams = [encode(stream.value()) for stream in outputs]
    return {"exit_code": code, "streams": streams, "exceeded": exceeded, "files": {}}


def serve(requests: IO[bytes], mode: str, *arguments: str) -> None:
    """Answer the host's requests until it goes away. `boot` calls it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 then ignores it
    os.umask(0o022)
    supervisor = Supervisor(_ISOLATIONS[mode](*arguments))
    for name in _PRELOADED.split():
        importlib.import_module(name)
    gc.freeze()  # or a fork's first collection would copy every page
    with open(1, "wb", closefd=False) as answers:
        try:
            for line in requests:
                job = json.loads(line)
                try:
                    answer = supervisor.ask(job) if job["warm"] else supervisor.run(job)
                except Trouble as trouble:
                    answer = {"trouble": str(trouble), "fatal": isinstance(trouble, CannotStart)}
                answers.write(json.dumps(answer).encode() + b"\n")
                answers.flush()
                del answer  # the next job is a fork, and could read it from this frame
        except (EOFError, BrokenPipeError):
            pass
        finally:
            end_family(())
