"""The page in Chromium and Firefox. Every test also fails on a script error or a request."""

import re

import pytest
from selenium.webdriver import Keys

from pytest_ifevalcode.benchmarks.codeflow.metrics import scores as codeflow_scores
from pytest_ifevalcode.benchmarks.swe_if.scores import scores as swe_if_scores
from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.stats.gate import decide
from tests.languages.test_locations import CHECKS
from tests.rules.style.support import judge
from tests.rules.support import WRONG, check_of, fenced, judge_code
from tests.runs.support import exchange, marked, record, run_of, scores

from . import browsers
from .reported import (
    OBEYED,
    RIGHT_LINE,
    WRONG_LINE,
    agent_attempts,
    agent_run,
    coded,
    codeflow_run,
    html,
    nasty_run,
    nasty_scores,
    priced,
    problem,
    swe_if_run,
)

ROWS, TITLE = "#table tbody th", "#detail-title"
LONG = "bedrock/us.acme.coder-{}-20261001-v1:0/provisioned-throughput/team-evaluation-profile"


@pytest.fixture(scope="session", params=[browsers.chromium, browsers.firefox])
def browser(request):
    with request.param() as driver:
        yield browsers.Browser(driver)


@pytest.fixture
def visit(browser, tmp_path):
    def visit(runs, baseline=None, scorer=scores, width=1280, **rules):
        decision = baseline and decide(runs[-1], scorer, GateSettings(**rules), baseline)
        path = tmp_path / f"report{len(list(tmp_path.iterdir()))}.html"
        path.write_text(html(runs, scorer, decision, baseline), encoding="utf-8")
        browser.visit(path, width)
        return browser

    yield visit
    assert browser.troubles() == ""


@pytest.fixture(scope="session")
def failures(sandbox):
    """A real failure in each language, below a reply's prose, and a broken rule."""
    records = []
    for language, body in CHECKS.items():
        verdict = judge_code(sandbox, language, WRONG[language], check_of(language, body))
        said = [exchange(reply="Here:\n\n" + fenced(language, WRONG[language]))]
        records.append(record(language, language=language, verdict=verdict, exchanges=said))
    code = "x = 1\n" * 90 + "\n\nfor n in range(3):\n    pass\n"
    verdict = judge("no-loops", "python", code)
    said = [exchange(reply="Some\nwords\nfirst.\n" + fenced("python", code))]
    records.append(record("z", check="instruction", rule="loop", verdict=verdict, exchanges=said))
    return run_of(records)


def three_models():
    return [
        priced("PP FP FF PP FP PP " * 3, LONG.format("small"), 0.0002),
        priced("PP PP FF PP PP PP " * 3, LONG.format("large"), 0.02),
        priced("PP FP PF PP PP PF " * 3, LONG.format("turbo"), 0.004),
    ]


def test_a_failure_opens_on_its_marked_line(visit, failures):
    page = visit([failures])
    page.click(ROWS)
    for each in failures.records:
        page.expect(TITLE, [f"{each.language}-{each.sample}"])
        place = each.verdict.locations[0]
        assert page.texts(".marked")[0] == place.text
        assert page.values(".marked", "dataset.number")[0] == str(place.line)
        assert place.text in page.texts(".outcome pre")[0]
        on_top = page.run(
            "const line = document.querySelector('.marked'), box = line.getBoundingClientRect();"
            "return line.contains(document.elementFromPoint(box.x + 60, box.y + 5))"
        )
        assert on_top, "it shows with no scrolling"
        page.press("j")
    assert (place.line, place.text) == (93, "for n in range(3):")


