"""Qualified names, such as `os.path.join` or `std::sort`, as tuples of their parts."""

import re

from .tree import Node, Tree, kinds

NamePath = tuple[str, ...]
UNKNOWN = "?"
"""Stands for a part that is no name, such as the result of a call."""
ROOT = "::"
"""The first part of C++'s `::abs`."""

_WRAPPERS = kinds(
    """parenthesized_expression non_null_expression as_expression await_expression generic_name
    generic_type template_function template_method template_type postfix_unary_expression
    dependent_name"""
)
_MOST_STEPS = 40


def path_of(start: Node | None) -> NamePath:
    """Return the name that an expression spells. It starts with UNKNOWN if only its end is one."""
    parts: list[str] = []
    pending: list[Node | str] = [start] if start else []
    for _ in range(_MOST_STEPS):
        if not pending:
            return tuple(reversed(parts))
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node.type in node.queries.names:
            parts.append(node.text)
        elif node.type in _WRAPPERS:
            pending += node.children[:1]
        elif node.type in node.queries.joined_names:
            # Neither `?.` nor a list of type arguments is a part of the name.
            names = [part for part in node.children if not part.type.endswith(("chain", "ments"))]
            if len(names) == 1 and node.type.startswith(("member_", "qualified_identifier")):
                pending.append(_implied_start(node))
            pending += names
        elif node.type == "subscript_expression":
            key = literal(node.child("index"))
            if not key:
                break
            parts.append(key)
            pending += node.children[:1]
        else:
            break
    return (UNKNOWN, *reversed(parts))


def _implied_start(node: Node) -> str:
    """Name the start of a path that has no node: C++'s `::`, and C#'s `this`, `base` or `?.`."""
    if node.type == "qualified_identifier":
        return ROOT
    return "this" if "this" in node.tokens else UNKNOWN


def literal(node: Node | None) -> str | None:
    """Return the text of a string that interpolates nothing."""
    if not node or "string" not in node.type:
        return None
    parts = [part for part in node.children if part.type not in ("string_start", "string_end")]
    if all(part.type in ("string_content", "string_fragment") for part in parts):
        return "".join(part.text for part in parts) or node.text[1:-1]
    return None


def split(name: str) -> NamePath:
    """Read a name as a user or an import writes it. A relative one gets "." as its first part."""
    name = name.strip().removesuffix("()").strip("<>\"'").removeprefix("node:")
    parts = tuple(part for part in re.split(r"::|->|[./\\]", name) if part)
    if name.startswith("."):
        return (".", *parts)
    return parts or (name,)


def fold_case(path: NamePath, tree: Tree) -> NamePath:
    return tuple(part.lower() for part in path) if tree.queries.ignores_case else path
