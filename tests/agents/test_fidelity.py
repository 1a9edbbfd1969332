"""A real agent sends its model the same requests through the bridge as without it.

IFEVALCODE_TEST_ALL_AGENTS=1 adds the three agents that CI does not install.
"""

import json
import os
import re

import pytest

from pytest_ifevalcode.agents.bridge import Bridge, ModelConnection
from pytest_ifevalcode.agents.facts import ModelFacts
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Workspace
from pytest_ifevalcode.models.credentials import Redactor
from tests.agents.unbridged import NoBridge, start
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
EDIT = """calc.py
```
<<<<<<< SEARCH
    return 3 * x
=======
    return 2 * x
>>>>>>> REPLACE
```"""
# What an agent itself does not repeat from one start to the next.
CHANCE = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{40,64}\b|\bses_\w+|Chunk ID: \w+"
    r"|Wall time:? [\d.]+|_unix_ms\W+\d+|create_time\W+[\d.]+"
)


def patch_or_write(request):
    if offered_tools(request).get("apply_patch", {}) is None:
        return Call("apply_patch", PATCH)
    return Shell("echo mended > note")


def script_for(agent):
    if agent == "aider":  # it has no tools, and asks again once it has opened the file
        return [EDIT]
    end = "Done."
    if agent == "mini-swe-agent":
        end = Shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "Done.")
    mend = Shell("sed -i s/3/2/ calc.py", "I will mend it.")
    return [Shell("cat no-such-file", "I will look."), mend, patch_or_write, end]


def requests_of(agent, name, service, model):
    """Run the agent, and return each body that the model got, with its beta features."""
    model.requests.clear()
    model.headers.clear()
    outcome = start(agent, ModelFacts(name, CONTEXT_SIZE), WORKSPACE, service)
    assert b"2 * x" in outcome.changes.get("calc.py", b""), (outcome.stdout, outcome.stderr)
    requests = []
    for body, headers in zip(model.requests, model.headers, strict=True):
        if agent == "aider":  # the one difference: the bridge asks for a stream's usage
            body.pop("stream_options", None)
        text = json.dumps([headers.get("anthropic-beta"), body], indent=1, sort_keys=True)
        requests.append(CHANCE.sub("*", text))
    return requests


@pytest.mark.parametrize(("agent", "name"), PAIRS)
def test_the_bridge_changes_no_request(model, agent, name):
    model.script, model.reasons = script_for(agent), True
    address = model.root if name == CLAUDE else model.url
    settings = Settings.of(model=name, api_base=address)
    line = ModelConnection(settings.model, settings.calls, Redactor([address]))

    direct = requests_of(agent, name, NoBridge(model), model)
    bridged = requests_of(agent, name, Bridge(line, {}), model)

    assert len(direct) >= 2
    assert len(bridged) == len(direct)
    for through_bridge, without in zip(bridged, direct, strict=True):
        assert through_bridge.splitlines() == without.splitlines()
    assert ("anthropic-version" in model.headers[-1]) == (name == CLAUDE)
    if agent != "aider":  # which keeps no reasoning
        assert ("Thought 0" if name == UNLISTED else "sealed-0") in bridged[-1]