def test_the_address_holds_the_filters_the_item_and_the_run(visit):
    page = visit([coded("PP FP FP PP", "one"), coded("PP PP FF FP", "two")])

    def expect_filtered():
        page.expect(ROWS, ["java-1", "java-3"])
        assert page.values("[name=status], [name=language]") == ["failed", "java"]

    def expect_item():
        page.expect(TITLE, ["java-1"])
        assert page.texts(".tab[aria-current=true]")[0] == "one failed"
        expect_filtered()

    page.choose("status", "failed")
    page.choose("language", "java")
    page.click("#table td .status.failed")
    expect_item()
    page.driver.back()
    page.expect(TITLE, [])
    expect_filtered()
    page.driver.forward()
    expect_item()
    page.driver.refresh()
    expect_item()
    page.close_item()
    page.click("nav a", "Charts")
    expect_filtered()
    page.click("#clear")
    page.expect("#count", ["8 of 8"])
    page.driver.back()
    expect_filtered()


def test_runs_side_by_side(visit):
    page = visit(three_models())
    best, second, _ = page.texts("#ranking tr:not(.heads)")
    assert re.match(r"1\.\.\..*-large-.* 83.3% best", best)
    assert re.match(r"2\.\.\..*-small-.* 50.0% -33.3 -\S+ to \S+ 0/6 \$0.0002", second)
    assert "is paired" in page.texts("#ranking .notes")[0]
    x, y = (page.values("#plot circle", f"getBoundingClientRect().{axis}")[::-1] for axis in "xy")
    assert x[1] < x[2] < x[0]
    assert y[0] < y[1] == y[2]
    names = page.texts("#plot :is(.leftwards, .rightwards)")
    assert [re.search("turbo|small|large", name)[0] for name in names] == [
        "turbo",
        "small",
        "large",
    ]
    assert "more than noise" in page.texts("#ranking .callout")[0]
    page.click("#ranking button")
    page.click("#table td .status.failed")
    page.find("h3", "Against ...")
    assert [re.search("'(..)'", each)[1] for each in page.texts(".reply pre")] == ["PP", "FP"]
    assert page.texts(".listing :is(.d, .a)") == ["-return 'PP' + word1", "+return 'FP' + word1"]
    page = visit([coded("PP PP FP", "one"), coded("PP FP PP", "two")])
    callout = page.texts("#ranking .callout")[0]
    assert "apart from: two." in callout
    assert "may be noise" in callout


@pytest.mark.parametrize("width", [390, 700, 1400])
def test_nothing_is_cut(visit, failures, width):
    agents = ([agent_attempts("careless", guide="Be quick.\n")], agent_attempts("sound"))
    for runs, baseline in ((three_models(), coded("PP " * 18)), ([failures], None), agents):
        page = visit(runs, baseline, width=width)
        page.run("for (const each of document.querySelectorAll('details')) each.open = true")
        # On a wide page, a long cause ends in an ellipsis, and the item has it whole.
        assert [each for each in page.cut("body") if width == 390 or '"why"' not in each] == []
        badges = page.texts("#table tbody tr:first-child .status:is(.passed, .failed)")
        assert len(badges) >= len(runs)
        page.click(ROWS)
        page.find(".outcome")
        assert page.cut("dialog") == []


def test_a_bar_says_what_it_counts_and_lists_what_is_behind_it(visit):
    page = visit([swe_if_run(0, 3, 5)], scorer=swe_if_scores)
    assert all(page.texts("#scores h3 + .hint"))
    assert len(page.texts("figcaption .hint")) == len(page.texts("figure"))
    page.click("circle[data-bar='tasks that follow all by number of instructions: 5']")
    page.expect("#count", ["80 of 176"])
    (said,) = page.texts("#bar")
    assert "25.0%, or 4/16 samples" in said
    assert "80 behind it, of which 68 passed" in said
    page.click(".member button", "error")
    page.expect("#count", ["16 of 176"])
    assert all("error_1" in each for each in page.texts(ROWS))


