"""Makes a sample of one commit, or says why that cannot be done."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...core.contents import Executable
from ...core.snapshots import Snapshot
from ...core.text import fence_code
from ...core.verifier import FileChange
from ..checkouts import take
from ..edits.rendering import as_diff
from ..recipes.base import SUITES, TESTS, Project, Recipe, script_of
from ..testing import changes_between
from ..testing.declarations import (
    TEST_FILE,
    TEST_FOLDER,
    declared_tests,
    is_named_like_test,
    reads_like_test,
    text_of,
)
from ..testing.mentions import is_code
from ..testing.protection import is_hook
from ..testing.roles import Observation, Roles
from .cases import altered_expectations, checked_cases
from .choices import Preferred, family_of, key_of, language_among, recipes_for
from .excerpts import without_colour
from .fairness import Unfair, unfair_tests_of, without_unfair
from .history import MINED, Commit, language_of, lists_test_packages, runnable_tests
from .inline_tests import may_hold_tests, separate
from .layout import changes_nothing, checks_nothing_new
from .loaders import tests_that_load
from .needs import TaskChange
from .prompts import release_note, request_in, task, why_vague

MOST_FILES = 20
MOST_PATCH_CHARACTERS = 100_000
MOST_NEEDS = 20
MOST_ALTERED_LINES = 30
_FULL_MESSAGE = 300


class DropReason(StrEnum):
    """Why a commit is dropped."""

    FIRST = "it has no parent"
    NO_TESTS = "it changes no test"
    NO_SOURCE = "it changes no source"
    ONLY_DATA = "it changes no test file that can be run"
    NOTHING_NEW = "it only tidies its source or its tests"
    TOO_LARGE = "it is too large for one task"
    NO_RECIPE = "there is no command to run its tests"
    UNREADABLE = "no sample can be made of its files"
    VAGUE = "its message says too little for a prompt"
    UNFAIR = "its tests need more than a prompt can give"
    LEAKS = "its environment holds a later release, with its solution"
    PASSES_BEFORE = "its tests pass before it"
    HANGS = "its tests hang before it"
    FAILS_AFTER = "its tests fail after it"
    VARIES = "its tests' verdict varies"
    ERROR = "its tests could not be run"


class Dropped(Exception):
    def __init__(self, why: DropReason, detail: str = "") -> None:
        self.why = why
        self.detail = without_colour(detail)


@dataclass(frozen=True)
class SampleDraft:
    sample: Mapping[str, Any]
    files: Mapping[str, bytes]
    """By their paths in the sample's own folder."""
    fallbacks: Sequence[Mapping[str, Any]] = field(default_factory=list)
    """The sample's fields under each other recipe, in case its setup fails at this commit."""
    request: str = ""
    """What the commit says of itself."""
    change: TaskChange = field(default_factory=lambda: TaskChange({}, {}))
    left_out: Sequence[str] = ()
    """A sentence on each test that was dropped."""
    idle: Collection[str] = ()
    """The titles of the tests that its proof saw pass or skip without the commit."""

    def with_fields(self, **fields: Any) -> Self:
        return replace(self, sample={**self.sample, **fields})


@dataclass(frozen=True)
class Issue:
    """A model's prompt for a commit."""

    text: str
    unfair: Unfair
    """The tests that need more than it gives."""


class _Parts(NamedTuple):
    test_paths: list[str]
    """The tests with their helpers and data."""
    tests: dict[str, FileChange]
    """All that is hidden: those, and what steers their runner."""
    sources: dict[str, FileChange]
    edited_paths: list[str]
    """What the solution changes: the sources, and any manifest."""
    patch: str
    release_note: str


def folder_of(id: str) -> str:
    """Where a mined sample's own files are, from the folder of the sample file."""
    return f"{MINED}/{id}"


def plainly_unfit(commit: Commit) -> DropReason | None:
    """Why a commit is dropped, if the names of its files are enough to tell."""
    if not commit.parent:
        return DropReason.FIRST
    if not commit.possible_tests and not any(map(may_hold_tests, commit.paths)):
        return DropReason.NO_TESTS
    in_test_folders = [path for path in commit.paths if TEST_FOLDER.fullmatch(path.split("/")[0])]
    if not commit.sources(in_test_folders):
        return DropReason.NO_SOURCE
    return DropReason.TOO_LARGE if len(commit.others(commit.possible_tests)) > MOST_FILES else None


