"""Rules that are named, left unstated, or asked for only once an answer has broken them."""

import json

import pytest

from pytest_ifevalcode import InputError, Judge
from tests.chat_server import ChatServer
from tests.project import LOOPING, RIGHT, WRONG, said, statuses, write_lines
from tests.repository import BUGGY, MENDED, whole, write_samples
from tests.scripted_grader import ScriptedGrader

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


def test_a_rule_is_asked_for_only_where_it_was_broken(project, ifevalcode, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
    samples = [{"id": id, "language": "python", "prompt": id, "tests": TESTS} for id in ANSWERS]
    write_lines(project.path / "samples.jsonl", samples)
    project.write("rules.yaml", RULES)
    with ChatServer(answer) as server:
        settings = {"model": "openai/stand-in", "api_base": server.url, "rules": "rules.yaml"}
        settings |= {"follow_up": True, "save": "out.jsonl"}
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
        assert project.run_here(alone, **settings | {"save": None}).ret == 0
        write_lines(project.path / "samples.jsonl", [s | {"tests": TESTS + "#"} for s in samples])
        assert project.run_here(compare="out.jsonl", **settings | {"save": None}).ret == 0
        assert len(server.requests) == 10

    replayed = {"model": "replay:out.jsonl", "api_base": None, "save": "again.jsonl"}
    project.run_here(**settings | replayed)
    assert statuses(project.path / "again.jsonl") == found
    assert ifevalcode("update", "out.jsonl")[0] == 0
    status, text = ifevalcode("compare", "out.jsonl", "again.jsonl", "--html=page.html")
    assert (status, "judged again" in text) == (0, False), text


def test_a_graded_rule_is_asked_for_only_where_it_was_broken(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
    samples = [{"id": id, "language": "python", "prompt": id} for id in ("fine", "obeys")]
    write_lines(project.path / "samples.jsonl", samples)
    project.write("rules.yaml", "- graded: {name: plain, text: Use no loop.}")
    grader = ScriptedGrader(lambda _, prompt: "broken" if "for _ in" in prompt else "followed")
    with ChatServer(answer) as server, grader:
        models = {"model": "openai/stand-in", "api_base": server.url, **grader.options}
        project.run_here(rules="rules.yaml", follow_up=True, save="out.jsonl", **models)
    assert [*statuses("out.jsonl").values()] == ["passed", "failed", "skipped", "passed"]
    assert (len(server.requests), len(grader.requests)) == (3, 3)


def test_follow_ups_with_no_rule_to_ask_for_are_refused(project):
    project.samples(RIGHT)
    project.write("rules.yaml", "- no-loops: {stated: false}")
    result = project.run_here(rules="rules.yaml", follow_up=True)
    assert (result.ret, "no sample has a rule" in said(result)) == (4, True)


def test_a_follow_up_builds_on_the_first_edit(project):
    rules = [{"pattern": {"name": "no-todo", "forbid": "TODO"}}, {"max-changed-lines": 9}]
    unused = dict.fromkeys(("run", "hidden", "report", "reference", "tools"))
    path = write_samples(project.path, [{"id": "a", "rules": rules}], **unused)
    edits = [{"calc/__init__.py": MENDED, "notes.txt": "TODO"}, {"calc/__init__.py": BUGGY}]
    replies = [{"id": "a", "turn": n, "reply": whole(each)} for n, each in enumerate(edits, 1)]
    write_lines(project.path / "replies.jsonl", replies)
    project.run_here(dataset=path, model="replay:replies.jsonl", follow_up=True, save="o.jsonl")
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


def prompt_with(*rules):
    with Judge() as judge:
        sample = judge.sample({"language": "python", "prompt": "Do.", "rules": list(rules)})
        return json.dumps(sample.messages())


def test_only_stated_rules_reach_the_prompt():
    one, other = ({"pattern": {"name": word, "forbid": word}} for word in ("alpha", "beta"))
    other["pattern"]["stated"] = False
    prompt = prompt_with(one, other, {"no-loops": {"stated": False}})
    assert ("alpha" in prompt, "beta" in prompt, "loop" in prompt) == (True, False, False)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([{"pattern": "a"}, {"pattern": "b"}], "give each its own 'name'"),
        ([{"pattern": {"name": "No-Loops", "forbid": "a"}}, "no-loops"], "given twice"),
        (["tests-added"], "'repo'"),
        ([{"command": {"run": "cat .env", "inputs": ".env"}}], "not hidden"),
    ],
)
def test_refusals(rules, cause):
    with pytest.raises(InputError, match=cause):
        prompt_with(*rules)
