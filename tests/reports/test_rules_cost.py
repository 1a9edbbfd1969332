import pytest

from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.reports.markdown import markdown
from pytest_ifevalcode.reports.terminal import gate_summary
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import marked, scores

from .reported import html

WITH, WITHOUT = {"rules": "team.yaml"}, {"rules": None}


def reports(before, after):
    decision = decide(after, scores, GateSettings(), before)
    return [
        " ".join(gate_summary(decision, color=False, width=80).split()),
        markdown([after], scores, decision),
        html([after], scores, decision, before),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_every_report_says_it_whichever_run_has_the_rules(order):
    runs = [marked("PPPF" * 25, options=WITHOUT), marked("PPFF" * 25, options=WITH)]
    decision = decide(runs[1], scores, GateSettings(), runs[0])
    low, high = decision.comparison.metrics["correctness"].interval
    for text in reports(*runs[::order]):
        assert "rules cost 25.0 points" in text
        assert f"{-100 * high:.1f} to {-100 * low:.1f}" in text
        assert "75.0% without them, 50.0% with" in text
        assert "leaves open" not in text
        assert "also differ" not in text


def test_a_gain_noise_and_another_cause_are_owned_up_to():
    after = marked("PPPF", options=WITH, model={"model": "other"})
    for text in reports(marked("PPFF", options=WITHOUT), after):
        for fact in ("cost -25.0 points", "a gain", "leaves open", "also differ in model"):
            assert fact in text


@pytest.mark.parametrize("options", [(WITH, {"rules": "other.yaml"}), (WITHOUT, {})])
def test_nothing_is_said_unless_just_one_has_rules(options):
    for text in reports(marked("PP", options=options[0]), marked("PF", options=options[1])):
        assert "The rules cost" not in text
