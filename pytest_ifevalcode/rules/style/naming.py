"""Rules about the style of names."""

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
_OTHER_SPELLINGS = {
    "snake_case": "snake snake-case lower_case",
    "camelCase": "camel camel-case camel_case lowerCamelCase",
    "PascalCase": "pascal pascal-case pascal_case UpperCamelCase CapWords",
    "UPPER_CASE": "upper upper-case UPPER_SNAKE_CASE SCREAMING_SNAKE_CASE",
}
# Maps each way in which a rule file may spell a style to that style.
_SPELLINGS: dict[str, str] = {}
for _style, _others in _OTHER_SPELLINGS.items():
    _SPELLINGS |= dict.fromkeys([_style, *_others.split()], _style)
_UNDERSCORES = "Leading and trailing underscores are ignored."


def _find_misnamed(names: Iterable[tuple[str, int]], *spellings: str) -> Iterator[Finding]:
    """Report a name that is in none of the styles, at the first line where it stands."""
    styles = [_SPELLINGS[spelling] for spelling in spellings]
    reported = set()
    for name, line in names:
        words = [part.strip("_$#@") for part in name.split("::")]
        if name not in reported and not all(_fits(word, styles) for word in words if word):
            reported.add(name)
            yield Finding(f"{name} is not {' or '.join(styles)}", line)


def _fits(word: str, styles: Iterable[str]) -> bool:
    return "-" not in word and any(_STYLES[style](word) for style in styles)


@tree_rule(
    "function-names",
    lambda style: (
        f"Name every function and method in {_SPELLINGS[style]}, except for constructors, "
        "operators, special methods, marked overrides, `main` and names that the task gives. "
        + _UNDERSCORES
    ),
    spares_task_names=True,
    parameters={"style": "snake_case"},
    choices={"style": _SPELLINGS},
    reads=lambda queries: [queries.functions, queries.names],
)
def function_names(tree: Tree, style: str, task_names: set[str]) -> Iterator[Finding]:
    # C++ marks an override only where it is declared, and JavaScript builds with any function.
    special = set()
    for function in functions(tree):
        if function.is_special:
            special.add((function.owner, function.name))
    for call in calls(tree):
        if call.node.type == "new_expression":
            special.add(("", call.path[-1]))
    names = []
    for function in functions(tree):
        is_exempt = function.name in task_names or (function.owner, function.name) in special
        if function.is_named and not is_exempt:
            names.append((function.name, function.line))
    return _find_misnamed(names, style)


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
    function_binders = {function.binder for function in functions(tree) if function.is_named}
    plain_names = []
    constant_names = []
    for variable in variables(tree):
        if variable.binder in function_binders or not _is_chosen(variable):
            continue
        if variable.is_constant:
            constant_names.append((variable.name, variable.node.line))
        else:
            plain_names.append((variable.name, variable.node.line))
    yield from _find_misnamed(plain_names, style)
    yield from _find_misnamed(constant_names, style, constants)


def _is_chosen(variable: Variable) -> bool:
    """Whether the name is a variable's at all, and one that the author was free to pick."""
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
    spares_task_names=True,
    parameters={"style": "PascalCase"},
    choices={"style": _SPELLINGS},
    reads=lambda queries: [queries.classes, queries.names],
)
def class_names(tree: Tree, style: str, task_names: set[str]) -> Iterator[Finding]:
    names = []
    for node in tree.find(*tree.queries.classes):
        name = node.child("name")
        if is_mention(node) or (name and name.children):
            continue  # `struct stat info;` and `struct hash<Key> {}` use names that others chose
        if node.parent.type in ("variable_declarator", "type_definition") and not name:
            name = node.parent.child("name", "declarator")
        if not name:
            continue
        full_name = class_name(node) or "".join(path_of(name))
        if full_name not in task_names:
            names.append((full_name, name.line))
    return _find_misnamed(names, style)
