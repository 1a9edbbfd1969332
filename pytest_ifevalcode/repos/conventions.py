"""Finds a project's own linters, formatters and type checker, for the rules that `init` writes.

The rules name no settings, as each tool reads the repository's own.
"""

import re
from collections.abc import Iterator
from typing import Any

from .recipes import proposals
from .recipes.base import Project

Entry = dict[str, dict[str, Any]]

_HOOKS = ".pre-commit-config.yaml"
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
_INI_FILES = ("setup.cfg", "tox.ini")
_SCRIPTS = ("Makefile", "justfile", "tox.ini", "tox.toml", "noxfile.py", "pyproject.toml", _HOOKS)
_OWN_FILES = {
    "ruff": ("ruff.toml", ".ruff.toml"),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "flake8": (".flake8",),
    "isort": (".isort.cfg",),
}
_COMMANDS = {
    "ruff-format": ("ruff format --check --no-cache {files}", "python", "*.py"),
    "black": ("black --check {files}", "python", "*.py"),
    "isort": ("isort --check-only {files}", "python", "*.py"),
    "flake8": ("flake8 {files}", "python", "*.py"),
    "gofmt": ("! gofmt -l {files} | grep .", "go", "*.go"),
    "rustfmt": ("cargo fmt --check -- -l", "rust", "*.rs"),
}
# These look for their settings from each file upwards, so they suit a project in a folder too.
_WORK_FROM_THE_ROOT = {"ruff-check", "ruff-format", "black", "gofmt"}
# A rule's mypy is installed apart from the project's dependencies, so their types are unknown.
_WITHOUT_DEPENDENCIES = (
    "--ignore-missing-imports --allow-subclassing-any --allow-untyped-decorators "
    "--allow-untyped-calls --no-warn-return-any --no-warn-unused-ignores"
)
_NODE = ["javascript", "typescript"]
_NODE_FILES = ["*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx", "*.mts", "*.cts"]
_NODE_COMMANDS = {
    "@biomejs/biome": "biome check --colors=off --no-errors-on-unmatched {files}",
    "oxlint": "oxlint --format=unix {files}",
    "standard": "standard {files}",
    "xo": "xo {files}",
}


def rules_of(project: Project) -> list[Entry]:
    """Return the entries of a rule file for samples that edit this project. There may be none."""
    rules = [*_python_rules(project), *_node_rules(project), *_other_rules(project)]
    names = {_name_of(rule) for rule in rules}
    folders = {recipe.folder for recipe in proposals(project)}
    for folder in sorted(folders - {""}):
        inner = project.inside(folder)
        for rule in (*_python_rules(inner), *_other_rules(inner)):
            if _name_of(rule) in _WORK_FROM_THE_ROOT - names:
                rules.append(rule)
                names.add(_name_of(rule))
    return rules


def _name_of(rule: Entry) -> str:
    ((kind, fields),) = rule.items()
    return str(fields.get("name", kind))


def _python_rules(project: Project) -> Iterator[Entry]:
    if _uses(project, "ruff"):
        tools = [_pinned_version(project, "ruff")]
        yield {"ruff-check": {"tools": tools}}
        scripts = "\n".join(project.text(path) for path in _SCRIPTS)
        if re.search(r"""ruff["', .-]+format""", scripts):
            yield usual_command("ruff-format", tools)
    for name in ("black", "isort", "flake8"):
        if _uses(project, name):
            yield usual_command(name, [_pinned_version(project, name)])
    settings = "\n".join(project.text(path) for path in (*_OWN_FILES["mypy"], *_INI_FILES))
    has_plugins = re.search(r"(?m)^plugins *=", settings) or "plugins" in _table(project, "mypy")
    if _uses(project, "mypy") and not has_plugins:  # which need the project's own environment
        yield {"mypy": {"tools": [_pinned_version(project, "mypy")], "args": _WITHOUT_DEPENDENCIES}}


def _table(project: Project, tool: str) -> dict[str, Any]:
    return project.table("pyproject.toml", "tool", tool)


def _uses(project: Project, tool: str) -> bool:
    has_own_file = any(path in project.paths for path in _OWN_FILES.get(tool, ()))
    has_section = any(f"[{tool}]" in project.text(path) for path in _INI_FILES)
    has_hook = re.search(rf"(?m)^[ -]*id: *{tool}\b", project.text(_HOOKS))
    return bool(has_own_file or has_section or has_hook or _table(project, tool))


def _pinned_version(project: Project, tool: str) -> str:
    """Return the version that the project locks or its hook runs, or else conda-forge's newest."""
    version = r"(\d+(?:\.\d+)+)"
    places = [(lock, rf'name = "{tool}"\s+version = "{version}"') for lock in _LOCKS]
    places.append((_HOOKS, rf"repo: \S*\b{tool}\b\S*\s+rev: (?:\S+ +# frozen: )?\W?v?{version}"))
    places.append(("pyproject.toml", rf"""["']{tool} *== *{version}["']"""))
    for path, pattern in places:
        match = re.search(pattern, project.text(path))
        if match:
            return f"pip:{tool}=={match[1]}"
    return tool


def _node_rules(project: Project) -> Iterator[Entry]:
    """Yield the rules for Node's linters, which the setup installs at their locked versions."""
    if "package.json" not in project.paths:
        return
    manifest = project.table("package.json")
    packages = project.table("package.json", "devDependencies")
    scripts = str(manifest.get("scripts"))
    for name, key in (("eslint", "eslintConfig"), ("prettier", "prettier")):
        own_file = re.compile(rf"\.{name}rc(\.\w+)?|{name}\.config\.\w+")
        has_settings = key in manifest or any(own_file.fullmatch(path) for path in project.paths)
        # Prettier needs no settings, but a project may keep it for its docs alone.
        checks_all = name == "prettier" and re.search(r"prettier (-\S+ )*(\.|src)[ '\"/]", scripts)
        if name in packages and (has_settings or checks_all):
            yield {name: {}}
    for package, run in _NODE_COMMANDS.items():
        if package in packages:
            yield _command(run.split()[0], run, _NODE, _NODE_FILES)
    if "typescript" in packages and "tsconfig.json" in project.paths:
        yield _command("tsc", "tsc --noEmit --pretty false || exit 1", ["typescript"], _NODE_FILES)


def _other_rules(project: Project) -> Iterator[Entry]:
    if "go.mod" in project.paths:
        yield usual_command("gofmt")
    if "Cargo.toml" in project.paths:
        yield usual_command("rustfmt")
    if {"checkstyle.xml", "config/checkstyle/checkstyle.xml"} & set(project.paths):
        yield {"checkstyle": {}}
    if ".clang-tidy" in project.paths:
        yield {"clang-tidy": {}}
    if ".shellcheckrc" in project.paths:
        yield {"shellcheck": {}}


def usual_command(name: str, tools: list[str] | None = None) -> Entry:
    """Return the rule for a formatter or linter that has no short form. `draft` asks too."""
    run, language, files = _COMMANDS[name]
    return _command(name, run, [language], [files], tools)


def _command(
    name: str, run: str, languages: list[str], files: list[str], tools: list[str] | None = None
) -> Entry:
    fields = {"name": name, "run": run, "languages": list(languages), "files": list(files)}
    if tools:
        fields["tools"] = list(tools)
    return {"command": fields}
