"""The manual says what the product does."""

import os
import re
import shlex
import sys
import sysconfig

import pytest

from pytest_ifevalcode.config.settings import OPTIONS
from tests.docs import ROOT, examples
from tests.project import PACKAGE, said, words_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_describes_every_option():
    reference = (ROOT / "docs/reference.md").read_text()
    assert [name for name in OPTIONS if OPTIONS[name].description not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text()
    for option in re.findall(r"--ifevalcode-([a-z][a-z-]*)", text):
        assert option.replace("-", "_") in OPTIONS
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


def test_the_gate_page_leads_to_a_green_gate(project):
    assert examples("docs/gate.md", "yaml") == [(PACKAGE / "starter/init/workflow.yml").read_text()]
    project.write("pyproject.toml", examples("docs/gate.md", "toml")[0])
    for command in examples("docs/gate.md", "sh"):
        words = shlex.split(command.replace("\\\n", ""))
        result = project.pytester.run(sys.executable, "-m", *words, "-k", "shell")
        assert result.ret == 0
    assert "The gate holds" in said(result)


def test_the_readmes_regression_prints_what_it_shows(project, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    (project.path / "examples").symlink_to(ROOT / "examples")
    (commands,) = [each for each in examples("README.md", "sh") if "slips" in each]
    result = project.pytester.run("bash", "-ec", commands)
    assert result.ret == 1
    (shown,) = examples("README.md", "text")
    lines = [words_of(f"\n{line}") for line in shown.split("\n")]
    assert [line for line in lines if line not in said(result)] == []
