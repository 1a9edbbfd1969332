"""Whose code is this: a library's, the check's, the driver's or the answer's?"""

import sys
import types

LIBRARY_PATHS = ("<frozen", *filter(None, sys.path))
CHECK_FILES = ("check.py", "prelude.py")


def is_answers(code: types.CodeType) -> bool:
    """Tell whether code is the answer's, which includes any that `exec` made."""
    name = code.co_filename
    return name not in CHECK_FILES and not name.startswith(LIBRARY_PATHS)


def made_by_answer(value: object) -> bool:
    """Whether it is a function or a class of the answer's, or an object of such a class."""
    if type(value) in (staticmethod, classmethod, types.MethodType):
        value = getattr(value, "__func__", None)
    if type(value) is types.FunctionType:
        return value.__code__.co_filename == "answer.py"
    kind = value if issubclass(type(value), type) else type(value)
    return getattr(kind, "__module__", None) in ("answer", "__test__")