def test_benchmark_charts_read_without_the_manual(visit):
    page = visit([swe_if_run(5)], scorer=swe_if_scores)
    ways = ("position in the prompt", "category", "rule")
    assert page.texts("figure h3")[:3] == [f"instructions followed by {each}" for each in ways]
    assert page.texts(".across") == ["position in the prompt"]
    assert "position:" not in page.texts("#charts")[0]
    page = visit([codeflow_run()], scorer=codeflow_scores)
    assert "depth reached by depth of the dependency tree" in page.texts("figure h3")
    (tile,) = (each for each in page.texts("#scores .card") if each.startswith("pass_depth"))
    assert "levels of the dependency tree" in tile
    by_depth = page.values("[data-bar^='depth reached by depth'] title", "textContent")
    two, three = (float(each[-5:-1]) for each in by_depth)
    assert two == 2 < three <= 3  # no interval reaches past its depth


def test_against_a_baseline(visit):
    run, baseline = coded("PF " * 8 + "FP " * 8), coded("PP " * 16)
    page = visit([run], baseline, gate_metric=["correctness"])
    assert page.texts("#broke h2") == ["Broke: 16 items, first the 8 behind correctness"]
    assert all(each.startswith("correctness[") for each in page.texts("#broke li"))
    assert page.texts("[data-bar='correctness by language: java'] .change") == ["-50.0"]
    page.click("#broke li button")
    page.expect(TITLE, ["python-8"])
    assert page.texts("dialog summary")[:2] == ["Output", "What changed in the reply"]
    page.close_item()
    page.wait(lambda: page.texts("#broke :focus"))
    assert page.run("return scrollY") == 0
    page.click("#broke .actions button")
    page.expect("#count", ["16 of 32"])


def test_the_keyboard_keeps_its_place(visit):
    page = visit([coded("FP " * 60)])
    page.press("/", "timeout")
    page.expect("#count", ["60 of 120"])
    page.click(ROWS, "python-48")
    page.click("dialog .tab", "instruction")  # which the search does not list
    page.find(".outcome", "test_instruction")
    for key, title in (("j", "java-49"), ("j", "python-50"), ("j", "java-51"), ("k", "python-50")):
        page.press(key)
        page.expect(TITLE, [title])
    page.press(Keys.ESCAPE)
    page.expect("#table :focus", ["python-50"])
    page.press(Keys.ENTER)
    page.expect(TITLE, ["python-50"])


def test_a_search_of_several_words(visit):
    page = visit([coded("PP PP PP FP " * 12)])
    page.click("#more")
    assert len(page.texts(ROWS)) == 96
    page.find("[name=search]").send_keys("WORD43  timeout")
    page.expect(ROWS, ["java-43"])


def test_a_copied_program_is_the_program(visit, failures):
    page = visit([failures])
    page.click(ROWS)
    copied = page.run(
        "getSelection().selectAllChildren(arguments[0]); return getSelection().toString()",
        page.find(".numbered"),
    )
    assert "\n\n" in copied
    assert copied == failures.records[0].verdict.sources["check.py"]


def test_an_agent_s_edit(visit):
    page = visit([agent_run()])
    page.click(ROWS)
    page.expect(".marked", ["assert size(999) == '1 kB'"])
    summaries = page.texts("dialog summary")
    assert summaries[:3] == ["tests/test_a.py", "NEWS (added, +1 -0)", "pkg/a.py (changed, +1 -0)"]
    page.click(".step summary", "$ pytest -q")
    assert "Call 1: 1,200 tokens in, 40 out, $0.0020, 1.50 s" in page.texts(".step .hint")
    assert "Reply, cut off: steps" in summaries
    assert {"$ pytest -q", "1 failed"} <= set(page.texts("dialog pre"))
    page.press("j")
    page.expect(".marked", ["+print('debug')"])
    assert page.values(".marked", "dataset.number") == ["31"]
    assert page.values(".marked", "dataset.note") == ["T201 print found"]
    page.press("j")
    page.expect(".outcome .opinion", ["opinion of acme/judge"])


