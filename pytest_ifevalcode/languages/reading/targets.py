"""Which of the code's own functions a call reaches."""

import functools
from collections import defaultdict
from collections.abc import Iterator

from .calls import CONSTRUCTIONS, Call
from .functions import Function, class_name, functions
from .imports import imports
from .overloads import accepts, closest
from .paths import ROOT, folded, path_of
from .tree import Node, Tree, kinds
from .variables import Variable, variables

_SELF = kinds("self this cls $this static")
_NAMESPACES = kinds("namespace_definition internal_module")
_MOST_OVERLOADS = 20

Home = Node | str
"""Where a function is looked up: a scope, an object literal, or the name of a class."""


class Targets:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._overloads = tree.queries.overloads
        self._homes: dict[Node, Home] = {}
        self._defined: dict[tuple[Home, str], list[Function]] = defaultdict(list)
        self._prototypes: dict[tuple[Home, str, int], Function] = {}
        self._namespaces = {ROOT} | {
            part for n in tree.find(*_NAMESPACES) for part in path_of(n.child("name"))
        }
        for function in functions(tree):
            self._homes[function.node] = home = self._home(function)
            name = self._key(function.name)
            if not function.body:
                self._prototypes[home, name, len(function.parameters)] = function
                continue
            self._defined[home, name].append(function)
            if function.binder and (own := function.node.child("name")):
                self._defined[function.node, own.text].append(function)
        self._variables: dict[tuple[Node, str], Variable] = {
            (each.node.scope, each.name): each for each in variables(tree) if not each.is_attribute
        }
        self._others = {*self._variables, *((i.node.scope, i.alias) for i in imports(tree))}

    def of(self, call: Call) -> list[Function]:
        """More than one if the call could be to several overloads."""
        if call.node.type in CONSTRUCTIONS:
            return []
        name = self._key(call.path[-1])
        for home in self._places(call):
            if found := self._defined.get((home, name)):
                return self._best(found[:_MOST_OVERLOADS], call) if self._overloads else found[-1:]
            if (home, name) in self._others and self._tree.queries.variables_hide_functions:
                break
        return []

    def _key(self, name: str) -> str:
        return folded((name,), self._tree)[0]

    def _home(self, function: Function) -> Home:
        node = function.node
        if node.type in node.queries.global_functions:
            return self._tree.root
        if (container := (function.binder or node).parent).type == "object":
            holder = container.parent
            is_named = holder.type == "variable_declarator"
            return "".join(path_of(holder.child("name"))) if is_named else container
        if function.owner in _SELF:
            return self._homes.get(node.scope, node.scope)
        if function.owner in self._namespaces:
            return self._tree.root
        return function.owner or node.scope

    def _places(self, call: Call) -> Iterator[Home]:
        *qualifiers, _ = call.path
        scopes = list(call.node.scopes())
        if not qualifiers:
            for scope in scopes:
                if not scope.is_class or self._overloads:
                    yield scope
                # Where methods are overloaded, they are also called without `this`.
                if self._overloads and (owner := class_name(scope) or self._homes.get(scope)):
                    yield owner
        elif qualifiers[-1] in self._namespaces:
            yield self._tree.root
        elif qualifiers[-1] in _SELF:
            homes = (self._homes[scope] for scope in scopes if scope.is_function)
            yield from [home for home in homes if _is_owner(home)][:1]
        elif len(qualifiers) == 1 or self._tree.queries.nests_qualifiers:
            yield qualifiers[-1]

    def _best(self, overloads: list[Function], call: Call) -> list[Function]:
        if call.arguments is None:
            return overloads
        count = len(call.arguments)
        fitting = [each for each in overloads if self._accepts(each, count)]
        if len(fitting) < 2:
            return fitting
        return closest(fitting, call.arguments, self._variables)

    def _accepts(self, function: Function, count: int) -> bool:
        key = self._homes[function.node], function.name, len(function.parameters)
        declared = self._prototypes.get(key, function)  # a prototype holds C++'s defaults
        return bool(function.binder) or accepts(declared.parameters, count)


def _is_owner(home: Home) -> bool:
    return isinstance(home, str) or home.type == "object" or home.is_class


targets = functools.lru_cache(maxsize=2)(Targets)
