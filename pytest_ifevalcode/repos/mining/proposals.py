"""Guesses from a project's manifests how its tests are installed and run."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from ...core.errors import InputError

TESTS = "{tests}"
_REPORT = "report.xml"
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_USUAL_PYTHON, _USUAL_NODE = 12, 22


@dataclass(frozen=True)
class Recipe:
    """A sample's fields of the same names."""

    language: str = ""
    tools: Sequence[str] = ()
    setup: str = ""
    run: str = ""
    """With `TESTS` for a sample's test files, where the runner takes files."""
    report: str = ""

    def command(self, tests: Sequence[str]) -> str:
        quoted = shlex.join(f"./{path}" if path[0] in "-@" else path for path in tests)
        # Within the user's own quotes, ours would be taken literally.
        return re.sub(
            rf"""( ?)(["']?){re.escape(TESTS)}\2""", lambda at: quoted and at[1] + quoted, self.run
        )


@dataclass(frozen=True)
class Project:
    paths: Collection[str]
    read: Callable[[str], bytes | None]

    def text(self, path: str) -> str:
        content = self.read(path) if path in self.paths else None
        return (content or b"").decode("utf-8-sig", "replace")

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """Of a JSON or TOML file. It is empty if the file has no table there."""
        parse = json.loads if path.endswith(".json") else tomllib.loads
        try:
            found = parse(self.text(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: it cannot be read: {error}") from None
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def project_in(folder: Path) -> Project:
    """As it is now. A proposal looks no deeper than this."""
    inner_manifests = [f"{'*/' * depth}pyproject.toml" for depth in (1, 2, 3, 4)]
    paths: set[str] = set()
    for pattern in ("*", "test*/*", "requirements/*", *inner_manifests):
        files = [path for path in folder.glob(pattern) if path.is_file()]
        paths.update(path.relative_to(folder).as_posix() for path in files)
    return Project(paths, lambda path: (folder / path).read_bytes())


def proposals(project: Project) -> Iterator[Recipe]:
    """One for each kind of project that it is."""
    for propose, signs in (
        (_go, r"go\.mod"),
        (_rust, r"Cargo\.toml"),
        (_python, r"pyproject\.toml|setup\.py|requirements\.txt|(tests?/)?test_\w+\.py"),
        (_node, r"package\.json"),
    ):
        if any(re.fullmatch(signs, path) for path in project.paths):
            yield propose(project)


def _python(project: Project) -> Recipe:
    manifest = "pyproject.toml"
    needed = str(project.table(manifest, "project").get("requires-python"))
    pinned = re.match(r"3\.(\d+)", project.text(".python-version"))
    least = re.search(r"[>~=]=\s*3\.(\d+)", needed)
    minor = max(_USUAL_PYTHON, int(least[1]) if least else 0)
    if below := re.search(r"<\s*3\.(\d+)", needed):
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
    run = f"python -m pytest {TESTS} --junitxml={_REPORT}"
    return Recipe("python", tools, setup, run, _REPORT)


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


def _node(project: Project) -> Recipe:
    manifest = "package.json"
    packages = project.table(manifest, "dependencies") | project.table(manifest, "devDependencies")
    pinned = re.match(r"v?(\d+)", project.text(".nvmrc") or project.text(".node-version"))
    tools = [f"nodejs={pinned[1] if pinned else _USUAL_NODE}"]
    if "vitest" in packages:
        run = f"npx vitest run {TESTS} --reporter=junit --outputFile={_REPORT}"
    elif "jest" in packages:
        tools.append("npm:jest-junit@16.0.0")
        run = (
            f"JEST_JUNIT_OUTPUT_FILE={_REPORT} JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true npx jest "
            f'{TESTS} --reporters=default --reporters="$CONDA_PREFIX/node_modules/jest-junit"'
        )
    elif "mocha" in packages:
        run = f"npx mocha {TESTS} --reporter=xunit --reporter-option=output={_REPORT}"
    elif "node --test" in str(project.table(manifest, "scripts").get("test", "node --test")):
        run = f"node --test --test-reporter=junit --test-reporter-destination={_REPORT} {TESTS}"
    else:
        run = "npm test"
    language = "typescript" if "tsconfig.json" in project.paths else "javascript"
    setup = _node_setup(project) if packages else ""
    return Recipe(language, tools, setup, run, _REPORT if _REPORT in run else "")


def _node_setup(project: Project) -> str:
    manager = str(project.table("package.json").get("packageManager"))
    pinned = re.match(r"(pnpm|yarn)@(\d+)", manager)
    if "pnpm-lock.yaml" in project.paths or "pnpm-workspace.yaml" in project.paths:
        # One release serves each major version. Behind a mirror, it cannot switch to another.
        stay = "--config.manage-package-manager-versions=false"
        return f"npx --yes pnpm@{pinned[2] if pinned else 10} install {stay}"
    if "__metadata:" in project.text("yarn.lock"):
        return "YARN_NODE_LINKER=node-modules npx --yes --package=@yarnpkg/cli-dist yarn install"
    if "yarn.lock" in project.paths:
        return "npx --yes yarn@1 install"
    return "npm ci" if "package-lock.json" in project.paths else "npm install"


def _go(project: Project) -> Recipe:
    setup = "go mod download" if "go.sum" in project.paths else ""
    return Recipe("go", ["go-nocgo"], setup, "go test -json ./... > report.json", "report.json")


def _rust(project: Project) -> Recipe:
    # nextest takes the report's place only from a file.
    run = (
        f"""echo "profile.default.junit.path = '$PWD/{_REPORT}'" > "$TMPDIR/junit.toml"\n"""
        'cargo nextest run --offline --no-fail-fast --tool-config-file "junit:$TMPDIR/junit.toml"'
    )
    return Recipe("rust", ["rust", "gcc", "cargo-nextest"], "cargo fetch", run, _REPORT)
