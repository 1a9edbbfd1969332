"""Samples that edit a repository. They stand among a team's other samples, told by `repo`."""

from __future__ import annotations

import glob
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...config.settings import SampleSettings
from ...core.checks import Case
from ...core.names import any_language
from ...core.row import Row
from ...core.snapshots import Entry, Snapshot
from ...core.workspaces import Environment, Workspace
from ...repos.testing import RepositoryTests
from ..fields import Turn, language_in, prompt_in
from .files import Repositories, hidden_in, inside, with_reference

TURN_FIELDS = ("prompt", "show", "hidden", "run", "report", "reference", "rules")
SAMPLE_FIELDS = ("repo", "commit", "tools", "setup", *TURN_FIELDS)
MOST_SHOWN_BYTES = 2**20


def language_of(row: Row) -> str:
    return language_in(row, "language", any_language)


def workspace_of(row: Row, repositories: Repositories) -> Workspace:
    environment = Environment(tuple(sorted(listed_at(row, "tools"))), script_at(row, "setup"))
    return Workspace(repositories.snapshot(row), environment)


def turns_of(rows: Sequence[Row], case: Case, settings: SampleSettings) -> Iterator[Turn]:
    """A turn keeps the tests of the one before it, and its reference builds on that one's."""
    assert case.workspace
    sample, snapshot = rows[0], case.workspace.snapshot
    tests = RepositoryTests("", sample=case.id, language=case.language, workspace=case.workspace)
    if settings.refresh:
        tests = replace(tests, refresh=secrets.token_hex(8))
    for row in rows:
        tests = replace(tests, run=script_at(row, "run") or tests.run)
        tests = replace(tests, prompt=f"{tests.prompt}\n{row.text('prompt', '')}")
        if row.text("report", "").strip():
            tests = replace(tests, report=inside(row, "report", row.text("report")))
        if row.text("hidden", "").strip():
            tests = replace(tests, hidden=hidden_in(row, sample))
        if row.text("reference", "").strip():
            tests = replace(tests, solved=with_reference(row, sample, tests.solved or snapshot))
        if not tests.run and (tests.report or tests.hidden.digest):
            raise row.error("the field 'run' is missing", "hidden", "report")
        data = {"show": _shown(row, snapshot), "reference": _named_changes(tests)}
        yield Turn(prompt_in(row), data, tests if tests.run else None)


def with_guidance(case: Case, sample: Row, repositories: Repositories) -> Case:
    if not case.workspace:
        return case
    task_files: set[str] = set()
    for turn in case.data["turns"]:
        task_files.update(turn["reference"] or ())
    for check in case.checks:
        if isinstance(check.verifier, RepositoryTests):
            task_files.update(check.verifier.hidden.paths)
    guidance = repositories.guidance(sample, case.workspace.snapshot, task_files)
    return replace(case, guidance=guidance)


def _named_changes(tests: RepositoryTests) -> dict[str, Entry | None] | None:
    """Returns the reference's files, by their kinds and their names among the `Objects`."""
    if tests.solved is None:
        return None
    return {path: tests.solved.entries.get(path) for path in tests.reference}


def listed_at(row: Row, field: str) -> list[str]:
    value = row.get(field, [])
    # A version range such as ">=3.11,<3.13" has a comma of its own.
    names = re.split(r",(?=\s*[^\s<>=!~])|\n", value) if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
        raise row.error(f"the field {field!r} must be a list of names", field)
    return [each.strip() for each in names if each.strip()]


def script_at(row: Row, field: str) -> str:
    """One command, or a list of them."""
    return (
        "\n".join(listed_at(row, field))
        if isinstance(row.get(field), list)
        else row.text(field, "")
    ).strip()


def _matching(pattern: str, snapshot: Snapshot) -> list[str]:
    """`*` stays within a folder and `**` does not. A folder stands for all that is in it."""
    if pattern == "." or not glob.has_magic(pattern) or pattern in snapshot.entries:
        expression = ".*" if pattern == "." else re.escape(pattern)
    else:
        wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        parts = re.findall(r"\*\*/?|\[\w[\w-]*\]|.", pattern)
        expression = "".join(wild.get(p) or (p if len(p) > 1 else re.escape(p)) for p in parts)
    if not pattern.endswith("*"):
        expression += "(?:/.*)?"
    return [path for path in snapshot.paths if re.fullmatch(expression, path)]


def _shown(row: Row, snapshot: Snapshot) -> list[str]:
    sizes: dict[str, int] = {}
    for written in listed_at(row, "show"):
        try:
            paths = _matching(inside(row, "show", written), snapshot)
        except re.error as error:
            raise row.error(f"show: {written}: {error.msg}", written) from None
        if not paths:
            raise row.error(f"show: no tracked file of the repository matches {written}", written)
        for path in paths:
            if (content := snapshot.read(path)) is not None and b"\0" not in content:
                sizes[path] = len(content)
            if sum(sizes.values()) > MOST_SHOWN_BYTES:
                raise row.error("show: the files may not pass 1 MB in all", written)
    return list(sizes)
