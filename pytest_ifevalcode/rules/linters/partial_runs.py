"""Has a known linter judge a few files as it would in a run on the whole project.

A linter that is given files by name may forget which its settings leave out, or stop at something
that is no fault of theirs. Both the short forms and `command` go through here.
"""

import configparser
import fnmatch
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.jobs import Job, Outcome, Sandbox
from ...data.text import decode_text
from ...languages.proof import tool_fault

_MYPY_SETTINGS = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_MODULES_CLASH = re.compile(rb"error: (Duplicate module named|Source file found twice)")
# The patterns are a repository's, so they are matched where a search that runs away is stopped.
# mypy tries them on each folder that it walks through, and then on the file.
_NOT_EXCLUDED = """
import json, re, sys
patterns, paths = json.load(sys.stdin)
for path in paths:
    names = [path[: slash.end()] for slash in re.finditer("/", path)] + [path]
    if not any(re.search(pattern, name) for pattern in patterns for name in names):
        print(json.dumps(path))
"""
_UNUSED_SUPPRESSIONS = b"There are suppressions left that do not occur anymore"
_ESLINT_PROBLEM = re.compile(rb"^\s+\d+:\d+\s+(?:warning|error)\s+(.*)", re.MULTILINE)
# These linters end with a status above 1 when it is the code that is at fault.
_BROKEN_CODE = re.compile(
    rb"^.+:\d+: error: .*\[syntax\]$|\(errors prevented further checking\)$"  # mypy
    rb"|^\[error\] .+: SyntaxError: "  # Prettier
    rb"|^Checkstyle ends with \d+ errors",
    re.MULTILINE,
)


def checked_by_mypy(
    paths: Sequence[str],
    options: str,
    read: Callable[[str], bytes | None],
    sandbox: Sandbox,
) -> list[str]:
    """Return the paths that mypy's `files` and `exclude` leave in. `read` gives a team's file."""
    config_files = _values_of("--config-file", options)
    settings = _mypy_settings(config_files or _MYPY_SETTINGS, read)
    roots = settings.get("files", [])
    if isinstance(roots, str):
        roots = roots.split(",")
    if roots:
        paths = [path for path in paths if any(_lies_in(path, str(root)) for root in roots)]
    excluded = settings.get("exclude", [])
    if isinstance(excluded, str):
        excluded = [excluded]
    patterns = [str(pattern).strip() for pattern in [*excluded, *_values_of("--exclude", options)]]
    patterns = [pattern for pattern in patterns if pattern]
    if not patterns or not paths:
        return list(paths)
    request = json.dumps([patterns, list(paths)])
    job = Job(
        ["python", "-c", _NOT_EXCLUDED], stdin=request, tool=True, kept_output=2 * len(request)
    )
    outcome = sandbox.run(job)
    if outcome.exit_code or outcome.exceeded:
        raise tool_fault("the search for what mypy excludes", outcome)
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def run_without_clash(run: Callable[[Sequence[str]], Outcome], paths: Sequence[str]) -> Outcome:
    """Run mypy apart on files that make modules of one name, at which it would stop."""
    outcome = run(paths)
    if len(paths) == 1 or not _MODULES_CLASH.search(outcome.stdout + outcome.stderr):
        return outcome
    middle = len(paths) // 2
    first = run_without_clash(run, paths[:middle])
    second = run_without_clash(run, paths[middle:])
    # Both may report on a module that both import.
    lines = dict.fromkeys((first.stdout + second.stdout).splitlines(keepends=True))
    return replace(
        first,
        exit_code=max(first.exit_code, second.exit_code),
        stdout=b"".join(lines),
        stderr=first.stderr + second.stderr,
    )


def has_unused_suppressions(outcome: Outcome) -> bool:
    """Tell whether ESLint ended with 2 only because a suppressed finding has been mended."""
    return outcome.exit_code == 2 and _UNUSED_SUPPRESSIONS in outcome.stderr


def usual_status(outcome: Outcome) -> int:
    """Return 0 for followed and 1 for broken, where a known linter says so in another way."""
    problems = _ESLINT_PROBLEM.findall(outcome.stdout)
    only_ignored = problems and all(problem.startswith(b"File ignored") for problem in problems)
    if only_ignored and outcome.exit_code == 1:
        return 0
    if has_unused_suppressions(outcome):
        has_errors = re.search(rb'\([1-9]\d* errors?,|"errorCount":[1-9]', outcome.stdout)
        too_many_warnings = b"too many warnings" in outcome.stderr and not only_ignored
        return 1 if has_errors or too_many_warnings else 0
    if 1 < outcome.exit_code < 126 and _BROKEN_CODE.search(outcome.stdout + outcome.stderr):
        return 1
    return outcome.exit_code


def _values_of(option: str, options: str) -> list[str]:
    matches = re.findall(rf"""{option}[=\s]+(?:'([^']*)'|"([^"]*)"|(\S+))""", options)
    return ["".join(spellings) for spellings in matches]


def _mypy_settings(names: Sequence[str], read: Callable[[str], bytes | None]) -> Mapping[str, Any]:
    """Return mypy's section of the first file that has one."""
    for name in names:
        text = decode_text(read(posixpath.normpath(name)))
        try:
            if name.endswith(".toml"):
                return dict(tomllib.loads(text)["tool"]["mypy"])
            parser = configparser.RawConfigParser()
            parser.read_string(text)
            return dict(parser["mypy"])
        except (KeyError, TypeError, ValueError, configparser.Error):
            continue  # if the file is broken, mypy says so itself
    return {}


def _lies_in(path: str, root: str) -> bool:
    root = root.strip().replace("$MYPY_CONFIG_FILE_DIR", ".")
    if not root:
        return False
    pattern = posixpath.normpath(root).replace("**/", "*")
    return pattern == "." or fnmatch.fnmatch(path, pattern) or fnmatch.fnmatch(path, f"{pattern}/*")
