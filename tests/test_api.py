import json
import pickle
import subprocess
import sys

import pytest

import pytest_ifevalcode
from pytest_ifevalcode import Benchmark, Case, Check, Fault, InputError, Judge, Rule, Verdict
from tests.docs import ROOT, examples
from tests.project import LOOPING, RIGHT, WRONG, row


@pytest.fixture(scope="module")
def judge():
    with Judge(timeout=3, workers=2) as judge:
        yield judge


def test_the_documented_example_runs_without_pytest():
    source = (
        "".join(examples("docs/python.md", "python")[:2])
        + "import sys\nassert 'pytest' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == examples("docs/python.md", "text")[0]


def test_every_public_name_exists_and_is_documented():
    reference = (ROOT / "docs/reference.md").read_text()
    for name in pytest_ifevalcode.__all__:
        assert getattr(pytest_ifevalcode, name).__name__ == name
        assert f"`{name}`" in reference


def test_many_replies_are_judged_in_order(judge):
    sample = judge.sample(row(1))
    results = judge.judge_many((sample, each) for each in [RIGHT, WRONG, LOOPING, ""] * 5)
    assert [result.score for result in results] == [1, 0.5, 0.5, 0] * 5
    assert results[2].verdicts["instruction"].status == "failed"


def test_an_error_is_never_a_reward(judge):
    result = judge.judge(judge.sample(row(1, check_instruction="def (")), RIGHT)
    assert result.verdicts["correctness"].passed
    for name in ("score", "passed"):
        with pytest.raises(Fault, match="broken check"):
            getattr(result, name)


def test_a_conversation_is_judged_at_its_last_reply(judge):
    follow_up = {"prompt": "Again.", "rules": ["no-loops"]}
    fields = {"language": "py", "prompt": "Go.", "rules": ["no-comments"], "turns": [follow_up]}
    sample = judge.sample(fields)
    assert sample.messages(["<think>hm</think>Here."])[1] == {
        "role": "assistant",
        "content": "Here.",
    }
    assert judge.judge(sample, LOOPING).passed
    assert judge.judge(sample, [RIGHT, LOOPING]).score == 0.5
    with pytest.raises(InputError, match="takes 1 to 2 replies"):
        judge.judge(sample, [RIGHT] * 3)


def test_settings_are_the_plugins():
    with Judge(languages=["java", "C#"], samples_per_language=1) as judge:
        assert {sample.language for sample in judge.samples("starter")} == {"java", "csharp"}
    with pytest.raises(InputError, match="did you mean 'timeout'"):
        Judge(timout=1)
    with pytest.raises(InputError, match="more than 0"):
        Judge(timeout=0)


@pytest.mark.parametrize("given", [None, True, Verdict("pass")], ids=repr)
def test_a_judge_that_gives_no_proper_verdict_is_an_error(given):
    class Careless(Benchmark):
        name, fields = "careless", ["task"]

        def cases(self, rows, settings):
            yield Case("1", "python", [Check("correctness", {})], {})

        def prompt(self, case, replies): ...

        def judge(self, check, replies, sandbox):
            return given

    with Judge(own_benchmarks=[Careless()]) as judge, pytest.raises(Fault, match="not a Verdict"):
        _ = judge.judge(judge.sample({"task": 1}), RIGHT).score


def test_a_rule_may_return_one_text():
    rule = Rule("short", "Be brief.", lambda answer: "too long" * (len(answer.code) > 9))
    with Judge(own_rules=[rule]) as judge:
        sample = judge.sample({"language": "py", "prompt": "Go.", "rules": ["short"]})
        assert judge.judge(sample, RIGHT).verdicts["short"].detail == "too long"
        assert judge.judge(sample, "```python\nx = 1\n```").passed


TOTAL = {
    "language": "python",
    "prompt": "Write total(numbers).",
    "tests": "def check_correctness():\n    assert total([1, 2]) == 3",
    "rules": ["no-loops", "no-comments", "no-ternary", "no-recursion"],
}
SUMS = "def total(numbers):\n    return sum(numbers)"


def said(text):
    return [{"role": "assistant", "content": text}]


def test_the_reward_is_0_unless_the_tests_pass(judge):
    replies = ["```python\npass\n```", SUMS + "  # simple", SUMS]
    results = judge.judge_many((judge.sample(TOTAL), each) for each in replies)
    assert [(each.score, each.reward) for each in results] == [(0.8, 0), (0.8, 0.8), (1, 1)]
    untested = judge.sample({**TOTAL, "tests": None})
    with pytest.raises(Fault, match="needs a sample whose tests"):
        _ = judge.judge(untested, SUMS).reward


def test_a_trainer_can_call_the_reward(judge):
    sample = judge.sample(TOTAL)
    rewards = judge.reward(
        prompts=[sample.messages()] * 4,
        completions=[said(SUMS), said("pass"), SUMS, said(None)],
        completion_ids=[[1]] * 4,
        trainer_state=object(),
        sample=[TOTAL, json.dumps(TOTAL), sample, sample],
    )
    assert rewards == [1, 0, 1, 0]
    assert judge.reward.__name__ == "reward"
    with pytest.raises(InputError, match="a column 'sample'"):
        judge.reward(prompts=["Go."], completions=[SUMS])
    with pytest.raises(Fault, match="broken check"):
        judge.reward(completions=[RIGHT], sample=[row(1, check_instruction="def (")])


def test_chat_messages_are_replies(judge):
    sample = judge.sample({**TOTAL, "turns": ["Again."]})
    chat = [*sample.messages(["I cannot."]), *said([{"type": "text", "text": SUMS}])]
    assert judge.judge(sample, chat).passed
    assert not judge.judge(sample, chat[:2]).passed
    assert judge.reward([chat[:3]], [chat[3:]], sample=[sample]) == [1]


def test_a_sample_with_rules_can_be_pickled(judge):
    sample = pickle.loads(pickle.dumps(judge.sample(TOTAL)))
    assert judge.judge(sample, SUMS).passed
