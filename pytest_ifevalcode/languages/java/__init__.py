"""Java: two units in the answer's package, compiled by a JVM that stays running."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ..base import Attempt, Language, as_compiled, compile_warm, mend_quotes, rename_if_shared
from ..proof import drivers, prove, tampering
from ..second_run import full_names, needed_to_pass, review_for_tampering, shadowed_classes
from .queries import QUERIES
from .rewriting import show_compared_values, watch_comparisons

JDK = Toolchain(
    "java",
    conda=("openjdk ==21.0.10",),
    files=drivers(__package__, "Compiler.java", "Driver.java", "Witness.java", "build-java.sh"),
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
    "-XX:TieredStopAtLevel=1",
    "-Xmn32m",
    "-Xmx1g",
    "-Xss16m",
    "ifevalcode.Compiler",
    "@{java}/visible",
)
# Classes that a check calls on without a full name, and so could be given the answer's instead.
_LIBRARY = full_names(
    {
        "java.lang": "Boolean Character Double Float Integer Long Math StrictMath String System",
        "java.math": "BigDecimal BigInteger",
        "java.util": "Arrays Collections Comparator List Map Objects Optional Set",
        "java.util.stream": "Collectors IntStream Stream",
    }
)


def _run(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    name, check = rename_if_shared("TestCases", attempt)
    classes = compile_warm(
        sandbox, _COMPILER, attempt, check, show_compared_values(check, attempt.code)
    )
    if isinstance(classes, Verdict):
        return classes
    # The heap is sized as on one machine, not as on this one. The watchdog limits memory.
    command = [*_JAVA, "-ea", "-Xms32m", "-Xmn24m", "-Xmx16g", "-Xss8m", "ifevalcode.Driver", name]
    return prove(sandbox, Job(command, attempt.toolchains, classes))


def _second_runs(sandbox: Sandbox, attempt: Attempt) -> Iterator[Verdict | None]:
    code = as_compiled(attempt.code)
    # Each type's name, even if a comment stands between it and its keyword.
    declared = re.findall(r"\b(?:class|interface|enum|record)(?:\s|/\*.*?\*/)+(\w+)", code)
    if "java" in declared and re.search(r"(?<!import )\bjava\.", attempt.check):
        yield tampering("the answer's class `java` hides the library from the check")
    names = list(shadowed_classes(attempt, _LIBRARY.keys() & declared))
    if names:
        # An import by name comes before the classes of the check's own package.
        imports = "".join(f"import {_LIBRARY[name]}; " for name in names)
        check = re.sub(r"\A(?:\s*package\s[^;]*;)?", imports, attempt.check)
        yield needed_to_pass(", ".join(names), _run(sandbox, replace(attempt, check=check)))
    if re.search("(?i)equals|compare|contains", attempt.check):
        watched_code = watch_comparisons(code)
        if watched_code != code:
            yield _run(sandbox, replace(attempt, code=watched_code))


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    return review_for_tampering(attempt, _run(sandbox, attempt), _second_runs(sandbox, attempt))


LANGUAGE = Language(
    "java",
    "Java",
    [JDK],
    _judge,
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