def draft_of(
    commit: Commit,
    repository: Path,
    user_fields: Mapping[str, Any],
    preferred: Preferred | None = None,
    issue: Issue | None = None,
    *,
    may_be_vague: bool = True,
) -> SampleDraft:
    """Return a commit's sample, which is yet to be proven, or raise `Dropped`.

    `user_fields` has the fields of a `Recipe` that the user has chosen.
    """
    before = take(repository, commit.parent)
    after = take(repository, commit.hash)
    commit, before, after, putting_back = separate(commit, before, after)
    parts = _parts_of(commit, before, after)
    change = TaskChange(parts.tests, parts.sources, before)
    request = request_in(commit.message)
    if len(request) < _FULL_MESSAGE:  # beside a longer one, the note would only say it again
        request = f"{request}\n\n{parts.release_note}".strip()
    vagueness = "" if may_be_vague else why_vague(request, change)
    if vagueness:
        raise Dropped(DropReason.VAGUE, f"{vagueness}; with --model, a model writes the prompt")

    change, left_out = _made_fair(change, request, issue)
    test_files = runnable_tests([path for path in parts.test_paths if path in change.tests])
    test_files = [path for path in test_files if not _is_python_helper(path, change.tests[path])]
    if left_out and not test_files:
        raise Dropped(DropReason.UNFAIR, "\n".join(left_out))
    if not test_files:
        test_files = tests_that_load(parts.test_paths, after)

    project = Project(before.entries, before.read, commit.date)
    recipes, test_files = _recipes_and_tests(project, test_files, list(parts.sources), user_fields)
    recipes = [replace(recipe, run=script_of(putting_back, recipe.run)) for recipe in recipes]
    place = (preferred or {}).get(key_of(recipes), 0)
    recipe = recipes.pop(min(place, len(recipes) - 1))
    takes_files = TESTS in recipe.run or SUITES in recipe.run
    if not change.tests or (takes_files and not any(map(recipe.can_run, test_files))):
        raise Dropped(DropReason.ONLY_DATA)

    shown_paths = [path for path in parts.edited_paths if path in before.entries]
    sample = {
        "id": commit.id,
        "commit": commit.parent,
        "language": recipe.language,
        "prompt": task(issue.text if issue else request, change),
        **_fields_of(recipe, test_files),
        "show": shown_paths or _neighbour(parts.sources, before),
        "hidden": f"{folder_of(commit.id)}/hidden",
        "reference": f"{folder_of(commit.id)}/reference.patch",
    }
    files = {"reference.patch": parts.patch.encode()}
    for path, file in change.tests.items():
        files[f"hidden/{path}"] = _hidden_file(after, path, file)
    fallbacks = [_fields_of(fallback, test_files) for fallback in recipes]
    return SampleDraft(sample, files, fallbacks, request, change, left_out)


def _parts_of(commit: Commit, before: Snapshot, after: Snapshot) -> _Parts:
    """Sort a commit's files into tests and solution. Raises `Dropped` if they make no task."""
    changes = changes_between(before, after)
    test_paths = _tests_of(commit, changes, before, after)
    if not test_paths:
        raise Dropped(DropReason.NO_TESTS)
    # The runner's hooks go with the tests, as an answer's changes to them do not count.
    hidden_paths = {*test_paths, *filter(is_hook, commit.paths)}
    hidden_paths.update(filter(lists_test_packages, commit.paths))  # no prompt asks for those
    tests = {}
    for path, file in changes.items():
        if path in hidden_paths and file.after is not None:
            tests[path] = file
    edits = {}
    for path in commit.others(hidden_paths):
        if path in changes and _is_text(changes[path]):
            edits[path] = changes[path]
    sources = {path: edits[path] for path in commit.sources(hidden_paths) if path in edits}
    if not sources:
        raise Dropped(DropReason.NO_SOURCE)
    patch = as_diff(edits)
    if len(patch) > MOST_PATCH_CHARACTERS:
        raise Dropped(DropReason.TOO_LARGE)
    if changes_nothing(sources) or (tests and checks_nothing_new(tests)):
        raise Dropped(DropReason.NOTHING_NEW)
    return _Parts(test_paths, tests, sources, list(edits), patch, release_note(changes))


def _made_fair(
    change: TaskChange, request: str, issue: Issue | None
) -> tuple[TaskChange, list[str]]:
    """Return the change without its unfair tests, and a sentence on each of those."""
    unfair = unfair_tests_of(change, request)
    if issue:
        unfair |= issue.unfair
    if unfair:
        change = replace(change, tests=without_unfair(change.tests, unfair))
    names = {need.key for need in change.needs if need.kind != "text"}
    if len(names) > MOST_NEEDS:
        raise Dropped(DropReason.UNFAIR, f"they use over {MOST_NEEDS} new names")
    return change, [f"{title or path} needs {need}" for (path, title), need in unfair.items()]


