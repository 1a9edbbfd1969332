"""Runs a turn's tests, each on a fresh module that holds the code of all turns so far.

It is never told what a test expects. It reports JSON lines, and the host compares.
A contest program gets Python 3.11, so nothing newer is used here.
"""

import ast
import atexit
import collections
import contextlib
import json
import linecache
import os
import random
import sys
import threading
import traceback
import types
import typing

from ....languages.python.drivers.agreement import agreeable
from .values import encode, supplied

with open("job.json", encoding="utf-8") as job_file:
    JOB = json.load(job_file)
os.unlink("job.json")
REPORT = 97  # the descriptor that the host reads
IS_PROGRAM = JOB["style"] == "stdin"


def emit(**event: object) -> None:
    with open(REPORT, "wb", closefd=False) as report:
        report.write(json.dumps(event).encode() + b"\n")


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()[:1000]


def emit_error(error: BaseException) -> None:
    locations = []
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in JOB["sources"]:
            locations.append(f"@{frame.filename}:{frame.lineno}")
    emit(error=describe(error), locations="".join(locations[:3]))


class Entered(dict[str, None]):
    """A marked function looks its name up here as it starts. Only the first time costs much."""

    def __missing__(self, name: str) -> None:
        self[name] = None
        line = json.dumps({"entered": name}).encode() + b"\n"
        os.write(REPORT, line)  # `emit` would call `open`, which may be watched.


def mark_functions(tree: ast.Module, names: list[str]) -> ast.Module:
    """Make the functions with these names report that they were called."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in names:
            lookup = ast.parse(f"__entered__[{node.name!r}]").body[0]
            position = 0 if ast.get_docstring(node) is None else 1
            node.body.insert(position, lookup)
    return tree


def compile_turns() -> list[types.CodeType]:
    """Compile each turn's code, skipping an earlier turn that already failed to compile."""
    codes = []
    for number, (name, source) in enumerate(JOB["sources"].items(), 1):
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        is_last = number == len(JOB["sources"])
        names = JOB["dependencies"]
        if is_last:
            names = [JOB["function"]] if IS_PROGRAM else []
        try:
            tree = mark_functions(ast.parse(source, name), names) if names else source
            codes.append(compile(tree, name, "exec", dont_inherit=True))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if is_last:
                emit(invalid=describe(error))
                return []
    return codes


def note_crash(crash: threading.ExceptHookArgs) -> None:
    if crash.exc_value and crash.exc_type is not SystemExit:
        emit_error(crash.exc_value)


def note_call(frame: types.FrameType, event: str, function: typing.Any) -> None:
    """Tell of the first watched function that is called, other than by `import`."""
    if event in ("call", "c_call") and "importlib" not in frame.f_code.co_filename:
        name = frame.f_code.co_qualname if event == "call" else function.__qualname__
        if name in JOB["watch"]:
            sys.setprofile(None)
            emit(touched=name)


def load(codes: list[types.CodeType]) -> dict[str, typing.Any]:
    """Run the code of all turns in a fresh module, and return its globals."""
    answer = types.ModuleType("answer")
    sys.modules["answer"] = answer
    sys.modules["__main__"] = answer
    if IS_PROGRAM:
        vars(answer)["sys"] = sys  # as the authors' prompt begins the reply with this import
    vars(answer)["__entered__"] = collections.defaultdict(bool)
    for code in codes:
        if code is codes[-1]:  # what earlier turns call and print as they load does not count
            vars(answer)["__entered__"] = Entered()
            if IS_PROGRAM:
                finish_threads()
                os.ftruncate(1, 0)
        exec(code, vars(answer))
    return vars(answer)


def call(text: str, codes: list[types.CodeType], scope: dict[str, object]) -> None:
    names = load(codes)
    if JOB["function"] not in names:
        raise NameError(f"the answer does not define {JOB['function']}")
    args, kwargs = ((), {}) if IS_PROGRAM else eval(text, names | scope)
    finish_threads()
    if IS_PROGRAM and JOB["function"] in names["__entered__"]:
        return  # it has called its function by itself
    os.ftruncate(1, 0)
    emit(called=True)
    sys.setprofile(note_call if JOB["watch"] else None)
    result = names[JOB["function"]](*args, **kwargs)
    sys.setprofile(None)
    if not IS_PROGRAM or result is not None:
        emit(result=encode(result) if JOB["style"] == "value" else str(result))
        fault = agreeable([result], "=<-")
        if fault:
            emit(agreeable=fault)


def finish_threads() -> None:
    """Wait for a program's threads, which are a common way to get a deep stack, and flush."""
    while IS_PROGRAM:
        others = [thread for thread in threading.enumerate()[1:] if not thread.daemon]
        if not others:
            break
        others[0].join()
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        with contextlib.suppress(Exception):  # closed or replaced
            typing.cast(typing.TextIO, stream).flush()


def attempt(text: str, codes: list[types.CodeType], scope: dict[str, object]) -> None:
    random.seed(0)  # the same verdict on every run
    try:
        call(text, codes, scope)
    except BaseException as error:
        sys.setprofile(None)
        if not isinstance(error, SystemExit) or error.code not in (None, 0):
            emit_error(error)
    finish_threads()


def redirect(name: str, descriptor: int, text: str = "") -> typing.BinaryIO:
    """Point a standard stream at a new, nameless file that holds the text."""
    file = open(f".{name}", "a+b", buffering=0)  # noqa: SIM115
    os.unlink(file.name)
    file.write(text.encode(errors="replace"))
    file.seek(0)
    os.dup2(file.fileno(), descriptor)
    stream = os.fdopen(descriptor, "w" if descriptor else "r", encoding="utf-8", closefd=False)
    vars(sys).update({name: stream, f"__{name}__": stream})
    return file


def run_test(text: str, codes: list[types.CodeType], scope: dict[str, object]) -> None:
    """Run one test. Only a whole program gets a fork, which costs more than most tests."""
    status = 0
    with redirect("stdout", 1) as printed:
        if IS_PROGRAM:
            child = os.fork()
            if child == 0:
                redirect("stdin", 0, text).close()
                attempt(text, codes, scope)
                atexit._run_exitfuncs()
                finish_threads()
                os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        else:
            attempt(text, codes, scope)
        printed.seek(0)
        emit(status=status, printed=printed.read(JOB["kept"]).decode(errors="replace"))


def read_tests(codes: list[types.CodeType], scope: dict[str, object]) -> None:
    """Evaluate what tests give and expect. Only the data set's own code is at hand then."""
    with contextlib.suppress(BaseException):  # its tests will show the error
        scope = load(codes) | scope
    for arguments, expected in JOB["readings"]:
        try:
            eval(arguments, dict(scope))
            emit(reading=encode(eval(expected, dict(scope))))
        except Exception as error:
            emit(unreadable=describe(error))


def names_in_tests() -> set[str]:
    texts = set() if IS_PROGRAM else set(JOB["inputs"])
    for reading in JOB["readings"]:
        texts.update(reading)
    names = set()
    for text in texts:
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Name):
                names.add(node.id)
    return names


def main() -> None:
    scope = supplied(names_in_tests())
    threading.excepthook = note_crash
    os.write(REPORT, b"started\n")
    codes = compile_turns()
    if JOB["readings"]:
        read_tests(codes, scope)
    if codes:
        for text in JOB["inputs"]:
            run_test(text, codes, scope)
    os._exit(0)


if __name__ == "__main__":
    main()
