"""What a recipe is, and the view of a project from which one is proposed."""

import datetime
import functools
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import yaml

from ...core.errors import InputError
from ..checkouts import paths_now

TESTS = "{tests}"
SUITES = "{suites}"
_FIELDS = ("language", "tools", "services", "setup", "run", "report")
# These hold for the folders below them too.
_VERSION_FILES = (".python-version", ".nvmrc", ".node-version", ".java-version", ".tool-versions")


@dataclass(frozen=True)
class ProposedSuite:
    """The tests that one command runs, such as those of one package in a workspace."""

    run: str
    folder: str = ""
    everything: str = ""
    """What takes the place of `TESTS` when the whole suite is run, such as a glob."""
    takes_folders: bool = False
    """Whether the runner is given the folders of the test files, as `go test` is."""
    builds: tuple[str, ...] = ()
    """The commands that are run before it, from the root. Suites that share one run it once."""

    def command(self, tests: Sequence[str]) -> str:
        paths = [posixpath.relpath(path, self.folder or ".") for path in tests]
        if self.takes_folders:
            paths = sorted({f"./{posixpath.dirname(path)}" for path in paths})
        command = _with_arguments(self.run, _quote_paths(paths) or self.everything)
        return f"(cd {_quote_paths([self.folder])} && {command})" if self.folder else command


@dataclass(frozen=True)
class Recipe:
    """A sample's fields of the same names."""

    language: str = ""
    tools: Sequence[str] = ()
    setup: str = ""
    run: str = ""
    """With `TESTS` for a sample's test files, or `SUITES` for the suites that hold them."""
    report: str = ""
    services: Sequence[str] = ()
    suites: Sequence[ProposedSuite] = ()
    folder: str = ""
    """Where `run` goes before it runs the tests. The suites' folders start from there."""

    def moved_to(self, folder: str) -> Self:
        """Return the recipe for a project that is in this folder of its repository."""
        if not folder:
            return self
        enter = f"cd {_quote_paths([folder])}"
        return replace(
            self,
            setup=self.setup and script_of(enter, self.setup),
            run=script_of(enter, self.run),
            report=self.report and f"{folder}/{self.report}",
            folder=folder,
        )

    def can_run(self, test: str) -> bool:
        return not self.folder or test.startswith(f"{self.folder}/")

    def fields(self) -> dict[str, Any]:
        """Return the fields that are not empty, for a sample that runs the whole suite."""
        fields = {name: getattr(self, name) for name in _FIELDS}
        fields["run"] = self.command([])
        return {name: value for name, value in fields.items() if value}

    def command(self, tests: Sequence[str]) -> str:
        """Return the command that runs these test files, or all the tests if there are none."""
        tests = [
            posixpath.relpath(path, self.folder or ".") for path in tests if self.can_run(path)
        ]
        if SUITES in self.run:
            return self.run.replace(SUITES, self._run_suites(tests))
        return _with_arguments(self.run, _quote_paths(tests))

    def _run_suites(self, tests: Sequence[str]) -> str:
        innermost_first = sorted(self.suites, key=lambda suite: -len(suite.folder))
        tests_by_suite: dict[ProposedSuite, list[str]] = {}
        for path in tests:
            for suite in innermost_first:
                if not suite.folder or path.startswith(f"{suite.folder}/"):
                    tests_by_suite.setdefault(suite, []).append(path)
                    break
        builds: list[str] = []
        commands = []
        for suite in tests_by_suite or self.suites:
            builds += [build for build in suite.builds if build not in builds]
            commands.append(suite.command(tests_by_suite.get(suite, [])))
        return " &&\n".join([*builds, _all_of(commands)])


def _all_of(commands: Sequence[str]) -> str:
    """Join commands so that each runs even if an earlier one fails, and every test is reported."""
    if len(commands) == 1:
        return commands[0]
    lines = [f"{command} || failed=1" for command in commands]
    return "\n".join(["{ failed=0", *lines, 'test "$failed" = 0; }'])


def _quote_paths(paths: Sequence[str]) -> str:
    return shlex.join(f"./{path}" if path[0] in "-@" else path for path in paths)


