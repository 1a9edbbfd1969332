"""Proposes how a project is installed and tested, for `init` and `mine`.

Each ecosystem has one module, which follows `Ecosystem` and is named in `ECOSYSTEMS`.
"""

import contextlib
import importlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from ...core.errors import InputError
from ..testing.declarations import is_named_like_test
from .base import Project, Recipe, script_of
from .folders import folders_to_try
from .workflows import Workflow, workflow_of

ECOSYSTEMS = ("go", "rust", "python", "node", "maven", "gradle")


class Ecosystem(Protocol):
    SIGNS: str
    """A regular expression for the paths that show a project to be of this kind."""
    TEST_COMMAND: str
    """A regular expression for a command that shows a CI job to run this kind's tests."""

    def propose(self, project: Project, workflow: Workflow) -> Iterator[Recipe]:
        """Yield the likeliest recipe, and then those to try if it fails. There must be one."""


def proposals(repository: Project, tests: Sequence[str] = ()) -> Iterator[Recipe]:
    """Yield recipes for each kind of project in a repository, to run these test files or all.

    Those of one language are alternatives, and come in order of preference.
    """
    tests = tests or [path for path in repository.paths if is_named_like_test(path)]
    for module in ECOSYSTEMS:
        ecosystem: Ecosystem = importlib.import_module(f".{module}", __package__)
        folders = folders_to_try(repository, ecosystem.SIGNS, tests)
        if not folders:
            continue
        likeliest, *less_likely_projects = [repository.inside(folder) for folder in folders]
        yield from _recipes_of(likeliest, ecosystem)
        for project in less_likely_projects:
            with contextlib.suppress(InputError):  # its manifest may be a template
                yield next(_recipes_of(project, ecosystem))


def _recipes_of(project: Project, ecosystem: Ecosystem) -> Iterator[Recipe]:
    workflow = workflow_of(project, ecosystem.TEST_COMMAND)
    proposed: list[Recipe] = []
    for recipe in ecosystem.propose(project, workflow):
        recipe = recipe.moved_to(project.folder)
        if recipe not in proposed:
            proposed.append(recipe)
            run = script_of(workflow.exports, recipe.run)
            yield replace(recipe, run=run, services=workflow.services)
    if workflow.exports or workflow.services:  # they may suit only the CI's own machines
        yield proposed[0]
