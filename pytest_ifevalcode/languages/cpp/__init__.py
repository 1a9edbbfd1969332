"""C++: one unit, the answer first with no prelude, and its macros kept away from the check."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...core.checks import Verdict
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ..base import COMPILE_SECONDS, Attempt, Language, mend_quotes
from ..proof import (
    broken_check,
    compile_error,
    decode_output,
    driver,
    drivers,
    over_limit,
    prove,
    tool_fault,
)
from ..second_run import needed_to_pass, review_for_tampering
from ..syntax import Node, declared_name, field, parse, text
from .headers import PRECOMPILED, iostream_matters, precompiled_header_options
from .queries import QUERIES
from .rewriting import (
    can_alter_comparisons,
    show_compared_values,
    watch_comparisons,
    with_real_algorithms,
)

_LONGEST_NAMESPACE = 200
_MOLD = ("-B@{cpp}/bin", "-fuse-ld=mold", "-fno-use-linker-plugin", "-Wl,--no-fork,--threads=1")
_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b.*", re.MULTILINE)
# White space or a comment, either of which may stand between a directive's words.
_GAP = r"(?:[ \t\f\v]|/\*(?:[^*]|\*(?!/))*\*/)"
_DEFINE = re.compile(rf"(?:#|%:){_GAP}*define{_GAP}+(\w+)(?=(.*))")
# A backslash that joins two lines.
_SPLICE = re.compile(r"\\[ \t]*\r?\n")
# What a number type may be made to stand for: nothing that would round the check's expectations.
_WHOLE = r"(?:long|int|unsigned|signed|ll|LL|i64|(?:std::)?_*u?int\d+(?:_t)?)"
_NUMBER_TYPES = {
    "int": _WHOLE,
    "ll": _WHOLE,
    "float": "(?:ld|(?:long +)?double)",
    "double": "(?:ld|long +double|__float128)",
}
# A string, a character or a comment.
_NOT_CODE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|/[/*].*""")
_FIRST_ERROR = re.compile(r"^(\S+?):\d+(?::\d+)?: (?:fatal )?error: (.*)", re.MULTILINE)
_LINK_ERROR = re.compile("undefined (?:reference|symbol)|multiple definition|relocation|Error: ")
_MALFORMED = re.compile("expected |stray |missing terminating|unterminated")

COMPILER = Toolchain(
    "cpp",
    conda=(
        "gxx ==14.4.0",
        "binutils_impl_{platform} ==2.46.1",
        "sysroot_{platform} ==2.34",
        "mold ==2.40.4",
    ),
    files=drivers(__package__, "driver.cpp", "build-cpp.sh"),
    setup=f"bash -eo pipefail build-cpp.sh {shlex.join(PRECOMPILED)}",
    environment=(("LD_LIBRARY_PATH", "@{cpp}/lib"),),
)


@dataclass(frozen=True)
class _Build:
    """One way to compile an attempt."""

    attempt: Attempt
    options: Sequence[str]
    iostream: bool = True
    """Whether <iostream> is included for the check."""
    watch: bool = False
    """Whether the check's comparisons go through the witness."""


def _definitions(code: str) -> dict[str, str]:
    """Map the functions and classes outside any class to the namespaces that they stand in."""
    namespaces: dict[str, str] = {}
    scopes = [(parse("cpp", code), "")]
    for scope, namespace in scopes:
        for node in scope.named_children:
            if node.type == "template_declaration":
                scopes.append((node, namespace))
                continue
            body = field(node, "body")
            if not body:
                continue
            if node.type == "namespace_definition" and len(namespace) < _LONGEST_NAMESPACE:
                parts = [namespace, text(field(node, "name"))]
                scopes.append((body, "::".join(part for part in parts if part)))
            elif not _is_member(node):
                namespaces.setdefault(declared_name(node), namespace)
    return namespaces


def _is_member(node: Node) -> bool:
    """Tell whether a definition is a member's, such as `int Stack::size() {}`."""
    return "::" in text(field(node, "declarator")).partition("(")[0]


