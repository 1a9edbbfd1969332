"""What an agent can reach, and what is left of it when a run stops."""

import random
import signal

import pytest

from tests.agents.support import (
    KEY,
    MEND,
    by_sample,
    outcomes,
    replies,
    results_in,
    running,
    write_samples,
)
from tests.background import child_process, wait_until
from tests.chat_server import ChatServer, error
from tests.project import said
from tests.repository import MENDED, commit, git
from tests.scripted_model import Shell


@pytest.fixture
def long_time():
    """A number of seconds by which a test finds its own `sleep`."""
    return f"600.{random.SystemRandom().randrange(10**9)}"


def test_it_has_only_its_workspace_and_its_port(project, model, run, sandbox_settings):
    write_samples(project.path, "a")
    first = git(project.path / "repo", "rev-parse", "HEAD").strip()
    later = commit(project.path / "repo", {"calc/__init__.py": MENDED + "# from the future\n"})
    # The two commits share an environment, which is built on the later one.
    write_samples(
        project.path, {"id": "a", "commit": first}, {"id": "b"}, setup="true", reference=None
    )
    private = project.write("private.txt", "the host's own")
    with ChatServer(lambda request: "The second listener") as second:

        def post(url):
            code = f"import urllib.request as u; print(u.urlopen('{url}', b'{{}}').status)"
            return f'python -c "{code}"'

        looks = {
            "environment": "env; cat /proc/[0-9]*/environ | tr '\\0' '\\n'",
            "files": "grep -rhs -e 'hidden tes[t]' -e '2 [*] x' -e 'the futur[e]' . /tmp; ls -A",
            "home": "ls -A ~",
            "history": f"git rev-list --all --count; git cat-file -t {later}; git fsck",
            "host": f"cat {private}; ls {project.path}",
            "second": post(second.url),
            "provider": post(model.url),
            "port": post("$OPENAI_BASE_URL/messages/count_tokens"),
        }
        model.script = [*map(Shell, looks.values()), MEND, "Done."]
        assert run("-k", "python-b", agent="cmd:true", **sandbox_settings).ret == 0
        assert run("-k", "python-a", **sandbox_settings).ret == 0

    seen = dict(zip(looks, results_in(replies()["a"]), strict=False))
    assert "OPENAI_API_KEY=ifevalcode-stand-in" in seen["environment"]
    assert {*seen["files"].split()} == {".git", ".gitignore", "AGENTS.md", "calc", "tests"} | {
        "pyproject.toml"
    }
    assert seen["home"] == ""
    assert "dangling" not in seen["history"]
    assert seen["history"].startswith("1\n")
    assert "fatal" in seen["history"]
    assert seen["host"].count("No such file") == 2
    assert "Connection refused" in seen["second"]
    assert "Connection refused" in seen["provider"]
    assert seen["port"] == "200"
    assert not second.requests
    assert {headers["authorization"] for headers in model.headers} == {f"Bearer {KEY}"}
    stored = [path for path in project.path.rglob("*.json*") if path.is_file()]
    assert not any(KEY in path.read_text() for path in stored)


def test_a_401_is_no_score_whatever_the_agent_makes_of_it(project, model, run, long_time):
    write_samples(project.path, "refused", "asleep")

    def refuse(request):
        wait_until(lambda: running(long_time))
        return error(401, "no such key")

    model.script = by_sample(refused=[MEND, refuse], asleep=[MEND, Shell(f"sleep {long_time}")])
    result = run(agent="cmd:tiny_agent.py; exit 0")

    assert result.ret == 3
    assert {*outcomes().values()} == {"error"}
    assert "No scores" in said(result)
    assert not running(long_time)
    assert not [*project.path.glob(".ifevalcode-cache/turns/*/*")]


def test_a_spent_budget_is_no_score_and_the_next_run_goes_on(project, model, run, long_time):
    write_samples(project.path, *"abc")
    model.script = [MEND, Shell(f"setsid sleep {long_time} > /dev/null 2>&1 &"), "Done."]

    result = run(max_total_tokens=70)  # each agent takes 45

    assert result.ret == 3
    assert outcomes() == {"a": "passed", "b": "error"}
    assert "max-total-tokens=70 was reached" in said(result)
    assert "No scores" in said(result)
    assert len(model.requests) == 5
    assert not running(long_time)
    assert "1 from the cache" in said(run(max_total_tokens=100))
    assert {*outcomes().values()} == {"passed"}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_agents_end_with_the_controller(project, usual, long_time, ending):
    write_samples(project.path, "a", "b")
    agent = f"cmd:{MEND.command}; setsid sleep {long_time} & sleep {long_time}"
    command = project.command(**usual | {"agent": agent})
    with child_process(command, cwd=project.path) as controller:
        wait_until(lambda: len(running(long_time)) == 4)
        controller.send_signal(ending)
        assert controller.wait(60) == (2 if ending == signal.SIGINT else -ending)
        wait_until(lambda: not running(long_time))

    assert not [*project.path.glob(".ifevalcode-cache/turns/*/*")]
    assert not (project.path / "run.jsonl").exists() or not outcomes()
