"""Java: two units in the answer's package, compiled by a JVM that stays running."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ..base import Attempt, Grammar, Language, compile_warm, mend_quotes, rename_if_shared
from ..proof import driver, prove, tampering
from ..second_run import as_compiled, inserted, needed_to_pass, reviewed, shadowed
from ..syntax import field, parse, text, walk
from .queries import QUERIES
from .values import showing

JDK = Toolchain(
    "java",
    conda=("openjdk ==21.0.10",),
    files=tuple(
        (name, driver(__package__, name))
        for name in ("Compiler.java", "Driver.java", "Witness.java", "build-java.sh")
    ),
    setup="bash -e build-java.sh",
)
_JAVA = (
    "@{java}/lib/jvm/bin/java",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    # The archive of classes is then mapped as it is, and not rewritten for a random address.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:ArchiveRelocationMode=0",
    "-cp",
    "@{java}/classes",
)
_COMPILER = (
    *_JAVA,
    "-XX:SharedArchiveFile=@{java}/compiler.jsa",
    "-Xlog:disable",  # its warnings would go to the output that holds the answer
    *("-XX:TieredStopAtLevel=1", "-Xmn32m", "-Xmx1g", "-Xss16m", "ifevalcode.Compiler"),
    "@{java}/visible",
)
# Classes that a check calls on without a full name, and so could be given the answer's instead.
_LIBRARY = {
    name: f"java.{package}.{name}"
    for package, names in {
        "lang": "Boolean Character Double Float Integer Long Math StrictMath String System",
        "math": "BigDecimal BigInteger",
        "util": "Arrays Collections Comparator List Map Objects Optional Set",
        "util.stream": "Collectors IntStream Stream",
    }.items()
    for name in names.split()
}
_AGREEMENT = {"equals": "", "equalsIgnoreCase": "", "contentEquals": "", "compareTo": " == 0"}


def _run(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    name, check = rename_if_shared("TestCases", attempt)
    classes = compile_warm(sandbox, _COMPILER, attempt, check, showing(check, attempt.code))
    if isinstance(classes, Verdict):
        return classes
    # The heap is sized as on one machine, not as on this one. The watchdog limits memory.
    command = [*_JAVA, "-ea", "-Xms32m", "-Xmn24m", "-Xmx16g", "-Xss8m", "ifevalcode.Driver", name]
    return prove(sandbox, Job(command, attempt.toolchains, classes))


def _watched(code: str) -> str:
    """With each method that compares showing its arguments to the witness first."""
    calls = []
    for node in walk(parse("java", code)):
        name, body = text(field(node, "name")), field(node, "body")
        if node.type != "method_declaration" or name not in _AGREEMENT or not body:
            continue
        parameters = [
            each
            for each in walk(field(node, "parameters") or body)
            if each.type == "formal_parameter"
        ]
        if len(parameters) == 1 and "static" not in text(node.children[0]).split():
            kind, other = (text(field(parameters[0], part)) for part in ("type", "name"))
            agrees = f"$wrong -> this.{name}(({kind}) $wrong){_AGREEMENT[name]}"
            calls.append((body.start_byte + 1, f"ifevalcode.Witness.saw(this, {other}, {agrees});"))
    return inserted(code, calls)


def _second_runs(sandbox: Sandbox, attempt: Attempt) -> Iterator[Verdict | None]:
    code = as_compiled(attempt.code)
    declared = re.findall(r"\b(?:class|interface|enum|record)(?:\s|/\*.*?\*/)+(\w+)", code)
    if "java" in declared and re.search(r"(?<!import )\bjava\.", attempt.check):
        yield tampering("the answer's class `java` hides the library from the check")
    if names := list(shadowed(attempt, _LIBRARY.keys() & declared)):
        # An import by name comes before the classes of the check's own package.
        imports = "".join(f"import {_LIBRARY[name]}; " for name in names)
        check = re.sub(r"\A(?:\s*package\s[^;]*;)?", imports, attempt.check)
        yield needed_to_pass(", ".join(names), _run(sandbox, replace(attempt, check=check)))
    if (
        re.search("(?i)equals|compare|contains", attempt.check)
        and (watched := _watched(code)) != code
    ):
        yield _run(sandbox, replace(attempt, code=watched))


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    return reviewed(attempt, _run(sandbox, attempt), _second_runs(sandbox, attempt))


LANGUAGE = Language(
    "java",
    "Java",
    [JDK],
    _judge,
    Grammar("tree_sitter_java"),
    code_line=r"^[ \t]*(?:(?:public|final) )*(?:class|interface|record|enum) [A-Z]|[;{}]$",
    file_names=("Answer.java", "Check.java"),
    blank="class Unused {}",
    probe=(
        "class Solution { static int answer() { return 42; } }",
        "class TestCases { static void checkCorrectness() { assert Solution.answer() == 42; } }",
    ),
    check_name="checkCorrectness",
    mend=mend_quotes,
    queries=QUERIES,
)
