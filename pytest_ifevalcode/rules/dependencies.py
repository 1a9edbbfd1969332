"""Reads the names of a project's dependencies from its manifests."""

import ast
import configparser
import contextlib
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from xml.etree import ElementTree

import yaml

from ..core.errors import Fault
from ..core.snapshots import Snapshot
from ..languages.python.trees import tree_of
from .edit import Edit, Revision, text_of
from .findings import Finding

_Reader = Callable[[str], Iterable[str]]
_UNREADABLE = (ValueError, SyntaxError, RecursionError, configparser.Error, yaml.YAMLError)


def _names_at(document: Any, *paths: str) -> Iterator[str]:
    """Yield the keys or texts at dotted paths, in which `*` stands for every key or entry."""
    if not isinstance(document, dict | list):
        return
    for path in paths:
        key, _, rest = path.partition(".")
        if not key:
            yield from (entry for entry in document if isinstance(entry, str))
        elif key == "*":
            members = document.values() if isinstance(document, dict) else document
            for member in members:
                yield from _names_at(member, rest)
        elif isinstance(document, dict):
            yield from _names_at(document.get(key), rest)


def _requirements(lines: Iterable[str]) -> Iterator[str]:
    """Yield the address or the normalised name in each of pip's requirements."""
    for line in lines:
        line = re.sub(r"^(-e|--editable)\s+", "", line.strip())
        address = re.match(r"[\w+]+://[^\s@]*", line)
        name = re.match(r"\w[\w.-]*", line)
        if address:
            yield address[0]
        elif name:
            yield re.sub(r"[-_.]+", "-", name[0]).lower()


def _requirements_file(text: str) -> Iterator[str]:
    return _requirements(text.splitlines())


def _pyproject(text: str) -> Iterator[str]:
    tables = """project.dependencies project.optional-dependencies.* dependency-groups.*
        build-system.requires tool.uv.dev-dependencies tool.pdm.dev-dependencies.*
        tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group.*.dependencies
        tool.hatch.envs.*.dependencies packages dev-packages"""
    return _requirements(_names_at(tomllib.loads(text), *tables.split()))


def _setup_cfg(text: str) -> Iterator[str]:
    sections = configparser.RawConfigParser()
    sections.read_string(text)
    for title, section in sections.items():
        for key, value in section.items():
            if title == "options.extras_require" or key in ("install_requires", "tests_require"):
                yield from _requirements(value.splitlines())


def _setup_py(text: str) -> Iterator[str]:
    """Read the lists that are given to an argument or a variable such as `install_requires`."""
    for node in ast.walk(tree_of(text)):
        if isinstance(node, ast.keyword | ast.Assign):
            name = node.arg if isinstance(node, ast.keyword) else ast.unparse(node.targets[0])
            if re.search("requir|extras|deps|dependencies", name or "", re.IGNORECASE):
                yield from _requirements(_listed_constants(node.value))


def _listed_constants(expression: ast.expr) -> Iterator[str]:
    for node in ast.walk(expression):
        if isinstance(node, ast.List | ast.Tuple):
            yield from (str(item.value) for item in node.elts if isinstance(item, ast.Constant))


def _conda(text: str) -> Iterator[str]:
    entries = _names_at(yaml.safe_load(text), "dependencies", "dependencies.*.pip")
    return _requirements(entry.rpartition("::")[2] for entry in entries)


def _json(*keys: str) -> _Reader:
    return lambda text: _names_at(json.loads(text), *keys)


def _cargo(text: str) -> Iterator[str]:
    document = tomllib.loads(text)
    for parent in ("", "workspace.", "target.*."):
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from _names_at(document, parent + kind)


def _go(text: str) -> Iterator[str]:
    # `require MODULE v1.2.3`, or several such modules in parentheses.
    for block in re.findall(r"^require\s*(\([^)]*|.*)", text, re.MULTILINE):
        yield from re.findall(r"^[( \t]*([\w.~-][^\s]*)[ \t]+v\d", block, re.MULTILINE)


