"""Modes and links, from an agent, a chat model or a commit, all the way to the verdict."""

from pathlib import Path

from pytest_ifevalcode.core.contents import Executable, Link
from pytest_ifevalcode.repos.checkouts import take
from pytest_ifevalcode.repos.edits import apply_patch
from pytest_ifevalcode.repos.kept import job_in
from pytest_ifevalcode.repos.mining.drafts import draft_of
from pytest_ifevalcode.repos.mining.history import commits
from pytest_ifevalcode.repos.mining.sample_file import write_files
from pytest_ifevalcode.runs.file import read_run
from tests.agents.support import outcomes, replies, write_samples
from tests.project import said
from tests.repository import FILES, MENDED, commit, lay

SCRIPT = "#!/bin/sh\necho ready\n"
CHECK = "import subprocess\n\nassert subprocess.check_output('./status') == b'ready\\n'\n"
MODE = "diff --git a/bin/status b/bin/status\nold mode 100644\nnew mode 100755\n"
LINK = (
    "diff --git a/status b/status\nnew file mode 120000\n"
    "--- /dev/null\n+++ b/status\n@@ -0,0 +1 @@\n+bin/status\n"
)


def write_script_samples(root, *samples):
    """The task is to make ./status run the script, which is checked in with mode 644."""
    commit(root / "repo", FILES | {"bin/status": SCRIPT})
    write_samples(root, *samples)
    lay(root / "evals", {"secret/check.py": CHECK, "fix.patch": MODE + LINK})


def test_an_agents_mode_and_link_reach_later_turns_the_caches_and_the_results(project, run):
    write_script_samples(project.path, {"id": "a", "turns": ["Now link it."]})
    agent = "cmd:if [ -x bin/status ]; then ln -s bin/status status; else chmod +x bin/status; fi"
    expected = {"bin/status": Executable(SCRIPT.encode()), "status": Link(b"bin/status")}

    run(agent=agent, save="first.jsonl")
    assert outcomes("first.jsonl") == {"a": "passed"}
    assert replies("first.jsonl")["a"].changes == expected

    assert "2 from the cache" in said(run(agent=agent))
    assert replies()["a"].changes == expected

    run(agent=None, model="replay:first.jsonl", cache_dir="empty")
    assert outcomes() == {"a": "passed"}


def test_a_diffs_mode_and_link_count_and_what_is_passed_over_is_said(project, run):
    outward = LINK.replace("+bin/status", "+/etc/passwd")
    write_script_samples(
        project.path,
        {"id": "right", "reply": f"```diff\n{MODE}{LINK}```"},
        {"id": "in-words", "reply": f"```diff\n{LINK}```\nThen:\n```sh\nchmod +x bin/status\n```"},
        {"id": "outward", "reply": f"```diff\n{MODE}{outward}```"},
    )

    run(agent=None, model="replay:replies.jsonl", keep_workspaces="kept")

    assert outcomes() == {"right": "passed", "in-words": "failed", "outward": "failed"}
    verdicts = {record.sample: record.verdict for record in read_run(Path("run.jsonl")).records}
    assert "'chmod +x bin/status' was not applied" in verdicts["in-words"].detail
    assert "+/etc/passwd" in verdicts["outward"].diff
    [inward_folder] = Path("kept").glob("in-words-*")
    assert (inward_folder / "status").readlink() == Path("bin/status")
    [outward_folder] = Path("kept").glob("outward-*")
    assert not (outward_folder / "status").is_symlink()
    files = job_in(outward_folder).files
    assert files["status"] == Link(b"/etc/passwd")
    assert files["bin/status"] == Executable(SCRIPT.encode())

    run(agent=None, model="reference")
    assert set(outcomes().values()) == {"passed"}


def test_a_mined_sample_keeps_the_commits_modes_and_links(tmp_path):
    repository = tmp_path / "repo"
    before = take(repository, commit(repository, FILES | {"bin/status": SCRIPT}))
    lay(repository, {"calc/__init__.py": MENDED, "tests/test_run.py": CHECK})
    (repository / "bin/status").chmod(0o755)
    (repository / "tests/test_run.py").chmod(0o755)
    (repository / "status").symlink_to("bin/status")
    head = commit(repository, {})
    after = take(repository, head)
    [mined] = commits(repository, [head])

    draft = draft_of(mined, repository, {"run": "true", "tools": []})
    write_files(draft, tmp_path)

    patch = (tmp_path / draft.sample["reference"]).read_text()
    solved = before.with_files(apply_patch(patch, before.content, before.paths))
    assert solved.entries == after.with_files({"tests/test_run.py": None}).entries
    assert (tmp_path / draft.sample["hidden"] / "tests/test_run.py").stat().st_mode & 0o100
