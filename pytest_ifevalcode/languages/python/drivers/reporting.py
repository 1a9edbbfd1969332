"""What the Python drivers share. Its text takes the place of the line that imports it."""

import builtins
import linecache
import os
import sys
import traceback
import types
import typing

# The functions below keep the real builtins, whatever an answer or a test does to the module.
globals()["__builtins__"] = dict(vars(builtins))


def _begin() -> typing.Callable[..., typing.NoReturn]:
    secret = os.read(0, 64).strip()
    # Bound now, before an answer or a test can patch them.
    write = os.write
    leave = os._exit
    getpid = os.getpid
    pid = getpid()
    streams = (sys.stdout, sys.stderr)
    write(97, b"started\n")

    def report(word: str, detail: str, places: str = "") -> typing.NoReturn:
        if getpid() == pid:  # not in a process that the answer forked
            # An answer that catches a failure on its way out must not learn how to report a pass.
            proof = secret if word in ("passed", "broken") else secret[: len(secret) // 2]
            write(97, proof + f" {word}{places} {detail[:4000]}\n".encode(errors="replace"))
        try:
            for stream in streams:
                stream.flush()
        finally:
            leave(0)

    return report


report = _begin()


def read(name: str) -> str:
    with open(name, encoding="utf-8") as file:
        source = file.read()
    # Tracebacks and `inspect` then find it, even when the job has changed folder.
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    return source


def frames(error: BaseException) -> list[traceback.FrameSummary]:
    stack = traceback.extract_tb(error.__traceback__)
    return [frame for frame in stack if frame.filename != "<driver>"]


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()


def places_of(error: BaseException) -> str:
    """List the lines of the check and the answer that an error came through, innermost first."""
    lines = [(frame.filename, frame.lineno) for frame in reversed(frames(error))]
    if isinstance(error, SyntaxError):
        lines.insert(0, (str(error.filename), error.lineno))
    ours = [f"@{name}:{line}" for name, line in lines if name in ("check.py", "answer.py")]
    distinct = list(dict.fromkeys(ours))
    return "".join(distinct[:3] + distinct[3:][-1:])


def report_error(word: str, error: BaseException, detail: str = "") -> typing.NoReturn:
    report(word, detail or describe(error), places_of(error))


def compiled(name: str, word: str) -> types.CodeType:
    try:
        return compile(read(name), name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        report_error(word, error)


def says_no(result: typing.Any, source: str) -> bool:
    """Tell whether a check returned False, alone or with a message, or a failed test run."""
    if type(result).__name__ == "TestResults":  # doctest's
        return bool(result.failed)
    if isinstance(result, tuple) and result:
        result = result[0]
    if type(result).__name__ in ("bool", "bool_"):
        return not result
    if type(result).__name__ == "TestProgram":
        result = result.result
    if hasattr(result, "wasSuccessful"):
        if not result.testsRun:
            report("broken", "no test ran")
        return not result.wasSuccessful()
    status = getattr(result, "returncode", result)
    runners = ("pytest", "unittest", "doctest", "subprocess", "os.system")
    return isinstance(status, int) and status != 0 and any(name in source for name in runners)


def finished(result: object) -> object:
    """Run an `async` check to its end."""
    if isinstance(result, types.CoroutineType):
        import asyncio

        return asyncio.run(result)
    return result
