"""A real linter that is given an edit's files judges them as in a run on the whole project."""

import json

import pytest

from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.verifier import Context
from pytest_ifevalcode.rules.linters.command import CommandLinter
from pytest_ifevalcode.rules.linters.tools import TOOLS
from tests.rules.edits import found, on_edit, verifier

WRONG_TYPE = "x: int = ''\n"


@pytest.fixture(params=["short form", "command"])
def rule_for(request, monkeypatch):
    """The command borrows the short form's toolchain, so that nothing more is installed."""

    def rule_for(name, command, arguments=""):
        if request.param == "short form":
            return {name: {"args": arguments}} if arguments else name
        monkeypatch.setattr(CommandLinter, "own_toolchains", list(TOOLS[name].toolchains))
        return {"command": {"run": f"{command} {arguments} {{files}}"}}

    return rule_for


def test_eslint_with_a_suppressions_file_and_an_ignored_file(sandbox, rule_for):
    rule = rule_for("eslint", "eslint", "--max-warnings=0")
    settings = 'export default [{ignores: ["made/"]}, {rules: {"no-var": "error"}}];'
    repository = {
        "eslint.config.mjs": settings,
        "eslint-suppressions.json": json.dumps({"a.js": {"no-var": {"count": 1}}}),
        "a.js": "var old = 1;\n",
    }

    def findings(changes):
        return found(on_edit(sandbox, rule, repository, changes, "javascript"))

    mended = {"a.js": "let old = 1;\n"}
    assert findings(mended) == []
    assert findings({"made/b.js": "var made = 1;\n"}) == []
    assert findings(mended | {"b.js": "var fresh = 1;\n"}) == ["b.js:1"]


def test_mypy_keeps_to_its_settings_and_takes_two_modules_of_one_name(sandbox, rule_for):
    rule = rule_for("mypy", "mypy")
    settings = """
        [tool.mypy]
        exclude = ["^made/$"]
        warn_unused_configs = true
        overrides = [{module = "elsewhere.*", ignore_errors = true}]
    """
    repository = {"pyproject.toml": settings, "one/run.py": ""}

    def findings(changes):
        return found(on_edit(sandbox, rule, repository, changes))

    excluded = {"made/deep/a.py": WRONG_TYPE}
    assert findings(excluded) == []
    assert findings(excluded | {"one/run.py": "x = 1\n", "two/run.py": WRONG_TYPE}) == [
        "two/run.py:1"
    ]
    assert findings({"b.py": "def (:\n"}) == ["b.py:1"]


def test_mypy_checks_only_its_files_and_must_have_some(sandbox):
    repository = {"setup.cfg": "[mypy]\nfiles = src, tools/*.py\n", "src/a.py": ""}
    assert found(on_edit(sandbox, "mypy", repository, {"tests/a.py": WRONG_TYPE})) == []
    repository["setup.cfg"] += "exclude = a\\.py$\n"
    with pytest.raises(FatalFault, match="leave out every file"):
        verifier("mypy", "python", repository).probe(Context(sandbox))


def branches(count):
    return "def f(x):\n" + "    if x:\n        x -= 1\n" * count


def test_ruff_minds_a_complexity_that_grew_but_no_excluded_file(sandbox, rule_for):
    rule = rule_for("ruff-check", "ruff check")
    repository = {"ruff.toml": 'exclude = ["made"]\nlint.select = ["C901"]', "a.py": branches(11)}
    assert found(on_edit(sandbox, rule, repository, {"a.py": branches(99)})) == ["a.py:1"]
    better = {"a.py": branches(10), "made/b.py": branches(99)}
    assert found(on_edit(sandbox, rule, repository, better)) == []


@pytest.mark.parametrize(("lines", "passes"), [(range(2, 9), True), (range(12), False)])
def test_a_file_that_is_too_long_may_shrink_but_not_grow(sandbox, lines, passes):
    settings = 'export default [{rules: {"max-lines": ["error", 4]}}];'
    old = "".join(f"f({number});\n" for number in range(9))
    new = "".join(f"f({number});\n" for number in lines)
    repository = {"eslint.config.mjs": settings, "a.js": old}
    verdict = on_edit(sandbox, "eslint", repository, {"a.js": new}, "javascript")
    assert verdict.status == ("passed" if passes else "failed")


@pytest.mark.parametrize(("statements", "expected"), [(3, []), (5, ["a.cpp:1"])])
def test_clang_tidy_gives_a_functions_size_in_a_note(sandbox, statements, expected):
    settings = (
        "Checks: -*,readability-function-size\n"
        "CheckOptions: {readability-function-size.StatementThreshold: 2}\n"
    )
    repository = {".clang-tidy": settings, "a.cpp": "void f(int x) {\n" + "x++;\n" * 4 + "}\n"}
    changes = {"a.cpp": "void f(int x) {\n" + "x++;\n" * statements + "}\n"}
    assert found(on_edit(sandbox, "clang-tidy", repository, changes, "cpp")) == expected


def test_shellcheck_follows_a_script_that_it_was_not_given(sandbox):
    repository = {"lib.sh": "#!/bin/bash\nexport name=x\n"}
    changes = {"run.sh": '#!/bin/bash\n. ./lib.sh\necho "$name"\n'}
    assert found(on_edit(sandbox, "shellcheck", repository, changes, "shell")) == []
