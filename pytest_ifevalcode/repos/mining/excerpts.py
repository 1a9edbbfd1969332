"""Finds the cause in the output of a setup or a test run, for the messages of `mine`."""

import re

from ...core.text import clip

# A verdict's detail may hold the escape character already spelt out.
_COLOUR = re.compile(r"(?:\x1b|\\x1b|#x1B)(?:\[[\d;?]*[A-Za-z]|\(B)")
_UNREACHABLE = re.compile(
    r"could not resolve host|name resolution|name or service not known|no such host|dns error"
    r"|\bENOTFOUND|EAI_AGAIN|ENETUNREACH|network is unreachable|UnknownHostException"
    r"|failed to connect to|CONNECT tunnel failed",
    re.IGNORECASE,
)
_LACKING = re.compile(r"command not found|No module named|Cannot find (module|package)")
_NO_COMPILER = re.compile(
    r"\b(g?cc|[\w-]+-g?cc)\b.{0,20}(No such file|not found)|Unknown compiler|No CMAKE_C_COMPILER"
)
_FAILED_TESTS = re.compile(r"\d tests? failed$")
# From the most telling to the least.
_CAUSES = (
    _UNREACHABLE,
    _LACKING,
    _NO_COMPILER,
    re.compile("No solution found"),
    re.compile(r"\b\w+(Error|Exception)\b.*: \S"),
    re.compile(r"\b(error|ERR_\w+|fatal|panic)\b", re.IGNORECASE),
)


def without_colour(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r", "\n")


def cause_in(output: str) -> str:
    """Return the line that best says why a command failed, else the failed test or the last."""
    lines = output.strip().split("\n")
    for pattern in _CAUSES:
        for line in lines[1:]:  # the first is our own heading
            if pattern.search(line):
                return clip(line)
    if len(lines) > 1 and _FAILED_TESTS.search(lines[0]):
        return clip(lines[1])
    return clip(lines[-1])


def is_unreachable(output: str) -> bool:
    return bool(_UNREACHABLE.search(output))


def lacks_a_package(output: str) -> bool:
    return bool(_LACKING.search(output))


def lacks_a_compiler(output: str) -> bool:
    return bool(_NO_COMPILER.search(output))


def excerpt(output: str, most_lines: int) -> str:
    """Return the heading and the end of the output, and the cause if that lies between them."""
    lines = [line for line in output.split("\n") if line.strip()]
    if len(lines) > most_lines + 1:
        ending = lines[len(lines) - most_lines :]
        cause = cause_in(output)
        is_shown = any(clip(line) == cause for line in ending)
        lines = [lines[0], "..." if is_shown else cause, *ending]
    return clip("\n".join(lines), len(lines))
