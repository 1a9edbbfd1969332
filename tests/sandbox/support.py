"""Small jobs, and ways to watch them from outside."""

import contextlib
import secrets
import textwrap
import time
from pathlib import Path

from pytest_ifevalcode.core.jobs import Job

# It numbers its answers, so a test can tell whether it is still the same process.
COUNTER = 'while read -r line; do eval "$line"; echo $((++count)); done'


def bash(sandbox, script, **job):
    return sandbox.run(Job(["bash", "-c", script], **job))


def python(sandbox, source, **job):
    return sandbox.run(Job(["python", "job.py"], files={"job.py": textwrap.dedent(source)}, **job))


def printed(outcome):
    assert (outcome.exit_code, outcome.exceeded) == (0, None), outcome
    return outcome.stdout.decode().strip()


def long_sleep():
    """A command that no other test runs."""
    return f"sleep 60.{secrets.randbelow(10**12):012}"


def processes(command):
    """The folders in /proc of this machine's processes that are that command."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes().replace(b"\0", b" ").strip() == command.encode():
                found.append(path.parent)
    return found


def running(command):
    return len(processes(command))


def wait_until(condition, seconds=40):
    """The deadline is before a `long_sleep` would end by itself."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.1)
