"""Whole runs against a chat server on loopback."""

import os
import re
import signal
import subprocess
import threading
from collections import Counter

import pytest

from tests.chat_server import ChatServer, completion, error
from tests.project import RIGHT, WRONG, read_lines, row, said, write_lines

KEY = "sk-test-0123456789abcdefghij"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatServer(lambda request: RIGHT) as server:
        server.settings = {"model": "openai/stand-in", "api_base": server.url}
        yield server


def tasks(requests):
    return Counter(
        re.search(r"Task (\d+)", each["messages"][-1]["content"])[1] for each in requests
    )


def cached_replies(project):
    return len(list(project.path.glob(".ifevalcode-cache/replies/*/*.json")))


def test_200_samples_make_200_calls_and_a_rerun_none(project, server):
    project.samples(*[None] * 200)
    server.answer = lambda request: completion(RIGHT, delay=0.05)
    first = project.run("-n", "2", **server.settings, max_connections=8)
    first.assert_outcomes(passed=400)
    assert tasks(server.requests) == Counter(map(str, range(1, 201)))
    assert 2 < server.peak <= 8
    again = project.run("-n", "2", **server.settings)
    again.assert_outcomes(passed=400)
    assert len(server.requests) == 200
    assert "200 from the cache, 0 model calls" in said(again)


def test_only_what_is_selected_is_fetched_with_the_settings_and_no_key_is_kept(project, server):
    spy = "```python\nimport os\nprint(os.environ)\ndef double(x): return 2 * x\n```"
    server.answer = lambda request: completion(spy, finish="length")
    rows = [row(n, chinese_question=f"Task {n} 加倍") for n in (1, 2)]
    write_lines(project.path / "samples.jsonl", rows)
    project.write("system.txt", "Be brief.\n")
    settings = server.settings | {
        "question_language": "chinese",
        "system_prompt": "system.txt",
        "temperature": 0.7,
        "max_tokens": 99,
        "param": "seed=5",
    }
    assert len(project.collected(**settings)) == 4
    result = project.run_here("-k", "python-2", **settings, save="run.jsonl", html="report.html")
    (request,) = server.requests
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    assert request["messages"][1]["content"].startswith("Task 2 加倍")
    assert (request["temperature"], request["max_tokens"], request["seed"]) == (0.7, 99, 5)
    assert "1 truncated" in said(result)
    files = [path for path in project.path.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("send", "stop"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGTERM), (os.kill, signal.SIGTERM)],
    ids=["ctrl-c", "sigterm-to-all", "sigterm-to-one"],
)
def test_after_a_signal_only_what_is_missing_is_fetched(project, server, workers, send, stop):
    project.samples(*[None] * 30)
    stalled, released = threading.Event(), threading.Event()

    def answer(request):
        if len(server.requests) > 12:
            stalled.set()
            released.wait()
        return RIGHT

    server.answer = answer
    settings = server.settings | {"max_connections": 1, "fail_under": "correctness=1"}
    with subprocess.Popen(
        project.command(*workers, **settings, save="run.jsonl"),
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            assert stalled.wait(300)
            send(process.pid, stop)
            assert process.wait(120) == 2
        finally:
            process.kill()
            released.set()
    assert cached_replies(project) == 12
    assert read_lines("run.jsonl")
    server.requests.clear()
    assert project.run_here(*workers, **settings).ret == 0
    assert len(server.requests) == 18


def test_a_killed_worker_is_an_error_and_costs_no_second_call(project, server):
    project.samples(*[None] * 12)
    killer = project.write(
        "conftest.py",
        "import os\n"
        "def pytest_runtest_call(item):\n"
        "    if item.name == 'test_correctness[python-5]':\n"
        "        os.kill(os.getpid(), 9)\n",
    )
    settings = server.settings | {"fail_under": "correctness=1"}
    assert project.run("-n", "2", **settings).ret == 3
    killer.unlink()
    assert project.run("-n", "2", **settings).ret == 0
    assert tasks(server.requests) == Counter(map(str, range(1, 13)))


def test_a_401_stops_the_run_at_once_with_no_score(project, server, workers):
    project.samples(*[None] * 100)
    server.answer = lambda request: error(401, f"Incorrect API key provided: {KEY}")
    result = project.run_here(*workers, **server.settings, fail_under="correctness=0")
    assert result.ret == 3
    assert len(server.requests) <= 16
    assert result.parseoutcomes().get("errors", 1) < 50
    assert "401" in said(result)
    assert "No scores" in said(result)
    assert KEY not in said(result)
    assert cached_replies(project) == 0


def test_no_call_is_made_when_a_probe_fails(project, server):
    project.samples(None)
    result = project.run_here(**server.settings, memory=1)
    assert result.ret == 3
    assert "no model call was made" in said(result)
    assert server.requests == []


def test_a_token_limit_holds_across_workers_and_keeps_what_was_paid_for(project, server):
    project.samples(*[None] * 20)
    result = project.run_here("-n", "2", **server.settings, max_total_tokens=75)
    assert result.ret == 3
    assert len(server.requests) == cached_replies(project) == 5
    assert "limit" in said(result)


def test_four_draws_give_the_same_pass_at_k_from_the_cache(project, server):
    project.samples(None)
    draws = [WRONG, WRONG, WRONG, RIGHT]
    server.answer = lambda request: draws.pop()
    for offline in (None, True):
        result = project.run_here(**server.settings, epochs=4, offline=offline, save="run.jsonl")
        assert re.search(r"pass@1 \S+ \S+ \S+ 25.0% .*?pass@2 \S+ \S+ \S+ 50.0% ", said(result))
        assert {line["epoch"] for line in read_lines(project.path / "run.jsonl")[1:]} == {
            1,
            2,
            3,
            4,
        }
    assert len(server.requests) == 4
