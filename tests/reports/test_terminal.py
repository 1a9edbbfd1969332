import re

import pytest

from pytest_ifevalcode.benchmarks.codeflow.metrics import scores as codeflow_scores
from pytest_ifevalcode.benchmarks.swe_if.scores import scores as swe_if_scores
from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.names import LANGUAGE_SPELLINGS
from pytest_ifevalcode.core.replies import Usage
from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.reports.terminal import gate_summary, summary
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import BOTH, exchange, marked, record, run_of, scores

from .reported import codeflow_run, swe_if_run


def text_of(run, scorer=scores):
    """Without the layout."""
    return " ".join(summary(run, scorer, color=False, width=80).split())


def full_run(marks):
    languages = list(LANGUAGE_SPELLINGS)
    return run_of(
        record(n, marks[n % len(marks)], kind, language=languages[n % 8], case_checks=BOTH)
        for n in range(810)
        for kind in BOTH
    )


def test_scores_in_all_and_for_each_language():
    text = text_of(full_run("PFF"))
    assert text.startswith("acme/coder on data.jsonl: 810 samples")
    assert "samples overall_accuracy 33.3% 270/810 30-37 works and follows every" in text
    assert "Scores by language overall_accuracy correctness instruction cpp" in text
    assert "java" + " 32.7% 33/101 24-43" * 3 in text


@pytest.mark.parametrize("width", [50, 80])
@pytest.mark.parametrize("marks", ["P", "PFF"])
def test_it_fits_and_loses_nothing(width, marks):
    text = summary(full_run(marks), scores, color=False, width=width)
    assert max(map(len, text.splitlines())) <= width
    assert text.count("/810") == 3


def test_one_failure_is_not_rounded_away():
    assert "99.9% 2999/3000" in text_of(marked("P" * 2999 + "F"))


def test_pass_at_k():
    assert "pass@2 50.0% n=1" in text_of(marked(["PFFF"]))


def test_other_metrics_are_grouped():
    def scorer(records):
        yield Score("rule:style_10", 1)
        yield Score("depth", 2, percent=False)
        yield Score("rule:style_3", 0)
        yield Score("regression", 0, 0)

    assert re.search(
        r"depth 2.00 n=2 \S+ regression n/a 0/0 .* rule style_3 0.0% 0/2 \S+ style_10 100.0% 2/2",
        text_of(marked("PP"), scorer),
    )


def test_a_benchmark_s_breakdowns_are_titled_tables():
    text = text_of(swe_if_run(0, 3, 5), swe_if_scores)
    assert re.search(
        r"16 samples overall_accuracy .* Other scores .* Scores by number of ins", text
    )
    assert "instructions followed by position in the prompt position 1 100.0% 16/16" in text
    text = text_of(codeflow_run(), codeflow_scores)
    assert "Scores by depth of the dependency tree pass@1_by_depth pass_depth_by_depth" in text
    assert re.search(r" 2 100.0% 1/1 \S+ 2.00 n=1 \S+-2.00 3 ", text)


def test_the_gate_lists_what_broke_and_what_is_flaky_with_the_cause():
    baseline, run = marked(["PPPPP", "PPPPF", "FFFFF"]), marked(["FFFFF", "PPPFF", "PPPPP"])
    text = gate_summary(decide(run, scores, GateSettings(), baseline), color=False, width=80)
    lists = r"Broke: 1 item \S+ 5/5 -> 0/5 no cause given Flaky: 1 item \S+ 4/5 -> 3/5 .* Fixed: 1"
    assert re.search(lists, " ".join(text.split()))


def test_errors_leave_no_score():
    errors = [record(n, "E", reason="provider", detail=f"cause {n % 7}\nat {n}") for n in range(15)]
    text = text_of(run_of([record("a"), *errors]))
    assert "%" not in text
    assert "No scores" in text
    assert "3 items: provider: cause 0" in text
    assert "and 2 more causes in 4 items" in text
    assert "1 passed, 0 failed, 15 errors" in text


def test_an_early_stop_is_labelled():
    text = text_of(marked("PF", selected=9, unfinished=["it stopped early"]))
    assert "partial: it stopped early" in text
    assert "no verdict for 7 of 9" in text
    assert "partial" not in text_of(marked("PF"))


def test_counts_and_usage():
    cut = [exchange(truncated=True)]
    records = [
        record(1, "F", reason="no code", exchanges=cut),
        record(1, "F", "instruction", reason="no code", exchanges=cut),
        record(2, "F", reason="timeout"),
        record(3, "S", reason="needs the network"),
    ]
    usage = Usage(3, 1, 2, 1200, 34, 0.0123, ["temperature"])
    text = text_of(run_of(records, usage=usage, excluded=2, seconds=61.25))
    for expected in [
        "Failed: 2 no code, 1 timeout",
        "Skipped: 1 needs the network",
        "Excluded: 2 samples",
        "1 from the cache, 2 model calls, 1 truncated",
        "refused: temperature",
        "1,200 in, 34 out. Spent: $0.0123. Time: 61.2 s",
    ]:
        assert expected in text


def test_an_empty_run_still_reports_the_cache_and_an_unknown_cost():
    text = text_of(run_of([], usage=Usage(cost=None)))
    assert "0 from the cache" in text
    assert "Spent: unknown" in text


@pytest.mark.parametrize("mark", "FE")
def test_untrusted_text_stays_text(mark):
    nasty = "\x1b[2J[/bold]\u202e\r\n::error::x"
    for padding in range(40):
        name = "m" * padding + nasty
        run = run_of([record(nasty, mark, reason=name, language=nasty)], model={"model": name})
        text = summary(run, scores, color=False, width=60)
        assert not re.search(r"[\x1b\r\u202e]|^\s*::", text, re.MULTILINE)
    assert "[/bold]" in text


def test_colour_only_adds_styles():
    plain, styled = (summary(marked("PF"), scores, color=each, width=80) for each in (False, True))
    assert plain != styled
    assert re.sub(r"\x1b\[[\d;]+m", "", styled) == plain
