"""--ifevalcode-epochs=auto and --ifevalcode-estimate, in whole runs."""

import random
import re
from collections import Counter

import pytest

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.runs.file import read_run
from tests.chat_server import ChatServer, completion
from tests.plugin.test_against import HARM, PullRequest
from tests.project import RIGHT, WRONG, said

# The model called "worse" breaks two samples, and slips once in a third.
CONFTEST = f"""
import os, pathlib, signal, time
from pytest_ifevalcode.core.errors import Fault

def pytest_ifevalcode_model(name):
    def complete(request):
        trouble = pathlib.Path("trouble").read_text() if request.epoch == 3 else ""
        if trouble == "error":
            raise Fault("the provider is down")
        if trouble == "interrupt" and request.case.id == "1":
            os.kill(os.getpid(), signal.SIGINT)
        if trouble == "interrupt":
            time.sleep(0.5)
            raise Fault("it was interrupted")
        with open("calls.log", "a") as log:
            log.write(request.case.id + "\\n")
        is_broken = name == "worse" and request.case.id in ("1", "2")
        is_fluke = name == "worse" and (request.case.id, request.epoch) == ("3", 1)
        return {WRONG!r} if is_broken or is_fluke else {RIGHT!r}
    return complete
"""


def test_auto_draws_only_the_suspects_again_and_survives_errors_and_interruptions(project, capsys):
    project.samples(*[None] * 6)
    project.write("conftest.py", CONFTEST)

    def run(*arguments, trouble="", here=True, **settings):
        project.write("trouble", trouble)
        log = project.write("calls.log", "")
        start = project.run_here if here else project.run
        result = start("-k", "correctness", *arguments, epochs="auto", **settings)
        return result, Counter(log.read_text().split())

    result, calls = run(model="sound", save="base.jsonl")
    assert calls == dict.fromkeys("123456", 5)
    assert read_run(project.path / "base.jsonl").epochs == 5

    gate = {"model": "worse", "compare": "base.jsonl", "save": "run.jsonl"}
    result, calls = run(**gate, trouble="error")
    assert result.ret == 3
    assert "the provider is down" in said(result)
    assert calls == {"1": 2, "2": 2, "3": 2, "4": 1, "5": 1, "6": 1}

    result, calls = run(**gate, trouble="interrupt", here=False)
    assert (result.ret, calls) == (2, {})
    assert not read_run(project.path / "run.jsonl").complete

    result, calls = run("-n", "2", **gate, here=False, html="page.html", markdown="page.md")
    assert result.ret == 1
    assert calls == {"1": 3, "2": 3, "3": 1}
    result.assert_outcomes(passed=3, failed=4)
    verdict = r"correctness dropped[^.]* 2 samples broke and none [^.]*not noise"
    assert re.search(verdict, said(result))
    assert re.search(r"correctness +50\.0%", result.stdout.str())

    result, calls = run(**gate)
    assert (result.ret, calls) == (1, {})
    assert main(["compare", "base.jsonl", "run.jsonl"]) == 1
    assert re.search(verdict, " ".join(capsys.readouterr().out.split()))


def test_auto_draws_both_sides_against_a_commit_and_the_estimate_counts_them(project):
    change = PullRequest(project)
    result, calls = change.gate({"AGENTS.md": f"{HARM}\n"}, epochs="auto", estimate=True)
    assert (result.ret, calls) == (0, [])
    assert "Estimate: 4 to 20 draws, an unknown price" in said(result)
    result, calls = change.run(epochs="auto")
    assert (result.ret, Counter(calls)) == (1, {"harmed": 10, "sound": 10})
    assert "dropped as 2 samples broke" in said(result)


def test_the_bill_falls_within_the_estimate(project, monkeypatch, runs=1):
    """Raise `runs` for a fuller check. Each costs a second or two."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdefghij")
    rng = random.Random(0)

    def answer(request):
        tokens = (round(rng.lognormvariate(8, 0.5)), round(rng.lognormvariate(6, 0.7)))
        response = completion(RIGHT, tokens=tokens)
        cached = round(tokens[0] * rng.choice([0, 0.5, 0.8]))
        response.body["usage"]["prompt_tokens_details"] = {"cached_tokens": cached}
        return response

    project.samples(*[None] * 20)
    with ChatServer(answer) as server:
        paid = {"model": "openai/stand-in", "api_base": server.url, "price": "3,15,0.3"}
        result = project.run_here("-n", "2", "-k", "correctness", **paid, estimate=True)
        assert (result.ret, server.requests) == (0, [])
        assert "no earlier reply" in said(result)
        project.run_here("-k", "correctness", **paid, epochs=2, save="base.jsonl")

        for revision in range(runs):
            gate = paid | {"revision": revision, "compare": "base.jsonl", "epochs": 1}
            before = len(server.requests)
            result = project.run_here("-k", "correctness", **gate, estimate=True)
            assert (result.ret, len(server.requests)) == (0, before)
            assert "those in the baseline" in said(result)
            low, high = re.search(r"Estimate: 20 draws, \$(\S+) to \$(\S+),", said(result)).groups()
            project.run_here("-k", "correctness", **gate, save="run.jsonl")
            bill = read_run(project.path / "run.jsonl").usage.cost
            assert float(low) < bill < float(high) < 8 * float(low)

        result = project.run_here("-k", "correctness", **gate, estimate=True)
        assert "no draws to pay for (20 draws" in said(result)


@pytest.mark.parametrize("line", ["ifevalcode_estimate = true", "addopts = --ifevalcode-estimate"])
def test_an_ini_file_cannot_turn_every_run_into_an_estimate(project, line):
    project.samples(RIGHT)
    project.write("pytest.ini", f"[pytest]\n{line}\n")
    result = project.run_here()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "on the command line only" in said(result)
