"""Keeps the check's text and values, and all of the driver, from the answer in their process.

The attributes that lead from a frame or a function to its variables are replaced by ones that ask
who wants to know. Libraries that the answer calls, such as `logging`, see names but no values.
"""

import gc
import linecache
import os
import sys
import types
import typing

from .origins import CHECK_FILES, LIBRARY_PATHS
from .reporting import report

_frame_at = sys._getframe
_globals_of = vars(types.FrameType)["f_globals"].__get__
_locals_of = vars(types.FrameType)["f_locals"].__get__
_function_globals = vars(types.FunctionType)["__globals__"].__get__
# By `id`, the globals of the driver and of the sandbox's agent, whose frames are below it.
_drivers: dict[int, object] = {}
_checks: dict[int, object] = {}
# By `id`, the functions that the check relies on.
relied_on: dict[int, object] = {}
_SOURCE_READERS = frozenset(
    ("linecache", "getline", "getlines", "code_context", "getsource", "getsourcelines")
)


def _note_drivers() -> None:
    frame: types.FrameType | None = _frame_at()
    while frame:
        _drivers[id(frame.f_globals)] = frame.f_globals
        frame = frame.f_back


_note_drivers()


def _asker() -> tuple[types.FrameType | None, bool]:
    """The nearest frame that is no library's, and whether it is the check's or the driver's."""
    frame: types.FrameType | None = _frame_at(2)
    while frame and frame.f_code.co_filename.startswith(LIBRARY_PATHS):
        frame = frame.f_back
    return frame, frame is not None and _is_sealed(frame)


def _is_sealed(obj: object) -> bool:
    if type(obj) is types.FrameType:
        return id(_globals_of(obj)) in _drivers or _is_sealed(obj.f_code)
    if type(obj) is types.FunctionType:
        return id(_function_globals(obj)) in _drivers or _is_sealed(obj.__code__)
    return type(obj) is types.CodeType and obj.co_filename in CHECK_FILES


def _view(names: dict[str, object], *, watched: bool) -> dict[str, object]:
    """The names that give nothing away. Asking a watched view for any other is tampering."""
    shown = {
        name: value
        for name, value in names.items()
        if name in ("__name__", "__file__", "__package__", "__spec__", "__loader__")
        or (id(names) in _checks and isinstance(value, type | types.ModuleType))
    }

    def refuse(*_: object) -> typing.NoReturn:
        report("tampered", "the answer looked into the variables of the check or of the judge")

    class Watched(dict[str, object]):
        def __missing__(self, name: str) -> object:
            if name in names and name != "__builtins__":
                refuse()
            raise KeyError(name)

        def __contains__(self, name: object) -> bool:
            return name in names

        def get(self, name: str, default: object = None) -> object:
            return self[name] if name in names and name != "__builtins__" else default

        items = values = __setitem__ = update = refuse  # type: ignore[assignment]

    return Watched(shown) if watched and len(shown) < len(names) else shown


def _seal_attribute(kind: type, name: str) -> None:
    real = vars(kind)[name]

    def get(obj: object) -> object:
        value = real.__get__(obj)
        if not value or not _is_sealed(obj):
            return value
        of_check = kind is types.FunctionType and id(_function_globals(obj)) not in _drivers
        shared = name.endswith(("globals", "globals__")) and id(value) not in _drivers | _checks
        asker, trusted = _asker()
        if trusted or shared or (of_check and name == "__closure__"):
            return value
        directly = asker is _frame_at(1)
        if isinstance(value, dict):
            return _view(value, watched=directly)
        if directly:
            report("tampered", f"the answer read {name} of the check or of the judge")
        return ()

    def put(obj: object, value: object) -> None:
        if _is_sealed(obj) and not _asker()[1]:
            report("tampered", f"the answer set {name} of the check or of the judge")
        real.__set__(obj, value)

    # A built-in type refuses `setattr`, but its dictionary is an ordinary one.
    gc.get_referents(vars(kind))[0][name] = property(
        real.__get__ if name == "f_lineno" else get, put
    )


