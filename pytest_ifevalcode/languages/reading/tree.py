"""A copy of tree-sitter's tree in which a node reaches its parent and scope in constant time."""

from __future__ import annotations

import bisect
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .. import LANGUAGES
from ..syntax import parse
from .queries import Kinds, Queries
from .unread import first_unread

_MOST_SCOPES = 50


@dataclass(eq=False, repr=False)
class Node:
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
    def docstring(self) -> Node | None:
        return self.queries.docstring(self) if self.queries.docstring else None

    def child(self, *roles: str) -> Node | None:
        """The child in the first of these roles that is filled."""
        return next((self._by_role[role] for role in roles if role in self._by_role), None)

    def having(self, *types: str) -> list[Node]:
        return [child for each in types for child in self._by_type.get(each, ())]

    def walk(self, skip: Kinds = frozenset()) -> Iterator[Node]:
        """It and all below it in source order, without going into the kinds to skip."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.type not in skip:
                pending.extend(reversed(node.children))

    def scopes(self) -> Iterator[Node]:
        """From the nearest outwards. The cap keeps look-ups linear in absurdly deep code."""
        node = self
        for _ in range(_MOST_SCOPES):
            yield (node := node.scope)
            if node is self.tree.root:
                return

    @functools.cached_property
    def modifiers(self) -> set[str]:
        """Its keywords, such as `static`, however the grammar wraps them."""
        words = set(self.tokens)
        for child in self.children:
            if child.type.endswith(("modifier", "modifiers", "qualifier", "specifier")):
                words.update(child.tokens or [child.text] if not child.is_class else ())
        return words

    @functools.cached_property
    def _by_role(self) -> dict[str | None, Node]:
        return {child.role: child for child in reversed(self.children)}

    @functools.cached_property
    def _by_type(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for child in self.children:
            found[child.type].append(child)
        return found


class Tree:
    def __init__(self, language: str, code: str) -> None:
        self._language = language
        self.queries = LANGUAGES[language].queries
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
        """In source order."""
        found = itertools.chain.from_iterable(self._by_type.get(each, ()) for each in types)
        return sorted(found, key=lambda node: (node.start, -node.end))

    def within(self, is_boundary: Callable[[Node], bool]) -> set[Node]:
        """Such nodes, and all below them."""
        found: set[Node] = set()
        for node in self.root.walk():
            if node.parent in found or is_boundary(node):
                found.add(node)
        return found

    def line_at(self, offset: int) -> int:
        return bisect.bisect_right(self._line_starts, offset)

    def _copy(self, code: str, under: Node) -> None:
        cursor = parse(self._language, code).walk()
        parents = [under]
        while found := cursor.node:
            parent, node = parents[-1], None
            if found.is_missing:
                pass
            elif not found.is_named:
                parent.tokens.append(found.type)
            else:
                start, end = under.start + found.start_byte, under.start + found.end_byte
                node = Node(self, self._kind(found.type, parent), cursor.field_name, start, end)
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


read = functools.lru_cache(maxsize=2)(Tree)
