"""Whole runs of a small agent of our own, as `cmd:`."""

import json
import threading

import pytest

from tests.agents.support import (
    MAR,
    MEND,
    TINY_AGENT,
    by_sample,
    outcomes,
    replies,
    results_in,
    write_samples,
)
from tests.docs import examples
from tests.project import RIGHT, WRONG, row, said, write_lines
from tests.repository import FILES, MENDED, commit
from tests.scripted_model import Shell


def test_the_submission_is_the_changes_less_what_is_ignored(project, model, run):
    write_samples(project.path, "busy", "idle", "forger")
    mess = "echo new > notes.txt; rm tests/test_half.py; touch a.log; mkdir __pycache__; touch $_/a"
    model.script = by_sample(
        busy=[
            MEND,
            Shell(mess),
            Shell("git -c user.name=a -c user.email=a@b commit -am x"),
            "Done.",
        ],
        idle=["It is fine as it is."],
        forger=[Shell("echo > check.py"), "Done."],
    )

    result = run()

    assert outcomes() == {"busy": "passed", "idle": "failed", "forger": "failed"}
    busy = replies()["busy"]
    assert busy.files == {
        "calc/__init__.py": MENDED.encode(),
        "notes.txt": b"new\n",
        "tests/test_half.py": None,
    }
    assert (busy.text, busy.input_tokens, busy.output_tokens) == ("Done.", 40, 20)
    assert "AGENTS.md reached the model in 3 of 3 samples" in said(result)
    assert {request["model"] for request in model.requests} == {"scripted"}


def test_only_a_change_of_what_the_agent_is_given_runs_it_again(project, model, run):
    write_samples(project.path, "a")
    model.script = [MEND, Shell("cat AGENTS.md /proc/sys/kernel/random/uuid"), "Done."]

    def calls(**settings):
        before = len(model.requests)
        assert run(**settings).ret == 0
        return len(model.requests) - before

    assert calls() == 3
    first = replies()["a"]
    assert calls() == calls(offline=True) == calls(agent_max_calls=999, agent_timeout=9999) == 0
    assert replies()["a"] == first
    assert "AGENTS.md reached the model in 2 of 2 draws" in said(run(epochs=2))
    project.write("repo/AGENTS.md", "Be brief.\n")
    assert run(offline=True).ret == 3
    assert calls() == 3
    assert "Be brief." in results_in(replies()["a"])[1]
    assert calls(agent="cmd:tiny_agent.py --other") == calls(refresh=True) == 3


def test_a_rerun_starts_no_agent(project, run):
    write_samples(project.path, "a")
    command = f"cmd:{MEND.command}; cat /proc/sys/kernel/random/uuid"
    assert run(agent=command).ret == 0
    first = replies()["a"].text
    assert len(first) == 37
    assert "1 from the cache" in said(run(agent=command))
    assert replies()["a"].text == first


def test_results_are_replayed_and_judged_again_with_no_agent(
    project, model, run, usual, ifevalcode
):
    write_samples(project.path, "right", "wrong")
    model.script = by_sample(right=[MEND, "Done."], wrong=[MAR, "Done."])
    run(save="baseline.jsonl")
    model.requests.clear()

    replay = {"model": "replay:baseline.jsonl", "cache_dir": "empty", "compare": "baseline.jsonl"}
    result = project.run(**usual | replay)
    assert outcomes() == {"right": "passed", "wrong": "failed"}
    assert replies() == replies("baseline.jsonl")
    assert "needs no agent" in said(result)
    assert "prompts: changed" not in said(result)

    project.write("evals/secret/check.py", "import calc\nassert calc.double(1) in (2, 4)\n")
    assert ifevalcode("update", "baseline.jsonl", "--cache-dir=empty")[0] == 0
    assert outcomes("baseline.jsonl") == {"right": "passed", "wrong": "passed"}
    assert not model.requests


