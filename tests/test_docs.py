"""The manual says what the product does."""

import os
import re
import shlex
import sys
import sysconfig

import pytest

from pytest_ifevalcode.config.settings import OPTIONS
from tests import reference
from tests.docs import ROOT, examples
from tests.project import PACKAGE, said, words_of

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchor_of(title):
    return re.sub(r"[^\w -]", "", title).replace(" ", "-")


def test_the_reference_lists_the_options_as_they_are_defined():
    page = reference.PAGE.read_text("utf-8")
    assert page == reference.current_page(), "to regenerate it, run: python -m tests.reference"
    for option in OPTIONS.values():
        assert option.description in page


def test_the_architecture_names_only_modules_that_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    about_the_source = text.partition("## Run the tests")[0]
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", about_the_source)
    assert "engine/evaluation.py" in paths
    assert [path for path in paths if not (PACKAGE / path).exists()] == []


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
            assert anchor in [anchor_of(title) for title in titles]


def test_the_gate_page_leads_to_a_green_gate(project):
    project.write("pyproject.toml", examples("docs/gate.md", "toml")[0])
    for command in examples("docs/gate.md", "sh"):
        words = shlex.split(command.replace("\\\n", ""))
        result = project.pytester.run(sys.executable, "-m", *words, "-k", "shell")
        assert result.ret == 0
    assert "The gate holds" in said(result)


def test_the_readmes_regression_prints_what_it_shows(project, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    (project.path / "examples").symlink_to(ROOT / "examples")
    (commands,) = [block for block in examples("README.md", "sh") if "slips" in block]
    result = project.pytester.run("bash", "-ec", commands)
    assert result.ret == 1
    (shown,) = examples("README.md", "text")
    lines = [words_of(f"\n{line}") for line in shown.split("\n")]
    assert [line for line in lines if line not in said(result)] == []
