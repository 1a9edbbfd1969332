"""Runs in Inspect's environment: python evaluate_edits.py chat|agent SAMPLES URL COMPOSE_FILE

It starts in the folder that edits.py has made, and prints how many samples passed.
"""

import re
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.agent import agent, sandbox_agent_bridge
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox
from inspect_ai.util._sandbox.docker import docker

kind, count, url, compose = sys.argv[1:]
AT_ONCE = 16  # as ours; its own defaults are lower


def files_in(folder):
    paths = (each for each in Path(folder).rglob("*") if each.is_file())
    return {str(p.relative_to(folder)): p.read_text() for p in paths if ".git" not in p.parts}


@solver
def chat():
    async def solve(state, generate):
        state = await generate(state)
        patch = re.search(r"```diff\n(.*)```", state.output.completion, re.DOTALL)[1]
        await sandbox().exec(["git", "apply", "--unidiff-zero"], input=patch)
        return state

    return solve


@agent
def bridged():
    async def execute(state):
        async with sandbox_agent_bridge(state) as bridge:
            way_out = {"OPENAI_BASE_URL": f"http://127.0.0.1:{bridge.port}/v1"}
            given = {"OPENAI_API_KEY": "stand-in", "IFEVALCODE_PROMPT": state.messages[-1].text}
            # Its bridge may not listen yet, and our small agent does not try again.
            start = f"until : </dev/tcp/127.0.0.1/{bridge.port}; do sleep 0.05; done"
            command = ["bash", "-c", f"{start}; python /agent.py"]
            done = await sandbox().exec(command, env=way_out | given, timeout=300)
            assert done.success, done.stderr[-1000:]
            return bridge.state

    return execute


@scorer(metrics=[accuracy()])
def hidden_tests():
    async def score(state, target):
        for name, text in files_in("evals/hidden").items():
            await sandbox().write_file(name, text)
        done = await sandbox().exec(["python", "-m", "pytest", "-q", "--junitxml=report.xml"])
        return Score(value=done.success)

    return score


async def any_version():
    """As in evaluate.py."""


docker.validate_prereqs = any_version
samples = [Sample(f"Task {number}: fix double().") for number in range(int(count))]
[log] = inspect_ai.eval(
    inspect_ai.Task(samples, solver=chat() if kind == "chat" else bridged(), scorer=hidden_tests()),
    model=get_model("openai-api/scripted/m", base_url=url, api_key="stand-in"),
    sandbox=("docker", compose),
    display="none",
    **dict.fromkeys(("max_connections", "max_sandboxes", "max_subprocesses"), AT_ONCE),
)
if log.status != "success":
    sys.exit(f"Inspect's run ended with {log.status}: {log.error}")
passed = sum(each.scores["hidden_tests"].value for each in log.samples)
print(f"{passed} passed")
