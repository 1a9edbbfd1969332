"""Repository samples and agents, beside Inspect: python -m perf.peer.edits [SAMPLES]

Both sides get one small repository, the same hidden tests, the same small agent and the same
scripted model on loopback. Our environment and Inspect's image, which holds the repository and the
agent, are built first. Every answer differs, so no verdict is used twice.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

from pytest_ifevalcode.config.settings import SandboxSettings
from tests import repository
from tests.agents.support import MEND, TINY_AGENT
from tests.project import options
from tests.scripted_model import ScriptedModel, Shell

from ..timing import timed
from . import installing

BASE_IMAGE = os.environ.get("IFEVALCODE_TEST_BASE_IMAGE", SandboxSettings.docker_base_image)
STEPS = """\
RUN apt-get install -y git && pip install pytest
COPY tiny_agent.py /agent.py
COPY repo /work
WORKDIR /work
"""
NOTE = Shell("cat /proc/sys/kernel/random/uuid > note")
AGENT_SCRIPT = [Shell("ls"), Shell("cat calc/__init__.py"), MEND, NOTE, "Done."]


def diff(request: object) -> str:
    note = f"--- /dev/null\n+++ b/note\n@@ -0,0 +1 @@\n+{uuid.uuid4()}\n"
    return f"```diff\n{repository.PATCH}{note}```"


# The kind of solver, its script, and the seconds that a call takes.
TRIALS = [("chat", [diff], 0), ("agent", AGENT_SCRIPT, 0), ("agent", AGENT_SCRIPT, 2)]


def seconds(command: list[str], folder: Path, count: int) -> float:
    shutil.rmtree(folder / ".ifevalcode-cache", ignore_errors=True)
    run = timed(command, folder)
    if f"{count} passed" not in run.output:
        sys.exit(f"{command} did not pass all {count}:\n{run.output}")
    return run.wall


def main(count: int, folder: Path) -> None:
    tasks = [{"id": f"s{n}", "prompt": f"Task {n}: fix double()."} for n in range(count)]
    samples = repository.write_samples(folder, tasks)
    shutil.copy(TINY_AGENT["agent_file"], folder)
    inspect = installing.provide("evaluate_edits.py")
    compose = installing.provide_own_image(BASE_IMAGE, STEPS, folder)

    def ours(kind: str, url: str, limit: int) -> float:
        given = {"model": "openai/m", "api_base": url, "dataset": samples, "limit": limit}
        given |= TINY_AGENT if kind == "agent" else {}
        command = [sys.executable, "-m", "pytest", "-q", "-n", "2", *options(**given)]
        return seconds(command, folder, limit)

    def theirs(kind: str, url: str, limit: int) -> float:
        return seconds([*inspect, kind, str(limit), url, str(compose)], folder, limit)

    with ScriptedModel(AGENT_SCRIPT) as model:
        for side in (ours, theirs):  # installs, and fills the system's file cache
            side("agent", model.url, 1)
    for kind, script, delay in TRIALS:
        with ScriptedModel(script, delay) as model:
            before, peer, after = (side(kind, model.url, count) for side in (ours, theirs, ours))
        mean = (before + after) / 2
        print(
            f"{count} samples, {kind}, {delay} s a call: ours {mean:.1f} s, Inspect {peer:.1f} s, "
            f"{peer / mean:.1f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 16, Path(scratch))