def test_agents_md_can_be_replaced_or_removed(project, model, run):
    write_samples(project.path, "a")
    model.script = [MEND, Shell("cat AGENTS.md; git status -s; git show HEAD:AGENTS.md"), "Done."]
    project.write("other.md", "\ufeffBe brief.\r\n")

    run(agents_md="other.md", save="baseline.jsonl")
    reply = replies("baseline.jsonl")["a"]
    assert results_in(reply)[1] == "Be brief.\n M calc/__init__.py\nBe brief."
    assert (reply.guidance_seen, [*reply.files]) == ({"AGENTS.md": "text"}, ["calc/__init__.py"])

    result = run(no_agents_md=True, compare="baseline.jsonl")
    reply = replies()["a"]
    assert (reply.guidance_seen, [*reply.files]) == ({}, ["calc/__init__.py"])
    assert "plain words" not in json.dumps(model.requests)
    assert ") -> removed" in said(result)

    result = run(agent="cmd:rm AGENTS.md; tiny_agent.py", agent_max_calls=1)
    assert "AGENTS.md reached the model in 0 of 1 sample" in said(result)


def test_a_follow_up_finds_the_files_of_the_turn_before(project, model, run):
    follow_up = {"prompt": "Task second: add a note.", "run": "python check.py && test -e note"}
    write_samples(project.path, {"id": "first", "turns": [follow_up]}, reference=None)
    model.script = by_sample(
        first=[MEND, Shell("rm pyproject.toml"), "Mended."],
        second=[Shell("git status -s; touch note"), "Noted."],
    )
    assert run("-k", "turn1").ret == 0

    assert run().ret == 0

    assert len(model.requests) == 5
    reply = replies()["first"]
    assert results_in(reply) == [" M calc/__init__.py\n D pyproject.toml"]
    assert [*reply.files] == ["calc/__init__.py", "note", "pyproject.toml"]
    assert "Mended." in model.requests[-1]["messages"][1]["content"]
    assert run(agent_max_calls=3).ret == 1
    assert replies()["first"].cut_off == "calls"
    assert len(model.requests) == 5 + 3, "a lower limit draws the turns again"


def test_a_single_block_is_taken_from_a_file_or_from_the_last_message(project, model, run):
    names = ("saved", "said", "wrong", "mute")
    write_lines(project.path / "blocks.jsonl", map(row, names))
    save = Shell("printf 'def double(x):\\n    return 2 * x\\n' > solution.py")
    model.script = by_sample(
        saved=[save, "Use it so:\n```python\ndouble(2)\n```"],
        said=[RIGHT],
        wrong=[WRONG],
        mute=["No."],
    )

    run("-m", "correctness", dataset="blocks.jsonl")

    assert outcomes() == {"saved": "passed", "said": "passed", "wrong": "failed", "mute": "failed"}
    assert "temperature" not in model.requests[0]


def test_the_time_limit_counts_the_agent_and_its_model(project, model, run):
    write_samples(project.path, "a")
    assert run(agent=f"cmd:{MEND.command}; sleep 600", agent_timeout=1).ret == 0
    assert replies()["a"].cut_off == "time"

    model.script, model.delay = [Shell("sleep 0.3"), MEND, "Done."], 2
    assert run(agent_timeout=2).ret == 1
    assert (replies()["a"].cut_off, len(model.requests)) == ("time", 1)
    assert replies()["a"].seconds >= 2


def test_a_limit_ends_the_agent_and_its_work_so_far_is_judged(project, model, run):
    write_samples(project.path, "chatty", "late", "quick")
    idle = Shell("true")
    model.script = by_sample(chatty=[MEND, idle], late=[*[idle] * 4, MEND], quick=[MEND, "Done."])

    result = run(agent_max_calls=4)

    assert outcomes() == {"chatty": "passed", "late": "failed", "quick": "passed"}
    assert [reply.cut_off for reply in replies().values()] == ["calls", "calls", ""]
    assert "so far: 2 of 3 samples (2 on calls)" in said(result)

    # A higher limit keeps the turn that ended by itself, and a lower one draws it again.
    assert "1 from the cache, 5 model calls" in said(run("-k", "not chatty", agent_max_calls=5))
    # Each call costs $15.
    result = run("-k", "not late", agent_max_calls=4, agent_max_cost=40, price="1e6,1e6")
    assert "0 from the cache, 5 model calls" in said(result)
    assert (replies()["chatty"].cut_off, replies()["chatty"].cost) == ("cost", 45)
    assert "3 from the cache, 0 model calls" in said(run(agent_max_calls=4))