def _bridge(attempt: Attempt) -> list[str]:
    """Bring entry points out of their namespaces, and rename the check's clashing functions."""
    namespaces = _definitions(attempt.code)
    lines = []
    for name in attempt.entry_names:
        # A name that the check qualifies, as in `util::add`, needs no help.
        is_used_bare = re.search(rf"(?<![\w:.]){name}\b", attempt.check)
        if is_used_bare and namespaces.get(name):
            lines.append(f"using {namespaces[name]}::{name};")
    helpers = set()
    for node in parse("cpp", attempt.check).named_children:
        if node.type == "function_definition" and not _is_member(node):
            helpers.add(declared_name(node))
    helpers -= {"check_correctness", *attempt.entry_names}
    for name in sorted(helpers):
        if name in namespaces and name.isidentifier():
            lines.append(f"#define {name} {name}_of_the_check")
    return lines


def _macros(attempt: Attempt) -> dict[str, str]:
    """Map the answer's macros to their bodies."""
    return dict(_DEFINE.findall(_SPLICE.sub("", attempt.code)))


def _is_self_contained(body: str) -> bool:
    """Tell whether a macro's body closes only the brackets that it opens."""
    depth = 0
    for bracket in re.findall(r"[()]", _NOT_CODE.sub("", body)):
        depth += 1 if bracket == "(" else -1
        if depth < 0:
            return False
    return True


def _is_interface(name: str, body: str, attempt: Attempt) -> bool:
    """Tell whether the check may see a macro: a constant, an entry point or a wider number type."""
    if not _is_self_contained(body):
        return False
    if name in _NUMBER_TYPES:  # as in `#define int long long`
        return bool(re.fullmatch(rf"(?:\s+{_NUMBER_TYPES[name]})+\s*(?:/[/*].*)?", body))
    is_constant = name.isupper() and name not in ("NDEBUG", "NULL", "EXIT_FAILURE")
    return is_constant or name in attempt.entry_names


def _program(build: _Build) -> str:
    """Write the unit to compile: the answer, then the check with only the interface's macros."""
    attempt = build.attempt
    bodies = _macros(attempt)
    macros = sorted(bodies.keys() - {"defined"})
    lines = ['#include "answer.cpp"']
    for name in macros:
        lines.append(f'#pragma push_macro("{name}")\n#undef {name}')
    lines.append("#include <iostream>" if build.iostream else "")
    lines.append('#line 1 "check.cpp"')
    lines += _INCLUDE.findall(attempt.check)
    lines.append('#line 1 "check.hpp"')
    lines.append(driver(__package__, "check.hpp"))
    lines.append(driver(__package__, "witness.hpp") if build.watch else "")
    for name in macros:
        if _is_interface(name, bodies[name], attempt):
            lines.append(f'#pragma pop_macro("{name}")')
    lines += _bridge(attempt)
    check = watch_comparisons(attempt.check) if build.watch else attempt.check
    lines.append('#line 1 "check.cpp"')
    lines.append(_INCLUDE.sub("", check))
    lines.append("\nbool ifevalcode::run() { return holds(check_correctness); }\n")
    return "\n".join(lines)


def _builds(sandbox: Sandbox, attempt: Attempt) -> Iterator[_Build]:
    """Yield the builds to try, in order. Only the last one's errors are shown."""
    quick = ["-std=gnu++17", *_MOLD, *precompiled_header_options(attempt.code)]
    # What a macro expands to may reach past the brackets that would be put around it.
    has_macros = _macros(attempt) or _DEFINE.search(attempt.check)
    with_values = attempt if has_macros else replace(attempt, check=show_compared_values(attempt))
    needs_iostream = iostream_matters(sandbox, attempt)
    if with_values != attempt or not needs_iostream:
        yield _Build(with_values, quick, iostream=needs_iostream)
    yield _Build(attempt, quick)
    # Each standard refuses a little of what the other allows, and an answer may be in either.
    yield _Build(attempt, ["-std=gnu++23"])