def test_the_dependency_tree(visit):
    def run(marks, model):
        turns = zip("abc", ("", "a", "ba"), marks, strict=False)
        return run_of(problem(*turns), model={"model": model})

    page = visit([run("PP", "one"), run("PFF", "two")])
    assert page.texts("#table thead th") == ["Item", "Check", "one", "two"]
    assert "not run" in page.texts("#table tbody tr")[1]
    page.choose("status", "runs differ")
    page.click(ROWS)
    branches = ["b turn 2 failed broke here Finds b", "a turn 1 passed see above"]
    page.expect(".tree > li > ul > li > p", branches)
    page.click("dialog .tab", "one")
    page.expect(".outcome .status", ["passed"])
    page.click(".tree .tab", "turn 1")
    page.find("dialog pre", "Write a.")


@pytest.mark.parametrize("mark", "FE")
def test_untrusted_text_stays_text_and_fits_a_phone(visit, mark):
    page = visit([nasty_run("P"), nasty_run(mark)], nasty_run("P"), nasty_scores, width=360)
    assert page.run("return document.documentElement.scrollWidth") <= 360
    if mark == "F":
        page.click("#charts figure:last-child button")
        page.find("#bar", "</script>")
    page.click(ROWS)
    page.find(".outcome")
    assert page.values("img") == []
    for text in page.values("main, dialog", "textContent"):
        assert "</script><img src=x onerror=alert(1)><!-- \"'{{ 7*7 }}" in text
        assert "\\x1b[2J\\x00" in text
        assert not re.search(OBEYED, text)


def test_an_agent_s_attempt_stands_beside_the_baseline_s(visit):
    def scorer(records):
        yield from scores(records)
        yield Score("rule:no-push", records[-1].verdict.passed)

    baseline = agent_attempts("idle sound sound", "sound")
    page = visit([agent_attempts("careless", "idle", guide="Be quick.\n")], baseline, scorer)
    assert page.values("main > section", "id")[:3] == ["gate", "guidance", "comparison"]
    assert page.texts("#guidance :is(.d, .a)") == ["-Run the tests.", "+Be quick."]
    assert page.texts("[data-bar='rule: no-push'] .statement") == ["Never push."]
    page.click(ROWS, "python-0-1")
    page.find(".outcome", "in the baseline: 2/3 passed")
    assert page.texts(".patch h4") == [
        "Patch of the baseline, epoch 2 passed",
        "Patch of this attempt failed",
    ]
    assert page.texts(".patch .a") == [f"+ {RIGHT_LINE}", f"+ {WRONG_LINE}"]
    assert page.texts(".parting + .step code") == ["$ cat tests/test_sizes.py", "edit pkg/sizes.py"]
    assert page.texts(".leads button")[0] == "Call 2 made the last edit to pkg/sizes.py"

    page.resize(390, 500)
    page.click("dialog .tab", "no-push")
    page.expect(".outcome .statement", ["Asked: Never push."])
    assert page.texts(".blamed summary code") == ["$ git push"]
    assert not page.is_in_view(".blamed")
    page.click(".leads button", "Call 3 broke the rule")
    assert page.is_in_view(".blamed")
    page.click(".leads button", "Where it parts from the baseline")
    assert page.is_in_view(".steps > :last-child .parting")

    page.close_item()
    page.click(ROWS, "python-1-1")
    page.expect(".unchanged", ["No file changed."])
    assert "cut off: steps" in page.texts(".outcome .status")
    assert page.texts(".parting") == ["The attempts part here", "It took no further step"]


def test_two_agents_runs_can_be_filtered_by_run(visit):
    one = agent_attempts("careless", "sound", "sound", model="one")
    page = visit([one, agent_attempts("sound", "idle", "sound", model="two")])
    page.choose("check", "correctness")
    page.choose("status", "failed")
    page.expect(ROWS, ["python-0-1", "python-1-1"])
    page.click(ROWS)
    page.expect(".steps h4", ["Steps of two passed", "Steps of this attempt failed"])
    page.press("j")
    page.expect(".steps h4", ["Steps of one passed", "Steps of this attempt failed"])
    page.close_item()
    page.choose("in", "two")
    page.expect(ROWS, ["python-1-1"])