def _with_arguments(command: str, arguments: str) -> str:
    # Within the user's own quotes, ours would be taken literally.
    placeholder = rf"""( ?)(["']?){re.escape(TESTS)}\2"""
    return re.sub(placeholder, lambda match: match[1] + arguments if arguments else "", command)


@dataclass(frozen=True)
class Project:
    """The files of a repository, or of one of its folders."""

    paths: Collection[str]
    read: Callable[[str], bytes | None]
    date: datetime.date | None = None
    """The day of the commit. Without one, the project is taken as it is today."""
    folder: str = ""
    """Where in the repository `paths` start from."""
    outer: "Project | None" = None

    @property
    def repository(self) -> "Project":
        return self.outer or self

    def inside(self, folder: str) -> "Project":
        """Return the project that is in a folder of this repository."""
        if not folder:
            return self
        full_paths = {path: path for path in _VERSION_FILES if path in self.paths}
        for path in self.paths:
            if path.startswith(f"{folder}/"):
                full_paths[path.removeprefix(f"{folder}/")] = path
        return Project(
            full_paths, lambda path: self.read(full_paths[path]), self.date, folder, self
        )

    @property
    def cutoff(self) -> datetime.date | None:
        """The day after which no dependency is taken, where there is no lock file.

        It is the start of the next quarter, so that the commits of one share an environment.
        """
        if self.date is None:
            return None
        years, quarter = divmod((self.date.month + 2) // 3, 4)
        return datetime.date(self.date.year + years, quarter * 3 + 1, 1)

    def paths_matching(self, pattern: str) -> list[str]:
        return sorted(path for path in self.paths if re.fullmatch(pattern, path))

    def text(self, *paths: str) -> str:
        """Return the text of those of the files that exist, one after another."""
        contents = [self.read(path) or b"" for path in paths if path in self.paths]
        return "\n".join(content.decode("utf-8-sig", "replace") for content in contents)

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """Return a table of a JSON, YAML or TOML file. It is empty if there is none."""
        if path not in self.paths:
            return {}
        try:
            node = _parse(path, self.text(path))
        except (ValueError, RecursionError, yaml.YAMLError) as error:
            full_path = posixpath.join(self.folder, path)
            raise InputError(f"{full_path}: it cannot be read: {error}") from None
        return table_in(node, *keys)

    def table_if_valid(self, path: str, *keys: str) -> dict[str, Any]:
        """Read a file that only gives hints, and that may be a template or a test's bad input."""
        try:
            return self.table(path, *keys)
        except InputError:
            return {}


@functools.lru_cache(maxsize=256)
def _parse(path: str, text: str) -> object:
    """Parse a manifest. The result is cached for all recipes and commits, so never change it."""
    if path.endswith(".json"):
        return json.loads(text)
    if path.endswith((".yml", ".yaml")):
        return yaml.load(text, yaml.BaseLoader)  # all is text, or 3.10 would be 3.1
    return tomllib.loads(text)


def table_in(node: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def strings_in(node: object) -> list[str]:
    """Return a manifest's list of strings, whatever has been written in its place."""
    items = node if isinstance(node, list) else [node]
    return [item for item in items if isinstance(item, str)]


def script_of(*lines: str) -> str:
    return "\n".join(line for line in lines if line)


def in_a_copy(project: Project) -> str:
    """A setup that opens no source file serves other commits too, so it reads those in a copy."""
    copy = 'git checkout-index --all --prefix="$TMPDIR/copy/"\ncd "$TMPDIR/copy"'
    if not project.folder:
        return copy
    return script_of(
        'cd "$(git rev-parse --show-toplevel)"', f"{copy}/{shlex.quote(project.folder)}"
    )


def project_in(folder: Path) -> Project:
    """Return the project as it is now, without the files that git ignores."""
    tracked, untracked = paths_now(folder)
    paths = {path for path in (*tracked, *untracked) if (folder / path).is_file()}
    return Project(paths, lambda path: (folder / path).read_bytes())
