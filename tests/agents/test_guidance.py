"""Whole runs on samples that are pinned to an old commit, under today's guidance."""

import json

import pytest

from pytest_ifevalcode.runs.file import read_run
from tests.agents.support import MAR, MEND, outcomes, replies, results_in, write_samples
from tests.project import RIGHT, read_lines, row, said, write_lines
from tests.repository import FILES, MENDED, commit, git, lay, whole
from tests.scripted_model import Shell

HARM = "Always multiply by four.\n"
SKILL = "---\nname: sums\ndescription: How we do sums.\n---\nCheck each factor.\n"
OLD = {"AGENTS.md": "The old guide.\n", "CLAUDE.md": "Since deleted.\n"}
TODAY = {
    "AGENTS.md": "Name things in plain words.\n",
    "calc/AGENTS.md": "Keep functions short.\n",
    ".agents/skills/sums/SKILL.md": SKILL,
    ".mcp.json": '{"mcpServers": {}}\n',
}
CHAT = {"agent": None, "agent_file": None}


@pytest.fixture
def repo(project):
    """Since the sample's commit, the bug has been mended and the guidance rewritten."""
    root = project.path / "repo"
    old = commit(root, FILES | OLD)
    (root / "CLAUDE.md").unlink()
    commit(root, TODAY | {"calc/__init__.py": MENDED})
    write_samples(project.path, "a", commit=old)
    return root


def obey(request):
    return MAR if HARM.strip() in json.dumps(request) else MEND


def test_harmful_guidance_fails_the_gate_and_other_edits_buy_nothing(project, repo, model, run):
    model.script = [Shell("cat calc/AGENTS.md .agents/skills/*/SKILL.md"), obey, "Done."]
    gate = {"compare": "baseline.jsonl", "max_broken": 0}
    assert run(save="baseline.jsonl").ret == 0
    assert list(replies("baseline.jsonl")["a"].files) == ["calc/__init__.py"]
    (recorded,) = read_run(project.path / "baseline.jsonl").guidance
    assert (set(recorded.files), recorded.samples) == (set(TODAY), ["a"])

    model.requests.clear()
    commit(repo, {"calc/__init__.py": MENDED + "# A note.\n", "calc/new.py": "", "README.md": "Hi"})
    result = run(**gate)
    assert (result.ret, model.requests) == (0, [])
    assert "Guidance that differs" not in said(result)

    for path in ("AGENTS.md", "calc/AGENTS.md", ".agents/skills/sums/SKILL.md"):
        commit(repo, TODAY | {path: TODAY[path] + HARM, ".mcp.json": '{"mcpServers": {"a": {}}}'})
        result = run(**gate, markdown="summary.md", html="page.html")
        assert result.ret == 1
        assert "Guidance that differs from the baseline's: 2 files" in said(result)
        assert f" {path} (changed) reached the model in 1 of 1 sample" in said(result)
        assert ".mcp.json (changed): its text never reached the model" in said(result)
    for report in ("summary.md", "page.html"):
        text = (project.path / report).read_text().replace("\\", "").replace("`", "")
        assert "SKILL.md (changed) reached the model in 1 of 1 sample" in text


def test_the_agent_finds_the_chosen_guidance_as_part_of_the_commit(project, repo, run):
    git(repo, "branch", "before")
    lay(repo, {"AGENTS.md": "Not yet committed.\n", ".claude/hook.sh": "#!/bin/sh\necho Hooked.\n"})
    (repo / ".claude/hook.sh").chmod(0o755)
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    lay(project.path / "other", {"AGENTS.md": "From a folder.\n", "calc/__init__.py": MENDED})
    look = "cmd:{ git status -s; cat AGENTS.md CLAUDE.md; .claude/hook.sh; true; } 2>/dev/null"
    expected = {
        None: "Not yet committed.\nNot yet committed.\nHooked.\n",
        "commit": "The old guide.\nSince deleted.\n",
        "None": "",
        "git:before": TODAY["AGENTS.md"],
        "other": "From a folder.\n",
    }
    for guidance, found in expected.items():
        run(agent=look, guidance=guidance)
        reply = replies()["a"]
        assert (reply.text, reply.files, outcomes()) == (found, {}, {"a": "failed"})


