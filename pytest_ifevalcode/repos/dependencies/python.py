"""Reads what an edit adds to the manifests of a Python repository."""

import ast
import configparser
import contextlib
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...languages.python.trees import tree_of

REQUIREMENTS_FILE = re.compile(r"(.*/)?([^/]*requirements[^/]*|requirements/[^/]+)\.(txt|in)")
_OWN_NAME = {
    "setup.py": re.compile(r"""\bname *= *["'](?P<name>[\w.-]+)["']"""),
    "setup.cfg": re.compile(r"^name *= *(?P<name>[\w.-]+)", re.MULTILINE),
}
_UNREADABLE = (
    ValueError,
    SyntaxError,
    RecursionError,
    configparser.Error,
    # A value is of the wrong type.
    AttributeError,
    TypeError,
)


def is_manifest(path: str) -> bool:
    return _reader_of(path) is not None


def added_requirements(
    before: Mapping[str, str], edited: Mapping[str, str]
) -> tuple[set[str], list[str]]:
    """Return the new requirements, and the indexes that their manifests named before the edit."""
    # The repository's own packages must not be replaced by their namesakes in a registry.
    own_names = _own_names({**before, **edited})
    requirements = set()
    indexes = []
    for path, text in sorted(edited.items()):
        old_text = before.get(path, "")
        for name, requirement in _entries(path, text) - _entries(path, old_text):
            if name not in own_names:
                requirements.add(requirement)
                indexes += _indexes_in(path, old_text)
    return requirements, indexes


def added_neighbours(before: Mapping[str, str], edited: Mapping[str, str]) -> set[str]:
    """Return the repository's own packages that another package's manifest newly names."""
    own_names = _own_names(before)
    neighbours = set()
    for path, text in edited.items():
        new_names = _names_in(text) - _names_in(before.get(path, ""))
        if is_manifest(path):
            neighbours |= (new_names & own_names) - _own_names({path: text})
    return neighbours


def _names_in(text: str) -> set[str]:
    """Return every word, as each tool has its own way to require a folder of the repository."""
    words = re.findall(r"\w[\w.-]*", re.sub(r"(?m)(^|\s)#.*", "", text))
    return {canonicalize_name(word) for word in words}


_Reader = Callable[[str], Iterator[tuple[str, str]]]
"""Yields the name and the requirement of each package in a manifest's text."""


def _reader_of(path: str) -> _Reader | None:
    if REQUIREMENTS_FILE.fullmatch(path):
        return _in_requirements
    readers = {
        "pyproject.toml": _in_pyproject,
        "Pipfile": _in_pipfile,
        "setup.cfg": _in_setup_cfg,
        "setup.py": _in_setup_py,
    }
    return readers.get(posixpath.basename(path))


def _entries(path: str, text: str) -> set[tuple[str, str]]:
    read = _reader_of(path)
    try:
        return set(read(text)) if read else set()
    except _UNREADABLE:
        return set()


def _own_names(manifests: Mapping[str, str]) -> set[str]:
    names: set[str] = set()
    for path, text in manifests.items():
        file = posixpath.basename(path)
        if file in _OWN_NAME:
            names.update(map(canonicalize_name, _OWN_NAME[file].findall(text)[:1]))
        elif file == "pyproject.toml":
            with contextlib.suppress(*_UNREADABLE):
                document = tomllib.loads(text)
                project = document.get("project") or _table(document, "tool.poetry")
                names.add(canonicalize_name(project.get("name", "")))
    return names


def _indexes_in(path: str, text: str) -> list[str]:
    """Return the indexes that a manifest has for any package, unless they hold a password."""
    urls = re.findall(r"^(?:-i|--(?:extra-)?index-url)[ =]+(\S+)", text, re.MULTILINE)
    if path.endswith(("pyproject.toml", "Pipfile")):
        with contextlib.suppress(*_UNREADABLE):
            document = tomllib.loads(text)
            sources = document.get("source", []) + _table(document, "tool.uv").get("index", [])
            for tool in ("tool.poetry", "tool.pdm"):
                sources += _table(document, tool).get("source", [])
            for source in sources:
                if not source.get("explicit") and source.get("priority") != "explicit":
                    urls.append(str(source.get("url")))
    return [url for url in urls if re.fullmatch(r"https?://[^@$]+", url)]


