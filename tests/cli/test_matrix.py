"""Several models and prompts in one command."""

import signal
import subprocess
import sys

import pytest

from pytest_ifevalcode.runs.file import read_run
from tests.background import child_process
from tests.chat_server import ChatServer
from tests.project import RIGHT, WRONG

# One that starts quickly, for the tests that are not about a provider.
OWN_MODEL = f"""
from pytest_ifevalcode import Reply

def pytest_ifevalcode_model(name):
    def complete(request):
        assert name != "down"
        return Reply({RIGHT!r}, input_tokens=1, output_tokens=1, cost=1)
    return complete
"""
SAMPLES = "--dataset=samples.jsonl"


@pytest.fixture(autouse=True)
def files(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    project.samples(RIGHT, RIGHT)
    project.write("terse.md", "Be terse.")
    project.write("kind.md", "Be kind.")


def test_three_models_by_two_prompts_and_again_for_nothing(project, ifevalcode):
    def answer(body):
        is_terse = body["messages"][0]["content"] == "Be terse."
        return RIGHT if body["model"] == "big" or (body["model"] == "mid" and is_terse) else WRONG

    ini = "ifevalcode_compare = absent.jsonl\nifevalcode_xfail = true\nifevalcode_html = own.html"
    project.write("pytest.ini", f"[pytest]\nifevalcode_dataset = samples.jsonl\n{ini}")
    with ChatServer(answer) as server:
        command = [
            *("matrix", f"--api-base={server.url}", "--price=100,200", "--save=runs"),
            *("--model=openai/small", "--model=openai/mid", "--model=openai/big --price=1000,2000"),
            *("--system-prompt=terse.md", "--system-prompt=kind.md", "--html=all.html"),
        ]
        status, first = ifevalcode(*command)
        assert (status, len(server.requests)) == (0, 12)
        status, again = ifevalcode(*command)
        assert (status, len(server.requests)) == (0, 12)
    assert "$0.0960, in 12 model calls" in first
    assert "$0.00, in 0 model calls" in again
    table = first.partition("12 model calls")[2].partition("ifevalcode: run 1")[0]
    assert table == again.partition("0 model calls")[2].partition("ifevalcode: run 1")[0]
    assert (first.count("Estimate: 2 draws"), again.count("Estimate:")) == (6, 0)
    assert "openai/mid, terse.md 100.0% best $0.0020 $0.0020" in table
    assert "openai/big, kind.md 100.0% +0.0" in table
    assert "$0.0200 $0.0200" in table
    assert "openai/mid, kind.md 0.0% -100.0" in table
    assert read_run(project.path / "runs/openai-mid-kind.md.jsonl").name == "openai/mid, kind.md"
    assert "openai/small" in (project.path / "all.html").read_text()
    assert not (project.path / "own.html").exists()


def test_a_run_with_an_error_has_no_score_and_the_rest_go_on(project, ifevalcode):
    project.write("conftest.py", OWN_MODEL)
    status, text = ifevalcode("matrix", SAMPLES, "--model=down", "--model=up", "-k", "correctness")
    assert status == 3
    assert "down: No scores" in text
    assert "up 100.0% best" in text


def test_the_cost_limit_is_the_whole_commands(project, ifevalcode):
    project.write("conftest.py", OWN_MODEL)
    project.write("pytest.ini", "[pytest]\nifevalcode_system_prompt = kind.md")
    prompts = ["--system-prompt=none", "--system-prompt=terse.md"]
    status, text = ifevalcode("matrix", SAMPLES, "--model=m", *prompts, "--max-cost=3", "-o", "r")
    assert status == 3
    assert "$3.00" in text
    assert read_run(project.path / "r/no-system-prompt.jsonl").model["system_prompt"] is None


def test_one_model_twice_is_told_apart_without_its_keys(project, ifevalcode):
    project.write("conftest.py", OWN_MODEL)
    models = [
        "--model=m --param=effort=low --api-base=http://me:hunter2hunter2@localhost",
        "--model=m --temperature=0.5",
    ]
    status, text = ifevalcode("matrix", SAMPLES, *models, "--", "--ifevalcode-limit=1")
    assert status == 0
    assert "1 sample" in text
    assert "m effort=low 100.0%" in text
    assert "m temperature=0.5 100.0%" in text
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--system-prompt=absent.md", "no file at absent.md"),
        ("--guidance=absent", "no folder at absent"),
        ("--model=b --price=1", "INPUT,OUTPUT"),
        ("--model=b --prize=1,2", "did you mean 'price'"),
        ("--model= ", "it is empty"),
        ("--html=terse.md", "uses that file already"),
        ("--save=terse.md", "cannot be written"),
        ("--compare=baseline.jsonl", "--compare"),
    ],
)
def test_a_slip_is_refused_before_any_run(ifevalcode, argument, cause):
    status, text = ifevalcode("matrix", "--model=a", "--system-prompt=terse.md", argument)
    assert status == 4
    assert cause in text
    assert "run 1 of" not in text


@pytest.mark.parametrize(("arguments", "status"), [(["--dataset=absent"], 4), (["-k", "none"], 5)])
def test_pytests_refusal_ends_the_command(ifevalcode, arguments, status):
    models = ["--model=replay:samples.jsonl", "--model=other"]
    found, text = ifevalcode("matrix", SAMPLES, *models, *arguments)
    assert found == status
    assert "run 2 of" not in text


def test_sigterm_stops_the_run_and_starts_no_other(project):
    project.write(
        "conftest.py",
        "import os, time\n"
        "def pytest_ifevalcode_model(name):\n"
        "    return lambda request: os.write(2, b'asked\\n') and time.sleep(600)\n",
    )
    code = "import sys, pytest_ifevalcode.cli as cli; sys.exit(cli.main())"
    command = [sys.executable, "-c", code, "matrix", SAMPLES, "--model=slow", "--model=other"]
    with child_process(command, stderr=subprocess.PIPE, text=True) as process:
        assert "asked\n" in process.stderr
        process.send_signal(signal.SIGTERM)
        assert "run 2 of" not in process.stderr.read()
        assert process.wait(120) == 2


def test_a_completion_fixture_is_not_passed_over(project, ifevalcode):
    project.write("conftest.py", "def ifevalcode_completion(): ...")
    status, text = ifevalcode("matrix", SAMPLES, "--model=reference")
    assert status == 4
    assert "conftest.py" in text
    assert "pytest_ifevalcode_model" in text


def test_of_two_models_given_to_pytest_the_last_counts(project):
    result = project.run(model=["absent", "replay:samples.jsonl"])
    assert result.ret == 0
    assert "only the last counts: replay:samples.jsonl" in result.stderr.str()