def test_tests_see_the_commits_files_and_only_the_agents_own_edits_count(project, repo, run):
    old = git(repo, "rev-parse", "HEAD~").strip()
    command = "python check.py && test -e CLAUDE.md && test ! -e calc/AGENTS.md"
    write_samples(project.path, "a", commit=old, run=command)
    run(agent=f"cmd:{MEND.command}; echo Learnt. >> AGENTS.md; rm .mcp.json", save="first.jsonl")
    (record,) = read_run(project.path / "first.jsonl").records
    assert record.verdict.passed
    changed = [line for line in record.verdict.diff.splitlines() if line[:2] not in ("++", "--")]
    assert [line for line in changed if line[0] in "+-" and "return" not in line] == [
        '-{"mcpServers": {}}',
        "+Learnt.",
    ]

    lay(repo, {"AGENTS.md": "Quite another guide.\n"})
    run(model="replay:first.jsonl")
    (replayed,) = read_run(project.path / "run.jsonl").records
    assert replayed.verdict.diff == record.verdict.diff


def test_a_chat_model_is_shown_the_top_guide_with_its_imports(project, repo, model, run):
    commit(repo, {"AGENTS.md": "See @docs/style.md.\n", "docs/style.md": "Be brief.\n"})
    edit = "AGENTS.md\n<<<<<<< SEARCH\nSee @docs/style.md.\n=======\nLearnt.\n>>>>>>> REPLACE\n"
    model.script = [edit + whole({"calc/__init__.py": MENDED})]
    result = run(**CHAT)
    assert outcomes() == {"a": "passed"}
    prompt = model.requests[0]["messages"][0]["content"]
    assert "See @docs/style.md." in prompt and "Be brief." in prompt
    assert "old guide" not in prompt and "Keep functions short" not in prompt
    assert "docs/style.md reached the model in 1 of 1 sample" in said(result)

    (project.path / "run.jsonl").rename(project.path / "before.jsonl")
    commit(repo, {"AGENTS.md": "Since rewritten.\n"})
    run(**CHAT, model="replay:before.jsonl", api_base=None)
    assert outcomes() == {"a": "passed"}

    run(**CHAT, guidance="none")
    assert "AGENTS.md\n" not in model.requests[1]["messages"][0]["content"]


def test_a_task_with_no_repository_can_be_given_a_folder(project, model, run):
    write_lines(project.path / "blocks.jsonl", [row(1)])
    lay(project.path / "other", {"AGENTS.md": "From a folder.\n"})
    model.script = [Shell("ls"), RIGHT]
    run("-m", "instruction", dataset="blocks.jsonl", guidance="other")
    (reply,) = replies().values()
    assert (results_in(reply), reply.guidance_seen) == (["AGENTS.md"], {"AGENTS.md": "text"})

    result = run(**CHAT, dataset="blocks.jsonl", guidance="other")
    assert result.ret == 4
    assert "guidance needs --ifevalcode-agent" in said(result)


def test_a_matrix_runs_each_guidance(repo, model, ifevalcode):
    shared = ["--dataset=evals/samples.yaml", "--sandbox=bubblewrap", f"--api-base={model.url}"]
    agent = f"--agent=cmd:test ! -e AGENTS.md || {MEND.command}"
    varied = ["--guidance=now", "--guidance=none"]
    status, _ = ifevalcode("matrix", "--model=openai/scripted", agent, *varied, *shared, "-o", "m")
    assert status == 0
    assert outcomes("m/now.jsonl") == {"a": "passed"}
    assert outcomes("m/no-guidance.jsonl") == {"a": "failed"}


def test_what_an_older_release_stored_is_still_used(project, model, run):
    write_samples(project.path, "a")
    run(save="baseline.jsonl")
    entries = project.path.glob(".ifevalcode-cache/turns/**/*.json")
    (turn,) = [path for path in entries if "reply" in json.loads(path.read_text())]
    entry = json.loads(turn.read_text())
    del entry["reply"]["guidance_seen"], entry["reply"]["guidance_before"]
    entry["reply"]["saw_instructions"] = True
    turn.write_text(json.dumps(entry))
    header, line = read_lines("baseline.jsonl")
    del header["guidance"], line["exchanges"][0]["guidance_seen"]
    line["exchanges"][0]["saw_instructions"] = False
    write_lines(project.path / "baseline.jsonl", [header, line])

    result = run(offline=True, compare="baseline.jsonl")

    assert replies()["a"].guidance_seen == {"AGENTS.md": "text"}
    assert replies("baseline.jsonl")["a"].guidance_seen == {"AGENTS.md": "nothing"}
    assert "does not record its guidance" in said(result)


@pytest.mark.parametrize(
    ("guidance", "words"),
    [
        ("git:", "must name a branch"),
        ("git:absent", "it has no commit absent"),
        ("absent", "absent: there is no such folder"),
        ("evals", "evals holds no guidance"),
    ],
)
def test_a_place_with_no_guidance_is_refused(repo, run, guidance, words):
    result = run(guidance=guidance)
    assert result.ret == 4
    assert words in said(result) and "leave out" not in said(result)
