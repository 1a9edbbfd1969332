"""The tree that the style rules read, and the queries by which a language describes it.

It is a copy of tree-sitter's tree, in which a node reaches its parent and scope in constant time.
"""

from __future__ import annotations

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..syntax import first_unread, parse

_MOST_SCOPES = 50

# The modules that define these four are built on this one, so it cannot import them.
_Call = Any
_Function = Any
_Import = Any
_Variable = Any

Kinds = frozenset[str]
"""Kinds of node, as the grammar names them."""
SLASHED_DOC_COMMENT = r"/\*[*!]|//[/!]"


def kinds(words: str) -> Kinds:
    return frozenset(words.split())


def _never(*_: object) -> bool:
    return False


def _none(*_: object) -> None:
    return None


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Queries:
    """What a language declares, in its queries.py, so that its code can be read.

    All are optional. A style rule applies only where those that it reads are declared.
    """

    # The tree
    respell: Callable[[str], str] = str
    """Rewrites valid code that the grammar misreads into code of its shape, on the same lines."""
    rename: Callable[[str, Node], str | None] = _none
    """A truer kind for a node, from its own kind and its parent."""
    embedded: Callable[[Tree], Iterable[tuple[Node, str]]] = _nothing
    """Nodes that the grammar leaves as text, each with the code to parse in its place."""

    # Names
    names: Kinds = frozenset()
    joined_names: Kinds = frozenset()
    """Such as `a.b` and `a::b`."""
    ignores_case: bool = False
    """In the names of functions, classes and namespaces."""

    # Comments
    comments: Kinds = frozenset()
    doc_comment: str | None = None
    """Matches the start of a comment that documents what follows it."""
    is_attached: Callable[[Node, bytes], bool] = lambda comment, space: True
    """Whether a comment belongs to what follows this much space."""
    docstring: Callable[[Node], Node | None] | None = None

    # Control flow
    loops: Kinds = frozenset()
    loop_words: Kinds = frozenset()
    """They give a loop away in code that does not parse."""
    comprehensions: Kinds = frozenset()
    branches: Kinds = frozenset()
    """The statements beside loops that nest: if, switch and try."""
    chains_else_if: bool = True
    """Whether an if that stands alone in an else is at the level of the first if."""
    ternaries: Kinds = frozenset()
    handlers: Kinds = frozenset()
    blocks: Kinds = frozenset()
    """What holds a handler's statements."""

    # Functions and classes
    functions: Kinds = frozenset()
    """Methods and lambdas too."""
    other_functions: Callable[[Tree], Iterable[_Function]] = _nothing
    header: Callable[[Node], tuple[Node | None, Node] | None] = _none
    """A function's name and what holds its parameters, where they are not its own fields."""
    parameter_roles: tuple[str, ...] = ()
    """The fields that list a function's parameters."""
    is_receiver: Callable[[Node, Node], bool] = _never
    """Whether a function's first parameter is no real one, as `self` is not."""
    lambdas: Kinds = frozenset()
    lambda_binders: Kinds = frozenset()
    """These give a lambda that is their value a name to be called by."""
    names_lambdas: bool = False
    """Whether custom treats a lambda in a variable as a function, and not as a variable."""
    fixed_names: str = "main"
    """Matches the names of functions that the language or its library prescribes."""
    is_special: Callable[[_Function], bool] = _never
    """Its own signs of a constructor, an override or the like."""
    classes: Kinds = frozenset()
    classes_need_body: bool = False
    """Whether one without a body is only a mention."""

    # Variables
    binders: Mapping[str, str] = field(default_factory=dict)
    """For each kind of node that binds a name: its target's role, or "" for its last child."""
    other_bindings: Callable[[Tree], Iterable[tuple[Node, Node]]] = _nothing
    """Names, each with its binder."""
    is_false_target: Callable[[Node], bool] = _never
    unwrap: Callable[[Node], Node | None] = _none
    """What stands for the name inside a target."""
    value_holder: Callable[[_Variable], Node | None] = _none
    """The node whose `value` is the variable's, where that is not its binder."""
    inner_declarations: Kinds = frozenset()
    """Declarations whose keywords are on the node around them."""
    binds_globally: Callable[[Node], bool] = _never
    capitals_are_constant: bool = False
    """Whether, by custom, an UPPER_CASE name that is assigned once is a constant."""
    declares_constant: Callable[[Node], bool] = _never
    """Whether a declaration does so other than by `const`, `final` or `readonly`."""
    is_constant: Callable[[Node, Node], bool] | None = None
    """Decides alone, from a name and its binder, where a declaration's names can differ."""
    is_type: Callable[[_Variable, Node], bool] = _never
    """Whether this value makes the variable a class or an alias."""
    fixed_variables: str = r"(?=__).*__"
    """Matches the names of variables that the language prescribes."""
    is_named_elsewhere: Callable[[_Variable], bool] = _never
    global_variables: Callable[[Tree], Iterable[_Variable]] | None = None
    """In source order. Constants, parameters and types may be among them."""
    other_globals: Callable[[Tree], Iterable[Node]] = _nothing

    # Numbers
    numbers: Kinds = frozenset()
    numbers_in: Callable[[Node], list[str]] | None = None
    """Decides alone, where a node's kind does not tell."""
    other_constants: Callable[[Tree], Iterable[tuple[Node, Node]]] = _nothing
    """Values that are given a name other than as a variable, each with what gives it."""

    # Calls and imports
    calls: Kinds = frozenset()
    other_calls: Callable[[Tree], Iterable[_Call]] | None = None
    forwarders: tuple[str, ...] = ()
    """Methods of a function that call it."""
    callee_path: Callable[[str], tuple[str, ...]] | None = None
    """Reads a name that a rule is given, where dots and slashes do not qualify it."""
    passes_functions: bool = True
    """Whether a bare name among arguments can be a function."""
    strings_name_functions: bool = False
    overloads: bool = False
    variables_hide_functions: bool = True
    global_functions: Kinds = frozenset()
    """Those that can be called from anywhere, wherever they are defined."""
    nests_qualifiers: bool = False
    """Whether `b` in a call of `a::b::f` can be a class of the code's."""
    imports: Callable[[Tree], Iterable[_Import]] | None = None
    qualified_uses: Kinds = frozenset()
    """These use a package without importing it."""

    @property
    def finds_calls(self) -> bool:
        return bool(self.calls or self.other_calls)


