"""Proves a proposed recipe on a repository's newest commit, before `mine` tries any history."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import FatalFault, Fault
from ..core.jobs import Sandbox
from ..core.row import Row
from ..core.snapshots import Snapshot
from ..core.workspaces import Workspace
from ..repos.checkouts import take
from ..repos.mining.choices import Preferred, family_of, key_of, language_among, recipes_for
from ..repos.mining.drafts import plainly_unfit
from ..repos.mining.excerpts import (
    cause_in,
    excerpt,
    is_unreachable,
    lacks_a_compiler,
    without_colour,
)
from ..repos.mining.history import Commit, runnable_tests
from ..repos.mining.inline_tests import may_hold_tests
from ..repos.mining.pruning import tests_in, without_tests
from ..repos.mining.sample_file import as_yaml
from ..repos.recipes.base import Project, Recipe
from ..repos.testing.declarations import declared_tests, reads_like_test, text_of
from ..repos.testing.expectation import failures
from ..repos.testing.trials import Suite, run_tests
from ..samples.repository import environment_of, origin_of
from ..sandbox.toolchains import Notify

_RECENT_TEST_FILES = 5
_MOST_BYTES_OF_TESTS = 10_000
_MOST_TESTS_OF_A_FILE = 10


class _Failure(NamedTuple):
    output: str
    works_in_part: bool = False


class ProposalProof:
    """Runs a few of the test files that recent commits changed, with each recipe in turn."""

    def __init__(
        self, repository: Path, file: Path, user_fields: Mapping[str, Any], notify: Notify
    ) -> None:
        self._repository = repository
        self._file = file
        self._user_fields = user_fields
        self._notify = notify

    def find_preferred(self, commits: Sequence[Commit], sandbox: Sandbox) -> Preferred:
        """Return the place of the first recipe that works, for the project with most tests."""
        newest = commits[0]
        snapshot = take(self._repository, newest.hash)
        tests = _recent_tests(commits, snapshot)
        if not tests:
            return {}
        language = language_among(tests)
        project = Project(snapshot.entries, snapshot.read, newest.date)
        recipes = recipes_for(language, project, tests, self._user_fields)
        if not recipes:
            raise Fault(f"there is no proposal for testing {language}: give --run and --tools")
        bare = Workspace(snapshot, origin=origin_of(self._repository))
        failed = {}
        untried = list(range(len(recipes)))
        while untried:
            place = untried.pop(0)
            name = f"proposal {place + 1} of {len(recipes)}"
            self._notify(f"trying {name} on the newest commit, {newest.hash[:8]}")
            failure = _try(recipes[place], bare, tests, sandbox)
            if failure is None:
                self._notify(f"{name} works")
                return {key_of(recipes): place}
            self._notify(f"{name} fails: {_cause(failure)}")
            failed[place] = failure
            if lacks_a_compiler(failure.output):
                untried.sort(key=lambda place: "gcc" not in recipes[place].tools)
        for place, failure in failed.items():
            if failure.works_in_part:
                self._notify(f"going on with proposal {place + 1}, with which some tests pass")
                return {key_of(recipes): place}
        raise Fault(self._explain(recipes[0], failed[0]))

    def _explain(self, recipe: Recipe, failure: _Failure) -> str:
        fields = {"tools": list(recipe.tools), "setup": recipe.setup, "run": recipe.command([])}
        lines = [
            f"no proposal works on the newest commit: {_cause(failure)}",
            excerpt(failure.output, 20),
            "",
            f"Correct these under 'defaults' in {self._file}, or give --tools, --setup or --run:",
            textwrap.indent(as_yaml(fields), "  "),
        ]
        return "\n".join(lines)


def _cause(failure: _Failure) -> str:
    cause = cause_in(failure.output)
    return f"a host cannot be reached: {cause}" if is_unreachable(cause) else cause


def _recent_tests(commits: Sequence[Commit], snapshot: Snapshot) -> list[str]:
    """Return the smallest of the latest test files to have changed, in their main language."""
    paths: dict[str, str] = {}
    for commit in commits:
        if not plainly_unfit(commit):
            runnable = runnable_tests(commit.possible_tests)
            for path in (*runnable, *filter(may_hold_tests, commit.paths)):
                paths[path] = family_of(language_among([path]))
    tests = [path for path in paths if _holds_tests(path, text_of(snapshot.read(path)))]
    if not tests:
        return []
    ((family, _),) = Counter(paths[path] for path in tests).most_common(1)
    recent = [path for path in tests if paths[path] == family][:_RECENT_TEST_FILES]
    sizes = {path: len(snapshot.read(path) or b"") for path in recent}
    recent.sort(key=lambda path: sizes[path])
    while len(recent) > 1 and sum(sizes[path] for path in recent) > _MOST_BYTES_OF_TESTS:
        recent.pop()
    return recent


def _holds_tests(path: str, text: str) -> bool:
    return bool(declared_tests(path, text)) if may_hold_tests(path) else reads_like_test(path, text)


def _first_tests(tests: Sequence[str], bare: Workspace) -> Snapshot:
    """Cut long Python files to their first tests. Other languages' cuts are not sure to parse."""
    files = {}
    for path in tests:
        text = text_of(bare.snapshot.read(path))
        titles = list(dict.fromkeys(test.title for test in tests_in(path, text)))
        if path.endswith(".py") and len(titles) > _MOST_TESTS_OF_A_FILE:
            files[path] = without_tests(path, text, titles[_MOST_TESTS_OF_A_FILE:]).encode()
    return Snapshot().with_files(files)


def _try(
    recipe: Recipe, bare: Workspace, tests: Sequence[str], sandbox: Sandbox
) -> _Failure | None:
    fields = {"tools": list(recipe.tools), "setup": recipe.setup, "services": list(recipe.services)}
    workspace = replace(bare, environment=environment_of(Row(fields, "the proposal")))
    shortened = _first_tests(tests, bare)
    suite = Suite(recipe.command(tests), recipe.report or None, shortened, workspace)
    try:
        trial = run_tests(suite, {}, sandbox)
    except FatalFault:
        raise
    except Fault as fault:
        return _Failure(without_colour(str(fault)))
    if trial.outcome.exceeded:
        return _Failure(f"the tests went past the {trial.outcome.exceeded} limit")
    passed = trial.names_with("passed")
    failed = [result for result in trial.results or () if result.status == "failed"]
    # A few tests of most projects need what a sandbox lacks, such as the network.
    if len(passed) > len(failed) and not any(result.is_a_file for result in failed):
        return None
    if not failed and not trial.outcome.exit_code and not trial.unread:
        return None
    ending = f"the tests ended with status {trial.outcome.exit_code}:\n{trial.output}"
    output = failures(failed) if failed else ending
    return _Failure(without_colour(output), works_in_part=bool(passed))