def test_a_change_that_lowers_a_limit_is_red_and_each_side_is_bought_once(project, model, usual):
    ini = "[pytest]\nifevalcode_agent_max_calls = {}\n"
    write_samples(project.path, "a", repo="..")
    commit(project.path, FILES | {"pytest.ini": ini.format(3), ".gitignore": "repo/\n"})
    project.write("pytest.ini", ini.format(1))
    model.script = [Shell("true"), MEND, "Done."]
    settings = usual | {"against": "HEAD", "save": None}
    for _ in range(2):
        assert project.run_here(**settings).ret == 1
        assert len(model.requests) == 3 + 1


def test_the_number_of_agents_is_not_that_of_the_workers(project, model, run):
    write_samples(project.path, *"abcdef")
    three = threading.Barrier(3, timeout=120)

    def together(request):
        three.wait()
        return MEND

    model.script = [together, "Done."]
    assert run("-n", "1", max_agents=3).ret == 0
    assert model.peak == 3


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("no-such-agent", 3, "status 127 before it called the model"),
        (f"{MEND.command}; exit 1", 3, "status 1 before it called the model"),
        ("tiny_agent.py; exit 1", 0, "1 passed"),
        ("true", 1, "1 failed"),
    ],
)
def test_an_exit_status_counts_only_if_the_model_had_no_say(project, run, command, status, words):
    write_samples(project.path, "a")
    result = run(agent=f"cmd:{command}")
    assert result.ret == status
    assert words in said(result)


def test_the_prompt_arrives_as_it_was_written(project, run):
    prompt = "Task a: $(exit) `x` '\" \\n @{port} @{base} 雪\n\n- two"
    long = {"id": "long", "prompt": "x" * 130_000}
    write_samples(project.path, {"id": "a", "prompt": prompt}, long)
    result = run(agent='cmd:printf %s "$IFEVALCODE_PROMPT"')
    assert replies()["a"].text == prompt
    assert outcomes()["long"] == "error"
    assert "may have 128,000 bytes, not 130,000" in said(result)


def test_no_agent_starts_while_a_probe_fails(project, model, run):
    write_samples(project.path, "a", setup="exit 7")
    assert run().ret == 3
    assert not model.requests


def test_a_hook_adds_an_agent(project, run, ifevalcode):
    (declaration,) = examples("docs/agents.md", "python")
    project.write("conftest.py", declaration)
    project.write("mender.py", TINY_AGENT["agent_file"].read_text() + "open('.mender.db', 'w')\n")
    write_samples(project.path, "a")
    assert run(agent="mender").ret == 0
    assert [*replies()["a"].files] == ["calc/__init__.py"]
    status, words = ifevalcode("doctor", "--agent=mender", "--plugin=conftest")
    assert status == 0
    assert "mender ok in" in words


def test_the_doctor_quotes_an_agent_that_does_not_start(ifevalcode):
    status, words = ifevalcode("doctor", "--agent=cmd:echo no licence; exit 9")
    assert status == 3
    assert "status 9" in words
    assert "no licence" in words


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"agent": "codx"}, "did you mean 'codex'"),
        ({"agent": "codex@latest"}, "'latest' is not one whole version"),
        ({"agent": "codex@1"}, "'1' is not one whole version"),
        ({"agent": "cmd: "}, "give the agent's command"),
        ({"agent_file": "absent.py"}, "absent.py"),
        ({"agents_md": "absent.md"}, "absent.md"),
        ({"agents_md": "repo/AGENTS.md", "no_agents_md": True}, "give only one"),
        ({"agent": None}, "agent-file needs --ifevalcode-agent"),
        ({"model": None}, "--ifevalcode-agent needs --ifevalcode-model"),
        ({"agent_max_cost": 1}, "agent-max-cost: the price of openai/scripted is not known"),
    ],
)
def test_bad_options_are_refused(project, run, settings, words):
    write_samples(project.path, "a")
    result = run(**settings)
    assert result.ret == 4
    assert words in said(result)
