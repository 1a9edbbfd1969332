"""Proposes how a project is installed and tested, for `init` and `mine`.

Each ecosystem has one module, which follows `Ecosystem` and is named in `ECOSYSTEMS`.
"""

import importlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from .base import Project, Recipe, script_of
from .workflows import Workflow, workflow_of

ECOSYSTEMS = ("go", "rust", "python", "node", "maven", "gradle")


class Ecosystem(Protocol):
    SIGNS: str
    """A regular expression for the paths that show a project to be of this kind."""
    TEST_COMMAND: str
    """A regular expression for a command that shows a CI job to run this kind's tests."""

    def propose(self, project: Project, workflow: Workflow) -> Iterator[Recipe]:
        """Yield the likeliest recipe, and then those to try if it fails. There must be one."""


def proposals(project: Project) -> Iterator[Recipe]:
    """Yield recipes for each kind of project that it is.

    Those of one language are alternatives, and come in order of preference.
    """
    for module in ECOSYSTEMS:
        ecosystem: Ecosystem = importlib.import_module(f".{module}", __package__)
        if not project.matching(ecosystem.SIGNS):
            continue
        workflow = workflow_of(project, ecosystem.TEST_COMMAND)
        proposed: list[Recipe] = []
        for recipe in ecosystem.propose(project, workflow):
            if recipe not in proposed:
                proposed.append(recipe)
                run = script_of(workflow.exports, recipe.run)
                yield replace(recipe, run=run, services=workflow.services)
        if workflow.exports or workflow.services:  # they may suit only the CI's own machines
            yield proposed[0]
