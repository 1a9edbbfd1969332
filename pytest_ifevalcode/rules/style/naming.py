"""Rules about the style of names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from ...languages.reading.calls import calls
from ...languages.reading.functions import class_name, functions, is_mention
from ...languages.reading.imports import loaded_member
from ...languages.reading.paths import path_of
from ...languages.reading.tree import Tree
from ...languages.reading.variables import Variable, variables
from ..findings import Finding
from .base import WHAT_A_CONSTANT_IS, tree_rule

_STYLES: dict[str, Callable[[str], bool]] = {
    "snake_case": lambda name: name == name.lower(),
    "camelCase": lambda name: "_" not in name and not name[0].isupper(),
    "PascalCase": lambda name: "_" not in name and not name[0].islower(),
    "UPPER_CASE": lambda name: name == name.upper(),
}
_SPELLINGS = {
    spelling: style
    for style, others in {
        "snake_case": "snake snake-case lower_case",
        "camelCase": "camel camel-case camel_case lowerCamelCase",
        "PascalCase": "pascal pascal-case pascal_case UpperCamelCase CapWords",
        "UPPER_CASE": "upper upper-case UPPER_SNAKE_CASE SCREAMING_SNAKE_CASE",
    }.items()
    for spelling in (style, *others.split())
}
_UNDERSCORES = "Leading and trailing underscores are ignored."


def _misnamed(names: Iterable[tuple[str, int]], *styles: str) -> Iterator[Finding]:
    """Each name is reported once."""
    seen = set()
    for name, line in names:
        words = filter(None, (part.strip("_$#@") for part in name.split("::")))
        if name not in seen and not all(_fits(word, styles) for word in words):
            seen.add(name)
            yield Finding(f"{name} is not {' or '.join(_SPELLINGS[s] for s in styles)}", line)


def _fits(word: str, styles: Iterable[str]) -> bool:
    return "-" not in word and any(_STYLES[_SPELLINGS[style]](word) for style in styles)


@tree_rule(
    "function-names",
    lambda style: (
        f"Name every function and method in {_SPELLINGS[style]}, except for constructors, "
        "operators, special methods, marked overrides, `main` and names that the task gives. "
        + _UNDERSCORES
    ),
    spares_given=True,
    parameters={"style": "snake_case"},
    choices={"style": _SPELLINGS},
    reads=lambda queries: [queries.functions, queries.names],
)
def function_names(tree: Tree, style: str, given: set[str]) -> Iterator[Finding]:
    # C++ marks an override only where it is declared, and JavaScript builds with any function.
    special = {(each.owner, each.name) for each in functions(tree) if each.is_special}
    special |= {("", call.path[-1]) for call in calls(tree) if call.node.type == "new_expression"}
    named = (f for f in functions(tree) if f.is_named and (f.owner, f.name) not in special)
    return _misnamed(((each.name, each.line) for each in named if each.name not in given), style)


@tree_rule(
    "variable-names",
    lambda style, constants: (
        f"Name every variable, parameter and field in {_SPELLINGS[style]}. A constant may be in "
        f"{_SPELLINGS[constants]} instead. {WHAT_A_CONSTANT_IS} {_UNDERSCORES}"
    ),
    parameters={"style": "snake_case", "constants": "UPPER_CASE"},
    choices={"style": _SPELLINGS, "constants": _SPELLINGS},
    reads=lambda queries: [queries.binders, queries.functions, queries.names],
)
def variable_names(tree: Tree, style: str, constants: str) -> Iterator[Finding]:
    of_functions = {each.binder for each in functions(tree) if each.is_named}
    chosen = [v for v in variables(tree) if v.binder not in of_functions and _is_chosen(v)]
    yield from _misnamed(((v.name, v.node.line) for v in chosen if not v.is_constant), style)
    yield from _misnamed(((v.name, v.node.line) for v in chosen if v.is_constant), style, constants)


def _is_chosen(variable: Variable) -> bool:
    """Whether it is a variable at all, and one whose name the author was free to pick."""
    queries = variable.node.queries
    return not (
        (variable.value and loaded_member(variable.value))
        or variable.is_type
        or re.fullmatch(queries.fixed_variables, variable.name)
        or queries.is_named_elsewhere(variable)
    )


@tree_rule(
    "class-names",
    lambda style: (
        f"Name every class, struct, interface, enum, record and trait in {_SPELLINGS[style]}, "
        f"except for names that the task gives. {_UNDERSCORES}"
    ),
    spares_given=True,
    parameters={"style": "PascalCase"},
    choices={"style": _SPELLINGS},
    reads=lambda queries: [queries.classes, queries.names],
)
def class_names(tree: Tree, style: str, given: set[str]) -> Iterator[Finding]:
    names = []
    for node in tree.find(*tree.queries.classes):
        name = node.child("name")
        if is_mention(node) or (name and name.children):
            continue  # `struct stat info;` and `struct hash<Key> {}` use names that others chose
        if node.parent.type in ("variable_declarator", "type_definition") and not name:
            name = node.parent.child("name", "declarator")
        if name:
            names.append((class_name(node) or "".join(path_of(name)), name.line))
    return _misnamed((each for each in names if each[0] not in given), style)
