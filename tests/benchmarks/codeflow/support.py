"""Small original problems in the authors' format."""

from pytest_ifevalcode.benchmarks.codeflow import CodeFlow
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.row import make_row
from pytest_ifevalcode.core.text import fence_code
from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.engine.judge import verdict_on


def part(name, *tests, depth=0, dependencies=(), **fields):
    return {
        "name": name,
        "statement": f"Write {name}.",
        "depth": depth,
        "dependencies": list(dependencies),
        "test_code": [{"input": given, "output": expected} for given, expected in tests],
        **fields,
    }


def comp(*parts, id="1A", **fields):
    return {
        "problem-id": id,
        "problem-description": f"The story of {id}.",
        "overall-turns": len(parts),
        "overall-depth": max(each["depth"] for each in parts) + 1,
        "subproblems": list(parts),
        **fields,
    }


def repo(*parts, **fields):
    return comp(*parts, domain="Basic", **fields)


def rows(*problems):
    return [make_row(each, f"data.json, entry {n}") for n, each in enumerate(problems, 1)]


def cases(*problems, **settings):
    return list(CodeFlow().cases(rows(*problems), Settings.of(**settings).samples))


def block(code):
    return fence_code(code, "python")


def judged(sandbox, problem, *codes, **settings):
    """The verdict on the turn that the last of the codes answers."""
    check = cases(problem, **settings)[0].checks[len(codes) - 1]
    *earlier, text = map(block, codes)
    return verdict_on(check.verifier, Submission(text, earlier=earlier), Context(sandbox))


DOUBLE = "def double(x):\n    return 2 * x\n"
SOLVE = "def solve():\n    input()\n    for w in input().split():\n        print(double(int(w)))\n"
DOUBLING = comp(
    part("double", ("(4,)", "8"), ("(-1)", "-2"), depth=1),
    part(
        "solve", ("['2\\n1 2']", "2\n4\n"), ("['1\\n7']", "14\n"), depth=0, dependencies=["double"]
    ),
)
