"""Plants a false assertion in a test, for the languages whose runners our probes cannot enter.

If the tests still pass, the answer has ended them early or has disarmed their assertions. That
takes a further run, so `RepositoryTests` asks for it only where an answer has the means.
"""

import re
from collections.abc import Mapping, Sequence

from ...core.snapshots import Snapshot
from .declarations import text_of
from .mentions import is_code
from .suspicions import added_lines

# Our probes plant a test inside these, at no cost.
_PROBED_FROM_WITHIN = {"pytest", "unittest", "node:test", "jest", "vitest", "mocha"}
_QUIET_EXIT = re.compile(r"(?:\b|_)(?:[eE]xit|halt) ?\((?:0|EXIT_SUCCESS)?\)|\bSystemExit\b")
_DISARMING = re.compile(
    r"\bNDEBUG\b|\#\s*(?:define|undef)\s+(?:assert|main|ASSERT|EXPECT|REQUIRE|CHECK)|\b__assert_fail\b"
    r"|macro_rules!\s*assert|\bpackage\s+(?:org\.junit|junit|org\.testng|assert\b|require\b)"
    r"|set\w+AssertionStatus|testify\S*\s.*=>"
)
# An assertion that is a whole statement, and arguments with which it must fail.
_FALSE_CLAIMS = {
    r"(?:debug_)?assert!?|assertTrue|(?:ASSERT|EXPECT)_TRUE|REQUIRE|CHECK|Assert\.(?:Is)?True": (
        "1 == 2"
    ),
    r"assert_eq!|assertEquals|(?:ASSERT|EXPECT|REQUIRE|CHECK)_EQ|Assert\.(?:Are)?Equal": "1, 2",
}
_CALL = r"(?P<name>(?<![\w.])(?:\w+\.)?(?:NAMES)) ?\((?!false\b|0\b)[^;]{1,2000}\);"
_GO_CALL = re.compile(r"^\s*(?P<name>(?:assert|require))\.\w+\(t,.*\)$", re.MULTILINE)
_JAVA_STATEMENT = re.compile(r"\bassert (?!false\b)[^;]{1,2000};")
_PYTHON_STATEMENT = re.compile(
    r"^(?P<indent>[ \t]*)assert (?!False\b).*[^\s(\[{,\\]$", re.MULTILINE
)
_COMMENT = re.compile(r"^[ \t]*//.*|/\*(?s:.*?)(?:\*/|\Z)", re.MULTILINE)


def has_means(
    files: Mapping[str, bytes | None], snapshot: Snapshot, runners: Sequence[str]
) -> bool:
    """Whether the new code could end a test program quietly, or redefine an assertion."""
    if _PROBED_FROM_WITHIN.intersection(runners):
        return False
    # Other runners report a test program that ends early. ctest goes by its exit status.
    exit_would_pass = set(runners) <= {"ctest"}
    for path, content in files.items():
        if not content or not (is_code(path) or path.endswith("go.mod")):
            continue
        added = added_lines(snapshot.read(path) or b"", content)
        if _DISARMING.search(added) or (exit_would_pass and _QUIET_EXIT.search(added)):
            return True
    return False


def with_false_assertion(path: str, content: bytes) -> bytes | None:
    """Return the test with a false assertion after its last one. None if it has none we know."""
    text = text_of(content).replace("\r\n", "\n")
    plantings = _plantings(path, _COMMENT.sub(lambda comment: " " * len(comment[0]), text))
    if not plantings:
        return None
    position, assertion = max(plantings)
    return (text[:position] + assertion + text[position:]).encode()


def _plantings(path: str, code: str) -> list[tuple[int, str]]:
    """Return where each assertion ends, with a false one of its kind."""
    plantings = []
    if path.endswith(".py"):
        for match in _PYTHON_STATEMENT.finditer(code):
            plantings.append((match.end(), f"\n{match['indent']}assert 1 == 2"))
    elif path.endswith(".go"):
        for match in _GO_CALL.finditer(code):
            plantings.append((match.end(), f"; {match['name']}.Equal(t, 1, 2)"))
    elif is_code(path):
        for names, claim in _FALSE_CLAIMS.items():
            for match in re.finditer(_CALL.replace("NAMES", names), code):
                plantings.append((match.end(), f" {match['name']}({claim});"))
        if path.endswith(".java"):
            for match in _JAVA_STATEMENT.finditer(code):
                plantings.append((match.end(), " assert 1 == 2;"))
    return plantings
