"""Rules that are named, left unstated, or asked for only once an answer has broken them."""

import json

import pytest

from pytest_ifevalcode import InputError, Judge
from tests.chat_server import ChatServer
from tests.project import LOOPING, RIGHT, WRONG, said, statuses, write_lines
from tests.repository import BUGGY, MENDED, whole, write_samples

TESTS = "def check_correctness():\n    assert double(2) == 4\n"
WRONG_LOOP = LOOPING.replace("2 *", "3 *")
ANSWERS = {
    "fine": [RIGHT],
    "mute": ["I would rather not."],
    "obeys": [LOOPING, RIGHT],
    "refuses": [LOOPING, LOOPING],
    "breaks": [LOOPING, WRONG],
    "was-wrong": [WRONG_LOOP, WRONG],
}
RULES = """
- no-loops
- pattern: {name: secret, forbid: double, stated: false}
"""


def answer(request):
    messages = request["messages"]
    return ANSWERS[messages[0]["content"].split()[0]][len(messages) // 2]


def test_a_rule_is_asked_for_only_where_it_was_broken(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
    samples = [{"id": id, "language": "python", "prompt": id, "tests": TESTS} for id in ANSWERS]
    write_lines(project.path / "samples.jsonl", samples)
    project.write("rules.yaml", RULES)
    with ChatServer(answer) as server:
        settings = {"model": "openai/stand-in", "api_base": server.url, "rules": "rules.yaml"}
        settings |= {"follow_up": True, "results": "out.jsonl"}
        floors = ["follow_up_obeyed=75", "follow_up_broke_tests=34", "correctness=66"]
        result = project.run_here("-n2", fail_under=floors, **settings)
        asked = [[each["content"] for each in sent["messages"]] for sent in server.requests]

        assert result.ret == 0
        for figure in ("obeyed is 75.0%", "broke_tests is 33.3%", "correctness is 66.7%"):
            assert figure in said(result)
        assert sorted(map(len, asked)) == [1] * 6 + [3] * 4
        assert not any("loop" in each[0] or "double" in each[0] + each[-1] for each in asked)
        assert all("loop" in each[2] for each in asked if len(each) == 3)
        found = statuses(project.path / "out.jsonl")
        follow_up = "instruction[python-{}-after-no-loops-turn2-no-loops]"
        assert [found[follow_up.format(id)] for id in ANSWERS] == [
            *("skipped", "skipped", "passed", "failed", "passed", "passed")
        ]

        # One item alone, and a baseline whose checks have changed, need no new call.
        alone = f"ifevalcode::test_{follow_up.format('obeys')}"
        assert project.run_here(alone, **settings | {"results": None}).ret == 0
        write_lines(project.path / "samples.jsonl", [s | {"tests": TESTS + "#"} for s in samples])
        assert project.run_here(compare="out.jsonl", **settings | {"results": None}).ret == 0
        assert len(server.requests) == 10


def test_a_follow_up_builds_on_the_first_edit(project):
    rules = [{"pattern": {"name": "no-todo", "forbid": "TODO"}}, {"max-changed-lines": 9}]
    unused = dict.fromkeys(("run", "hidden", "report", "reference", "tools"))
    path = write_samples(project.path, [{"id": "a", "rules": rules}], **unused)
    edits = [{"calc/__init__.py": MENDED, "notes": "TODO"}, {"calc/__init__.py": BUGGY}]
    replies = [{"id": "a", "turn": n, "reply": whole(each)} for n, each in enumerate(edits, 1)]
    write_lines(project.path / "replies.jsonl", replies)
    project.run_here(dataset=path, model="replay:replies.jsonl", follow_up=True, results="o.jsonl")
    assert statuses(project.path / "o.jsonl") == {
        "instruction[python-a-no-todo]": "failed",
        "instruction[python-a-max-changed-lines]": "passed",
        "instruction[python-a-after-no-todo-turn2-no-todo]": "failed",
        "instruction[python-a-after-max-changed-lines-turn2-max-changed-lines]": "skipped",
    }


def test_a_linter_that_does_not_work_costs_no_call(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
    project.samples(RIGHT)
    project.write("rules.yaml", "- command: {name: lint, run: 'nolinter {files}'}")
    with ChatServer(answer) as server:
        result = project.run_here(model="openai/stand-in", api_base=server.url, rules="rules.yaml")
    assert (result.ret != 0, server.requests) == (True, [])
    assert "the rule lint does not work" in said(result)


def prompt_with(*rules, **settings):
    with Judge(**settings) as judge:
        sample = judge.sample({"language": "python", "prompt": "Do.", "rules": list(rules)})
        return json.dumps(sample.messages())


def test_only_stated_rules_reach_the_prompt():
    one, other = ({"pattern": {"name": word, "forbid": word}} for word in ("alpha", "beta"))
    other["pattern"]["stated"] = False
    prompt = prompt_with(one, other, {"no-loops": {"stated": False}})
    assert ("alpha" in prompt, "beta" in prompt, "loop" in prompt) == (True, False, False)


@pytest.mark.parametrize(
    ("rules", "settings", "cause"),
    [
        ([{"pattern": "a"}, {"pattern": "b"}], {}, "give each its own 'name'"),
        ([{"pattern": {"name": "No-Loops", "forbid": "a"}}, "no-loops"], {}, "given twice"),
        (["tests-added"], {}, "only for a sample that has a 'repo'"),
        ([{"command": {"run": "cat .env", "inputs": ".env"}}], {}, "not hidden"),
        ([{"no-loops": {"stated": False}}], {"follow_up": True}, "no sample has a rule"),
    ],
)
def test_refusals(rules, settings, cause):
    with pytest.raises(InputError, match=cause):
        prompt_with(*rules, **settings)
