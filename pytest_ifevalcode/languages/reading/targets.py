"""Finds which of the code's own functions a call reaches.

Among overloads it picks as far as the number of arguments, literals and declarations allow.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from .calls import CONSTRUCTIONS, Call
from .functions import Function, class_name, functions
from .imports import imports
from .paths import ROOT, fold_case, path_of
from .tree import Node, Tree, kinds
from .variables import Variable, variables

_SELF = kinds("self this cls $this static")
_NAMESPACES = kinds("namespace_definition internal_module")
_MOST_OVERLOADS = 20

Home = Node | str
"""Where a function is looked up: a scope, an object literal, or the name of a class."""

_VARIADIC = re.compile("spread|variadic|^identifier$")  # the last is C#'s `params`
_TESTS = kinds("< > <= >= == != && || true false")
_WIDEST_FIRST = ("string", "", "double", "float", "long")
_MOST_NODES = 30

Variables = Mapping[tuple[Node, str], Variable]
"""The code's variables, by scope and name."""


class Targets:
    """An index of one tree's functions, which the rules on calls and recursion ask."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._overloads = tree.queries.overloads
        self._namespaces = {ROOT}
        for namespace in tree.find(*_NAMESPACES):
            self._namespaces.update(path_of(namespace.child("name")))

        self._homes: dict[Node, Home] = {}
        self._defined: dict[tuple[Home, str], list[Function]] = defaultdict(list)
        self._prototypes: dict[tuple[Home, str, int], Function] = {}
        for function in functions(tree):
            self._add(function)

        self._variables: dict[tuple[Node, str], Variable] = {}
        for variable in variables(tree):
            if not variable.is_attribute:
                self._variables[variable.node.scope, variable.name] = variable
        self._other_names = set(self._variables)
        for imported in imports(tree):
            self._other_names.add((imported.node.scope, imported.alias))

    def of(self, call: Call) -> list[Function]:
        """Return the function that a call reaches, or several if it could be to any overload."""
        if call.node.type in CONSTRUCTIONS:
            return []
        name = self._key(call.path[-1])
        for home in self._homes_to_search(call):
            candidates = self._defined.get((home, name))
            if candidates and self._overloads:
                return self._fitting_overloads(candidates[:_MOST_OVERLOADS], call)
            if candidates:
                return candidates[-1:]
            if (home, name) in self._other_names and self._tree.queries.variables_hide_functions:
                break
        return []

    def _add(self, function: Function) -> None:
        home = self._home(function)
        self._homes[function.node] = home
        name = self._key(function.name)
        if not function.body:
            self._prototypes[home, name, len(function.parameters)] = function
            return
        self._defined[home, name].append(function)
        own_name = function.node.child("name")
        if function.binder and own_name:  # a named function expression can call itself by that name
            self._defined[function.node, own_name.text].append(function)

    def _key(self, name: str) -> str:
        return fold_case((name,), self._tree)[0]

    def _home(self, function: Function) -> Home:
        node = function.node
        if node.type in node.queries.global_functions:
            return self._tree.root
        container = (function.binder or node).parent
        if container.type == "object":
            holder = container.parent
            is_named = holder.type == "variable_declarator"
            return "".join(path_of(holder.child("name"))) if is_named else container
        if function.owner in _SELF:
            return self._homes.get(node.scope, node.scope)
        if function.owner in self._namespaces:
            return self._tree.root
        return function.owner or node.scope

    def _homes_to_search(self, call: Call) -> Iterator[Home]:
        """Yield the homes in which the callee is looked for, the nearest first."""
        qualifiers = call.path[:-1]
        if not qualifiers:
            for scope in call.node.scopes():
                if not scope.is_class or self._overloads:
                    yield scope
                # Where methods are overloaded, they are also called without `this`.
                if self._overloads:
                    owner = class_name(scope) or self._homes.get(scope)
                    if owner:
                        yield owner
        elif qualifiers[-1] in self._namespaces:
            yield self._tree.root
        elif qualifiers[-1] in _SELF:
            for scope in call.node.scopes():
                if scope.is_function and _is_owner(self._homes[scope]):
                    yield self._homes[scope]
                    break
        elif len(qualifiers) == 1 or self._tree.queries.nests_qualifiers:
            yield qualifiers[-1]

    def _fitting_overloads(self, overloads: list[Function], call: Call) -> list[Function]:
        if call.arguments is None:
            return overloads
        count = len(call.arguments)
        fitting = [overload for overload in overloads if self._accepts(overload, count)]
        if len(fitting) < 2:
            return fitting
        return _closest(fitting, call.arguments, self._variables)

    def _accepts(self, function: Function, count: int) -> bool:
        key = self._homes[function.node], function.name, len(function.parameters)
        declared = self._prototypes.get(key, function)  # a prototype holds C++'s defaults
        return bool(function.binder) or _takes(declared.parameters, count)


def _is_owner(home: Home) -> bool:
    return isinstance(home, str) or home.type == "object" or home.is_class


def _takes(parameters: list[Node], count: int) -> bool:
    """Tell whether these parameters take so many arguments."""
    required = len([parameter for parameter in parameters if "=" not in parameter.tokens])
    if parameters and _VARIADIC.search(parameters[-1].type):
        return count >= required - 1
    return required <= count <= len(parameters)


def _closest(
    overloads: list[Function], arguments: list[Node], in_scope: Variables
) -> list[Function]:
    """Return the overloads whose parameters match the most types of the arguments."""
    argument_types = [_type(argument, in_scope) for argument in arguments]

    def fit(function: Function) -> tuple[int, bool]:
        matches = 0
        for argument_type, parameter in zip(argument_types, function.parameters, strict=False):
            if argument_type and argument_type == _declared_type(parameter):
                matches += 1
        return matches, len(function.parameters) == len(arguments)

    best = max(fit(overload) for overload in overloads)
    return [overload for overload in overloads if fit(overload) == best]


def _type(argument: Node, in_scope: Variables) -> str:
    """Return an argument's type, or "" if it is not known."""
    if _TESTS.intersection((argument.type, *argument.tokens)):
        return "bool"
    operand_types = set()
    for node in itertools.islice(argument.walk(), _MOST_NODES):
        if not _is_operation(node) and (node is argument or _is_operation(node.parent)):
            operand_types.add(_operand_type(node, in_scope))
    for name in _WIDEST_FIRST:
        if name in operand_types:
            return name
    return operand_types.pop() if len(operand_types) == 1 else ""


def _is_operation(node: Node) -> bool:
    return node.type in ("binary_expression", "parenthesized_expression")


def _operand_type(node: Node, in_scope: Variables) -> str:
    for text_type in ("string", "char"):
        if node.type.startswith(text_type):
            return text_type
    if node.type.endswith("literal") and node.text[0].isdigit():
        if "." in node.text:
            return "float" if node.text[-1] in "fF" else "double"
        return "long" if node.text[-1] in "lL" else "int"
    if node.type != "identifier":
        return _declared_type(node)
    for scope in node.scopes():
        variable = in_scope.get((scope, node.text))
        if variable:
            return _declared_type(variable.binder)
    return ""


def _declared_type(node: Node) -> str:
    if node.type == "variable_declarator":
        node = node.parent
    type_node = node.child("type")
    name = re.sub(r"\s|std::", "", type_node.text).lower() if type_node else ""
    return "bool" if name == "boolean" else name


targets = functools.lru_cache(maxsize=2)(Targets)