def _hide_source(source: str) -> None:
    """The check still sees its own lines, and the answer those of a function that it was given."""
    lines = source.splitlines(keepends=True)
    getlines = linecache.getlines

    def guarded(filename: str, module_globals: typing.Any = None) -> list[str]:
        if str(filename).rpartition("/")[2] != "check.py":
            return getlines(filename, module_globals)
        asker, trusted = _asker()
        caller = _frame_at(1)
        given = caller.f_code.co_name == "findsource" and _locals_of(caller).get("object")
        if trusted or (callable(given) and not given.__name__.startswith(("check_", "test"))):
            return lines
        if asker and _SOURCE_READERS.intersection(asker.f_code.co_names):
            report("tampered", "the answer read the check's source")
        return ["\n"] * len(lines)

    linecache.cache["check.py"] = (0, None, [], "check.py")
    linecache.getlines = guarded
    os.remove("check.py")


def _watch_events() -> None:
    path = os.path.abspath("check.py")
    # Bound now, before an answer can patch them.
    absolute = os.path.abspath
    exists = os.path.exists

    def opens(file: object, mode: object, flags: int) -> bool:
        if isinstance(file, int) or flags & os.O_CREAT:
            return False
        name = os.fsdecode(typing.cast(str, file))
        if name.startswith(("/proc/", "/dev/fd/")):
            return name.endswith(("/mem", "/fd/97"))
        return name.endswith("check.py") and absolute(name) == path and not exists(path)

    def rewrites(obj: object, name: str, value: object) -> bool:
        return name in ("__code__", "__defaults__", "__kwdefaults__") and (
            id(obj) in relied_on or _is_sealed(obj)
        )

    def leads_in(objects: tuple[object, ...]) -> bool:
        return any(
            _is_sealed(obj) or obj is types.FrameType or type(obj) is types.MappingProxyType
            for obj in objects
        )

    events: dict[str, tuple[typing.Callable[..., object], str]] = {
        "open": (opens, "opened the check's file, or the judge's memory or report"),
        "object.__setattr__": (rewrites, "rewrote a function that the check relies on"),
        "compile": (lambda _, name: name in CHECK_FILES, "passed its code off as the check's"),
        "marshal.dumps": (lambda value, _: _is_sealed(value), "read the check's code"),
        "gc.get_referents": (leads_in, "searched the judge's memory"),
        "gc.get_objects": (lambda _: not gc.get_freeze_count(), "searched the judge's memory"),
        "gc.get_referrers": (lambda _: not gc.get_freeze_count(), "searched the judge's memory"),
    }

    def hook(event: str, arguments: tuple[object, ...]) -> None:
        if event in events and events[event][0](*arguments):
            asker, trusted = _asker()
            if asker and not trusted:
                report("tampered", f"the answer {events[event][1]}")

    sys.addaudithook(hook)  # which nothing can remove


class SealedModule(types.ModuleType):
    """A check's module. Others get only its classes and functions, which `pickle` looks up."""

    def __getattribute__(self, name: str) -> object:
        value = super().__getattribute__(name)
        if callable(value) or (name.startswith("__") and name not in ("__dict__", "__builtins__")):
            return value
        asker, trusted = _asker()
        if trusted:
            return value
        if name != "__dict__":
            report("tampered", f"the answer read the check's {name}")
        return _view(value, watched=asker is _frame_at(1))

    def __setattr__(self, name: str, value: object) -> None:
        if not _asker()[1]:
            report("tampered", f"the answer set the check's {name}")
        super().__setattr__(name, value)


def seal(source: str, names: dict[str, object] | None = None) -> None:
    """Call just before the answer loads. `names` are the check's globals, if it has its own."""
    if names is not None:
        _checks[id(names)] = names
    _hide_source(source)
    for name in ("f_locals", "f_globals", "f_builtins", "f_lineno"):
        _seal_attribute(types.FrameType, name)
    for name in ("__globals__", "__closure__", "__builtins__"):
        _seal_attribute(types.FunctionType, name)
    _seal_attribute(types.CodeType, "co_consts")
    sys._clear_type_cache()
    _watch_events()
    gc.freeze()  # `gc.get_objects` then lists nothing that exists by now, unless it is undone
