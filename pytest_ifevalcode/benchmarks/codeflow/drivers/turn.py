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
from .values import plain, supplied

with open("job.json", encoding="utf-8") as job_file:
    JOB = json.load(job_file)
os.unlink("job.json")
PROGRAM = JOB["style"] == "stdin"


def tell(**event: object) -> None:
    with open(97, "wb", closefd=False) as report:
        report.write(json.dumps(event).encode() + b"\n")


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()[:1000]


def tell_error(error: BaseException) -> None:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in JOB["sources"]]
    tell(error=describe(error), places="".join(f"@{f.filename}:{f.lineno}" for f in frames[:-4:-1]))


class Entered(dict[str, None]):
    """A marked function looks its name up here as it starts. Only the first time costs much."""

    def __missing__(self, name: str) -> None:
        self[name] = None
        os.write(97, json.dumps({"entered": name}).encode() + b"\n")  # `open` may be watched


def marked(tree: ast.Module, names: list[str]) -> ast.Module:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in names:
            (lookup,) = ast.parse(f"__entered__[{node.name!r}]").body
            node.body.insert(ast.get_docstring(node) is not None, lookup)
    return tree


def compiled() -> list[types.CodeType]:
    """An earlier turn that is not Python has had its verdict, and is left out."""
    codes = []
    for number, (name, source) in enumerate(JOB["sources"].items(), 1):
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        last = number == len(JOB["sources"])
        names = [JOB["function"]] * PROGRAM if last else JOB["dependencies"]
        try:
            tree = marked(ast.parse(source, name), names) if names else source
            codes.append(compile(tree, name, "exec", dont_inherit=True))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if last:
                tell(invalid=describe(error))
                return []
    return codes


def note_crash(crash: threading.ExceptHookArgs) -> None:
    if crash.exc_value and crash.exc_type is not SystemExit:
        tell_error(crash.exc_value)


def note_call(frame: types.FrameType, event: str, function: typing.Any) -> None:
    """Tell of the first watched function that is called, other than by `import`."""
    if event in ("call", "c_call") and "importlib" not in frame.f_code.co_filename:
        name = frame.f_code.co_qualname if event == "call" else function.__qualname__
        if name in JOB["watch"]:
            sys.setprofile(None)
            tell(touched=name)


def load(codes: list[types.CodeType]) -> dict[str, typing.Any]:
    answer = sys.modules["answer"] = sys.modules["__main__"] = types.ModuleType("answer")
    if PROGRAM:
        vars(answer)["sys"] = sys  # as the authors' prompt begins the reply with this import
    vars(answer)["__entered__"] = collections.defaultdict(bool)
    for code in codes:
        if code is codes[-1]:  # what earlier turns call and print as they load does not count
            vars(answer)["__entered__"] = Entered()
            if PROGRAM:
                settle()
                os.ftruncate(1, 0)
        exec(code, vars(answer))
    return vars(answer)


def call(text: str, codes: list[types.CodeType], scope: dict[str, object]) -> None:
    names = load(codes)
    if JOB["function"] not in names:
        raise NameError(f"the answer does not define {JOB['function']}")
    args, kwargs = ((), {}) if PROGRAM else eval(text, names | scope)
    settle()
    if PROGRAM and JOB["function"] in names["__entered__"]:
        return  # it has called its function by itself
    os.ftruncate(1, 0)
    tell(called=True)
    sys.setprofile(note_call if JOB["watch"] else None)
    result = names[JOB["function"]](*args, **kwargs)
    sys.setprofile(None)
    if not PROGRAM or result is not None:
        tell(result=plain(result) if JOB["style"] == "value" else str(result))
        if fault := agreeable([result], "=<-"):
            tell(agreeable=fault)


def settle() -> None:
    """Let a program's threads finish, as they are a common way to get a deep stack."""
    while PROGRAM and (others := [each for each in threading.enumerate()[1:] if not each.daemon]):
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
            tell_error(error)
    settle()


def redirect(name: str, descriptor: int, text: str = "") -> typing.BinaryIO:
    file = open(f".{name}", "a+b", buffering=0)  # noqa: SIM115
    os.unlink(file.name)
    file.write(text.encode(errors="replace"))
    file.seek(0)
    os.dup2(file.fileno(), descriptor)
    stream = os.fdopen(descriptor, "w" if descriptor else "r", encoding="utf-8", closefd=False)
    vars(sys).update({name: stream, f"__{name}__": stream})
    return file


def run_test(text: str, codes: list[types.CodeType], scope: dict[str, object]) -> None:
    """Only a program gets a fork, which costs more than most tests."""
    status = 0
    with redirect("stdout", 1) as printed:
        if not PROGRAM:
            attempt(text, codes, scope)
        elif child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        else:
            redirect("stdin", 0, text).close()
            attempt(text, codes, scope)
            atexit._run_exitfuncs()
            settle()
            os._exit(0)
        printed.seek(0)
        tell(status=status, printed=printed.read(JOB["kept"]).decode(errors="replace"))


def read_tests(codes: list[types.CodeType], scope: dict[str, object]) -> None:
    """Evaluate what tests give and expect. Only the data set's own code is at hand then."""
    with contextlib.suppress(BaseException):  # its tests will tell
        scope = load(codes) | scope
    for arguments, expected in JOB["readings"]:
        try:
            eval(arguments, dict(scope))
            tell(reading=plain(eval(expected, dict(scope))))
        except Exception as error:
            tell(unreadable=describe(error))


def main() -> None:
    texts = [] if PROGRAM else JOB["inputs"]
    trees = map(ast.parse, {*texts, *(text for pair in JOB["readings"] for text in pair)})
    scope = supplied({n.id for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Name)})
    threading.excepthook = note_crash
    os.write(97, b"started\n")
    codes = compiled()
    if JOB["readings"]:
        read_tests(codes, scope)
    for text in JOB["inputs"] if codes else ():
        run_test(text, codes, scope)
    os._exit(0)


if __name__ == "__main__":
    main()
