"""Lists the recipes that may test a commit, with the user's own choices laid over them."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import InputError
from ..recipes import proposals
from ..recipes.base import Project, Recipe
from .history import language_of

_NODE = ("javascript", "typescript")
_JVM = ("java", "kotlin", "scala")
_EXTENSIONS = ("c", "cpp")

Preferred = Mapping[tuple[str, str], int]
"""The place of the proven recipe among a project's alternatives, by their `key_of`."""


def language_among(paths: Sequence[str]) -> str:
    """Return the first language that these files have, or else the last one's suffix."""
    for path in paths:
        language = language_of(path)
        if language:
            return language
    return re.sub(r"\W", "", posixpath.splitext(paths[-1])[1]) or "other"


def family_of(language: str) -> str:
    """Return one name for the languages that share their recipes."""
    for family in (_NODE, _JVM, _EXTENSIONS):
        if language in family:
            return family[0]
    return language


def key_of(recipes: Sequence[Recipe]) -> tuple[str, str]:
    """Return what is the same for one project's alternatives at each of its commits."""
    return family_of(recipes[0].language), recipes[0].folder


def recipes_for(
    language: str, project: Project, tests: Sequence[str], user_fields: Mapping[str, Any]
) -> list[Recipe]:
    """Return the alternatives in order of preference. `user_fields` has fields of a `Recipe`."""
    proposed = []
    try:
        for recipe in proposals(project, tests):
            if family_of(recipe.language) == family_of(language):
                proposed.append(recipe)
    except InputError:  # a manifest cannot be read
        if "run" not in user_fields:
            raise
    recipes = []
    for recipe in proposed or [Recipe()]:
        adjusted_recipe = replace(_with_choices(recipe, user_fields), language=language)
        if adjusted_recipe.run and adjusted_recipe not in recipes:
            recipes.append(adjusted_recipe)
    return recipes


def _with_choices(proposed: Recipe, user_fields: Mapping[str, Any]) -> Recipe:
    """Tools add to the proposal's, and take the place of those of the same name."""
    tools = {}
    for spec in (*proposed.tools, *user_fields.get("tools", ())):
        name = re.split(r"[=<>~! ]|(?<=\w)@", spec)[0]
        tools[name] = spec
    fields = {**user_fields, "tools": list(tools.values())}
    if "run" in user_fields:
        fields.setdefault("report", "")
        fields["folder"] = ""
    return replace(proposed, **fields)
