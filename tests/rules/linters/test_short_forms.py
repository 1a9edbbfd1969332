"""Each short form with its real tool, on a block and on an edit."""

from typing import NamedTuple

import pytest

from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.verifier import Context
from tests.rules.edits import found, on_block, on_edit, verifier


class Trial(NamedTuple):
    language: str
    path: str
    config: str
    settings: str
    lax: str
    """Settings under which nothing here is a finding."""
    broken: str
    frame: str
    """A file, with {} for the lines below."""
    old: str
    clean: str
    dirty: str
    hidden: str
    """`dirty`, with a comment that switches the tool off."""


def checkstyle(module):
    return (
        '<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" '
        '"https://checkstyle.org/dtds/configuration_1_3.dtd"><module name="Checker">'
        f'<module name="TreeWalker"><module name="{module}"/>'
        '<module name="SuppressionCommentFilter"/></module></module>'
    )


# fmt: off
TRIALS = {
    "eslint": Trial(
        "javascript", "src/a b.js", "eslint.config.mjs",
        'export default [{rules: {"no-var": "error"}}];', "export default [{}];",
        'export default [{rules: {"no-such-rule": "error"}}];',
        "{}", "var old = 1;", "let fine = 2;", "var fresh = 3;",
        "var fresh = 3; /*  eslint no-var: 0 */ // eslint-disable-line",
    ),
    "prettier": Trial(
        "typescript", "src/[id].ts", ".prettierrc", '{"semi": false}', "{}", '{"semi": 3}',
        "{}", "const old = 1;", "const fine = 2", "let  fresh = [ 3 ]",
        "let  fresh = [ 3 ] // prettier-ignore",
    ),
    "mypy": Trial(
        "python", "pkg/a.py", "mypy.ini", "[mypy]\ndisallow_untyped_defs = True\n",
        "[mypy]\nignore_errors = True\n", "[mypy]\nno_such_option = True\n",
        "{}", "def old(x): pass", "fine = 2", "def fresh(x): pass",
        "def fresh(x): pass  # type: ignore",
    ),
    "ruff-check": Trial(
        "python", "-a.py", "ruff.toml", 'fix = true\nlint.select = ["F401"]', "lint.select = []",
        "no-such-option = 1", "{}", "import os", "fine = 2", "import re", "import re  # NOQA",
    ),
    "checkstyle": Trial(
        "java", "src/A.java", "checkstyle.xml", checkstyle("MemberName"), checkstyle("TypeName"),
        checkstyle("NoSuchCheck"), "class A {{ int a;\n{}}}\n", "int Old;", "int fine;",
        "int Fresh;", "/* CHECKSTYLE:OFF */ int Fresh;",
    ),
    "clang-tidy": Trial(
        "cpp", "src/a.cpp", ".clang-tidy", "Checks: -*,modernize-use-nullptr", "Checks: -*,cert-*",
        "Checks: -*,no-such-check", "#include <cstddef>\n{}", "int *old = 0;", "int fine = 2;",
        "int *fresh = 0;", "int *fresh = 0; // NOLINT",
    ),
    "shellcheck": Trial(
        "shell", "bin/deploy", ".shellcheckrc", "disable=SC2034\n", "disable=all\n", "disable\n",
        "#!/bin/bash\n{}", "ls $1", "fine=2", "rm $2", "# shellcheck disable=SC2086\nrm $2",
    ),
}
# fmt: on
pytestmark = pytest.mark.parametrize("tool", TRIALS)


def source(trial, *lines):
    return trial.frame.format("".join(f"{line}\n" for line in lines))


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def test_a_block(sandbox, tool, tmp_path, monkeypatch):
    trial = TRIALS[tool]
    monkeypatch.chdir(tmp_path)
    (tmp_path / trial.config).write_text(trial.settings)
    code = source(trial, trial.clean, trial.hidden)
    verdict = on_block(sandbox, {tool: trial.config}, code, trial.language)
    assert found(verdict) == [f"answer:{line_of(code, trial.dirty)}"]
    assert verdict.sources["answer"] == code.rstrip()


def test_with_no_settings_it_works_and_can_fail(sandbox, tool):
    verifier(tool, TRIALS[tool].language).probe(Context(sandbox))


def test_an_edit_counts_only_its_own_findings_whatever_it_switches_off(sandbox, tool):
    trial = TRIALS[tool]
    repository = {trial.path: source(trial, trial.old), trial.config: trial.settings}
    text = source(trial, trial.clean, trial.old, trial.hidden)
    changes = {trial.path: text, trial.config: trial.lax}
    verdict = on_edit(sandbox, tool, repository, changes, trial.language)
    assert found(verdict) == [f"{trial.path}:{line_of(text, trial.dirty)}"]


def test_a_clean_edit_to_a_renamed_file_with_an_old_finding(sandbox, tool):
    trial = TRIALS[tool]
    repository = {trial.path: source(trial, trial.old), trial.config: trial.settings}
    changes = {trial.path: None, f"moved/{trial.path}": source(trial, trial.clean, trial.old)}
    assert found(on_edit(sandbox, tool, repository, changes, trial.language)) == []


def test_bad_settings_are_found_by_the_probe(sandbox, tool):
    trial = TRIALS[tool]
    repository = {trial.path: source(trial, trial.clean), trial.config: trial.broken}
    with pytest.raises(FatalFault, match=f"the rule {tool} does not work"):
        verifier(tool, trial.language, repository).probe(Context(sandbox))