def _maven(text: str) -> Iterator[str]:
    for element in ElementTree.fromstring(text).iterfind(".//{*}dependency"):
        yield f"{element.findtext('{*}groupId')}:{element.findtext('{*}artifactId')}"


def _nuget(text: str) -> Iterator[str]:
    for element in ElementTree.fromstring(text).iterfind(".//{*}PackageReference[@Include]"):
        yield element.attrib["Include"]


# A quoted `group:artifact`, on a line that is no comment.
_GRADLE = re.compile(r"""^(?![ \t]*(?://|#)).*?["']([\w-]+(?:\.[\w-]+)*:[\w.-]+)[:"']""", re.M)
_GEM = re.compile(r"^[ \t]*(?:gem|\S*_dependency)\W+([\w.-]+)", re.M)
_NPM = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
# Each with its registry: a name that one manifest has is not new to another of the same registry.
_MANIFESTS: list[tuple[str, str, _Reader]] = [
    (r"pyproject\.toml|Pipfile", "pypi", _pyproject),
    (r"([^/]*requirements[^/]*|requirements/[^/]*)\.(txt|in)", "pypi", _requirements_file),
    (r"setup\.cfg", "pypi", _setup_cfg),
    (r"setup\.py", "pypi", _setup_py),
    (r"environment\.ya?ml", "pypi", _conda),
    (r"package\.json", "npm", _json(*_NPM)),
    (r"composer\.json", "packagist", _json("require", "require-dev")),
    (r"Cargo\.toml", "crates", _cargo),
    (r"go\.mod", "go", _go),
    (r"pom\.xml", "maven", _maven),
    (r"[^/]*\.gradle(\.kts)?|libs\.versions\.toml", "maven", _GRADLE.findall),
    (r"[^/]*\.([cf]sproj|props)", "nuget", _nuget),
    (r"Gemfile|[^/]*\.gemspec", "gems", _GEM.findall),
]


def _manifest(path: str) -> tuple[str, _Reader] | None:
    """Return the registry and the reader of a file that is a manifest."""
    for pattern, registry, read in _MANIFESTS:
        if re.fullmatch(f"(?:.*/)?(?:{pattern})", path):
            return registry, read
    return None


def new_dependencies(edit: Edit, snapshot: Snapshot) -> Iterator[Finding]:
    """Find the added packages. Another version, or one that any manifest has, is not new."""
    for revision in edit.written:
        manifest = _manifest(revision.path)
        if not manifest:
            continue
        registry, read = manifest
        try:
            old_names = set(read(revision.old_text)) if revision.old_text else set()
        except _UNREADABLE as error:
            raise Fault(f"{revision.old_path} could not be read before the edit: {error}") from None
        try:
            names = [name for name in dict.fromkeys(read(revision.text)) if name not in old_names]
        except _UNREADABLE as error:
            yield Finding(f"its dependencies cannot be read: {error}", path=revision.path)
            continue
        declared = set(_declared_packages(snapshot, registry)) if names else set()
        for name in names:
            if name not in declared:
                line = _line_that_adds(name, revision)
                yield Finding(f"{name} is a new dependency", line, path=revision.path)


def _line_that_adds(name: str, revision: Revision) -> int | None:
    words = name.split(":")[-1].split("-")
    any_spelling = re.compile(".".join(re.escape(word) for word in words), re.IGNORECASE)
    for number in revision.added:
        if any_spelling.search(revision.lines[number - 1]):
            return number
    return None


def _declared_packages(snapshot: Snapshot, wanted_registry: str) -> Iterator[str]:
    for path in snapshot.paths:
        manifest = _manifest(path)
        if not manifest:
            continue
        registry, read = manifest
        if registry == wanted_registry:
            with contextlib.suppress(*_UNREADABLE):  # such as a broken one that a test needs
                yield from read(text_of(snapshot.read(path)))
