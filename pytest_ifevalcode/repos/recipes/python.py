"""Installs a Python project with pip, and tests it with pytest."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from pathspec import GitIgnoreSpec

from .base import REPORT, TESTS, Project, Recipe

SIGNS = r"pyproject\.toml|setup\.py|requirements\.txt|(tests?/)?test_\w+\.py"
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_USUAL_PYTHON = 12


def propose(project: Project) -> Recipe:
    manifest = "pyproject.toml"
    needed = str(project.table(manifest, "project").get("requires-python"))
    pinned = re.match(r"3\.(\d+)", project.text(".python-version"))
    least = re.search(r"[>~=]=\s*3\.(\d+)", needed)
    minor = max(_USUAL_PYTHON, int(least[1]) if least else 0)
    below = re.search(r"<\s*3\.(\d+)", needed)
    if below:
        minor = min(minor, int(below[1]) - 1)
    extras = project.table(manifest, "project", "optional-dependencies")
    extra = next((name for name in _TEST_GROUPS if name in extras), None)
    groups = project.table(manifest, "dependency-groups")
    group = next((name for name in _TEST_GROUPS if name in groups), None)
    root: list[str] = []
    words: list[str] = []
    described = project.table(manifest).keys() & {"project", "build-system"}
    if project.table(manifest, "tool", "uv", "workspace") and "build-system" not in described:
        # uv installs only the dependencies of such a root, which may not build at all.
        dependencies = project.table(manifest, "project").get("dependencies")
        for listed in (dependencies, extras.get(extra or "")):
            words += map(str, listed) if isinstance(listed, list) else []
    elif described or "setup.py" in project.paths:
        root = ["-e", f".[{extra}]" if extra else "."]
    if group and not extra:
        words += ["--group", group]
    for path in sorted(project.paths):
        if re.fullmatch(r"((dev|tests?)[-_])?requirements([-_/](dev|tests?))?\.txt", path):
            words += ["-r", path]
    own = _own_packages(project)
    # pip looks a name up at once, unless an earlier command has installed that package.
    steps = [[*root, *own], [*words, "pytest"]] if own else [[*root, *words, "pytest"]]
    setup = "\n".join(shlex.join(["pip", "install", *step]) for step in steps)
    tools = [f"python=3.{pinned[1] if pinned else minor}"]
    run = f"python -m pytest {TESTS} --junitxml={REPORT}"
    return Recipe("python", tools, setup, run, REPORT)


def _own_packages(project: Project) -> list[str]:
    """pip's arguments for the packages that uv takes from the repository, and pip would not."""
    members = _workspace_members(project)
    words: list[str] = []
    folders = [".", *members.values()]
    installed = {"."}
    for folder in folders:  # which grows
        manifest = posixpath.normpath(f"{folder}/pyproject.toml")
        needed = []
        if project.table(manifest, "build-system"):
            needed.append(folder)
        for name, source in _uv_sources(project, manifest):
            if source.get("workspace") and _package_name(name) in members:
                needed.append(members[_package_name(name)])
            elif isinstance(source.get("path"), str):
                needed.append(posixpath.normpath(posixpath.join(folder, source["path"])))
        for path in needed:
            if path in installed:
                continue
            installed.add(path)
            if path.endswith((".whl", ".tar.gz", ".zip")):
                words.append(f"./{path}")
            else:
                words += ["-e", f"./{path}"]
                folders.append(path)
    return words


def _workspace_members(project: Project) -> dict[str, str]:
    """Each member's folder, by its package's name."""
    workspace = project.table("pyproject.toml", "tool", "uv", "workspace")

    def is_among(folder: str, key: str) -> bool:
        patterns = workspace.get(key)
        if not isinstance(patterns, list):
            return False
        globs = [posixpath.normpath(f"/{pattern}/pyproject.toml") for pattern in patterns]
        return GitIgnoreSpec.from_lines(globs).match_file(f"{folder}/pyproject.toml")

    members: dict[str, str] = {}
    for path in sorted(project.paths):
        folder, name = posixpath.split(path)
        if name != "pyproject.toml" or not folder:
            continue
        if is_among(folder, "members") and not is_among(folder, "exclude"):
            members[_package_name(str(project.table(path, "project").get("name")))] = folder
    return members


def _uv_sources(project: Project, manifest: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, given in project.table(manifest, "tool", "uv", "sources").items():
        for source in given if isinstance(given, list) else [given]:
            if isinstance(source, dict):
                yield name, source


def _package_name(written: str) -> str:
    return re.sub(r"[-_.]+", "-", written).lower()