@dataclass(eq=False, repr=False)
class Node:
    """A named node. `start` and `end` are offsets in the tree's `source`."""

    tree: Tree
    type: str
    role: str | None
    """The field of its parent that it fills."""
    start: int
    end: int
    parent: Node = field(init=False)
    """The root is its own parent, and its own scope."""
    scope: Node = field(init=False)
    """The nearest function or class around it, or the root."""
    children: list[Node] = field(default_factory=list)
    """Without comments, keywords and punctuation."""
    tokens: list[str] = field(default_factory=list)
    """Its own keywords and punctuation."""

    @property
    def text(self) -> str:
        return self.tree.source[self.start : self.end].decode(errors="replace")

    @property
    def line(self) -> int:
        return self.tree.line_at(self.start)

    @property
    def queries(self) -> Queries:
        return self.tree.queries

    @property
    def is_function(self) -> bool:
        return self.type in self.tree.queries.functions

    @property
    def is_class(self) -> bool:
        return self.type in self.tree.queries.classes

    @property
    def is_shebang(self) -> bool:
        return self.start == self.tree.root.children[0].start and self.text.startswith("#!")

    @property
    def first_child(self) -> Node | None:
        return self.children[0] if self.children else None

    @property
    def docstring(self) -> Node | None:
        return self.queries.docstring(self) if self.queries.docstring else None

    def child(self, *roles: str) -> Node | None:
        """Return the child in the first of these roles that is filled."""
        for role in roles:
            if role in self._by_role:
                return self._by_role[role]
        return None

    def children_of(self, role: str) -> list[Node]:
        """Return the items in one role, such as a call's arguments."""
        holder = self.child(role)
        return holder.children if holder else []

    def children_of_kind(self, *types: str) -> list[Node]:
        """Return the children of these kinds."""
        nodes: list[Node] = []
        for kind in types:
            nodes += self._by_type.get(kind, ())
        return nodes

    def walk(self, skip: Kinds = frozenset()) -> Iterator[Node]:
        """Yield the node and all below it in source order, without going into kinds to skip."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.type not in skip:
                pending.extend(reversed(node.children))

    def scopes(self) -> Iterator[Node]:
        """Yield the scopes, the nearest first. The cap keeps look-ups linear in deep code."""
        node = self
        for _ in range(_MOST_SCOPES):
            node = node.scope
            yield node
            if node is self.tree.root:
                return

    @functools.cached_property
    def modifiers(self) -> set[str]:
        """Collect the node's keywords, such as `static`, however the grammar wraps them."""
        words = set(self.tokens)
        for child in self.children:
            is_modifier = child.type.endswith(("modifier", "modifiers", "qualifier", "specifier"))
            if is_modifier and not child.is_class:
                words.update(child.tokens or [child.text])
        return words

    @functools.cached_property
    def _by_role(self) -> dict[str | None, Node]:
        return {child.role: child for child in reversed(self.children)}

    @functools.cached_property
    def _by_type(self) -> dict[str, list[Node]]:
        by_type = defaultdict(list)
        for child in self.children:
            by_type[child.type].append(child)
        return by_type


