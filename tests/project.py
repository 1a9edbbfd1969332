"""A user's project in a scratch folder, and small samples whose verdicts are known."""

import json
import sys
from pathlib import Path

import pytest

import pytest_ifevalcode

PACKAGE = Path(pytest_ifevalcode.__file__).parent
FIXTURES = Path(__file__).parent.parent / "fixtures"

RIGHT = "```python\ndef double(x):\n    return 2 * x\n```"
WRONG = "```python\ndef double(x):\n    return 3 * x\n```"
"""It follows the instruction."""
LOOPING = "```python\ndef double(x):\n    for _ in 'a':\n        return 2 * x\n```"
"""It is correct."""


def row(id, reply=RIGHT, **fields):
    """An IFEvalCode sample, with its reply as in the authors' output files."""
    return {
        "id": id,
        "programming_language": "python",
        "english_question": f"Task {id}: write double(x), with no loop.",
        "entry_point": ["double"],
        "check_correctness": "def check_correctness():\n    assert double(2) == 4\n",
        "check_instruction": (
            "def check_instruction(response):\n    assert 'for ' not in response, 'it has a loop'\n"
        ),
        "english_response": reply,
        **fields,
    }


def write_lines(path, rows):
    path.write_text("".join(json.dumps(each) + "\n" for each in rows), encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def statuses(path):
    """From a results file, by node id without its module."""
    return {
        line["item"].removeprefix("ifevalcode::test_"): line["status"]
        for line in read_lines(path)[1:]
    }


def options(**settings):
    """As on the command line: max_drop=2 is --ifevalcode-max-drop=2."""
    return [
        f"--ifevalcode-{name.replace('_', '-')}" + ("" if each is True else f"={each}")
        for name, value in settings.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]


class Project:
    def __init__(self, pytester, capsys):
        self.pytester, self.path, self._capsys = pytester, pytester.path, capsys

    def samples(self, *replies, name="samples.jsonl"):
        """One sample for each reply, with ids from 1."""
        return write_lines(self.path / name, [row(n, each) for n, each in enumerate(replies, 1)])

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")
        return self.path / name

    def command(self, *arguments, **settings):
        defaults = {"dataset": "samples.jsonl", "model": "replay:samples.jsonl"}
        return [sys.executable, "-m", "pytest", *arguments, *options(**defaults | settings)]

    def run(self, *arguments, **settings):
        return self.pytester.run(*self.command(*arguments, **settings), timeout=900)

    def run_here(self, *arguments, **settings):
        """With this process as the controller: a new one takes seconds, most for litellm."""
        self._capsys.readouterr()
        status = pytest.main(self.command(*arguments, **settings)[3:])
        out, err = self._capsys.readouterr()
        print(out, err)
        return pytest.RunResult(status, out.splitlines(), err.splitlines(), 0)

    def collected(self, *arguments, **settings):
        return nodeids_in(self.run_here("--collect-only", "-q", *arguments, **settings))


def nodeids_in(result):
    return [line for line in result.outlines if "::" in line]


def said(result):
    """All of a command's output, whatever the terminal's width made of it."""
    return words_of("\n".join([*result.outlines, *result.errlines]))


def words_of(output):
    """Leave out the layout, which includes the bar before the further lines of a message."""
    return " ".join(output.replace("\n  |", "\n").split())
