"""An agent is told of its model, and keeps the team's own settings.

IFEVALCODE_TEST_ALL_AGENTS=1 adds the three agents that CI does not install.
"""

import json
import os

import pytest

from pytest_ifevalcode.agents.facts import ModelFacts
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Workspace
from tests.agents.support import replies, write_samples
from tests.agents.unbridged import NoBridge, start
from tests.scripted_model import Shell

ALL_AGENTS = bool(os.environ.get("IFEVALCODE_TEST_ALL_AGENTS"))
COMPACTING = ["codex", "opencode", "claude-code"] if ALL_AGENTS else ["codex"]
# For each agent, a team's files that bring the words "Our own ways" to the model.
OWN_SETTINGS = {
    "codex": {".codex/config.toml": 'developer_instructions = "Our own ways"\n'},
}
if ALL_AGENTS:
    OWN_SETTINGS["aider"] = {
        ".aider.conf.yml": "read: WAYS.md\n",
        "WAYS.md": "Our own ways\n",
        "AGENTS.md": "For others\n",
    }
    OWN_SETTINGS["claude-code"] = {
        ".claude/settings.json": json.dumps({"env": {"CLAUDE_CODE_USE_FOUNDRY": "1"}}),
        "CLAUDE.md": "Our own ways\n",
    }


@pytest.mark.parametrize(
    ("name", "protocol"),
    [
        ("anthropic/claude-next", "messages"),
        ("claude-sonnet-4-6", "messages"),
        ("bedrock/us.anthropic.claude-sonnet-4-6", "messages"),
        ("openai/gpt-5.5", "responses"),
        ("openai/responses/unheard-of", "responses"),
        ("openai/unheard-of", "chat"),
        ("openrouter/anthropic/claude-sonnet-4.6", "chat"),
    ],
)
def test_the_protocol_is_the_models_own(name, protocol):
    assert ModelFacts(name).protocol == protocol


@pytest.mark.parametrize(("context", "output"), [(None, None), (8192, 2048), (10**6, 32_000)])
def test_an_answer_leaves_room_for_the_prompt(context, output):
    assert ModelFacts("openai/unheard-of", context).output_size == output


def test_a_command_is_told_the_context_size_and_runs_again_with_another(project, run):
    write_samples(project.path, "one")
    for size in (8192, 16384):
        run(agent="cmd:echo $IFEVALCODE_CONTEXT_SIZE", agent_file=None, context_size=size)
        assert replies()["one"].text.strip() == str(size)


@pytest.mark.parametrize("agent", COMPACTING)
def test_it_compacts_its_history_as_the_context_fills(model, agent):
    def look(request):
        # No agent compacts at this many tokens unless it knows that they are nearly all.
        model.tokens = (59_000, 5) if len(model.requests) == 3 else (10, 5)
        return Shell("ls") if len(model.requests) <= 3 else "Done."

    model.script = [look]
    start(agent, ModelFacts("openai/unheard-of", 60_000), Workspace(), NoBridge(model))
    after_it_filled = model.requests[3]
    last_message = (after_it_filled.get("messages") or after_it_filled["input"])[-1]
    assert "summary" in json.dumps(last_message).lower()


@pytest.mark.parametrize("agent", OWN_SETTINGS)
def test_the_teams_own_settings_count(model, agent):
    files = {path: text.encode() for path, text in OWN_SETTINGS[agent].items()}
    model.script = ["Done."]
    workspace = Workspace(Snapshot().with_files(files))
    outcome = start(agent, ModelFacts("openai/unheard-of"), workspace, NoBridge(model))
    assert "Our own ways" in json.dumps(model.requests), outcome.stderr
