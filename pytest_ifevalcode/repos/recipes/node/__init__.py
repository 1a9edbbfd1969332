"""Installs a Node project with its own package manager, and tests it as its own script does."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from pathspec import GitIgnoreSpec

from ..base import SUITES, Project, Recipe, Suite, script_of, strings_in, table_in
from ..workflows import Workflow
from .installing import MANIFEST, Manager, manager_of
from .runners import BUN_REPORT, guessed_suite, suite_of
from .scripts import Step, steps_of
from .versions import node_for

SIGNS = r"package\.json"
TEST_COMMAND = r"\b(npm|pnpm|yarn|bun|npx|turbo) .*\b(test|vitest|jest|mocha|coverage)"
_TEST_SCRIPTS = ("test", "test:unit", "tests-only", "unit", "test:ci")
_FIND_PROGRAMS = 'export PATH="node_modules/.bin:$PWD/node_modules/.bin:$PATH"'


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    members = _members(project)
    manager = manager_of(project, has_members=bool(members))
    builds, suites = _plan(project, members, manager)
    language = "typescript" if project.matching(r"tsconfig[\w.]*\.json") else "javascript"
    report = BUN_REPORT if any(BUN_REPORT in suite.run for suite in suites) else ""
    if report and members:
        report = f"**/{report}"

    tools = [node_for(project, workflow)]
    if manager.name == "bun" or re.search(r"\bbunx? ", str(project.table(MANIFEST, "scripts"))):
        tools.append("bun")

    def recipe(setup: str, builds: list[str]) -> Recipe:
        run = script_of(_FIND_PROGRAMS, manager.exports, " &&\n".join([*builds, SUITES]))
        return Recipe(language, tools, setup, run, report, suites=suites)

    other_builds = []
    if not builds and "build" in project.table(MANIFEST, "scripts"):
        other_builds = [step.text for step in steps_of(project, "", "build")]
    # Install scripts mostly fetch browsers, add git hooks, or build what an answer will change.
    yield recipe(manager.setup(project, strictly=True), builds)
    yield recipe(manager.setup(project, strictly=True), other_builds)
    yield recipe(manager.setup(project, strictly=False), builds)
    yield recipe(manager.setup_without_lock(project), builds)
    # Some registries do not say when a package was published.
    yield recipe(manager.setup_without_lock(replace(project, date=None)), builds)


def _plan(project: Project, members: list[str], manager: Manager) -> tuple[list[str], list[Suite]]:
    """Return the commands that build the project for its tests, and the suites to run then."""
    steps = _test_steps(project, "")
    builds, suite = _builds_and_suite(project, "", steps)
    if suite:
        return builds, [suite]
    suites = []
    for folder in members:
        own_builds, suite = _builds_and_suite(project, folder, _test_steps(project, folder))
        if suite:
            suites.append(replace(suite, run=" && ".join([*own_builds, suite.run])))
    if suites:
        return [step.text for step in steps if not step.mentions_tests], suites
    guessed = guessed_suite(project, manager.name)
    if guessed or not steps:
        return [], [guessed or Suite("node --test {tests}")]
    return [], [Suite(" && ".join(step.text for step in steps))]


def _test_steps(project: Project, folder: str) -> list[Step]:
    for name in _TEST_SCRIPTS:
        steps = steps_of(project, folder, name)
        if steps:
            return steps
    return []


def _builds_and_suite(
    project: Project, folder: str, steps: list[Step]
) -> tuple[list[str], Suite | None]:
    """Find the main run of a test runner in a script, and the steps that lead up to it."""
    suites = {step: suite_of(project, folder, step) for step in steps}
    runs = [step for step in steps if suites[step]]
    if not runs:
        return [], None
    main = min(runs, key=lambda step: step.depth)
    before = steps[: steps.index(runs[0])]
    return [step.text for step in before if not step.mentions_tests], suites[main]


def _members(project: Project) -> list[str]:
    """Return the folders of the workspace's packages."""
    declared = project.table(MANIFEST).get("workspaces")
    patterns = strings_in(table_in(declared).get("packages", declared))
    patterns += strings_in(project.table("pnpm-workspace.yaml").get("packages"))
    globs = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        globs.append(negation + posixpath.normpath(f"/{pattern.removeprefix('!')}/{MANIFEST}"))
    manifests = GitIgnoreSpec.from_lines(globs).match_files(project.matching(r".+/package\.json"))
    return [posixpath.dirname(path) for path in manifests]
