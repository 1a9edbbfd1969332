"""The manual says what the product does."""

import os
import re
import shlex
import sys
import sysconfig

import pytest

from pytest_ifevalcode.config.options import OPTIONS
from tests import reference
from tests.docs import ROOT, examples, steps, unprinted
from tests.project import PACKAGE, said, write_lines
from tests.repository import FILES, HIDDEN, PATCH, commit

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

    registries = re.findall(r"`([A-Z_]+)` in `([\w/]+\.py)`", about_the_source)
    assert ("PLACES", "core/names.py") in registries
    for name, path in registries:
        assert re.search(rf"(?m)^{name}\b", (PACKAGE / path).read_text("utf-8")), name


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


@pytest.fixture
def follow(project, ifevalcode, monkeypatch):
    """Runs the commands whose output a page shows, and checks that they print it."""
    monkeypatch.setenv("COLUMNS", "100")  # as the pages show it; xdist's workers inherit 80

    def run(command):
        program, *arguments = shlex.split(command)
        if program == "ifevalcode":
            return ifevalcode(*arguments)[1]
        assert program == "pytest"
        return said(project.run_here(*arguments, dataset=None, model=None))

    def follow(page):
        with_output = [(commands, shown) for commands, shown in steps(f"docs/{page}") if shown]
        assert with_output
        for commands, shown in with_output:
            outputs = [run(command) for command in commands.splitlines()]
            assert unprinted(shown, outputs[-1]) == [], outputs

    return follow


@pytest.mark.parametrize("page", ["agents.md", "benchmarks.md", "judging.md", "performance.md"])
def test_a_guide_that_needs_no_file(follow, page):
    follow(page)


def test_the_guide_to_the_gate(project, follow):
    project.write("pyproject.toml", examples("docs/gate.md", "toml")[0])
    follow("gate.md")


def test_the_guide_to_rules(project, follow):
    project.write("rules.yaml", examples("docs/rules.md", "yaml")[0])
    follow("rules.md")


def test_the_guides_to_samples_and_models(project, follow):
    project.write("samples.yaml", examples("docs/samples.md", "yaml")[0])
    follow("samples.md")
    lazy = "def total(numbers):\n    return 0"
    replies = [{"id": "total", "turn": turn, "reply": lazy} for turn in (1, 2)]
    write_lines(project.path / "lazy.jsonl", replies)
    follow("models.md")


def test_the_guide_to_reports(project, follow):
    slips = project.pytester.run(sys.executable, ROOT / "examples/regression.py")
    project.write("slips.jsonl", slips.stdout.str())
    follow("reports.md")


def test_the_guide_to_repositories(project, follow):
    start = commit(project.path, FILES)
    sample = examples("docs/repositories.md", "yaml")[0]
    project.write("evals/samples.yaml", sample.replace("1a2b3c4", start))
    project.write("evals/.hidden/double/tests/test_double.py", HIDDEN)
    project.write("evals/.hidden/double.patch", PATCH)
    follow("repositories.md")


def test_the_readmes_regression_prints_what_it_shows(project, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    (project.path / "examples").symlink_to(ROOT / "examples")
    (commands,) = [block for block in examples("README.md", "sh") if "slips" in block]
    result = project.pytester.run("bash", "-ec", commands)
    assert result.ret == 1
    (shown,) = examples("README.md", "text")
    assert unprinted(shown, said(result)) == []
