"""What a language declares so that its code can be read. It fills this in, in NAME/queries.py."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .calls import Call
    from .functions import Function
    from .imports import Import
    from .paths import Path
    from .tree import Node, Tree
    from .variables import Variable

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
    """All are optional. A style rule applies only where those that it reads are declared."""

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
    other_functions: Callable[[Tree], Iterable[Function]] = _nothing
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
    is_special: Callable[[Function], bool] = _never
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
    value_holder: Callable[[Variable], Node | None] = _none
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
    is_type: Callable[[Variable, Node], bool] = _never
    """Whether this value makes the variable a class or an alias."""
    fixed_variables: str = r"(?=__).*__"
    """Matches the names of variables that the language prescribes."""
    is_named_elsewhere: Callable[[Variable], bool] = _never
    global_variables: Callable[[Tree], Iterable[Variable]] | None = None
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
    other_calls: Callable[[Tree], Iterable[Call]] | None = None
    forwarders: tuple[str, ...] = ()
    """Methods of a function that call it."""
    callee_path: Callable[[str], Path] | None = None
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
    imports: Callable[[Tree], Iterable[Import]] | None = None
    qualified_uses: Kinds = frozenset()
    """These use a package without importing it."""

    @property
    def finds_calls(self) -> bool:
        return bool(self.calls or self.other_calls)
