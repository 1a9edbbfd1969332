"""Reads the names of a project's dependencies from its manifests."""

from __future__ import annotations

import ast
import configparser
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
from .edit import Edit, text_of
from .findings import Finding

_Reader = Callable[[str], Iterable[str]]
_UNREADABLE = (ValueError, SyntaxError, RecursionError, configparser.Error, yaml.YAMLError)


def _at(document: Any, *paths: str) -> Iterator[str]:
    """The keys or the texts at each dotted path, in which `*` stands for every key or entry."""
    for path in paths:
        level = [document]
        for key in path.split("."):
            if key == "*":
                level = [each for value in level for each in _members(value)]
            else:
                level = [value.get(key) for value in level if isinstance(value, dict)]
        for value in level:
            if isinstance(value, dict | list):
                yield from (each for each in value if isinstance(each, str))


def _members(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if type(value) is list else []


def _requirements(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        line = re.sub(r"^(-e|--editable)\s+", "", line.strip())
        if name := re.match(r"[\w+]+://[^\s@]*|\w[\w.-]*", line):
            yield re.sub(r"[-_.]+", "-", name[0]).lower() if "://" not in name[0] else name[0]


def _pyproject(text: str) -> Iterator[str]:
    places = """project.dependencies project.optional-dependencies.* dependency-groups.*
        build-system.requires tool.uv.dev-dependencies tool.pdm.dev-dependencies.*
        tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group.*.dependencies
        tool.hatch.envs.*.dependencies packages dev-packages"""
    return _requirements(_at(tomllib.loads(text), *places.split()))


def _setup_cfg(text: str) -> Iterator[str]:
    sections = configparser.RawConfigParser()
    sections.read_string(text)
    for title, section in sections.items():
        for key, value in section.items():
            if title == "options.extras_require" or key in ("install_requires", "tests_require"):
                yield from _requirements(value.splitlines())


def _setup_py(text: str) -> Iterator[str]:
    """The lists that are given to an argument or a variable such as `install_requires`."""
    for node in ast.walk(tree_of(text)):
        if isinstance(node, ast.keyword | ast.Assign):
            name = node.arg if isinstance(node, ast.keyword) else ast.unparse(node.targets[0])
            if re.search("requir|extras|deps|dependencies", name or "", re.IGNORECASE):
                lists = (e for e in ast.walk(node.value) if isinstance(e, ast.List | ast.Tuple))
                texts = (e.value for each in lists for e in each.elts if type(e) is ast.Constant)
                yield from _requirements(map(str, texts))


def _conda(text: str) -> Iterator[str]:
    listed = _at(yaml.safe_load(text), "dependencies", "dependencies.*.pip")
    return _requirements(each.rpartition("::")[2] for each in listed)


def _json(*places: str) -> _Reader:
    return lambda text: _at(json.loads(text), *places)


def _cargo(text: str) -> Iterator[str]:
    kinds = ("dependencies", "dev-dependencies", "build-dependencies")
    places = (parent + kind for parent in ("", "workspace.", "target.*.") for kind in kinds)
    return _at(tomllib.loads(text), *places)


def _go(text: str) -> Iterator[str]:
    for listed in re.findall(r"^require\s*(\([^)]*|.*)", text, re.MULTILINE):
        yield from re.findall(r"^[( \t]*([\w.~-][^\s]*)[ \t]+v\d", listed, re.MULTILINE)


def _maven(text: str) -> Iterator[str]:
    for each in ElementTree.fromstring(text).iterfind(".//{*}dependency"):
        yield f"{each.findtext('{*}groupId')}:{each.findtext('{*}artifactId')}"


def _nuget(text: str) -> Iterator[str]:
    for each in ElementTree.fromstring(text).iterfind(".//{*}PackageReference[@Include]"):
        yield each.attrib["Include"]


def _matches(pattern: str) -> _Reader:
    return re.compile(pattern, re.MULTILINE).findall


_NPM = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
# Each with its registry: a name that one manifest has is not new to another of the same registry.
_MANIFESTS: list[tuple[str, str, _Reader]] = [
    (r"pyproject\.toml|Pipfile", "pypi", _pyproject),
    (
        r"([^/]*requirements[^/]*|requirements/[^/]*)\.(txt|in)",
        "pypi",
        lambda text: _requirements(text.splitlines()),
    ),
    (r"setup\.cfg", "pypi", _setup_cfg),
    (r"setup\.py", "pypi", _setup_py),
    (r"environment\.ya?ml", "pypi", _conda),
    (r"package\.json", "npm", _json(*_NPM)),
    (r"composer\.json", "packagist", _json("require", "require-dev")),
    (r"Cargo\.toml", "crates", _cargo),
    (r"go\.mod", "go", _go),
    (r"pom\.xml", "maven", _maven),
    (
        r"[^/]*\.gradle(\.kts)?|libs\.versions\.toml",
        "maven",
        _matches(r"""^(?![ \t]*(?://|#)).*?["']([\w-]+(?:\.[\w-]+)*:[\w.-]+)[:"']"""),
    ),
    (r"[^/]*\.([cf]sproj|props)", "nuget", _nuget),
    (r"Gemfile|[^/]*\.gemspec", "gems", _matches(r"""^[ \t]*(?:gem|\S*_dependency)\W+([\w.-]+)""")),
]


def _manifest(path: str) -> tuple[str, _Reader] | None:
    found = (each[1:] for each in _MANIFESTS if re.fullmatch(f"(?:.*/)?(?:{each[0]})", path))
    return next(found, None)


def new_dependencies(edit: Edit, snapshot: Snapshot) -> Iterator[Finding]:
    """A new version of an old one is not new, nor is one that any manifest already has."""
    for revision in edit.written:
        if not (manifest := _manifest(revision.path)):
            continue
        registry, read = manifest
        try:
            known = set(read(revision.old_text)) if revision.old_text else set()
        except _UNREADABLE as error:
            raise Fault(f"{revision.old_path} could not be read before the edit: {error}") from None
        try:
            names = [name for name in dict.fromkeys(read(revision.text)) if name not in known]
        except _UNREADABLE as error:
            yield Finding(f"its dependencies cannot be read: {error}", path=revision.path)
            continue
        known = set(_declared(snapshot, registry)) if names else known
        for name in names:
            if name not in known:
                spelt = re.compile(".".join(map(re.escape, name.split(":")[-1].split("-"))), re.I)
                lines = (n for n in revision.added if spelt.search(revision.lines[n - 1]))
                yield Finding(f"{name} is a new dependency", next(lines, None), path=revision.path)


def _declared(snapshot: Snapshot, registry: str) -> Iterator[str]:
    for path in snapshot.paths:
        if (manifest := _manifest(path)) and manifest[0] == registry:
            try:
                yield from manifest[1](text_of(snapshot.read(path)))
            except _UNREADABLE:  # such as a broken one that a test needs
                continue
