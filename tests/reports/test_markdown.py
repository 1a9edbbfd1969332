import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.core.text import escape_controls
from pytest_ifevalcode.reports.markdown import markdown
from pytest_ifevalcode.reports.markdown_text import code, prose, table
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import marked, record, run_of, scores

from .reported import NASTY, OBEYED, coded, nasty_run, nasty_scores

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What GitHub turns into a mention, a reference, a link, an emoji or a formula outside code.
LIVE = re.compile(r"@|#\d|www\.|://|:\w+:|\$|GH-\d")


def inline_tokens(text):
    return [child for token in PARSER.parse(text) for child in token.children or ()]


def test_the_gate_comes_first_then_what_broke_then_the_scores():
    before, after = coded("PP " * 9 + "FP"), coded("FP " * 9 + "PP")
    text = markdown([after], scores, decide(after, scores, GateSettings(), before))
    assert text.startswith("## ❌ The gate does not hold\n\n- ❌ ")
    expected = [
        "| `correctness` | 90.0% | 10.0% | -80.0 |",
        "### Broke: 9 items",
        "| `ifevalcode::test_correctness[java-1]` | `timeout: detail 1` |",
        "Fixed: 1 item",
        "| `correctness` | **10.0%** (1/10; 1-41) |",
        "| `java` | **20.0%** (1/5; 3-63) |",
        "Items: 11 passed, 9 failed",
    ]
    places = [text.index(each) for each in expected]
    assert places == sorted(places)


def test_a_gate_that_holds_and_no_gate():
    run = marked("PF")
    decision = decide(run, scores, GateSettings([("correctness", 50)]))
    assert markdown([run], scores, decision).startswith("## ✅ The gate holds")
    assert "gate" not in markdown([run], scores)


def test_a_run_with_an_error_has_no_score_beside_one_without():
    text = markdown([coded("PP PF", "good"), coded("PP EP", "bad")], scores)
    assert "| `correctness` | **100.0%** (2/2; 34-100) | - |" in text
    assert "bad: No scores" in text
    assert "%" not in markdown([coded("PP EP")], scores)


def test_a_huge_run_fits_in_a_comment_and_keeps_its_gate():
    def scorer(records):
        yield from scores(records)
        yield from (Score(f"{'组' * 70}{n % 50}:{'员' * 70}{n}", 1) for n in range(1000))

    before, after = (
        run_of(record(f"{'长' * 500}{n}", mark, detail="长" * 9000) for n in range(30))
        for mark in "PF"
    )
    text = markdown([after], scorer, decide(after, scorer, GateSettings(), before))
    assert len(text.encode()) <= 60_000
    assert text.startswith("## ❌")
    assert "And 15 more." in text
    assert "left out for its size" in text
    assert text.count("<details>") == text.count("</details>")


@pytest.mark.parametrize("mark", "FE")
def test_untrusted_text_stays_text(mark):
    before, after = nasty_run("P"), nasty_run(mark)
    decision = decide(after, nasty_scores, GateSettings([(NASTY, 1)]), before)
    text = markdown([before, after], nasty_scores, decision)
    assert not re.search(OBEYED, text)
    tokens = inline_tokens(text)
    assert {t.type for t in tokens} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not [t.content for t in tokens if t.type == "text" and LIVE.search(t.content)]
    assert any("@octocat" in token.content for token in tokens)
    for token in PARSER.parse(text):
        if token.type == "html_block":
            assert re.fullmatch(r"<details><summary>[\w ]+</summary>\n|</details>\n", token.content)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"`|\\*_~[]()<>&#@$!:.-+=' a1", "``", "www", "GH"])).map("".join))
def test_any_text_comes_out_of_a_table_as_it_went_in(text):
    for write in (code, prose):
        cells = [t for t in PARSER.parse(table(["a", "b"], [[write(text), "z"]])) if t.children]
        assert cells[-1].content == "z"
        tokens = [token for cell in cells[2:-1] for token in cell.children]
        assert "".join(token.content for token in tokens).split() == escape_controls(text).split()
        assert not any(t.type != "code_inline" and LIVE.search(t.content) for t in tokens)
