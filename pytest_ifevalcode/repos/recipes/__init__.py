"""Proposes how a project is installed and tested, for `init` and `mine`.

Each ecosystem has one module, which follows `Ecosystem` and is listed in `ECOSYSTEMS`.
"""

import re
from collections.abc import Iterator
from typing import Protocol

from . import go, node, python, rust
from .base import Project, Recipe


class Ecosystem(Protocol):
    SIGNS: str
    """A regular expression for the paths that show a project to be of this kind."""

    def propose(self, project: Project) -> Recipe: ...


ECOSYSTEMS: list[Ecosystem] = [go, rust, python, node]


def proposals(project: Project) -> Iterator[Recipe]:
    """Yield recipes for each kind of project that it is.

    Those of one language are alternatives, and come in order of preference.
    """
    for ecosystem in ECOSYSTEMS:
        if any(re.fullmatch(ecosystem.SIGNS, path) for path in project.paths):
            yield ecosystem.propose(project)
