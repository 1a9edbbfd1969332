"""The `AnswerForm` of a team's samples that edit a repository, which are told by `repo`."""

import glob
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...config.settings import SampleSettings
from ...core.checks import Case
from ...core.hashing import digest
from ...core.names import any_language
from ...core.row import Row
from ...core.snapshots import Snapshot, TreeEntry
from ...core.workspaces import Environment, Workspace
from ...repos.testing import RepositoryTests
from ...sandbox.image_ids import id_of_image
from ...sandbox.servers import SERVERS
from ...sandbox.tools import check_tools
from ..fields import SampleTurn, language_in, path_beside
from .conversation import reference_in as reference_in
from .conversation import requests as requests
from .conversation import with_answer as with_answer
from .files import Repositories, hidden_in, inside, with_reference

TURN_FIELDS: Sequence[str] = ("prompt", "show", "hidden", "run", "report", "reference", "rules")
_ENVIRONMENT_FIELDS = ("tools", "image", "setup", "services")
SAMPLE_FIELDS: Sequence[str] = ("repo", "commit", *_ENVIRONMENT_FIELDS, *TURN_FIELDS)
TESTS_FIELD = "run"
MOST_SHOWN_BYTES = 2**20
# A version range such as ">=3.11,<3.13" has a comma of its own.
_SEPARATOR = re.compile(r",(?=\s*[^\s<>=!~])|\n")
# `**`, a set of characters such as [a-z], or any one character.
_GLOB_PART = re.compile(r"\*\*/?|\[\w[\w-]*\]|.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def language_of(sample: Row) -> str:
    return language_in(sample, "language", any_language)


def workspace_of(sample: Row, repositories: Repositories) -> Workspace:
    snapshot = repositories.snapshot(sample)
    origin = origin_of(path_beside(sample, sample.text("repo").strip()))
    return Workspace(snapshot, environment_of(sample), origin)


def origin_of(repository: Path) -> str:
    return digest(str(repository.resolve()))[:12]


def environment_of(sample: Row) -> Environment:
    tools = sorted(listed_at(sample, "tools"))
    try:
        check_tools(tools)
    except ValueError as error:
        raise sample.error(str(error), "tools") from None
    image = sample.text("image", "").strip() or None
    if image and tools:
        raise sample.error("'image' takes the place of 'tools', so give only one of them", "image")
    setup = script_at(sample, "setup")
    image_id = id_of_image(image) if image else ""
    return Environment(tuple(tools), setup, image, services=_services_in(sample), image_id=image_id)


def _services_in(sample: Row) -> tuple[str, ...]:
    names = set()
    for raw_name in listed_at(sample, "services"):
        if raw_name.lower() not in SERVERS:
            choices = ", ".join(SERVERS)
            raise sample.error(
                f"services: {raw_name!r} is not one of {choices}", raw_name, "services"
            )
        names.add(raw_name.lower())
    return tuple(sorted(names))


def turns_of(rows: Sequence[Row], case: Case, settings: SampleSettings) -> Iterator[SampleTurn]:
    """Yield the turns. Each keeps the tests of the one before, and builds on its reference."""
    assert case.workspace
    sample = rows[0]
    snapshot = case.workspace.snapshot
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
        turn_data = {"show": _shown_paths(row, snapshot), "reference": _reference_entries(tests)}
        yield SampleTurn(row, row.required_text("prompt"), turn_data, tests if tests.run else None)


def with_guidance(case: Case, sample: Row, repositories: Repositories) -> Case:
    """Return the case with the guidance that its model finds in the repository, if it has one."""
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


def _reference_entries(tests: RepositoryTests) -> dict[str, TreeEntry | None] | None:
    """Return the reference's files, by their kinds and their names among the `Objects`."""
    if tests.solved is None:
        return None
    return {path: tests.solved.entries.get(path) for path in tests.reference}


def listed_at(row: Row, field: str) -> list[str]:
    """Read a field that holds a list, or a text with commas or line breaks between the items."""
    names = row.get_as(field, str | list[str], "a list of names", [])
    if isinstance(names, str):
        names = _SEPARATOR.split(names)
    return [name.strip() for name in names if name.strip()]


def script_at(row: Row, field: str) -> str:
    """Read a field that holds one command, or a list of them."""
    if isinstance(row.get(field), list):
        return "\n".join(listed_at(row, field))
    return row.text(field, "").strip()


def _glob_expression(pattern: str) -> str:
    """Translate a glob, in which `*` stays within a folder and `**` does not."""
    expression = ""
    for part in _GLOB_PART.findall(pattern):
        if part in _WILDCARDS:
            expression += _WILDCARDS[part]
        elif len(part) > 1:  # a set of characters
            expression += part
        else:
            expression += re.escape(part)
    return expression


def _matching_paths(pattern: str, snapshot: Snapshot) -> list[str]:
    if pattern in snapshot.entries:
        return [pattern]
    if pattern == ".":
        expression = ".*"
    elif glob.has_magic(pattern):
        expression = _glob_expression(pattern)
    else:
        expression = re.escape(pattern)
    if not pattern.endswith("*"):  # a folder stands for all that is in it
        expression += "(?:/.*)?"
    matcher = re.compile(expression)
    return [path for path in snapshot.entries if matcher.fullmatch(path)]


def _shown_paths(row: Row, snapshot: Snapshot) -> list[str]:
    """List the text files that the field `show` names."""
    sizes: dict[str, int] = {}
    for pattern in listed_at(row, "show"):
        try:
            paths = _matching_paths(inside(row, "show", pattern), snapshot)
        except re.error as error:
            raise row.error(f"show: {pattern}: {error.msg}", pattern) from None
        if not paths:
            raise row.error(f"show: no tracked file of the repository matches {pattern}", pattern)
        for path in paths:
            content = snapshot.read(path)
            if content is not None and b"\0" not in content:
                sizes[path] = len(content)
            if sum(sizes.values()) > MOST_SHOWN_BYTES:
                raise row.error("show: the files may not pass 1 MB in all", pattern)
    return list(sizes)
