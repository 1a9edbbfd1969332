"""Odd rows, Parquet's padding, and options that a data set has no use for."""

import pytest

from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.loading import load
from tests.benchmarks.codeflow.support import comp, part
from tests.benchmarks.swe_if.support import big_row, live_row
from tests.project import row, said, write_lines


def loaded(dataset, **settings):
    return load(Settings.of(dataset=str(dataset), **settings), built_in(), RuleCatalog())


def ids(dataset, **settings):
    return [case.id for case in loaded(dataset, **settings).cases]


def own(id, **fields):
    return {"id": id, "language": "python", "prompt": "Go.", "rules": ["no-loops"], **fields}


def problem(id, **fields):
    return comp(part("f", ("1", "2")), id=id, **fields)


def live(id, **fields):
    return live_row(("1", "2"), id=id) | fields


@pytest.mark.parametrize(
    ("make", "odd"),
    [
        (row, {"programming_language": "cobol"}),
        (row, {"english_question": " "}),
        (own, {"rules": ["no-lops"]}),
        (big_row, {"entry_point": None}),
        (live, {"public_test_cases": "["}),
        (problem, {"subproblems": []}),
    ],
    ids=["language", "question", "own", "big", "live", "codeflow"],
)
def test_an_odd_row_stops_only_the_runs_that_choose_it(tmp_path, make, odd):
    path = write_lines(tmp_path / "a.jsonl", [make(id="a"), make(id="b", **odd), make(id="c")])
    assert ids(path, limit=1) == ["a"]
    assert ids(path, exclude=write_lines(tmp_path / "list.jsonl", [{"sample": "b"}])) == ["a", "c"]
    for settings in ({}, {"limit": 2}, {"languages": ["python"]}):
        with pytest.raises(InputError, match=r"(?s)a\.jsonl, line 2.*ifevalcode audit"):
            ids(path, **settings)


def test_a_repeated_id_or_another_languages_row_can_be_left_out(tmp_path):
    java = row(2, programming_language="java", entry_point=None)
    assert ids(write_lines(tmp_path / "a.jsonl", [row(1), java]), languages=["python"]) == ["1"]
    assert ids(write_lines(tmp_path / "a.jsonl", [row(1), row(2), row(1)]), limit=2) == ["1", "2"]


def test_an_odd_twin_keeps_its_name(tmp_path):
    twins = [problem("a"), problem("a", subproblems=[]), problem("a")]
    listed = write_lines(tmp_path / "list.jsonl", [{"sample": "a-2"}])
    assert ids(write_lines(tmp_path / "a.jsonl", twins), exclude=listed) == ["a", "a-3"]


@pytest.mark.parametrize(
    "fields",
    [
        [{"rules": [{"max-line-length": 88}]}, {"rules": [{"max-parameters": 2}]}],
        [{"rules": {"no-loops": True}}, {"rules": {"no-recursion": True}}],
        [
            {"turns": [{"prompt": "Again.", "rules": [{"no-ternary": {"languages": ["python"]}}]}]},
            {
                "turns": [
                    {"prompt": "Again.", "rules": [{"function-names": {"style": "camelCase"}}]}
                ]
            },
        ],
    ],
    ids=["list", "mapping", "follow-up"],
)
def test_parquets_nulls_are_padding(tmp_path, fields):
    import pyarrow.parquet

    rows = [own(str(number), **each) for number, each in enumerate(fields)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    clean = write_lines(tmp_path / "a.jsonl", rows)
    assert loaded(tmp_path / "a.parquet").cases == loaded(clean).cases


@pytest.mark.parametrize(
    ("dataset", "unused"),
    [
        ("starter", ["mode", "instructions", "composite-weight"]),
        ("starter-comp", ["instructions", "composite-weight", "question-language"]),
        ("starter-big", ["question-language"]),
    ],
)
def test_each_option_that_a_benchmark_does_not_use_is_named(dataset, unused):
    given = {"mode": ["multi-turn"], "instructions": [1], "composite_weight": 1}
    notes = loaded(dataset, **given, question_language="chinese").notes
    assert notes == [f"--ifevalcode-{name} has no effect on {dataset}" for name in unused]
    assert not loaded(dataset).notes


def test_a_run_on_a_teams_samples_says_so_and_goes_on(project):
    write_lines(project.path / "samples.jsonl", [own("a", reply="```python\nx = 1\n```")])
    result = project.run(mode="multi-turn", instructions=3)
    result.assert_outcomes(passed=1)
    for name in ("mode", "instructions"):
        assert f"--ifevalcode-{name} has no effect on samples.jsonl" in said(result)
