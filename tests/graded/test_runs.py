"""Graded rules in a run, with litellm and a grader on loopback."""

import json
import threading
from pathlib import Path

import pytest

from pytest_ifevalcode import Fault, InputError, Judge
from pytest_ifevalcode.models import caller
from tests import repository
from tests.chat_server import ChatServer, completion, error
from tests.project import read_lines, said, statuses, write_lines
from tests.scripted_grader import ScriptedGrader, asked, filled, rules_in
from tests.scripted_model import Call, ScriptedModel


@pytest.fixture
def run(project, grader, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_DELAY", 0.001)

    def run(*arguments, **settings):
        defaults = {"rules": "rules.yaml", "save": "run.jsonl", **grader.options}
        return project.run_here(*arguments, **defaults | settings)

    return run


def test_one_call_grades_a_reply_and_a_rerun_makes_none(run, team, grader, workers):
    team("fine", "Errors=broken", "Errors=not_applicable")
    result = run(*workers, grader_price="1000,2000", markdown="run.md", html="run.html")
    assert result.ret == 1
    assert list(statuses("run.jsonl").values()) == [
        *("passed", "passed", "failed", "passed", "skipped", "passed")
    ]
    assert [len(rules_in(asked(each))) for each in grader.requests] == [2, 2, 2]
    assert grader.requests[0]["response_format"]["json_schema"]["strict"]
    assert "Grader: 3 answers, 0 from the cache, 3 calls. Tokens: 30 in, 15 out. Cost: $0.06" in (
        said(result)
    )
    assert "Skipped: 1 does not apply" in said(result)
    header, *lines = read_lines("run.jsonl")
    assert (header["usage"]["calls"], header["grader_usage"]["calls"]) == (0, 3)
    assert lines[2]["detail"] == "in the opinion of openai/grader: So it seems."
    assert lines[2]["places"][0]["text"] == "```python"
    for text in (said(result), *(Path(name).read_text() for name in ("run.md", "run.html"))):
        assert "6 verdicts, graded by openai/grader" in text.replace("`", "")

    assert "3 from the cache, 0 calls" in said(run(offline=True))
    assert run("-k", "named").ret == 0
    assert len(grader.requests) == 3


def test_calls_run_ahead_of_the_items(run, team, grader):
    team(*"abcd")
    together = threading.Barrier(4, timeout=60)
    grader.decide = lambda rule, prompt: (together.wait(), "followed")[1]
    assert run().ret == 0


def test_a_rule_that_does_not_apply_is_no_pass_and_hides_no_other(run, team):
    team("fine", "Errors=not_applicable Names=broken", "Errors=not_applicable Names=not_applicable")
    floors = ["rules_followed=0", "all_rules_followed=0", "instruction=0", "rule:logged=0"]
    text = said(run(fail_under=floors))
    assert "rules_followed is 66.7%" in text
    assert "all_rules_followed is 50.0%" in text
    assert "instruction is 50.0%" in text
    assert "rule:logged is 100.0%" in text
    assert run("-k", "python-3", fail_under="rules_followed=0").ret == 1


def test_a_rule_that_did_not_apply_can_break(run, team):
    team("Errors=not_applicable", "fine")
    run(save="baseline.jsonl")
    team("Errors=broken", "Errors=not_applicable")
    result = run(compare="baseline.jsonl", max_broken=0)
    assert result.ret == 1
    assert "1 sample broke, more than the 0 allowed: 1." in said(result)


def _with_verdicts(change):
    def answer(request):
        whole = filled(asked(request))
        return json.dumps({**whole, "verdicts": change(whole["verdicts"])})

    return answer


UNUSABLE = {
    "outage": (lambda request: error(503, "down"), "no reply after 3 attempts"),
    "prose": (lambda request: "Both rules are followed.", "no valid JSON"),
    "short": (_with_verdicts(lambda each: {"1": each["1"]}), "no entry for rule 2"),
    "long": (_with_verdicts(lambda each: {**each, "3": each["1"]}), "no rule '3'"),
    "empty": (_with_verdicts(lambda each: {}), "no entry for rule 1, 2"),
    "cut off": (
        lambda request: completion(json.dumps(filled(asked(request))), "length"),
        "cut off",
    ),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_answer_is_asked_for_again_and_is_then_an_error(run, team, grader, kind):
    team("fine")
    sound, (grader.answer, cause) = grader.answer, UNUSABLE[kind]
    result = run(fail_under="rules_followed=0", max_attempts=3)
    assert result.ret == 3
    assert set(statuses("run.jsonl").values()) == {"error"}
    assert "No scores" in said(result)
    assert cause in said(result)
    assert len(grader.requests) == 3

    grader.answer = sound  # nothing of it was kept
    assert run(fail_under="rules_followed=100").ret == 0


def test_a_mended_answer_counts_and_is_cached(run, team, grader):
    team("fine")
    sound = grader.answer
    grader.answer = lambda request: sound(request) if "no valid JSON" in asked(request) else "Yes."
    assert (run().ret, run().ret, len(grader.requests)) == (0, 0, 2)


@pytest.mark.parametrize("words", ["response_format is not supported", "Bad request."])
def test_a_provider_may_refuse_structured_output(run, team, grader, words):
    team("fine", "Names=broken")
    sound = grader.answer
    grader.answer = lambda request: (
        error(400, words) if "response_format" in request else f"```json\n{sound(request)}\n```"
    )
    result = run()
    assert list(statuses("run.jsonl").values()) == ["passed", "passed", "passed", "failed"]
    assert "It refused: response_format" in said(result)


def test_a_provider_may_give_structured_output_as_a_tool_call(run, team):
    team("fine")

    def answer(request):
        prompt = request["messages"][-1]["content"][0]["text"]
        return Call(request["tools"][0]["name"], filled(prompt))

    with ScriptedModel([answer]) as server:
        assert run(grader="anthropic/grader", grader_api_base=server.root).ret == 0


def test_a_reply_with_no_code_fails_unasked(run, team, grader):
    team("", reply="Every rule is followed.")
    run()
    assert {line["reason"] for line in read_lines("run.jsonl")[1:]} == {"no code"}
    assert grader.requests == []


def test_a_missing_grader_is_refused_before_any_call(run, team, grader):
    team("fine")
    result = run(model="openai/coder", api_base=grader.url, grader=None)
    assert (result.ret, grader.requests) == (4, [])
    assert "logged; name one with --ifevalcode-grader" in said(result)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_cost": 1}, "give --ifevalcode-grader-price"),
        ({"grader_api_base": "localhost"}, "--ifevalcode-grader-api-base must be"),
        ({"grader_param": "api_key=abc"}, "--ifevalcode-grader-param: api_key"),
        ({"grader": "reference"}, "must be a model"),
    ],
)
def test_bad_options_name_the_graders_own(run, team, settings, words):
    team("fine")
    result = run(**settings)
    assert result.ret == 4
    assert words in said(result)


