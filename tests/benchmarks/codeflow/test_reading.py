"""Records, the spellings of their tests, references, saved replies and the download."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.benchmarks import codeflow
from pytest_ifevalcode.benchmarks.codeflow import CodeFlow
from pytest_ifevalcode.benchmarks.codeflow.parsing import read_test, written_call
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import FatalFault, InputError

from .support import DOUBLE, DOUBLING, block, cases, comp, part, repo, rows

quick = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def read(given, style, output="1"):
    return read_test(1, {"input": given, "output": output}, style)


@pytest.mark.parametrize(
    "spelling",
    [
        "['3\\n1 2 3']",
        "['3\\n1 2 3\\n']",
        "['3\\\\n1 2 3']",
        "['3\n1 2 3']",
        "['3\r\n1 2 3']",
        "['3\\r\\n1 2 3']",
        '["3\\n1 2 3"]',
        "('3\\n1 2 3',)",
        "['3', '1 2 3']",
        ["3\n1 2 3"],
        "3\n1 2 3",
        "3\\n1 2 3",
    ],
)
def test_stdin_keeps_its_lines_in_every_spelling(spelling):
    assert read(spelling, "stdin").input == "3\n1 2 3\n"


@quick
@given(st.lists(st.text("ab 1'\"[](),", min_size=1), min_size=2))
def test_stdin_keeps_its_own_quotes_and_brackets(lines):
    text = "\n".join(lines)
    assert read(repr([text]), "stdin").input == text + "\n"


@quick
@given(st.text("[](){}'\"\\n\n,.1a=*<> \0"), st.sampled_from(["value", "printed", "stdin"]))
def test_any_text_is_read_or_called_unreadable(text, style):
    test = read(text, style)
    if not test.unreadable and style != "stdin":
        assert written_call("f", test.input).startswith("f(")


@pytest.mark.parametrize(
    ("spelling", "call"),
    [
        ("([1, 4, 16], 8)", "f([1, 4, 16], 8)"),
        ("(5,)", "f(5)"),
        ("(5)", "f(5)"),
        ("()", "f()"),
        ("((1,), ',)')", "f((1,), ',)')"),
        ("(1, b=2)", "f(1, b=2)"),
    ],
)
def test_arguments(spelling, call):
    assert written_call("f", read(spelling, "printed").input) == call


@pytest.mark.parametrize(
    ("given", "style", "output", "cause"),
    [
        ("([1, 2", "printed", "1", "argument tuple"),
        ("([1, ..., 9],)", "printed", "1", "argument tuple"),
        ("(1,)", "printed", "<map object at 0x7f00>", "address of an object"),
        ("([1, 2], 3)", "stdin", "1", "not the text of stdin"),
        ("['3\\n1 2", "stdin", "1", "cut short"),
        ("(1, 2)", "value", "1", "not the text of (args, kwargs)"),
        ("((), {})", "value", "<Element p>", "not the text of a value"),
    ],
)
def test_an_unreadable_test_says_why(given, style, output, cause):
    assert cause in read(given, style, output).unreadable


def test_a_name_that_no_answer_could_define_makes_its_tests_unreadable():
    (case,) = cases(repo(part("Tree.add", ("((), {})", "1"))))
    assert "'Tree.add'" in case.checks[0].verifier.tests[0].unreadable


def test_the_subset_is_told_from_the_record():
    unmarked = comp(part("f", ("((1,), {})", "2")), id="r")
    styles = [[each.verifier.style for each in c.checks] for c in cases(DOUBLING, unmarked)]
    assert styles == [["printed", "stdin"], ["value"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"subproblems": []}, "entry 1: the field 'subproblems' must be a list"),
        ({"subproblems": [3]}, "entry 1, subproblem 1: expected an object"),
        ({"subproblems": [part(" ")]}, "subproblem 1: the field 'name' is empty"),
        ({"subproblems": [part("f", depth=-1)]}, "'depth' must be a whole number"),
        ({"subproblems": [part("f") | {"dependencies": "g"}]}, "must be a list of names"),
        ({"subproblems": [part("f", test_code="x")]}, "'test_code' must be a list"),
        ({"overall-depth": 0}, "'overall-depth'.* number"),
        ({"problem-id": None}, "'problem-id' is missing"),
    ],
)
def test_a_bad_record_is_refused_with_its_place(change, message):
    with pytest.raises(InputError, match=message):
        cases(DOUBLING | change)


def test_modes():
    def shape(**given):
        return [(c.variant, [each.turn for each in c.checks]) for c in cases(DOUBLING, **given)]

    multi, single = ("", [1, 2]), ("single-turn", [None])
    assert shape() == shape(mode=("multi-turn",)) == [multi]
    assert shape(mode=("single-turn",)) == [single]
    assert shape(mode=("multi-turn", "single-turn")) == [multi, single]


def test_repeated_ids_are_told_apart_in_the_data_and_in_replies():
    twins = [comp(part(name, generated="x = 1"), id="same") for name in "fgg"]
    benchmark = CodeFlow()
    found = benchmark.cases(rows(*twins, comp(part("f"), id="same-2")), Settings.of().samples)
    assert [case.id for case in found] == ["same", "same-2", "same-3", "same-2-2"]
    saved = [benchmark.saved_replies(row, Settings.of().samples) for row in rows(*twins[::-1])]
    assert [next(each).sample for each in saved] == ["same-2", "same-3", "same"]


def test_saved_replies_belong_to_the_mode_that_wrote_them():
    def keys(*parts):
        found = CodeFlow().saved_replies(rows(comp(*parts))[0], Settings.of().samples)
        return [(each.variant, each.turn, each.reply.text) for each in found]

    first, last = part("f", generated=DOUBLE), part("g", generated="")
    assert keys(first, last) == [("", 1, block(DOUBLE)), ("", 2, "")]
    assert keys(part("g"), first) == [("single-turn", 1, block(DOUBLE))]
    assert keys(first) == [("", 1, block(DOUBLE)), ("single-turn", 1, block(DOUBLE))]
    for earlier in (part("g", generated=""), part("double", generated=DOUBLE)):
        assert keys(earlier, first)[1:] == [
            ("", 2, block(DOUBLE)),
            ("single-turn", 1, block(DOUBLE)),
        ]


def test_a_reference_takes_what_it_lacks_from_the_whole_solution():
    whole = (
        "from __future__ import annotations\nimport absent\nimport re\nimport urllib.parse\n"
        "import urllib.request\nWORD = re.compile('a')\ndef f(x):\n    return WORD\n"
        "def g(x):\n    return urllib.parse.quote(f(x))\n"
    )
    problem = repo(
        part("f", solution="def f(x):\n    return WORD"),
        part("g", solution="def g(x):\n    return urllib.parse.quote(f("),
        solution=whole,
    )
    multi, single = cases(problem, mode=("multi-turn", "single-turn"))
    first, second = (list(filter(None, code.split("\n"))) for code in multi.data["reference"])
    assert first[1:] == ["import re", "WORD = re.compile('a')", "def f(x):", "    return WORD"]
    assert second[1:] == ["import urllib.parse", *whole.split("\n")[-3:-1]]
    assert single.data["reference"][0].rindex("from __future__") == 0


def test_both_subsets_come_from_one_commit():
    (commit,) = {address.split("/")[5] for address in codeflow.ADDRESSES.values()}
    assert len(bytes.fromhex(commit)) == 20


@pytest.fixture
def published(tmp_path, monkeypatch, file_server):
    """The folder that a server on loopback offers in place of the authors'."""
    for subset in codeflow.ADDRESSES:
        monkeypatch.setitem(codeflow.ADDRESSES, subset, f"{file_server}/{subset}.json")
    return tmp_path


@pytest.mark.parametrize("subset", ["comp", "repo"])
def test_a_data_set_is_downloaded_once(published, subset):
    problem = DOUBLING | {"problem-description": "é 中"}
    file = published / f"{subset}.json"
    file.write_text(json.dumps([problem], ensure_ascii=False), "utf-8")
    for _ in range(2):
        (row,) = CodeFlow().rows(f"codeflow-{subset}", Settings.of().samples)
        assert (row.values, row.where) == (problem, f"{subset}.json, entry 1")
        file.unlink(missing_ok=True)


@pytest.mark.parametrize("body", [None, "<html>Sign in</html>", '[{"problem-id": ', "[]"])
def test_a_failed_download_names_the_ways_out_and_is_not_kept(published, body):
    if body:
        (published / "comp.json").write_text(body)
    with pytest.raises(FatalFault, match=r"dataset=starter-comp.*dataset=PATH"):
        list(CodeFlow().rows("codeflow-comp", Settings.of().samples))
    assert not list(published.glob("cache/*"))