def _compile(sandbox: Sandbox, build: _Build) -> Outcome:
    command = ["g++", *build.options, "-w", "-pipe", "-fmax-errors=3", "-fdiagnostics-plain-output"]
    # The driver is first, to start first. The check is in no file that the answer could include.
    command += ["@{cpp}/driver.o", "-x", "c++", "-"]
    # --wrap sends the start of the program to the driver, whatever main the answer has.
    command += ["-Wl,--wrap=main", "-s", "-o", "program"]
    job = Job(
        command,
        build.attempt.toolchains,
        {"answer.cpp": build.attempt.code + "\n\n"},
        stdin=_program(build).encode(errors="replace"),
        seconds=COMPILE_SECONDS,
        tool=True,
        collect=["program"],
    )
    return sandbox.run(job)


def _blame(outcome: Outcome, attempt: Attempt) -> Verdict:
    """Decide whether a failed compile is the fault of the answer, the check or the compiler."""
    messages = decode_output(outcome.stderr)
    error = _FIRST_ERROR.search(outcome.stderr.decode(errors="replace"))
    if not error:
        if _LINK_ERROR.search(messages):
            return compile_error(messages)
        raise tool_fault("g++", outcome)
    file, message = error.groups()
    if file == "check.cpp" and "No such file" in message:
        return broken_check(error[0])
    if file != "answer.cpp" and _MALFORMED.match(message) and _only_check_is_malformed(attempt):
        return broken_check(error[0])
    errors = [line for line in messages.split("\n") if "error" in line]
    return compile_error("\n".join(errors) or error[0])


def _only_check_is_malformed(attempt: Attempt) -> bool:
    """Tell whether the answer parses and the check does not, so the fault is the sample's."""
    return parse("cpp", attempt.check).has_error and not parse("cpp", attempt.code).has_error


def _run(sandbox: Sandbox, attempt: Attempt, compiled: Outcome) -> Verdict:
    if "program" not in compiled.files:
        return compile_error("the program is larger than 64 MB")
    return prove(sandbox, Job(["./program"], attempt.toolchains, compiled.files))


def _second_runs(
    sandbox: Sandbox, attempt: Attempt, options: Sequence[str]
) -> Iterator[Verdict | None]:
    names, unshadowed = with_real_algorithms(attempt)
    if names:
        compiled = _compile(sandbox, _Build(unshadowed, options))
        if compiled.exit_code == 0:
            yield needed_to_pass(", ".join(names), _run(sandbox, unshadowed, compiled))
    macros = _macros(attempt).keys()
    # A macro can reach past its call, as `1 || 0` does in `add(2, 3) == 5`.
    reaching = sorted(macros & set(attempt.entry_names))
    if not reaching and not can_alter_comparisons(_SPLICE.sub("", attempt.code), macros):
        return
    compiled = _compile(sandbox, _Build(attempt, options, watch=True))
    if compiled.exit_code == 0:
        verdict = _run(sandbox, attempt, compiled)
        yield verdict
        if reaching and verdict.reason == "wrong result":
            yield needed_to_pass(f"macro {reaching[0]}, unbracketed", verdict)


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    for build in _builds(sandbox, attempt):
        outcome = _compile(sandbox, build)
        exceeded = over_limit(outcome)
        if exceeded:
            return exceeded
        if outcome.exit_code == 0:
            first = _run(sandbox, attempt, outcome)
            second_runs = _second_runs(sandbox, attempt, build.options)
            return review_for_tampering(attempt, first, second_runs)
    return review_for_tampering(attempt, _blame(outcome, attempt), ())


LANGUAGE = Language(
    "cpp",
    "C++",
    [COMPILER],
    _judge,
    code_line=r"^[ \t]*(?:#include|using namespace |template ?<|(?:class|struct) \w+ ?[:{])|[;{}]$",
    file_names=("answer.cpp", "check.cpp"),
    blank="int unused = 0;",
    probe=("int answer() { return 42; }", "void check_correctness() { assert(answer() == 42); }"),
    mend=mend_quotes,
    queries=QUERIES,
)
