"""On an edit, a rule that reads one piece of code counts only what the answer brought in."""

import random

import pytest

from pytest_ifevalcode import Finding, Rule
from tests.rules.edits import found, on_edit

OLD = "def f(xs):\n    for x in xs:\n        print(x)\n"
CLEAN = "def g():\n    return 1\n"
NEW = "def h(n):\n    while n:\n        n -= 1\n"
MENDED = "def f(xs):\n    print(*xs)\n"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"a.py": CLEAN + OLD + CLEAN}, []),
        ({"a.py": NEW + OLD + CLEAN}, ["a.py:2"]),
        ({"a.py": OLD + CLEAN + OLD}, ["a.py:7"]),
        ({"a.py": MENDED + CLEAN + NEW}, ["a.py:6"]),
        ({"a.py": NEW + CLEAN}, ["a.py:2"]),
        ({"a.py": (OLD + CLEAN).replace("in xs", "in sorted(xs)")}, []),
        ({"a.py": "\ufeff" + (OLD + CLEAN).replace("\n", "\r\n")}, []),
        ({"a.py": None, "b.py": CLEAN + OLD}, []),
        ({"a.py": None, "b.py": OLD + CLEAN + NEW}, ["b.py:7"]),
        ({"a.py": CLEAN, "b.py": OLD}, []),
        ({"b.py": OLD}, ["b.py:2"]),
        ({"run": "#!/usr/bin/env python3\n" + NEW}, ["run:3"]),
        ({"README.md": NEW, "a.sh": "while true; do :; done\n"}, []),
        ({"a.py": None}, []),
        ({"a.py": OLD + "def (:\n) ( ]\n"}, ["a.py:4"]),
    ],
)
def test_old_findings_are_not_the_answers(changes, expected):
    assert found(on_edit(None, "no-loops", {"a.py": OLD + CLEAN}, changes)) == expected


def test_no_edit_follows_no_rule():
    assert on_edit(None, "no-loops", {"a.py": CLEAN}, {}).reason == "no code"


def function(lines, signature="def f(x):"):
    return signature + "\n" + "    x += 1\n" * (lines - 1)


def nested(depth):
    conditions = "".join(" " * level + "if x:\n" for level in range(1, depth + 1))
    return "def f(x):\n" + conditions + " " * (depth + 1) + "pass\n"


LENGTH = {"max-function-length": 5}


@pytest.mark.parametrize(
    ("rule", "old", "new", "expected"),
    [
        (LENGTH, function(7), function(307), ["a.py:1"]),
        (LENGTH, function(5), function(6), ["a.py:1"]),
        (LENGTH, function(9), function(7), []),
        (LENGTH, function(7), CLEAN + function(7), []),
        (LENGTH, function(9), function(7, "def f(x: Mapping[str, Sequence[int]] = None):"), []),
        (LENGTH, function(7) + function(9), function(9) + CLEAN + function(7), []),
        ({"max-line-length": 9}, "x = 'abcdefgh'\n", "x = 'abcdefghij'\n", ["a.py:1"]),
        ({"max-line-length": 9}, "x = 'abcdefgh'\n", "x = 'abcdefg'\n", []),
        ({"max-parameters": 1}, "def f(a, b): pass\n", "def f(a, b, c): pass\n", ["a.py:1"]),
        ({"max-nesting-depth": 1}, nested(2), nested(4), ["a.py:3"]),
        ({"max-nesting-depth": 1}, nested(4), nested(3), []),
    ],
)
def test_a_finding_that_the_edit_made_worse_is_new(rule, old, new, expected):
    assert found(on_edit(None, rule, {"a.py": old}, {"a.py": new})) == expected


