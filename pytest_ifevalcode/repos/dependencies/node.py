"""Reads what the packages of a Node repository require, from a registry and of each other."""

import json
import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import yaml

from ...sandbox.tools import NPM_NAME, NPM_RANGE

_MANIFEST = "package.json"
# Where pnpm, Yarn and Bun keep the versions that `catalog:` stands for.
_CATALOG_FILES = ("pnpm-workspace.yaml", ".yarnrc.yml", _MANIFEST)
_SECTIONS = ("dependencies", "devDependencies")
# A range of versions, or an alias such as `npm:other@^1`.
_FROM_A_REGISTRY = re.compile(
    rf"{NPM_RANGE}|npm:{NPM_NAME}(@{NPM_RANGE})?", re.ASCII | re.IGNORECASE
)


class NodeRequirements(NamedTuple):
    """The fields are those of `Additions.node` and `Additions.links`."""

    packages: set[tuple[str, str, str]]
    links: set[tuple[str, str, str]]


def is_manifest(path: str) -> bool:
    return posixpath.basename(path) in _CATALOG_FILES


def requirements_in(manifests: Mapping[str, str]) -> NodeRequirements:
    """Read what a repository requires, from the text of each of its manifests by path."""
    documents = {path: _parse(path, manifests[path]) for path in filter(is_manifest, manifests)}
    packages = {}
    for path in sorted(documents, key=len):
        if posixpath.basename(path) == _MANIFEST and documents[path]:
            packages[posixpath.dirname(path)] = documents[path]
    folders_by_name: dict[str, str] = {}
    for folder, package in packages.items():
        folders_by_name.setdefault(str(package.get("name")), folder)

    requirements = NodeRequirements(set(), set())
    for folder, package in packages.items():
        for name, versions in _dependencies_of(package).items():
            protocol, _, rest = versions.partition(":")
            target = folders_by_name.get(name)
            if protocol in ("file", "link"):
                target = posixpath.normpath(posixpath.join(folder, rest))
                target = "" if target == "." else target
            elif protocol == "catalog":
                versions = _look_up(name, rest or "default", folder, documents)

            # A namesake in a registry must not replace the repository's own package. The root
            # is linked only by request, as it often has the name of the package that it holds.
            is_linked = bool(target) or protocol in ("file", "link", "workspace")
            if target in packages and is_linked:
                requirements.links.add((folder, name, target))
            elif name not in folders_by_name and _FROM_A_REGISTRY.fullmatch(versions):
                requirements.packages.add((folder, name, versions))
    return requirements


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        if path.endswith(".json"):
            return _table(json.loads(text))
        return _table(yaml.load(text, yaml.BaseLoader))  # all is text, or 3.10 would be 3.1
    except (ValueError, RecursionError, yaml.YAMLError):
        return {}


def _table(parsed: object) -> dict[str, Any]:
    return parsed if isinstance(parsed, dict) else {}


def _dependencies_of(package: dict[str, Any]) -> dict[str, str]:
    dependencies = {}
    for section in _SECTIONS:
        for name, versions in _table(package.get(section)).items():
            if re.fullmatch(NPM_NAME, name, re.ASCII) and isinstance(versions, str):
                dependencies[name] = versions
    return dependencies


def _look_up(name: str, catalog: str, folder: str, documents: Mapping[str, dict[str, Any]]) -> str:
    """Return a package's versions in the nearest catalog that has it, or else the bare protocol."""
    for parent in (PurePosixPath(folder), *PurePosixPath(folder).parents):
        for file in _CATALOG_FILES:
            document = documents.get(str(parent / file), {})
            for settings in (document, _table(document.get("workspaces"))):
                catalogs = {"default": settings.get("catalog")} | _table(settings.get("catalogs"))
                versions = _table(catalogs.get(catalog)).get(name)
                if isinstance(versions, str):
                    return versions
    return "catalog:"
