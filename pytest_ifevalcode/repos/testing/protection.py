"""Tells which of an answer's changes would alter how the test runner works."""

import configparser
import json
import posixpath
import re
import sys
import tomllib
from collections.abc import Mapping

from ...core.snapshots import Snapshot
from ...core.verifier import FileChange

# A runner loads these unasked.
_HOOKS = re.compile(
    r"""(.*/)?(
        conftest\.py | \.?pytest\.(ini|toml) | (site|user)customize(\.py|/.*) | [^/]*\.(pth|pyc)
        | [^/]*\.(dist|egg)-info/.* | (node_modules|site-packages|\.?venv)/.* | setupTests\.\w+
        | (vitest|jest|karma|ava)\.(config|workspace|projects|setup)[^/]* | \.mocharc[^/]* | \.rspec
        | nextest\.toml | phpunit\.xml[^/]* | junit-platform\.properties
    )""",
    re.VERBOSE,
)
# These steer the runner too, but a task may be to change them.
_BUILD_FILES = re.compile(
    r"""(.*/)?(
        tox\.ini | noxfile\.py | \.coveragerc | (GNUm|M|m)akefile | [jJ]ustfile | CMakeLists\.txt
        | [^/]*\.(cmake|mk) | meson\.build | build\.rs | \.cargo/.* | pom\.xml | \.mvn/.* | mvnw
        | [^/]*\.gradle(\.kts)? | gradlew | go\.work | (vite|babel)\.config\.\w+ | \.babelrc
        | \.(npm|yarn)rc[^/]* | Rakefile
    )""",
    re.VERBOSE,
)
# In these, only a change to the listed parts steers the runner.
_RUNNER_PARTS = {
    "pyproject.toml": ("tool.pytest", "tool.coverage", "tool.tox", "tool.hatch.envs", "tool.poe"),
    "package.json": ("scripts", "jest", "jest-junit", "mocha", "ava", "vitest", "babel"),
    "composer.json": ("scripts",),
    "Cargo.toml": ("test", "lib.test", "lib.harness", "package.autotests", "package.build"),
    "setup.cfg": ("tool:pytest",),
}
# The word that starts a command, or that follows an interpreter's name.
_SCRIPT = re.compile(
    r"(?:^|[;&|\n(]|\b(?:bash|sh|source|python[\d.]*|node|tsx|ruby|perl|php) )\s*(?=([\w./-]+))"
)
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"}


def is_hook(path: str) -> bool:
    """Whether a runner loads it unasked, so that no change to it counts."""
    return bool(_HOOKS.fullmatch(path))


def scripts_in(run: str) -> set[str]:
    """Return the words of a `run` script that may be the paths of scripts that it starts."""
    return {posixpath.normpath(script) for script in _SCRIPT.findall(run)}


def runner_overrides(files: Mapping[str, FileChange], snapshot: Snapshot, run: str) -> set[str]:
    """Return the changes that would steer the runner. They count only if they are the task."""
    scripts = scripts_in(run)
    # A new file with one of these names would be imported in place of the real module.
    started_modules = re.findall(r"-m +(\w+)", run)
    shadowable = {*sys.stdlib_module_names, *_RUNNER_MODULES, *started_modules}
    shadowable -= {_module(path) for path in snapshot.paths}

    def steers(path: str, change: FileChange) -> bool:
        return bool(
            _BUILD_FILES.fullmatch(path)
            or (path in scripts and change.before is not None)
            or (path.endswith((".py", ".so")) and _module(path) in shadowable)
            or _runner_parts(path, change.before) != _runner_parts(path, change.after)
        )

    return {path for path, change in files.items() if steers(path, change)}


def _module(path: str) -> str:
    """What Python would import it as, from the folder that the tests start in."""
    return path.partition("/")[0].partition(".")[0]


def _runner_parts(path: str, content: bytes | None) -> list[object]:
    """Return the values that steer the runner, or the whole file if it does not parse."""
    name = posixpath.basename(path)
    if name not in _RUNNER_PARTS:
        return []
    try:
        document = _parse_settings(name, content.decode("utf-8-sig")) if content else {}
    except (ValueError, RecursionError, configparser.Error):
        return [content]
    parts = []
    for dotted in _RUNNER_PARTS[name]:
        part: object = document
        for key in dotted.split("."):
            part = part.get(key) if isinstance(part, Mapping) else None
        parts.append(part)
    return parts


def _parse_settings(name: str, text: str) -> object:
    if name.endswith(".cfg"):
        sections = configparser.RawConfigParser()
        sections.read_string(text)
        return {title: dict(section) for title, section in sections.items()}
    return json.loads(text) if name.endswith(".json") else tomllib.loads(text)