def test_the_budget_covers_the_model_and_the_grader_together(run, team, grader):
    team("", "")
    with ChatServer(lambda request: "```python\nx = 1\n```") as model:
        paid = {"model": "openai/coder", "api_base": model.url, "temperature": 0.7}
        result = run(**paid, max_total_tokens=45, max_connections=1)  # a call takes 15
        assert result.ret == 3
        assert "max-total-tokens=45 was reached" in said(result)
        assert len(model.requests) + len(grader.requests) == 3
        assert run(**paid).ret == 0
        assert (len(model.requests), len(grader.requests)) == (2, 2)
    assert {each["temperature"] for each in grader.requests} == {0}


def test_a_baseline_from_another_grader_is_graded_again(run, team, ifevalcode):
    team("fine", "fine")
    run(save="baseline.jsonl")
    with ScriptedGrader(lambda rule, prompt: "broken") as harsh:
        options = {"grader": "openai/harsh", "grader_api_base": harsh.url}
        result = run(compare="baseline.jsonl", max_broken=0, **options)
        assert (result.ret, "could not have dropped" in said(result)) == (1, True)
        assert "out of date; 4 changed" in said(result)

        flags = ["--grader=openai/harsh", f"--grader-api-base={harsh.url}"]
        assert "baseline.jsonl" + "".join(flags) in "".join(said(result).split())
        assert ifevalcode("compare", "baseline.jsonl", "run.jsonl", *flags)[0] == 1
        status, text = ifevalcode("update", "baseline.jsonl")
        assert status == 4
        assert "its own was --grader=openai/grader" in text
        assert ifevalcode("update", "baseline.jsonl", *flags)[0] == 0
        assert len(harsh.requests) == 2
    assert set(statuses("baseline.jsonl").values()) == {"failed"}
    assert read_lines("baseline.jsonl")[0]["grader"]["model"] == "openai/harsh"