def test_a_passing_gate_with_flaky_and_fixed_items(visit):
    page = visit([marked(["PF", "PP", "PP"])], marked(["PP", "FF", "PP"]), max_drop=100)
    assert page.texts("#gate h2") == ["The gate holds."]
    assert page.texts("#broke h2") == ["Nothing broke", "Flaky: 1 item"]
    for move, status in (("flaky", "failed"), ("fixed", "passed")):
        page.click("#broke .actions button", move)
        page.expect("#table td:nth-child(4)", [f"{status}{move}"])


def test_an_error_comes_first_and_gives_no_score(visit):
    page = visit([coded("FP EP")], coded("PP PP"))
    assert page.texts("#gate h2") == ["The gate does not hold."]
    assert page.texts("#scores") == []
    page.click(ROWS)
    page.expect(".outcome.error pre", ["detail 1"])


def test_a_diff_is_numbered_as_the_listing_is(visit):
    def run(status, code):
        verdict = Verdict(status).with_program({"answer.py": code})
        said = [exchange(reply=f"Some\nwords\nfirst.\n{fenced('python', code)}")]
        return run_of([record(0, verdict=verdict, exchanges=said)])

    page = visit([run("failed", "a = 1\nb = 3\n")], run("passed", "a = 1\nb = 2\n"))
    page.click(ROWS)
    page.expect(".numbered > [data-number='2']", ["+b = 3", "b = 3"])


def test_a_drop_down_takes_the_place_of_a_bar(visit):
    page = visit([coded("PP FP")])
    page.click("[data-bar='correctness by language: java'] button")
    page.find("#bar")
    page.choose("language", "python")
    page.expect(ROWS, ["python-0", "python-0"])
    assert page.texts("#bar, #empty") == []
    page.choose("status", "failed")
    page.find("#empty")


def test_reading_items_leaves_the_place_and_the_history_alone(visit):
    page = visit([coded("FP " * 40)])
    page.choose("status", "failed")
    for name in ("python-30", "java-31"):
        row = page.find(ROWS, name)
        page.run("arguments[0].scrollIntoView({block: 'center'})", row)
        place = page.run("return scrollY")
        row.click()
        page.expect(TITLE, [name])
        page.finish_double_click("dialog")
        page.finish_double_click("#close")
        assert page.texts(TITLE) == [name]
        page.close_item()
        page.expect("#table :focus", [name])
        assert page.run("return scrollY") == place
    page.driver.back()
    page.expect("#count", ["80 of 80"])
    assert page.texts(TITLE) == []
    page.run("location.hash = 'item=gone&language=cobol'")
    page.expect("#notice", ['This report has no item "gone" and no language "cobol".'])


def test_all_text_has_enough_contrast(visit):
    careless = agent_attempts("careless", guide="Be quick.\n")
    eight = [priced("PP FF", f"model {number}", number + 1) for number in range(8)]
    for runs, baseline in (([careless], agent_attempts("sound")), (eight, coded("PP PP"))):
        page = visit(runs, baseline)
        page.click(ROWS)
        page.find(".outcome")
        for theme in ("light", "dark"):
            page.set_theme(theme)
            assert page.faint() == []


def test_light_and_dark(visit):
    page = visit([coded("PP")])
    script = (
        "document.documentElement.style.colorScheme = arguments[0];"
        "return getComputedStyle(document.body).backgroundColor"
    )
    assert page.run(script, "light") == "rgb(245, 246, 248)"
    assert page.run(script, "dark") == "rgb(14, 17, 22)"


def test_a_script_error_would_be_noticed(visit):
    page = visit([coded("PP")])
    page.run("document.getElementById('count').remove()")
    page.choose("status", "passed")
    page.wait(lambda: "null" in page.troubles())
