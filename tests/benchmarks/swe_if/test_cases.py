"""From rows to conversations, and from plain rows to rows with instructions."""

import datetime
import itertools
import json
import math
import re

import pytest

from pytest_ifevalcode.benchmarks.swe_if import BigSweIf
from pytest_ifevalcode.benchmarks.swe_if.attach import CONFLICTS, attach
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import Fault, InputError
from pytest_ifevalcode.core.row import make_row

from .support import big_row, cases_of, listed, live_row

BIG = BigSweIf()
FIVE = ["style_5", "doc_5", "logic_1", "error_3", "style_3"]


def with_entries(*entries):
    return big_row(instruction_list=list(entries))


def rules(case):
    return [check.rule for check in case.checks if check.rule]


@pytest.mark.parametrize(
    "parameters",
    [{"line_length": 60.0, "max_locals": math.nan, "convention": None}, '{"line_length": "60"}'],
)
@pytest.mark.parametrize("export", [list, json.dumps])
def test_parameters_are_read_as_tables_store_them(parameters, export):
    entries = export([{"instruction_idx": " Style_3", "parameters": parameters}])
    (case,) = cases_of(BIG, big_row(instruction_list=entries))
    assert case.checks[1].verifier.parameters == {"line_length": 60}
    assert case.data["prompt"].endswith("\n1. Keep every line to 60 characters or fewer.")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (with_entries(*listed("style_99")), "unknown instruction 'style_99'"),
        (with_entries(*listed("style_3", "line-length")), "style_3 is given twice"),
        (with_entries({"instruction_idx": "style_3", "parameters": {"n": 1}}), "parameter 'n'"),
        (with_entries({"instruction_idx": "doc_2", "parameters": {"line_length": 0}}), "1 to 320"),
        (with_entries({"instruction_idx": "doc_3", "parameters": {"convention": "x"}}), "'x'"),
        (with_entries({"instruction_idx": "doc_3", "parameters": "{"}), "is not JSON"),
        (with_entries({}), "'instruction_idx' is missing"),
        (big_row(instruction_list=5), "must be a list"),
        (big_row(instruct_prompt=" "), "is empty"),
    ],
)
def test_a_bad_row_is_a_usage_error(row, cause):
    with pytest.raises(InputError, match=f"tasks, line 1: .*{cause}"):
        cases_of(BIG, row)


def test_a_plain_row_has_no_instructions_to_ask_for():
    (case,) = cases_of(BIG, big_row())
    assert (case.variant, case.data["prompt"], rules(case)) == (
        "k0",
        "Task a: double a number.",
        [],
    )
    with pytest.raises(InputError, match=r"--ifevalcode-instructions.* 1.* 0"):
        cases_of(BIG, big_row(), instructions=(0, 1))


def test_a_shuffle_moves_prompts_and_positions_together():
    entries = [{"instruction_idx": id, "generation_prompt": f"<{id}>"} for id in FIVE]
    orders = set()
    for id, seed in itertools.product("abc", (0, 1)):
        row = big_row(id, instruction_list=entries)
        (case,) = cases_of(BIG, row, shuffle_instructions=seed)
        assert [case] == cases_of(BIG, row, shuffle_instructions=seed)
        assert sorted(rules(case)) == sorted(FIVE)
        assert re.findall(r"(\d)\. <(\w+)>", case.data["prompt"]) == [
            (str(check.facts["position"]), check.rule) for check in case.checks[1:]
        ]
        orders.add(tuple(rules(case)))
    assert len(orders) > 3


def test_a_reply_file_gives_the_whole_reply_or_else_the_code():
    rows = [{"task_id": 1, "solution": "a", "full_response": "b"}, {"task_id": 2, "solution": "c"}]
    saved = [
        each for row in rows for each in BIG.saved_replies(make_row(row, ""), Settings.of().samples)
    ]
    assert [(each.sample, each.reply.text) for each in saved] == [("1", "b"), ("2", "c")]


def attached(rows, **options):
    return list(attach([make_row(row, "tasks") for row in rows], **{"seed": 0, **options}))


def test_instructions_drawn_by_seed_are_usable_and_do_not_conflict():
    plain = [big_row(str(n)) for n in range(300)]
    rows = attached(plain, count=5)
    assert rows[7:] == attached(plain[7:], count=5) != attached(plain[7:], count=5, seed=1)
    drawn = [rules(cases_of(BIG, row)[0]) for row in rows]
    assert all(len(set(ids)) == 5 for ids in drawn)
    assert not any(pair <= set(ids) for ids in drawn for pair in CONFLICTS)
    # The seven about files, errors and pandas do not bear on this task.
    assert len({id for ids in drawn for id in ids}) == 23


def test_attached_rows_can_be_written_as_json():
    (row,) = attached([live_row(contest_date=datetime.date(2024, 5, 1))], count=2)
    assert json.loads(json.dumps(row))["contest_date"] == "2024-05-01"


def test_a_model_can_choose():
    def ask(prompts):
        assert ["Task a:" in prompt and "library_2" in prompt for prompt in prompts] == [True]
        choice = [{"id": "style_3", "parameters": {"line_length": 50}}, "pathlib"]
        return [f"<think>['doc_1']</think>I choose [these]:\n```json\n{json.dumps(choice)}\n```"]

    (row,) = attached([big_row()], count=2, ask=ask)
    assert rules(cases_of(BIG, row)[0]) == ["style_3", "library_1"]
    assert "50 characters" in row["instruction_list"][0]["edit_prompt"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot choose.", "no JSON list"),
        ('["doc_1", "doc_2"', "Expecting"),
        ('["doc_1"]', "1 instructions, not 2"),
        ('["doc_1", "doc_1"]', "cannot go with"),
        ('["doc_4", "doc_6"]', "cannot go with"),
        ('["doc_1", "doc_9"]', "unknown instruction"),
        ('["doc_1", {"id": "doc_2", "parameters": 3}]', "not an id with its parameters"),
    ],
)
def test_an_unusable_choice_names_the_task(reply, cause):
    with pytest.raises(Fault, match=f"^big/7: .*{cause}"):
        attached([big_row("big/7")], count=2, ask=lambda prompts: [reply])
