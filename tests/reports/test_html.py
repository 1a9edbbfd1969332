"""What can be told of the page without a browser."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.names import LANGUAGE_SPELLINGS
from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.reports.evidence import diff_lines
from pytest_ifevalcode.reports.figures import figures
from pytest_ifevalcode.reports.html.charts import charts
from pytest_ifevalcode.reports.html.listings import Highlighter, colored_diff
from pytest_ifevalcode.reports.view import ScoresView
from tests.runs.support import marked, record, run_of, scores

from .reported import coded, html


def charts_of(*runs, scorer=scores):
    return {chart.title: chart for chart in charts(ScoresView.of(runs, scorer), None)}


def values(chart):
    return [{name: mark.metric.value for name, mark in s.marks.items()} for s in chart.series]


def colored(listing):
    """The pieces of the text, by colour."""
    (text, colors), pieces = listing, {}
    for length, color in re.findall(r"(\d+)(\D)", colors):
        pieces.setdefault(color, []).append(text[: int(length)])
        text = text[int(length) :]
    assert not text
    return pieces


def test_rates_by_language_type_and_reason():
    found = charts_of(coded("PP FF PF PP"), coded("PP PP PP SP"))
    assert values(found["instruction by language"])[0] == {"java": 0.5, "python": 0.5}
    assert values(found["instruction by type"]) == [
        {"naming": 0.5, "layout": 0.5},
        {"naming": 1, "layout": 1},
    ]
    assert values(found["failures by reason"]) == [
        {"style": 2 / 8, "timeout": 1 / 8},
        {"style": 0, "timeout": 0},
    ]
    mark = found["instruction by type"].series[0].marks["naming"]
    assert (mark.low, mark.at, mark.high) == (15.0, 50, 85.0)  # Wilson's, for 2 of 4


def test_numbers_make_a_curve_and_names_make_bars():
    def scorer(records):
        for name in ("pass@1:10", "pass@1:0", "pass@1:2.5", "rule:no-loops", "rule:1", "one:1"):
            yield Score(name, records[0].verdict.passed)

    found = charts_of(marked("PF"), marked("PP"), scorer=scorer)
    assert found["pass@1"].positions == {"0": 0, "2.5": 25, "10": 100}
    assert [len(series.marks) for series in found["pass@1"].series] == [3, 3]
    assert not found["rule"].positions
    assert not found["one"].positions


@pytest.mark.parametrize(
    "score",
    [
        {"earned": 7.5, "percent": False},
        {"earned": 0, "percent": False},
        {"earned": -1, "higher_is_better": False},
        {"earned": 0, "possible": 0},
    ],
)
def test_any_kind_of_metric_stays_on_its_axis(score):
    def scorer(records):
        yield from (Score(name, **score) for name in ("main", "g:1", "g:2", "h:a"))

    for chart in charts_of(marked("PPP"), scorer=scorer).values():
        for mark in chart.series[0].marks.values():
            assert 0 <= mark.low <= mark.at <= mark.high <= 100
    assert '<div class="curve">' in html([marked("PPP")], scorer)


def test_a_run_with_an_error_claims_no_score():
    page = html([coded("PP EP")], scores, None, coded("PP PP"))
    markup = page[page.index("<body>") : page.index("<script")]
    assert "No scores" in markup
    assert "%" not in markup


def test_an_empty_run_has_a_page():
    assert "0 samples" in html([run_of([])], scores)


def test_a_filtered_run_is_drawn_against_the_same_samples():
    page = html([coded("PP PP")], scores, None, coded("PP PP FF FF"))
    assert set(re.findall(r"baseline: (\S+)", page[: page.index("<script")])) == {"100.0%"}


def test_a_score_from_more_checks_is_not_drawn_against_the_baseline():
    before = coded("PP PP")
    counts = {"correctness": 1, "instruction": 2}
    own = [replace(each, case_checks=counts) for each in before.records]
    laid = [replace(each, rule="no-loops", item=f"{each.item}2") for each in own[1::2]]
    figures = html([run_of(own + laid)], scores, None, before).split("<figure")[1:4]
    drawn = {re.search("<h3>(\\w+)", each)[1]: "baseline" in each for each in figures}
    assert drawn == {"overall_accuracy": False, "correctness": True, "instruction": False}


def test_a_baseline_from_another_judge_is_refused():
    with pytest.raises(InputError, match="the check has changed"):
        html([marked("P")], scores, None, run_of([record(0, check_hash="old")]))


@pytest.mark.parametrize("language", LANGUAGE_SPELLINGS)
def test_only_fenced_code_is_coloured(language):
    pieces = colored(Highlighter(100).reply("return it\r\n```\r\nif (x) y\r\n```\r\nif", language))
    assert pieces["k"] == ["if"]
    assert pieces["_"][0] == "return it\n"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["```", "~~~", "py", "c#", "\n", " ", "if", "'", "🙂", "\x0c"])))
def test_colours_cover_any_reply_exactly(parts):
    listing = Highlighter(1000).reply("".join(parts), "php")
    assert listing[0] == "".join(parts)
    assert sum(len("".join(each)) for each in colored(listing).values()) == len(listing[0])


def test_colours_stop_at_the_budget_and_huge_text_is_cut():
    highlighter = Highlighter(6)
    assert [highlighter.program("pass", "python")[1] for _ in range(2)] == ["4k", "4_"]
    text, _ = highlighter.reply("a" * 2_000_000 + "z", "python")
    assert len(text) < 101_000
    assert "1,900,001 characters are left out" in text
    assert text.endswith("z")


def test_a_diff():
    pieces = colored(colored_diff("\n".join(diff_lines("a\n--b\nc", "a\n++b\nc")) + "\n"))
    assert (pieces["d"], pieces["a"]) == (["---b\n"], ["+++b\n"])
    assert "only the first 1,000 lines" in diff_lines("a\n" * 2000, "a\n" * 2001)[-1]


def test_an_average_is_not_shown_as_a_count():
    def scorer(records):
        yield Score("share", 0.6)
        yield Score("count", 3, 5)

    metrics = ScoresView.of([marked("P" * 25)], scorer).runs[0].metrics
    assert figures(metrics["share"]).tally == "n=25"
    assert figures(metrics["count"]).tally == "75/125"
