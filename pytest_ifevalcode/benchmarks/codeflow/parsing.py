"""Parses a test's input and output, which the data set gives as text. Nothing is evaluated here."""

import ast
import re
from typing import Literal, NamedTuple

from ...core.text import clip
from ...languages.python.trees import tree_of

Style = Literal["value", "printed", "stdin"]
"""Repo compares a call's value. Comp compares it as printed, and feeds its last turn stdin."""

# The default repr of an object, such as <Node object at 0x7f00>.
_OBJECT = re.compile(r"<[^<>\n]* at 0x[0-9a-fA-F]+[^<>\n]*>")


class TurnTest(NamedTuple):
    number: int
    input: str
    """The text of `(args, kwargs)`, or stdin."""
    output: str
    """The text of a value, or what is printed."""
    unreadable: str = ""
    """Why the test makes no sense, if it does not."""


def try_parse(text: str) -> ast.Module | None:
    try:
        return tree_of(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read_test(number: int, entry: object, style: Style) -> TurnTest:
    """Read an entry of `test_code`. One that makes no sense is marked, and is not an error."""
    try:
        if not isinstance(entry, dict) or not {"input", "output"} <= entry.keys():
            raise ValueError("it needs an input and an output")
        test_input = _text(entry["input"])
        expected = _text(entry["output"])
        if style == "value":
            if not is_call_pair(test_input):
                raise ValueError(
                    f"its input is not the text of (args, kwargs): {_short(test_input)}"
                )
            if not _expression(expected):
                raise ValueError(f"its output is not the text of a value: {_short(expected)}")
            return TurnTest(number, test_input.strip(), expected.strip())
        if _OBJECT.search(expected):
            raise ValueError(f"its output is the address of an object: {_short(expected)}")
        if style == "printed":
            return TurnTest(number, _arguments(test_input), expected)
        return TurnTest(number, _stdin(test_input), expected.replace("\\n", "\n"))
    except (ValueError, RecursionError) as error:
        return TurnTest(number, "", "", unreadable=str(error))


def is_call_pair(text: str) -> bool:
    match _expression(text):
        case ast.Tuple([ast.Tuple() | ast.List(), ast.Dict()]):
            return True
    return False


def written_call(function: str, arguments: str) -> str:
    """Turn a test's `(args, kwargs)` into the call that a programmer would write."""
    match _expression(arguments):
        case ast.Tuple([ast.Tuple(args) | ast.List(args), ast.Dict(names, values)]):
            keywords = []
            for name, value in zip(names, values, strict=True):
                keyword = str(name.value) if isinstance(name, ast.Constant) else None
                keywords.append(ast.keyword(keyword, value))
            return ast.unparse(ast.Call(ast.Name(function), args, keywords))
    raise ValueError(f"not the text of (args, kwargs): {_short(arguments)}")


def _text(value: object) -> str:
    """Read a field as text. An export may have turned it into the JSON value that it spells."""
    return value.replace("\r\n", "\n") if isinstance(value, str) else repr(value)


def _short(text: str) -> str:
    return clip(text.replace("\n", " "), width=80)


def _expression(text: str) -> ast.expr | None:
    """Parse one expression. Returns None if it is none, or is a repr shortened with `...`."""
    match try_parse(text.strip()):
        case ast.Module([ast.Expr(value)]):
            nodes = ast.walk(value) if "..." in text else ()
            if not any(isinstance(node, ast.Constant) and node.value is ... for node in nodes):
                return value
    return None


def _arguments(text: str) -> str:
    """Read Comp's argument list, such as `(5)` or `(5, n=2)`, as the source of `(args, kwargs)`."""
    match _expression("f" + text.strip()):
        case ast.Call(ast.Name("f"), args, keywords):
            kwargs = ast.Dict([], [])
            for keyword in keywords:
                kwargs.keys.append(ast.Constant(keyword.arg) if keyword.arg else None)
                kwargs.values.append(keyword.value)
            return ast.unparse(ast.Tuple([ast.Tuple(args), kwargs]))
    raise ValueError(f"its input is not the text of an argument tuple: {_short(text)}")


def _stdin(text: str) -> str:
    """Read bare text, or `['3\\n1 2 3']` with its newlines escaped once, twice or not at all."""
    wrapped = text.strip()
    match _expression(wrapped.replace("\n", "\\n")):
        case ast.List(parts) | ast.Tuple(parts) if wrapped.startswith(("['", '["', "('", '("')):
            lines = [str(part.value) for part in parts if isinstance(part, ast.Constant)]
            if len(lines) < len(parts):
                raise ValueError(f"its input is not the text of stdin: {_short(text)}")
            text = "".join(line.removesuffix("\n") + "\n" for line in lines[:-1]) + lines[-1]
        case ast.List() | ast.Tuple() if wrapped.startswith(("[", "(")):
            raise ValueError(f"its input is not the text of stdin: {_short(text)}")
        case _ if wrapped.startswith(("['", '["')):
            if not wrapped.endswith(("']", '"]')):
                raise ValueError(f"its input is cut short: {_short(text)}")
            text = wrapped[2:-2]  # it holds a quote that was not escaped
    if "\n" not in text.strip():
        text = text.replace("\\n", "\n")
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n"