class Tree:
    """One piece of code. `languages.read` makes it, and every style rule shares it."""

    def __init__(self, language: str, code: str, queries: Queries) -> None:
        self._language = language
        self.queries = queries
        code = self.queries.respell(code.removeprefix("\ufeff").replace("\r\n", "\n"))
        self.source = code.encode(errors="replace")
        self._line_starts = [0, *(match.end() for match in re.finditer(b"\n", self.source))]
        self._by_type: dict[str, list[Node]] = defaultdict(list)
        self.root = Node(self, "root", None, 0, len(self.source))
        self.root.parent = self.root.scope = self.root
        self.comments: list[Node] = []
        self._copy(code, self.root)
        # Of code that is too costly to parse, there is only the start.
        self.is_whole = parse(language, code).end_byte >= len(self.source.rstrip())
        unread = first_unread(parse(language, code))
        self.unread_line = None if unread is None else self.line_at(unread)
        for node, text in self.queries.embedded(self):
            self._copy(text, node)
        self.comments.sort(key=lambda comment: comment.start)

    def find(self, *types: str) -> list[Node]:
        """Return the nodes of these kinds, in source order."""
        nodes: list[Node] = []
        for kind in types:
            nodes += self._by_type.get(kind, ())
        return sorted(nodes, key=lambda node: (node.start, -node.end))

    def within(self, is_boundary: Callable[[Node], bool]) -> set[Node]:
        """Return the nodes that are boundaries, and all below them."""
        nodes: set[Node] = set()
        for node in self.root.walk():
            if node.parent in nodes or is_boundary(node):
                nodes.add(node)
        return nodes

    def line_at(self, offset: int) -> int:
        return bisect.bisect_right(self._line_starts, offset)

    def _copy(self, code: str, under: Node) -> None:
        """Parse code and copy its tree under a node, without recursion."""
        cursor = parse(self._language, code).walk()
        parents = [under]
        while cursor.node:
            parsed = cursor.node
            parent = parents[-1]
            node = None
            if not parsed.is_missing and not parsed.is_named:
                parent.tokens.append(parsed.type)
            elif not parsed.is_missing:
                start = under.start + parsed.start_byte
                end = under.start + parsed.end_byte
                node = Node(self, self._kind(parsed.type, parent), cursor.field_name, start, end)
                self._attach(node, parent)
            if node and node.type not in self.queries.comments and cursor.goto_first_child():
                parents.append(node)
                continue
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return
                parents.pop()

    def _attach(self, node: Node, parent: Node) -> None:
        node.parent = parent
        node.scope = parent if parent.is_function or parent.is_class else parent.scope
        if node.type in self.queries.comments:
            self.comments.append(node)
        else:
            parent.children.append(node)
            self._by_type[node.type].append(node)

    def _kind(self, kind: str, parent: Node) -> str:
        if kind == "class_body" and not parent.is_class:
            return "anonymous_class"
        return self.queries.rename(kind, parent) or kind
