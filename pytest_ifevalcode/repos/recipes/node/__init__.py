"""Installs a Node project with its own package manager, and tests it as its own script does."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..base import SUITES, Project, ProposedSuite, Recipe, script_of
from ..workflows import Workflow
from .installing import MANIFEST, Manager, Setup, manager_of
from .runners import BUN_REPORT, guessed_suite, suite_of
from .scripts import ScriptStep, steps_of
from .versions import node_for
from .workspaces import Members, members_of

SIGNS = r"package\.json"
TEST_COMMAND = r"\b(npm|pnpm|yarn|bun|npx|turbo|nx) .*\b(test|vitest|jest|mocha|coverage)"
_TEST_SCRIPTS = ("test", "test:unit", "tests-only", "unit", "test:ci")
_FIND_PROGRAMS = 'export PATH="node_modules/.bin:$PWD/node_modules/.bin:$PATH"'


class _Plan(NamedTuple):
    """The commands that build the project for its tests, and the suites to run then."""

    builds: list[str]
    suites: list[ProposedSuite]


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    manager = manager_of(project)
    language = (
        "typescript" if project.paths_matching(r"(.*/)?tsconfig[\w.]*\.json") else "javascript"
    )
    tools = [node_for(project, workflow)]
    if manager.name == "bun" or re.search(r"\bbunx? ", str(project.table(MANIFEST, "scripts"))):
        tools.append("bun")

    def recipe(setup: Setup, plan: _Plan) -> Recipe:
        all_tools = list(dict.fromkeys([*tools, *setup.tools]))
        run = script_of(_FIND_PROGRAMS, manager.exports, " &&\n".join([*plan.builds, SUITES]))
        return Recipe(language, all_tools, setup.script, run, _report_of(plan), suites=plan.suites)

    members = Members(project, members_of(project))
    idle = members.idle_folders()
    setups = manager.setups_without(project, idle, members.names_except(idle))
    setups += manager.setups(project)
    plans = _plans(project, manager)
    for plan in plans:
        yield recipe(setups[0], plan)
    for setup in setups[1:]:
        yield recipe(setup, plans[0])


def _report_of(plan: _Plan) -> str:
    folders = [suite.folder for suite in plan.suites if BUN_REPORT in suite.run]
    if not folders:
        return ""
    return f"**/{BUN_REPORT}" if any(folders) else BUN_REPORT


def _plans(project: Project, manager: Manager) -> list[_Plan]:
    """Return the likeliest plan, and then those that build more."""
    steps = _test_steps(project, "")
    builds, suite = _builds_and_suite(project, "", steps)
    plans = [_Plan(builds, [suite])] if suite else _plans_for_members(project, steps)
    if not plans:
        guessed = guessed_suite(project, manager.name)
        whole_script = " && ".join(step.text for step in steps)
        plans = [_Plan([], [guessed or ProposedSuite(whole_script or "node --test {tests}")])]
    as_scripted = plans[-1]
    if not as_scripted.builds:
        build_script = [step.text for step in steps_of(project, "", "build")]
        plans.append(as_scripted._replace(builds=build_script))
    return plans


def _plans_for_members(project: Project, root_steps: list[ScriptStep]) -> list[_Plan]:
    """Plan for a workspace whose packages each run their own tests. There may be no such plan."""
    folders = members_of(project)
    suites = []
    for folder in folders:
        own_builds, suite = _builds_and_suite(project, folder, _test_steps(project, folder))
        if suite:
            suites.append(replace(suite, run=" && ".join([*own_builds, suite.run])))
    if not suites:
        return []
    root_builds = [step.text for step in root_steps if not step.mentions_tests]
    as_scripted = _Plan(root_builds, suites)
    # An answer's tests seldom need every package built, and each run would pay for that.
    members = Members(project, folders)
    narrowed = [replace(suite, builds=members.builds_before(suite.folder)) for suite in suites]
    builds_first = "^build" in project.text("turbo.json", "turbo.jsonc", "nx.json")
    if builds_first or any("build" in command for command in root_builds):
        return [_Plan([], narrowed), as_scripted]
    return [as_scripted, _Plan(root_builds, narrowed)]


def _test_steps(project: Project, folder: str) -> list[ScriptStep]:
    for name in _TEST_SCRIPTS:
        steps = steps_of(project, folder, name)
        if steps:
            return steps
    return []


def _builds_and_suite(
    project: Project, folder: str, steps: list[ScriptStep]
) -> tuple[list[str], ProposedSuite | None]:
    """Find the main run of a test runner in a script, and the steps that lead up to it."""
    suites = {step: suite_of(project, folder, step) for step in steps}
    runs = [step for step in steps if suites[step]]
    if not runs:
        return [], None
    main = min(runs, key=lambda step: step.depth)
    before = steps[: steps.index(runs[0])]
    return [step.text for step in before if not step.mentions_tests], suites[main]
