"""Reads one test as the data set spells it. Nothing is evaluated here."""

from __future__ import annotations

import ast
import re
from typing import Literal, NotRequired, TypedDict

from ...core.text import clip
from ...languages.python.trees import tree_of

Style = Literal["value", "printed", "stdin"]
"""Repo compares a call's value. Comp compares it as printed, and feeds its last turn stdin."""

_OBJECT = re.compile(r"<[^<>\n]* at 0x[0-9a-fA-F]+[^<>\n]*>")


class Test(TypedDict):
    number: int
    input: str
    """The text of `(args, kwargs)`, or stdin."""
    output: str
    """The text of a value, or what is printed."""
    unreadable: NotRequired[str]


def parsed(text: str) -> ast.Module | None:
    try:
        return tree_of(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read_test(number: int, entry: object, style: Style) -> Test:
    try:
        if not isinstance(entry, dict) or not {"input", "output"} <= entry.keys():
            raise ValueError("it needs an input and an output")
        given, expected = _text(entry["input"]), _text(entry["output"])
        if style == "value":
            if not is_call_pair(given):
                raise ValueError(f"its input is not the text of (args, kwargs): {_short(given)}")
            if not _expression(expected):
                raise ValueError(f"its output is not the text of a value: {_short(expected)}")
            return Test(number=number, input=given.strip(), output=expected.strip())
        if _OBJECT.search(expected):
            raise ValueError(f"its output is the address of an object: {_short(expected)}")
        if style == "printed":
            return Test(number=number, input=_arguments(given), output=expected)
        return Test(number=number, input=_stdin(given), output=expected.replace("\\n", "\n"))
    except (ValueError, RecursionError) as error:
        return Test(number=number, input="", output="", unreadable=str(error))


def is_call_pair(text: str) -> bool:
    match _expression(text):
        case ast.Tuple([ast.Tuple() | ast.List(), ast.Dict()]):
            return True
    return False


def written_call(function: str, arguments: str) -> str:
    """A test's `(args, kwargs)` as the call that a programmer would write."""
    match _expression(arguments):
        case ast.Tuple([ast.Tuple(args) | ast.List(args), ast.Dict(names, values)]):
            keywords = [
                ast.keyword(str(name.value) if isinstance(name, ast.Constant) else None, value)
                for name, value in zip(names, values, strict=True)
            ]
            return ast.unparse(ast.Call(ast.Name(function), args, keywords))
    raise ValueError(f"not the text of (args, kwargs): {_short(arguments)}")


def _text(value: object) -> str:
    """An export may have turned a text into the JSON value that it spells."""
    return value.replace("\r\n", "\n") if isinstance(value, str) else repr(value)


def _short(text: str) -> str:
    return clip(text.replace("\n", " "), width=80)


def _expression(text: str) -> ast.expr | None:
    """None also for a repr that was shortened with `...`."""
    match parsed(text.strip()):
        case ast.Module([ast.Expr(value)]):
            nodes = ast.walk(value) if "..." in text else ()
            if not any(isinstance(node, ast.Constant) and node.value is ... for node in nodes):
                return value
    return None


def _arguments(text: str) -> str:
    """Comp writes what follows the function's name in a call, so `(5)` is as good as `(5,)`."""
    match _expression("f" + text.strip()):
        case ast.Call(ast.Name("f"), args, keywords):
            names: list[ast.expr | None] = [
                ast.Constant(k.arg) if k.arg else None for k in keywords
            ]
            kwargs = ast.Dict(names, [each.value for each in keywords])
            return ast.unparse(ast.Tuple([ast.Tuple(args), kwargs]))
    raise ValueError(f"its input is not the text of an argument tuple: {_short(text)}")


def _stdin(text: str) -> str:
    """`['3\\n1 2 3']`, with its newlines escaped once, twice or not at all; or the bare text."""
    wrapped = text.strip()
    match _expression(wrapped.replace("\n", "\\n")):
        case ast.List(parts) | ast.Tuple(parts) if wrapped.startswith(("['", '["', "('", '("')):
            lines = [part.value for part in parts if isinstance(part, ast.Constant)]
            if len(lines) < len(parts):
                raise ValueError(f"its input is not the text of stdin: {_short(text)}")
            *before, last = map(str, lines)
            text = "".join(line.removesuffix("\n") + "\n" for line in before) + last
        case ast.List() | ast.Tuple() if wrapped.startswith(("[", "(")):
            raise ValueError(f"its input is not the text of stdin: {_short(text)}")
        case _ if wrapped.startswith(("['", '["')):
            if not wrapped.endswith(("']", '"]')):
                raise ValueError(f"its input is cut short: {_short(text)}")
            text = wrapped[2:-2]  # it holds a quote that was not escaped
    if "\n" not in text.strip():
        text = text.replace("\\n", "\n")
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n"