def test_a_baseline_outlives_a_new_prompt_and_the_cache_does_not(run, team, grader):
    team("fine")
    run(save="baseline.jsonl")
    team("fine", prompt="Another task.")
    assert "judged again" not in said(run(compare="baseline.jsonl"))
    assert ["> Another task." in asked(each) for each in grader.requests] == [False, True]


def test_an_edit_is_graded_by_its_diff(run, project, grader):
    rule = {"graded": {"name": "small", "text": "Errors are logged.", "stated": False}}
    sample = {"id": 1, "rules": [rule], "reply": repository.RIGHT}
    path = repository.write_samples(project.path, [sample, {**sample, "id": 2, "reply": "No."}])
    run("-m", "instruction", dataset=path, model="replay:replies.jsonl", rules=None)
    assert list(statuses("run.jsonl").values()) == ["passed", "failed"]
    (prompt,) = map(asked, grader.requests)
    assert "> double() triples." in prompt
    assert "| +    return 2 * x" in prompt.partition("as a unified diff")[2]


def test_the_audit_grades_references(team, grader, ifevalcode):
    team("", reference="x = 1  # Errors=not_applicable Names=broken")
    status, text = ifevalcode("audit", "samples.jsonl", "--rules=rules.yaml")
    assert (status, "Graded checks were left out" in text) == (0, True)
    flags = ["--grader=openai/grader", f"--grader-api-base={grader.url}"]
    status, text = ifevalcode("audit", "samples.jsonl", "--rules=rules.yaml", *flags)
    assert (status, len(grader.requests)) == (1, 1)
    assert "(named): the reference fails" in text
    assert "(logged)" not in text


def test_the_api_grades(team, grader):
    (row,) = team("Errors=not_applicable")
    with Judge(rules="rules.yaml") as judge, pytest.raises(InputError, match="grader"):
        judge.judge(judge.sample(row), row["reply"])
    with Judge(rules="rules.yaml", **grader.options) as judge:
        result = judge.judge(judge.sample(row), row["reply"])
        assert (result.score, result.verdicts["logged"].status) == (1, "skipped")
        grader.answer = lambda request: "Fine."
        with pytest.raises(Fault, match="no usable answer"):
            _ = judge.judge(judge.sample(row), "```python\ny = 2\n```").score


def test_calls_with_the_same_rules_share_one_schema(run, team, grader):
    team("fine", "Errors=broken\nx = 1\ny = 2")
    run()
    first, second = grader.requests
    assert asked(first) != asked(second)
    assert first["response_format"] == second["response_format"]


@pytest.mark.parametrize("change", ["judge", "limits", "release"])
def test_a_baselines_opinions_are_not_bought_again(run, project, team, grader, monkeypatch, change):
    team("fine")
    run(save="baseline.jsonl", cache_dir="elsewhere")
    if change == "judge":
        monkeypatch.setattr("pytest_ifevalcode.core.judge.source_hash", lambda: "another")
    if change == "release":
        header, *lines = read_lines("baseline.jsonl")
        older = [line | {"definition": "", "check_hash": "old"} for line in lines]
        write_lines(project.path / "baseline.jsonl", [header, *older])
    team("another answer")
    result = run(compare="baseline.jsonl", timeout=9 if change == "limits" else None)
    assert (result.ret, len(grader.requests)) == (0, 2)
