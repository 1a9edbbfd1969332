"""The agents as npm and PyPI have them. IFEVALCODE_TEST_ALL_AGENTS=1 adds the other four."""

import os

import pytest

from tests.agents.support import (
    MAR,
    MEND,
    by_sample,
    outcomes,
    replies,
    results_in,
    write_samples,
)
from tests.chat_server import error
from tests.project import said
from tests.repository import BUGGY, MENDED, whole
from tests.scripted_model import Shell

# Each with a model, and whether it loads AGENTS.md. codex and claude-code are given one of
# another protocol, as test_fidelity.py has them on their own.
AGENTS = [
    ("codex", "anthropic/scripted", "docker", True),
    ("mini-swe-agent", "anthropic/scripted", "bubblewrap", False),
]
if os.environ.get("IFEVALCODE_TEST_ALL_AGENTS"):
    AGENTS += [
        ("codex", "openai/responses/scripted", "bubblewrap", True),
        ("opencode", "openai/scripted", "bubblewrap", True),
        ("claude-code", "openai/scripted", "bubblewrap", True),
        ("gemini-cli", "anthropic/scripted", "bubblewrap", False),
        ("aider", "openai/scripted", "bubblewrap", True),
    ]


def scripts_for(agent):
    if agent == "aider":  # it has no tools
        right, wrong = MENDED, BUGGY.replace("3 *", "4 *")
        return [whole({"calc/__init__.py": right})], [whole({"calc/__init__.py": wrong})]
    end = "Done."
    if agent == "mini-swe-agent":
        end = Shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "Done.")
    look = Shell("python -c 'import calc; print(\"it gives\", calc.double(5))'")
    return [MEND, look, end], [MAR, end]


@pytest.mark.parametrize(("agent", "name", "sandbox", "loads_instructions"), AGENTS)
def test_it_solves_a_sample_or_fails_it_as_its_model_does(
    request, project, model, run, agent, name, sandbox, loads_instructions
):
    write_samples(project.path, "right", "wrong", "refused")
    right, wrong = scripts_for(agent)
    model.script = by_sample(right=right, wrong=wrong, refused=[error(400, "not today")])
    image = request.getfixturevalue("docker_base_image") if sandbox == "docker" else None

    result = run(
        agent=agent,
        agent_file=None,
        model=name,
        api_base=model.root if name.startswith("anthropic/") else model.url,
        sandbox=sandbox,
        docker_base_image=image,
    )

    assert outcomes() == {"right": "passed", "wrong": "failed", "refused": "error"}
    assert result.ret == 3
    assert "not today" in said(result)
    reply = replies()["right"]
    assert reply.files == {"calc/__init__.py": MENDED.encode()}
    assert (reply.cut_off, reply.guidance_seen["AGENTS.md"] == "text") == ("", loads_instructions)
    if agent != "aider":
        assert reply.text == "Done."
        assert "it gives 10" in results_in(reply)[1]