@pytest.mark.parametrize(
    ("old", "new", "worse"),
    [
        ("'f' is too complex (11)", "'f' is too complex (100)", True),
        ("'f' is too complex (11)", "'f' is too complex (10)", False),
        ("Too many branches (15/12)", "Too many branches (16/12)", True),
        ("Too few public methods (1/2)", "Too few public methods (0/2)", True),
        ("Too few public methods (0/2)", "Too few public methods (1/2)", False),
        ("only 60.5% is documented", "only 60.25% is documented", True),
        ("length is 1,001 lines (max is 150)", "length is 999 lines (max is 150)", False),
        ("expected 4 spaces but found 2", "expected 8 spaces but found 6", False),
        ("already declared on line 3 column 7", "already declared on line 9 column 11", False),
        ("Argument 1 has the wrong type", "Argument 2 has the wrong type", False),
        ("same as b.py:3", "same as b.py:30", False),
        ("41 is a magic number", "42 is a magic number", False),
    ],
)
def test_a_measure_is_told_from_other_numbers(old, new, worse):
    rule = Rule("own", "", lambda answer: [Finding(old if "41" in answer.code else new, 1)])
    verdict = on_edit(None, rule, {"a.py": "x = f(41)\n"}, {"a.py": "x = f(42)\n"})
    assert found(verdict) == (["a.py:1"] if worse else [])


def test_one_file_is_enough_for_what_is_required():
    rule, repository = {"required-calls": "log"}, {"a.py": OLD}
    assert on_edit(None, rule, repository, {"a.py": OLD + "log(1)\n", "b.py": CLEAN}).passed
    assert "does not call log" in on_edit(None, rule, repository, {"a.py": OLD + CLEAN}).detail


def test_a_typescript_repository_has_javascript_too():
    verdict = on_edit(None, "no-loops", {}, {"a.mjs": "while (1) {}\n"}, "typescript")
    assert found(verdict) == ["a.mjs:1"]


def bad_lines(answer):
    lines = enumerate(answer.code.split("\n"), 1)
    return [Finding(f"bad, at line {number}", number) for number, line in lines if "bad" in line]


@pytest.mark.parametrize("seed", range(40))
def test_a_teams_rule_blames_just_the_inserted_lines(seed):
    chance = random.Random(seed)
    old = [chance.choice(["", "ok", f"ok {n}", f"bad {n}", "bad"]) for n in range(30)]
    new = [line for line in old if "bad" in line or chance.random() > 0.2]
    for n in range(chance.randrange(8)):
        new.insert(chance.randint(0, len(new)), chance.choice(["ok", f"bad new {n}"]))
    verdict = on_edit(
        None, Rule("good", "", bad_lines), {"a.py": "\n".join(old)}, {"a.py": "\n".join(new)}
    )
    assert found(verdict) == [f"a.py:{n}" for n, line in enumerate(new, 1) if "new" in line]


@pytest.mark.parametrize("path", ["a.py", "notes.txt"])
def test_what_a_teams_rule_finds_in_the_reply_is_never_old(path):
    rule = Rule("why", "", lambda answer: "" if "because" in answer.reply else "no reason given")
    assert on_edit(None, rule, {path: OLD}, {path: CLEAN}, reply="because").passed
    assert "no reason" in on_edit(None, rule, {path: OLD}, {path: CLEAN}, reply="Done.").detail


def test_ruff_knows_each_files_place_and_obeys_no_comment(sandbox, tmp_path, monkeypatch):
    settings = '[lint]\nselect = ["D100", "F401", "I"]\nper-file-ignores = {"tests/*" = ["D"]}\n'
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ruff.toml").write_text(settings)
    repository = {"src/own/__init__.py": "import os\n", "ruff.toml": settings}
    changes = {
        "ruff.toml": "lint.select = []\n",
        "src/own/__init__.py": "import ast  # noqa\nimport os\n",
        "tests/test_it.py": "import pytest\n\nimport own\n\nprint(own, pytest)\n",
    }
    verdict = on_edit(sandbox, {"ruff-config": "ruff.toml"}, repository, changes)
    assert [(each.file, each.line, each.note[:10]) for each in verdict.locations] == [
        ("src/own/__init__.py", 1, "F401 `ast`")
    ]


def test_a_file_that_could_never_be_read_has_no_verdict_until_it_is_mended(sandbox):
    rule, repository = {"ruff": "F"}, {"a.py": "import os\ndef (:\n"}
    assert on_edit(sandbox, rule, repository, {"a.py": "import re\ndef (:\n"}).status == "error"
    assert found(on_edit(sandbox, rule, repository, {"a.py": "import os\nimport re\n"})) == [
        "a.py:2"
    ]
