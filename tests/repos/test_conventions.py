import json

import pytest

from pytest_ifevalcode.repos.conventions import rules_of
from pytest_ifevalcode.repos.recipes.base import Project

HOOKS = """repos:
  - repo: https://example.invalid/ruff-pre-commit
    rev: v0.11.13
    hooks:
      - id: ruff-format
"""
PACKAGES = dict.fromkeys(["eslint", "prettier", "typescript"], "1")


def rules_for(files):
    return rules_of(Project(files, lambda path: files[path].encode()))


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"pyproject.toml": "[project]"}, []),
        ({"pyproject.toml": "[tool.ruff]\nline-length = 120"}, ["ruff-check"]),
        ({".pre-commit-config.yaml": HOOKS}, ["ruff-check", "ruff-format"]),
        ({"setup.cfg": "[flake8]\n[mypy]"}, ["flake8", "mypy"]),
        ({"mypy.ini": "[mypy]\nplugins = theirs"}, []),
        ({"package.json": json.dumps({"devDependencies": PACKAGES})}, []),
        (
            {"package.json": json.dumps({"devDependencies": PACKAGES, "prettier": {}})}
            | {"eslint.config.js": "", "tsconfig.json": ""},
            ["eslint", "prettier", "tsc"],
        ),
        ({"go.mod": ""}, ["gofmt"]),
        ({"api/pyproject.toml": "tool.ruff.fix = true\ntool.mypy.strict = true"}, ["ruff-check"]),
        ({"api/pyproject.toml": "tool.ruff.fix = true", "ruff.toml": ""}, ["ruff-check"]),
    ],
)
def test_the_rules_are_the_tools_that_the_project_has_set_up(files, names):
    entries = [next(iter(entry.items())) for entry in rules_for(files)]
    assert [fields.get("name", rule) for rule, fields in entries] == names


def test_a_tool_has_the_version_that_the_project_pins():
    files = {".pre-commit-config.yaml": HOOKS}
    assert rules_for(files)[0] == {"ruff-check": {"tools": ["pip:ruff==0.11.13"]}}
    files["uv.lock"] = '[[package]]\nname = "ruff"\nversion = "0.12.1"\n'
    assert rules_for(files)[0] == {"ruff-check": {"tools": ["pip:ruff==0.12.1"]}}
