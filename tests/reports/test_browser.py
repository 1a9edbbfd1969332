"""The page in headless Chromium. Every test also fails on a script error or a request."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pytest_ifevalcode.reports.html import html
from pytest_ifevalcode.stats.gate import GateRules, decide
from tests.runs.support import run_of, scores

from .reported import OBEYED, coded, nasty_run, nasty_scores, problem


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser, tmp_path):
    page, path = browser.new_page(), tmp_path / "report.html"
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))  # such as from the CSP
    page.on("request", lambda r: r.url.startswith(path.as_uri()) or troubles.append(r.url))

    def visit(runs, baseline=None, scorer=scores):
        decision = baseline and decide(runs[-1], scorer, GateRules(), baseline)
        path.write_text(html(runs, scorer, decision, baseline), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert troubles == []


def rows(page):
    return page.locator("#table tbody th")


def test_filter_search_and_click_through(visit):
    page = visit([coded("PP PF FP FP " + "PP " * 36)], coded("FP PF PP PP " + "PP " * 36))
    assert page.locator("main > section").nth(1).inner_text().startswith("Broke: 2 items")
    assert rows(page).all_inner_texts()[:4] == ["python-2", "java-3", "python-0", "java-1"]
    expect(rows(page)).to_have_count(50)
    page.click("#more")
    expect(rows(page)).to_have_count(80)

    page.get_by_label("Status").select_option("failed")
    page.get_by_label("Language", exact=True).select_option("java")
    expect(rows(page)).to_have_text(["java-3", "java-1"])
    page.get_by_role("searchbox").fill("WORD3")
    expect(page.locator("#count")).to_have_text("1 of 80")

    rows(page).click()
    expect(page.locator("dialog details")).to_contain_text(
        ["printed 3", "-return 'PP' + word3+return 'FP'", "Task 3.", "🙂 Here:", "check(3)"]
    )
    expect(page.locator("dialog .k")).to_have_text("return")
    page.locator("dialog .tab", has_text="instruction").click()
    expect(page.locator(".outcome")).to_contain_text("test_instruction[java-3]")
    page.reload()
    expect(page.locator(".outcome")).to_contain_text("test_instruction[java-3]")
    page.click("#close")

    page.locator("#charts").get_by_role("button", name="style").click()
    expect(rows(page)).to_have_text(["java-1"])
    page.get_by_text("List the 1 fixed").click()
    expect(rows(page)).to_have_text(["python-0"])
    page.click("#clear")
    expect(page.locator("#count")).to_have_text("80 of 80")
    page.locator("#broke li button").last.click()
    expect(page.locator("#detail-title")).to_have_text("java-3")


def test_by_keyboard_alone(visit):
    page = visit([coded("FP FP PP")])
    page.keyboard.press("/")
    page.keyboard.type("timeout")
    expect(rows(page)).to_have_text(["python-0", "java-1"])
    for _ in range(7):  # five filters, Clear, and the first row
        page.keyboard.press("Tab")
    for key, title in (("Enter", "python-0"), ("j", "java-1"), ("j", "java-1"), ("k", "python-0")):
        page.keyboard.press(key)
        expect(page.locator("#detail-title")).to_have_text(title)
    page.keyboard.press("Escape")
    expect(rows(page).first.get_by_role("button")).to_be_focused()


def test_runs_side_by_side_and_the_dependency_tree(visit):
    def run(marks, model):
        turns = zip("abc", ("", "a", "ba"), marks, strict=False)
        return run_of(problem(*turns), model={"model": model})

    page = visit([run("PP", "one"), run("PFF", "two")])
    expect(page.locator("#table thead th")).to_have_text(["Item", "Check", "one", "two"])
    expect(page.locator("#table tbody tr").nth(1)).to_contain_text("not run")
    page.get_by_label("Status").select_option("runs differ")
    rows(page).click()
    expect(page.locator(".tree > li > ul > li > p")).to_have_text(
        ["bturn 2failedbroke here", "aturn 1passedsee above"]
    )
    page.locator("dialog .tab", has_text="one").click()
    expect(page.locator(".outcome .status")).to_have_text("passed")
    page.locator(".tree .tab").last.click()
    expect(page.locator("dialog details")).to_contain_text(["Write a.", "def a"])


@pytest.mark.parametrize("mark", "FE")
def test_untrusted_text_stays_text_and_fits_a_phone(visit, mark):
    page = visit([nasty_run("P"), nasty_run(mark)], nasty_run("P"), nasty_scores)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    if mark == "F":
        page.locator("#charts figure").last.get_by_role("button").click()
        assert page.get_by_label("Reason").input_value().startswith("</script>")
    rows(page).first.click()
    assert page.locator("img").count() == 0
    for part in ("main", "dialog"):
        text = page.locator(part).text_content()
        assert "</script><img src=x onerror=alert(1)><!-- \"'{{ 7*7 }}" in text
        assert "\\x1b[2J\\x00" in text
        assert not re.search(OBEYED, text)


def test_light_and_dark(visit):
    page = visit([coded("PP")])
    for scheme, color in (("light", "rgb(245, 246, 248)"), ("dark", "rgb(14, 17, 22)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", color)
