"""A comparison starts with the guidance's diff, and then tests, rules and cost."""

import re
from dataclasses import replace

from pytest_ifevalcode.reports.markdown import markdown
from pytest_ifevalcode.reports.terminal import gate_summary
from pytest_ifevalcode.runs.run import GivenGuidance
from pytest_ifevalcode.stats.comparison import compare
from pytest_ifevalcode.stats.gate import Decision
from tests.reports.reported import NASTY, OBEYED, coded
from tests.runs.support import scores


def guided(marks, texts, recorded=True):
    run = coded(marks)
    hashes = {path: str(hash(text)) for path, text in texts.items()}
    samples = sorted({record.sample for record in run.records})
    return replace(run, guidance=[GivenGuidance(hashes, samples, texts=texts if recorded else {})])


def reports(baseline, run):
    comparison = compare(baseline, run, scores)
    decision = Decision([], comparison, comparison.headline)
    return gate_summary(decision, color=False, width=100), markdown([run], scores, decision)


def test_the_diff_comes_first_and_then_the_tests():
    baseline = guided("PP PP", {"AGENTS.md": "Be brief.\nRun tests.\n", "CLAUDE.md": "Gone.\n"})
    run = guided("PP FP", {"AGENTS.md": "Be brief.\nNever run tests.\n"})
    terminal, comment = reports(baseline, run)
    assert terminal.startswith(
        "Guidance that differs from the baseline's: 2 files\n"
        "  AGENTS.md (changed)\n"
        "    @@ -1,2 +1,2 @@\n     Be brief.\n    -Run tests.\n    +Never run tests.\n"
        "  CLAUDE.md (deleted)\n    @@ -1 +0,0 @@\n    -Gone.\n"
    )
    assert re.search(r"tests passed +100.0% +50.0% +-50.0", terminal)
    order = ["```diff\n@@", "+Never run tests.", "`tests passed` | 100.0% | 50.0%", "This run's"]
    places = [comment.index(words) for words in order]
    assert places == sorted(places)


def test_a_baseline_without_texts_gives_no_false_diff():
    baseline = guided("PP", {"AGENTS.md": "Old.\n"}, recorded=False)
    terminal, comment = reports(baseline, guided("PP", {"AGENTS.md": "New.\n"}))
    assert "AGENTS.md (changed)" in terminal
    assert "New." not in terminal + comment


def test_a_huge_and_hostile_change_stays_short_and_stays_text():
    texts = {f"{number}/AGENTS.md": f"{NASTY}\n{'é' * 9000}\n" * 30 for number in range(70)}
    terminal, comment = reports(guided("PP", {}), guided("PP", texts))
    assert not re.search(OBEYED, terminal + comment)
    assert not re.search(r"^\s*::", terminal, re.MULTILINE)
    assert len(comment.encode()) < 20_000
    unfolded = re.sub(r"<details>.*?</details>", "", comment, flags=re.DOTALL)
    assert len(unfolded.splitlines()) < 100
    outside_code = re.sub(r"(`{3,})diff\n.*?\n\1\n", "", comment, flags=re.DOTALL)
    assert "@octocat" in comment and "@octocat" not in outside_code
