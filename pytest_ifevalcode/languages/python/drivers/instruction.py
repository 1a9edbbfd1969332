"""Calls check.py's check_instruction on reply.md, and tells its own faults from the reply's."""

import ast
import builtins
import collections
import importlib
import re
import sys
import types
import typing
import warnings

from .reporting import compiled, describe, finished, frames, read, report, report_error, says_no
from .sealing import seal

# Checkers use these without importing them.
MODULES = (
    "ast collections copy datetime functools hashlib heapq inspect io itertools math re statistics "
    "string sys types typing"
)


def supplied() -> dict[str, object]:
    names = {name: vars(typing)[name] for name in typing.__all__ if name in vars(typing)}
    names |= {name: vars(collections)[name] for name in collections.__all__}
    return names | {name: importlib.import_module(name) for name in MODULES.split()}


def ran_reply(error: BaseException) -> bool:
    """Tell whether an error came through code that is neither the checker nor a library."""
    libraries = ("check.py", "<frozen", *filter(None, sys.path))
    return not all(frame.filename.startswith(libraries) for frame in frames(error))


def is_its_own(error: Exception, source: str) -> bool:
    """Tell whether the checker would stop like this whatever the reply held."""
    if ran_reply(error):
        return False
    if isinstance(error, ImportError):  # unless it imports what the reply names
        return (error.name or "").partition(".")[0] in re.findall(r"\w*", source)
    if isinstance(error, AttributeError):
        return isinstance(error.obj, types.ModuleType) and error.obj.__spec__ is not None
    nodes = list(ast.walk(ast.parse(source)))
    if isinstance(error, re.error):
        # A look-behind of varying width is refused without its pattern.
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return error.pattern is None or error.pattern in constants
    if isinstance(error, NameError):
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        uses_exec = any(name.id == "exec" for name in names)
        return error.name is not None and error.name not in bound and not uses_exec
    # Raised by the call itself, or by reading a file that the checker expects on its author's disk.
    return not frames(error) or isinstance(error, FileNotFoundError)


def main() -> None:
    warnings.simplefilter("ignore")
    source = read("check.py")
    reply = read("reply.md")
    namespace = {**supplied(), "__name__": "check", "__builtins__": builtins}
    namespace["response"] = reply  # a global in the authors' judge, which helpers may lean on
    code = compiled("check.py", "broken")
    if re.search(r"\b(exec|eval)\b", source):  # it may run the reply's code
        seal(source)
    try:
        exec(code, namespace)
    except BaseException as error:
        report_error("broken", error)
    checker = namespace.get("check_instruction")
    if not callable(checker):
        report("broken", "the instruction check does not define check_instruction")
    try:
        result = finished(checker(reply))
    except AssertionError as error:
        report_error("failed", error, str(error))
    except SystemExit as error:
        if error.code == 0 and not ran_reply(error):
            report("passed", describe(error))
        report_error("failed", error)
    except BaseException as error:
        own = isinstance(error, Exception) and is_its_own(error, source)
        report_error("broken" if own else "failed", error)
    if says_no(result, source):
        report("failed", f"check_instruction returned {result!r}")
    report("passed", "")


if __name__ == "__main__":
    main()