def _recipes_and_tests(
    project: Project,
    test_files: Sequence[str],
    sources: Sequence[str],
    user_fields: Mapping[str, Any],
) -> tuple[list[Recipe], list[str]]:
    """Return the recipes for the first of a commit's languages that has any, and its tests.

    A commit may change both a backend and its frontend, or a Python project's C extension.
    """
    languages = [language_among([*test_files, *sources])]
    languages += filter(None, map(language_of, test_files))
    if not test_files and family_of(languages[0]) == "c":
        languages.append("python")
    for language in dict.fromkeys(languages):
        family = family_of(language)
        language_tests = [
            path for path in test_files if family_of(language_of(path) or language) == family
        ]
        recipes = recipes_for(language, project, language_tests or sources, user_fields)
        if recipes:
            return recipes, list(test_files) if "run" in user_fields else language_tests
    detail = f"there is no proposal for {languages[0]}: give --run and --tools"
    raise Dropped(DropReason.NO_RECIPE, detail)


def with_cases(draft: SampleDraft) -> SampleDraft:
    """Add to a proven draft's prompt what the tests ask that fail without the commit."""
    parts = [draft.request, checked_cases(draft.change, draft.idle)]
    altered = altered_expectations(draft.change, draft.idle)
    if len(altered) > MOST_ALTERED_LINES:
        detail = f"it alters {len(altered)} lines of what old tests or snapshots expect"
        raise Dropped(DropReason.UNFAIR, f"{detail}; with --model, a model writes the prompt")
    if altered:
        diff = fence_code("\n".join(altered), "diff").rstrip()
        parts.append(f"What the present tests expect changes like this:\n{diff}")
    prompt = task("\n\n".join(filter(None, parts)), draft.change)
    return draft.with_fields(prompt=prompt)


def _fields_of(recipe: Recipe, test_files: Sequence[str]) -> dict[str, Any]:
    return {
        "tools": list(recipe.tools),
        "services": list(recipe.services),
        "setup": recipe.setup,
        "run": recipe.command(test_files),
        "report": recipe.report,
    }


def _hidden_file(snapshot: Snapshot, path: str, change: FileChange) -> bytes:
    """A link gives way to what it leads to, as that may lie outside the hidden folder."""
    is_link = snapshot.kind(path) == "link"
    content = bytes((snapshot.read(path) if is_link else change.after) or b"")
    return Executable(content) if snapshot.kind(path) == "executable" else content


def _tests_of(
    commit: Commit, changes: Mapping[str, FileChange], before: Snapshot, after: Snapshot
) -> list[str]:
    """Return the commit's tests with their helpers and data, but no source that is named so."""
    possible = [path for path in commit.possible_tests if path in changes]
    sources = {path: change for path, change in changes.items() if path not in possible}
    declaring = []
    for path in possible:
        text = text_of(after.read(path))
        if declared_tests(path, text) or reads_like_test(path, text):
            declaring.append(path)
    observation = Observation(holders=declaring)
    roles_before = Roles(before, changes, reference=sources, observation=observation)
    roles_after = Roles(after, changes, reference=sources, observation=observation)
    tests = []
    for path in possible:
        roles = roles_after if path in after.entries else roles_before
        is_data = not is_code(path) and is_named_like_test(path) and "spec" not in path.lower()
        if is_data or roles.belongs_to_tests(path):
            tests.append(path)
    return tests


def _is_python_helper(path: str, change: FileChange) -> bool:
    """A runner finds nothing to run in such a file as tests/models.py."""
    if not path.endswith(".py") or TEST_FILE.fullmatch(path):
        return False
    return not declared_tests(path, text_of(change.after))


def _is_text(change: FileChange) -> bool:
    both = (change.before or b"") + (change.after or b"")
    return b"\0" not in both and both.decode(errors="replace").encode() == both


def _neighbour(sources: Mapping[str, FileChange], before: Snapshot) -> list[str]:
    """Choose a nearby file that shows the project's style, for a commit that only adds files."""
    first = next(iter(sources))
    folder = posixpath.dirname(first)
    for path in before.paths:
        if posixpath.dirname(path) == folder and language_of(path) == language_of(first):
            return [path]
    return []
