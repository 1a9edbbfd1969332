"""A real agent sends its model the same requests through the bridge as without it.

IFEVALCODE_TEST_ALL_AGENTS=1 adds the three agents that CI does not install.
"""

import json
import os
import re

import httpx
import pytest

from pytest_ifevalcode.core.service import Response
from pytest_ifevalcode.core.settings import Settings
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Workspace
from pytest_ifevalcode.models.agents import agent_named, runner_for_agents
from pytest_ifevalcode.models.agents.facts import ModelFacts
from pytest_ifevalcode.models.agents.turn import job_of
from pytest_ifevalcode.models.bridge import Bridge, Line
from pytest_ifevalcode.models.credentials import Redactor
from pytest_ifevalcode.sandbox.tools import toolchains_of
from tests.scripted_model import Call, Shell, offered_tools

CLAUDE, GPT, UNLISTED = "anthropic/claude-sonnet-4-6", "openai/gpt-5.5", "openai/unheard-of"
PAIRS = [("codex", GPT), ("mini-swe-agent", CLAUDE)]
if os.environ.get("IFEVALCODE_TEST_ALL_AGENTS"):
    PAIRS += [
        ("claude-code", CLAUDE),
        ("opencode", CLAUDE),
        ("opencode", GPT),
        ("opencode", UNLISTED),
        ("mini-swe-agent", UNLISTED),
        ("aider", CLAUDE),
        ("aider", UNLISTED),
    ]
CONTEXT_SIZE = 200_000
WORKSPACE = Workspace(Snapshot().with_files({"calc.py": b"def double(x):\n    return 3 * x\n"}))
PATCH = "*** Begin Patch\n*** Add File: note\n+mended\n*** End Patch\n"
EDIT = (
    "calc.py\n```\n<<<<<<< SEARCH\n    return {}\n=======\n    return 2 * x\n>>>>>>> REPLACE\n```"
)
# What an agent itself does not repeat from one start to the next.
CHANCE = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{40,64}\b|\bses_\w+|Chunk ID: \w+"
    r"|Wall time:? [\d.]+|_unix_ms\W+\d+|create_time\W+[\d.]+"
)


class NoBridge:
    """Carries bytes between the sandbox's port and the scripted model, and reads none of them."""

    def __init__(self, model):
        self.model = model

    def answer(self, method, path, body, headers=None):
        if method != "POST":
            return Response(404, b"{}")
        sent = {name: value for name, value in (headers or {}).items() if "anthropic" in name}
        if "/messages" in path:
            sent.setdefault("anthropic-version", "2023-06-01")
        answer = httpx.post(self.model.root + path, content=body, headers=sent, trust_env=False)
        return Response(answer.status_code, answer.content, answer.headers["Content-Type"])


def patch_or_write(request):
    if offered_tools(request).get("apply_patch", {}) is None:
        return Call("apply_patch", PATCH)
    return Shell("echo mended > note")


def script_for(agent):
    if agent == "aider":  # it has no tools, and asks again after an edit that does not apply
        return ["Please add calc.py.", EDIT.format("no such line"), EDIT.format("3 * x")]
    end = "Done."
    if agent == "mini-swe-agent":
        end = Shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "Done.")
    mend = Shell("sed -i s/3/2/ calc.py", "I will mend it.")
    return [Shell("cat no-such-file", "I will look."), mend, patch_or_write, end]


def requests_of(agent, name, service, model):
    """Run the agent, and return each body that the model got, with its beta features."""
    model.requests.clear()
    model.headers.clear()
    facts = ModelFacts(name, CONTEXT_SIZE)
    job = job_of(agent_named(agent, ()), facts, "Fix double().", WORKSPACE, service, 300)
    sandbox = runner_for_agents(Settings(sandbox="bubblewrap"), print)
    try:
        sandbox.prepare([*toolchains_of(WORKSPACE), *job.toolchains])
        outcome = sandbox.run(job)
    finally:
        sandbox.close()
    assert b"2 * x" in outcome.changes.get("calc.py", b""), (outcome.stdout, outcome.stderr)
    requests = []
    for body, headers in zip(model.requests, model.headers, strict=True):
        text = json.dumps([headers.get("anthropic-beta"), body], indent=1, sort_keys=True)
        requests.append(CHANCE.sub("*", text))
    return requests


@pytest.mark.parametrize(("agent", "name"), PAIRS)
def test_the_bridge_changes_no_request(model, agent, name):
    model.script, model.reasons = script_for(agent), True
    address = model.root if name == CLAUDE else model.url
    line = Line(Settings(model=name, api_base=address), Redactor([address]))

    direct = requests_of(agent, name, NoBridge(model), model)
    bridged = requests_of(agent, name, Bridge(line, {}), model)

    assert len(direct) >= 2
    assert len(bridged) == len(direct)
    for through_bridge, without in zip(bridged, direct, strict=True):
        assert through_bridge.splitlines() == without.splitlines()
    assert ("anthropic-version" in model.headers[-1]) == (name == CLAUDE)
    if agent != "aider":  # which keeps no reasoning
        assert ("Thought 0" if name == UNLISTED else "sealed-0") in bridged[-1]