def _parse_requirements(lines: list[Any]) -> Iterator[tuple[str, str]]:
    """Yield the requirements in a form of our own, in which no name can pass for a file's."""
    for line in lines:
        try:
            requirement = Requirement(line if isinstance(line, str) else "")
        except InvalidRequirement:
            continue
        is_a_file = requirement.name.endswith((".whl", ".zip", ".tar.gz"))
        if not requirement.url and not is_a_file:
            requirement.name = canonicalize_name(requirement.name)
            yield requirement.name, str(requirement)


def _in_requirements(text: str) -> Iterator[tuple[str, str]]:
    lines = text.replace("\\\n", " ").splitlines()
    return _parse_requirements([re.split(r"\s(?:#|--)", line)[0].strip() for line in lines])


def _table(document: dict[str, Any], dotted: str) -> dict[str, Any]:
    for key in dotted.split("."):
        document = document.get(key, {})
    return document


def _in_pyproject(text: str) -> Iterator[tuple[str, str]]:
    document = tomllib.loads(text)
    lines = list(_table(document, "project").get("dependencies", []))
    lines += _table(document, "tool.uv").get("dev-dependencies", [])
    for table in (
        "project.optional-dependencies",
        "dependency-groups",
        "tool.pdm.dev-dependencies",
    ):
        for group, requirements in _table(document, table).items():
            if group not in ("doc", "docs"):
                lines += requirements
    poetry = _table(document, "tool.poetry")
    lines += _from_table(poetry.get("dev-dependencies", {}))
    for section in (poetry, *poetry.get("group", {}).values()):
        lines += _from_table(section.get("dependencies", {}))
    from_elsewhere = {canonicalize_name(name) for name in _table(document, "tool.uv.sources")}
    for name, requirement in _parse_requirements(lines):
        if name not in from_elsewhere:
            yield name, requirement


def _in_pipfile(text: str) -> Iterator[tuple[str, str]]:
    document = tomllib.loads(text)
    packages = document.get("packages", {}) | document.get("dev-packages", {})
    return _parse_requirements(_from_table(packages))


def _from_table(table: dict[str, Any]) -> list[str]:
    """Turn Poetry's or Pipenv's table of dependencies into requirements."""
    lines = []
    for name, value in table.items():
        details = value if isinstance(value, dict) else {"version": value}
        version = details.get("version")
        if name == "python" or not isinstance(version, str) or {"source", "index"} & set(details):
            continue
        extras = ",".join(details.get("extras", []))
        marker = f"; {details['markers']}" if "markers" in details else ""
        latest_choice = version.split("|")[-1]
        # Each operator and version, as in `>=1.2, <2` or `^1.2`.
        constraints = re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!]*)", latest_choice)
        specifiers = [_specifier(operator, number) for operator, number in constraints]
        lines.append(f"{name}[{extras}]{','.join(specifiers)}{marker}")
    return lines


def _specifier(operator: str, version: str) -> str:
    """Write one of Poetry's constraints as pip would."""
    if operator in ("", "="):
        return f"=={version}"
    if operator not in ("^", "~"):
        return operator + version
    numbers = re.split(r"[^\d.]", version)[0].rstrip(".").split(".")
    fixed = numbers[:2]
    if operator == "^":  # up to the first number that is not 0
        fixed = []
        for number in numbers:
            fixed.append(number)
            if int(number):
                break
    return f">={version},=={'.'.join(fixed)}.*"


def _in_setup_cfg(text: str) -> Iterator[tuple[str, str]]:
    sections = configparser.RawConfigParser()
    sections.read_file(text.splitlines())
    lists = [sections.get("options", "install_requires", fallback="")]
    if sections.has_section("options.extras_require"):
        lists += sections["options.extras_require"].values()
    return _in_requirements("\n".join(lists))


def _in_setup_py(text: str) -> Iterator[tuple[str, str]]:
    """Read the lists that are spelt out in the call, or in a variable that it names."""
    nodes = list(ast.walk(tree_of(text)))
    variables = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            variables[node.targets[0].id] = node.value
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg in ("install_requires", "extras_require"):
            value = node.value
            if isinstance(value, ast.Name):
                value = variables.get(value.id, value)
            for part in ast.walk(value):
                if isinstance(part, ast.List | ast.Tuple):
                    constants = [item for item in part.elts if isinstance(item, ast.Constant)]
                    yield from _parse_requirements([constant.value for constant in constants])
