"""One small task in each language: `add` of two numbers. A wrong answer subtracts."""

import pytest

from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.engine.judge import verdict_on
from pytest_ifevalcode.samples.instruction import InstructionScript
from pytest_ifevalcode.samples.tests import CorrectnessTests

RIGHT = {
    "python": "def add(a, b):\n    return a + b\n",
    "cpp": "int add(int a, int b) { return a + b; }\n",
    "java": "public class Solution { static int add(int a, int b) { return a + b; } }\n",
    "csharp": "public class Solution { public static int add(int a, int b) { return a + b; } }\n",
    "javascript": "function add(a, b) { return a + b; }\n",
    "typescript": "function add(a: number, b: number): number { return a + b; }\n",
    "php": "function add($a, $b) { return $a + $b; }\n",
    "shell": "add() { echo $(($1 + $2)); }\n",
}
WRONG = {language: code.replace("+", "-") for language, code in RIGHT.items()}

_CHECKS = {
    "python": "def check_correctness():\n    %s\n",
    "cpp": "void check_correctness() { %s }\n",
    "java": "class TestCases { static void checkCorrectness() throws Exception { %s } }\n",
    "csharp": "class CheckCorrectness { static bool check_correctness() { %s } }\n",
    "javascript": "function check_correctness() { %s }\n",
    "typescript": "function check_correctness() { %s }\n",
    "php": "function check_correctness() { %s }\n",
    "shell": "check_correctness() {\n%s\n}\n",
}
_ASSERTIONS = {
    "python": "assert add(2, 3) == 5",
    "cpp": "assert(add(2, 3) == 5);",
    "java": "assert Solution.add(2, 3) == 5;",
    "csharp": "Debug.Assert(Solution.add(2, 3) == 5); return true;",
    "javascript": "assert.strictEqual(add(2, 3), 5);",
    "typescript": "assert.strictEqual(add(2, 3), 5);",
    "php": "assert(add(2, 3) === 5);",
    "shell": '[ "$(add 2 3)" = 5 ] || return 1',
}

each_language = pytest.mark.parametrize("language", RIGHT)


def check_of(language, body=None):
    return _CHECKS[language] % (body or _ASSERTIONS[language])


def fenced(language, code):
    return f"```{language}\n{code.rstrip()}\n```\n"


def judge_reply(sandbox, language, reply, source=None, kind="correctness"):
    source = check_of(language) if source is None else source
    made = CorrectnessTests if kind == "correctness" else InstructionScript
    verifier = made(source, language=language, entry_points=["add"])
    return verdict_on(verifier, Submission(reply), Context(sandbox))


def judge_code(sandbox, language, code, check=None):
    return judge_reply(sandbox, language, fenced(language, code), check)


def assert_outcome(verdict, expected):
    """`expected` is "passed", or the reason, so that nothing fails for the wrong cause."""
    assert (verdict.reason or verdict.status) == expected, f"{verdict.detail}\n{verdict.output}"


def table(rows):
    """Parameters from {expected outcome: {name: code, or (code, check)}}."""
    return pytest.mark.parametrize(
        ("expected", "code", "check"),
        [
            pytest.param(expected, *(row if isinstance(row, tuple) else (row, None)), id=name)
            for expected, named in rows.items()
            for name, row in named.items()
        ],
    )


class Altered:
    """The real sandbox, with each job changed on its way there."""

    def __init__(self, sandbox, change):
        self.ask = lambda job: sandbox.ask(change(job))
        self.run = lambda job: sandbox.run(change(job))
