"""Headless Chromium and Firefox behind one small page object."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox.toolchains import install, toolchain_home

# Debian has none.
GECKODRIVER = Toolchain("geckodriver", conda=("geckodriver ==0.37.1",))
# A request that the policy refuses is a violation too. The list outlives a reload.
NOTE_TROUBLES = """() => {
  for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
    addEventListener(kind, (e) => (window.name += `${e.message ?? e.reason ?? e.blockedURI}\\n`));
  }
}"""
# What sticks out of the window, or out of something that would hide it.
CUT = """
const cut = [];
for (const node of document.querySelectorAll(arguments[0] + " *")) {
  const box = node.getBoundingClientRect();
  if (!box.width || !node.checkVisibility() || node.closest("svg, select")) continue;
  const hides = getComputedStyle(node).overflowX !== "visible" && !node.matches("input");
  const card = node.parentElement.closest(".card, dialog")?.getBoundingClientRect().right;
  if (box.right > (card ?? innerWidth) + 1 || (hides && node.scrollWidth > node.clientWidth + 1))
    cut.push(node.outerHTML.slice(0, 120));
}
return cut;
"""
# The texts whose contrast with what lies behind them is under WCAG's 4.5 to 1.
FAINT = """
const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
function luminance(colors) {
  for (const color of colors) {
    canvas.fillStyle = color;
    canvas.fillRect(0, 0, 1, 1);
  }
  const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) =>
    value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}
const faint = new Set();
for (const node of document.querySelectorAll("body *")) {
  const hasText = [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  if (!hasText || !node.checkVisibility() || node.matches("title, option, :disabled")) continue;
  const layers = [];
  for (let above = node; above; above = above.parentElement)
    layers.unshift(getComputedStyle(above).backgroundColor);
  if (node.matches("circle + text"))
    layers.push(getComputedStyle(node.previousElementSibling).fill);
  const style = getComputedStyle(node);
  const ratio = luminance(layers) / luminance([node.matches("text") ? style.fill : style.color]);
  if (Math.max(ratio, 1 / ratio) < 4.5) faint.add(node.outerHTML.slice(0, 80));
}
return [...faint];
"""


def _found(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _found("chromium")
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    for flag in ("headless", "no-first-run", *(f"disable-{each}" for each in quiet)):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(_found("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _found("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.enable_bidi = True
    install([GECKODRIVER], print)
    driver = toolchain_home() / GECKODRIVER.folder / "bin/geckodriver"
    return webdriver.Firefox(options, webdriver.FirefoxService(str(driver)))


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script
        driver.script.pin(NOTE_TROUBLES)

    def visit(self, path, width=1280):
        self.resize(width)
        self.driver.get(path.as_uri())
        self.wait(lambda: self.texts("#count") != [""])

    def resize(self, width, height=800):
        size = {"width": width, "height": height}
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport=size)

    def troubles(self):
        return self.run("const said = window.name; window.name = ''; return said")

    def texts(self, selector):
        """Of what is displayed, with white space made single."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
            ".map(e => (e.innerText ?? e.textContent).replace(/\\s+/g, ' ').trim())",
            selector,
        )

    def values(self, selector, name="value"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.%s)"
        return self.run(script % name, selector)

    def wait(self, condition):
        WebDriverWait(self.driver, 20, 0.05).until(lambda _: condition())

    def expect(self, selector, texts):
        try:
            self.wait(lambda: self.texts(selector) == texts)
        except TimeoutException:
            assert self.texts(selector) == texts

    def find(self, selector, text=""):
        script = (
            "return [...document.querySelectorAll(arguments[0])]"
            ".find(e => e.checkVisibility() && e.textContent.includes(arguments[1]))"
        )
        self.wait(lambda: self.run(script, selector, text))
        return self.run(script, selector, text)

    def click(self, selector, text=""):
        self.find(selector, text).click()

    def choose(self, name, value):
        Select(self.driver.find_element(By.NAME, name)).select_by_value(value)

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def finish_double_click(self, selector):
        """Send only the second click. On a busy machine, two real ones come too far apart."""
        script = (
            "for (const kind of ['mousedown', 'click']) arguments[0].dispatchEvent("
            "new MouseEvent(kind, {detail: 2, bubbles: true, cancelable: true}))"
        )
        self.run(script, self.find(selector))

    def close_item(self):
        self.click("#close")
        self.wait(lambda: "item=" not in self.driver.current_url)

    def is_in_view(self, selector):
        script = (
            "const box = document.querySelector(arguments[0]).getBoundingClientRect();"
            "return box.top >= 0 && box.top < innerHeight"
        )
        return self.run(script, selector)

    def set_theme(self, theme):
        self.run("document.documentElement.style.colorScheme = arguments[0]", theme)

    def faint(self):
        return self.run(FAINT)

    def cut(self, within):
        return self.run(CUT, within)
