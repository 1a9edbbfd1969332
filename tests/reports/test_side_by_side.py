import re
from pathlib import Path

from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.reports.terminal import side_by_side
from tests.runs.support import marked, record, run_of, scores

from .reported import OBEYED, coded, nasty_run, nasty_scores


def text_of(*runs, scorer=scores):
    """Without the layout."""
    return " ".join(side_by_side(runs, scorer, color=False, width=100).split())


def test_a_column_for_each_run():
    text = text_of(coded("PP PF", "one"), coded("FP PP", "two"))
    assert text.startswith("overall_accuracy from best 95% interval wins/losses")
    assert " two 50.0% +0.0 " in text
    assert " one two overall_accuracy" in text
    assert " correctness 100.0% 2/2 34-100 50.0% 1/2 9-91" in text
    assert "instruction by language: java 0.0% 0/1 0-80 100.0% 1/1 20-100" in text


def test_runs_of_one_model_are_told_apart():
    runs = [marked("P", path=Path(path)) for path in ("old.jsonl", "a/new.jsonl", "b/new.jsonl")]
    assert "acme/coder (old) acme/coder (new) (run 2) acme/coder (new) (run 3)" in text_of(*runs)


def test_a_run_with_an_error_has_no_score():
    text = text_of(coded("PP EP", "bad"), coded("PP PP", "good"))
    assert text.startswith("bad: No scores")
    assert " correctness - 100.0% 2/2" in text


def test_runs_that_are_not_alike_are_pointed_out():
    assert "share 2 of 3" in text_of(marked("PP"), marked("PPF"))
    changed = run_of([record(0, check_hash="new")])
    assert "different versions of the judge" in text_of(marked("P"), changed)
    assert "These runs" not in text_of(marked("P"), marked("P", judge="new"))
    assert "These runs" not in text_of(marked("PP"), marked(["PF", "FF"]))


def test_groups_in_number_order_and_pass_at_k():
    def scorer(records):
        yield from scores(records)
        yield from (Score(f"turn:{n}", 1) for n in (10, 9, 1.25, 1.5))

    text = text_of(marked(["PFFF"]), scorer=scorer)
    assert re.search(r"turn: 1.25 .* 1.5 .* 9 .* 10 ", text)
    assert re.search(r"correctness pass@k: 1 25.0% n=1 \S+ 2 50.0%", text)


def test_many_runs_fit_and_lose_nothing():
    runs = [coded("PP PF", f"model-{n}") for n in range(7)]
    text = side_by_side(runs, scores, color=False, width=80)
    assert max(map(len, text.splitlines())) <= 80
    assert "".join(re.findall(r"^correctness  .*", text, re.MULTILINE)).count("2/2") == 7


def test_untrusted_text_stays_text():
    text = side_by_side([*map(nasty_run, "PFE")], nasty_scores, color=False, width=80)
    assert not re.search(OBEYED + r"|^\s*::", text, re.MULTILINE)
    assert "\\x1b[2J" in text
