"""Repository samples and agents, beside Inspect: python -m perf.peer.edits [--trials chat]

Both sides get one small repository, the same hidden tests, the same small agent and the same
scripted model on loopback. Our environment and Inspect's image, which holds the repository and the
agent, are built first. Every answer differs, so no verdict is used twice.
"""

from __future__ import annotations

import argparse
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
TRIALS = {
    "chat": ("chat", [diff], 0),
    "agent": ("agent", AGENT_SCRIPT, 0),
    "slow-agent": ("agent", AGENT_SCRIPT, 2),
}


def seconds(command: list[str], folder: Path, count: int) -> float:
    shutil.rmtree(folder / ".ifevalcode-cache", ignore_errors=True)
    run = timed(command, folder)
    if f"{count} passed" not in run.output:
        sys.exit(f"{command} did not pass all {count}:\n{run.output}")
    return run.wall


def main(count: int, trials: list[str], folder: Path) -> None:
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

    for trial in trials:
        kind, script, delay = TRIALS[trial]
        with ScriptedModel(script) as model:
            for side in (ours, theirs):  # installs, and fills the system's file cache
                side(kind, model.url, 1)
        with ScriptedModel(script, delay) as model:
            before, peer, after = (side(kind, model.url, count) for side in (ours, theirs, ours))
        mean = (before + after) / 2
        print(
            f"{count} samples, {kind}, {delay} s a call: ours {mean:.1f} s, Inspect {peer:.1f} s, "
            f"{peer / mean:.1f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=int, nargs="?", default=16)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.samples, arguments.trials, Path(scratch))
