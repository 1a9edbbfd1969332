"""A long call with every agent at once: python -m perf.long_call [SECONDS]

Each agent does one sample under default settings. The model sends nothing for six minutes before
its first answer, which mends the bug. The sample must pass, with that answer asked for only once.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pytest_ifevalcode.agents.built_in import AGENTS
from tests.agents.support import KEY, MEND, write_samples
from tests.project import options
from tests.repository import MENDED, whole
from tests.scripted_model import ScriptedModel, Shell

MODELS = {
    "codex": "openai/responses/scripted",
    "opencode": "anthropic/scripted",
    "claude-code": "anthropic/scripted",
}


def survives(agent: str, seconds: float) -> bool:
    long_calls = []

    def slow_mend(request: dict[str, Any]) -> Any:
        if not long_calls or request == long_calls[0]:
            long_calls.append(request)
            time.sleep(seconds)
        return whole({"calc/__init__.py": MENDED}) if agent == "aider" else MEND

    end: Any = "Done."
    if agent == "aider":  # its first request already has answers in it, as examples
        end = slow_mend
    elif agent == "mini-swe-agent":
        end = Shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    name = MODELS.get(agent, "openai/scripted")
    with tempfile.TemporaryDirectory() as folder, ScriptedModel([slow_mend, end]) as model:
        samples = write_samples(Path(folder), "slow")
        address = model.root if name.startswith("anthropic/") else model.url
        command = [sys.executable, "-m", "pytest", "-q"]
        command += options(agent=agent, model=name, api_base=address, dataset=samples)
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    passed = run.returncode == 0 and "1 passed" in run.stdout and len(long_calls) == 1
    print(f"{agent}: {'passed' if passed else 'FAILED'} after {len(long_calls)} x {seconds:g} s")
    if not passed:
        print(run.stdout, run.stderr)
    return passed


def main(seconds: float) -> int:
    os.environ.update(OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY)
    with ThreadPoolExecutor(len(AGENTS)) as pool:
        trials = [pool.submit(survives, agent.name, seconds) for agent in AGENTS]
    return 0 if all(trial.result() for trial in trials) else 1


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 360))
