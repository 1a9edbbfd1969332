"""Whether a skill fired, and what the reports say of it."""

import json
import re

import pytest

from pytest_ifevalcode.agents.built_in import claude_code, codex
from pytest_ifevalcode.agents.choice import guidance_cautions
from pytest_ifevalcode.core.checks import Case, Check
from pytest_ifevalcode.core.guidance import Guidance
from pytest_ifevalcode.core.replies import Reply, Request
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.steps import Step
from pytest_ifevalcode.guidance import with_guidance_noted
from pytest_ifevalcode.guidance.skills import skills_loaded
from pytest_ifevalcode.rules.skills import SkillUse
from pytest_ifevalcode.runs.file import read_run
from tests.agents.support import MEND, write_samples
from tests.project import said
from tests.repository import FILES, MENDED, commit, lay, whole
from tests.scripted_model import Shell

SUMS = ".agents/skills/sums/SKILL.md"
DEPLOY = ".agents/skills/deploy/SKILL.md"
STEPS = [f"Step {number} of the sums." for number in range(300)]
SHARED = "Always follow the conventions of this repository, and ask when in doubt."
TEXTS = {
    "AGENTS.md": SHARED,
    SUMS: "---\nname: Adding\ndescription: Do sums.\n---\n" + "\n".join(STEPS),
    DEPLOY: f"---\ndescription: Ship it.\n---\nShip it.\n{SHARED}\nTag $ARGUMENTS as a release.",
}


@pytest.mark.parametrize(
    ("sent", "loaded"),
    [
        (f"Skills: Do sums. Ship it. {SHARED}", []),
        (STEPS[7], []),
        ("\n".join(STEPS[:100]), ["adding", "sums"]),
        (f"Ship it.\n{SHARED}\nTag v2 as a release.", ["deploy"]),
    ],
    ids=["descriptions", "a line that grep found", "the first page", "arguments filled in"],
)
def test_a_skill_fired_if_its_own_body_reached_the_model(sent, loaded):
    files = Snapshot().with_files({path: text.encode() for path, text in TEXTS.items()})
    case = Case("a", "python", [], {}, guidance=Guidance(files))
    reply = Reply("", files={}, transcript=[Step("user", sent), Step("assistant", "Done.")])
    reply = with_guidance_noted(reply, Request(case, 1, 1, [], {}))
    assert skills_loaded(case.guidance, reply) == loaded


@pytest.mark.parametrize(
    ("sent", "reach"),
    [("See <!-- Imported from: a.md --> A. too", "text"), ("See the tests too", "nothing")],
)
def test_a_guide_reached_the_model_with_its_imports_filled_in(sent, reach):
    files = Snapshot().with_files({"GEMINI.md": b"See @a.md too"})
    case = Case("a", "python", [], {}, guidance=Guidance(files))
    reply = Reply("", files={}, transcript=[Step("user", sent), Step("assistant", "Done.")])
    reply = with_guidance_noted(reply, Request(case, 1, 1, [], {}))
    assert reply.guidance_seen == {"GEMINI.md": reach}


def statuses(path):
    return {record.rule: record.verdict.status for record in read_run(path).records if record.rule}


def test_the_rules_and_the_comparison(project, model, run):
    secret = '{"mcpServers": {"a": {"env": {"TOKEN": "a-teams-token"}}}}'
    commit(project.path / "repo", FILES | TEXTS | {".mcp.json": secret})
    required = {"required-skills": {"skills": ["Sums"], "source": "AGENTS.md:1: Use it."}}
    write_samples(project.path, "a", rules=[required, {"forbidden-skills": ["deploy"]}])
    model.script = [Shell(f"head -60 {SUMS}"), MEND, "Done."]

    result = run(save="baseline.jsonl", price="1000,1000")

    baseline = project.path / "baseline.jsonl"
    assert statuses(baseline) == {"required-skills": "passed", "forbidden-skills": "passed"}
    assert not re.search("sums|deploy|skill", json.dumps(model.requests[0]), re.IGNORECASE)
    assert f"{SUMS} reached the model in 1 of 1 sample (about 1," in said(result)
    assert f"{DEPLOY} reached the model in 0 of 1 sample (about 35 tokens)" in said(result)
    assert "a-teams-token" not in baseline.read_text()

    lay(project.path / "repo", {"AGENTS.md": "Deploy first."})
    model.script = [Shell(f"cat {DEPLOY}"), Shell("true"), MEND, "Done."]
    result = run(compare="baseline.jsonl", price="1000,1000")

    saved = project.path / "run.jsonl"
    assert statuses(saved) == {"required-skills": "failed", "forbidden-skills": "failed"}
    assert "+Deploy first." in said(result)
    assert re.search(r"rule:required-skills +100.0% +0.0% +-100.0", said(result))
    assert "rule:required-skills is from AGENTS.md:1: Use it." in said(result)
    assert re.search(r"cost a sample +\$0.0450 +\$0.0600 +\+33.3%", said(result))

    model.script = [whole({"calc/__init__.py": MENDED})]
    result = run(agent=None, agent_file=None, save=None)
    assert result.ret == 3
    assert "can load a skill" in said(result)


def test_what_cannot_work_in_the_sandbox_is_named_without_its_keys():
    servers = {
        "tracker": {"type": "http", "url": "https://tracker.test/?key=secret"},
        "off": {"url": "https://off.test", "disabled": True},
        "fetched": {"command": "npx", "args": ["-y", "@acme/server", "--key", "secret"]},
        "boxed": {"command": "docker", "args": ["run", "acme/server"]},
        "scripted": {"command": "uv", "args": ["run", "server.py"]},
        "local": {"command": "node", "args": ["server.js"]},
    }
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "https://hook.test"}]}]}}
    documents = {".mcp.json": {"mcpServers": servers}, ".claude/settings.json": hooks}
    files = Snapshot().with_files(
        {path: json.dumps(documents[path]).encode() for path in documents}
    )
    check = Check("instruction", SkillUse(["summs"], False), rule="forbidden-skills")
    cases = [Case(name, "python", [check], {}, guidance=Guidance(files)) for name in "ab"]

    cautions = guidance_cautions(claude_code.AGENT, cases)

    expected = ["skill summs", "a hook is", "tracker is", "@acme/server", "docker", "needs uv"]
    assert len(cautions) == len(expected)
    assert all(words in "\n".join(cautions) for words in expected)
    assert "secret" not in "\n".join(cautions)
    assert guidance_cautions(codex.AGENT, cases) == cautions[:1]
