"""Agents at once: python -m perf.agents [SAMPLES [AGENT]]

A whole pytest process, with empty caches and no xdist, on repository samples. Each agent makes five
calls that take 2 s each. The default agent is the tests' small script. A first run installs.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path

from tests.agents.support import MEND, TINY_AGENT, write_samples
from tests.project import options
from tests.scripted_model import ScriptedModel, Shell

from .timing import timed

CALL_SECONDS = 2


def main(count: int, agent: str | None) -> None:
    # Samples that differ in their changes, so that no verdict is used twice.
    note = Shell("cat /proc/sys/kernel/random/uuid > note")
    script = [Shell("ls"), Shell("cat calc/__init__.py"), MEND, note, "Done."]
    with tempfile.TemporaryDirectory() as name, ScriptedModel(script) as model:
        folder = Path(name)
        samples = write_samples(folder, *(f"s{number}" for number in range(count)))
        settings = {"agent": agent} if agent else TINY_AGENT
        command = [sys.executable, "-m", "pytest", "-q"]
        command += options(model="openai/m", api_base=model.url, dataset=samples, **settings)
        timed([*command, "--ifevalcode-limit=1"], folder)
        shutil.rmtree(folder / ".ifevalcode-cache")
        model.requests.clear()
        model.delay = CALL_SECONDS
        run = timed(command, folder)
        assert f"{count} passed" in run.output
        print(
            f"{count} samples, {len(model.requests)} calls of {CALL_SECONDS} s, at most "
            f"{model.peak} at once: {run.wall:.1f} s, with {run.cpu:.1f} s of CPU"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 16, sys.argv[2] if sys.argv[2:] else None)
