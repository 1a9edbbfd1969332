"""C++: one unit, the answer first with no prelude, and its macros kept away from the check."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from ...core.checks import Verdict
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ..base import COMPILE_SECONDS, Attempt, Grammar, Language, mend_quotes
from ..proof import broken_check, compile_error, driver, over_limit, prove, shown, tool_fault
from ..second_run import needed_to_pass, reviewed
from ..syntax import declared_name, field, parse, text
from .headers import PRECOMPILED, iostream_matters, precompiled
from .queries import QUERIES
from .values import showing
from .watching import can_alter_comparisons, watched, with_real_algorithms

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_NAMESPACE = 200
_MOLD = ("-B@{cpp}/bin", "-fuse-ld=mold", "-fno-use-linker-plugin", "-Wl,--no-fork,--threads=1")
_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b.*", re.MULTILINE)
_GAP = r"(?:[ \t\f\v]|/\*(?:[^*]|\*(?!/))*\*/)"
_DEFINE = re.compile(rf"(?:#|%:){_GAP}*define{_GAP}+(\w+)(?=(.*))")
_SPLICE = re.compile(r"\\[ \t]*\r?\n")
# What a number type may be made to stand for: nothing that would round the check's expectations.
_WHOLE = r"(?:long|int|unsigned|signed|ll|LL|i64|(?:std::)?_*u?int\d+(?:_t)?)"
_NUMBER_TYPES = {
    "int": _WHOLE,
    "ll": _WHOLE,
    "float": "(?:ld|(?:long +)?double)",
    "double": "(?:ld|long +double|__float128)",
}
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
    files=tuple((name, driver(__package__, name)) for name in ("driver.cpp", "build-cpp.sh")),
    setup=f"bash -eo pipefail build-cpp.sh {shlex.join(PRECOMPILED)}",
    environment=(("LD_LIBRARY_PATH", "@{cpp}/lib"),),
)


def _definitions(code: str) -> dict[str, str]:
    """The functions and classes outside any class, each with the namespace that it stands in."""
    found: dict[str, str] = {}
    scopes = [(parse("cpp", code), "")]
    for scope, space in scopes:
        for node in scope.named_children:
            body = field(node, "body")
            if node.type == "template_declaration":
                scopes.append((node, space))
            elif body and node.type == "namespace_definition" and len(space) < _LONGEST_NAMESPACE:
                scopes.append((body, "::".join(filter(None, (space, text(field(node, "name")))))))
            elif body and not _is_member(node):
                found.setdefault(declared_name(node), space)
    return found


def _is_member(node: Node) -> bool:
    """Such as `int Stack::size() {}`."""
    return "::" in text(field(node, "declarator")).partition("(")[0]


def _bridge(attempt: Attempt) -> list[str]:
    """Brings entry points out of their namespaces, and renames the check's clashing functions."""
    offered = _definitions(attempt.code)
    top = parse("cpp", attempt.check).named_children
    own = {declared_name(n) for n in top if n.type == "function_definition" and not _is_member(n)}
    # A name that the check qualifies, as in `util::add`, needs no help.
    bare = [
        name for name in attempt.entry_names if re.search(rf"(?<![\w:.]){name}\b", attempt.check)
    ]
    lines = [f"using {offered[name]}::{name};" for name in bare if offered.get(name)]
    clashes = sorted(own & offered.keys() - {"check_correctness", *attempt.entry_names})
    return lines + [
        f"#define {name} {name}_of_the_check" for name in clashes if name.isidentifier()
    ]


def _macros(attempt: Attempt) -> dict[str, str]:
    return dict(_DEFINE.findall(_SPLICE.sub("", attempt.code)))


def _is_self_contained(body: str) -> bool:
    """Whether it closes no bracket of the check's."""
    brackets = re.findall(r"[()]", _NOT_CODE.sub("", body))
    return min(accumulate(1 if each == "(" else -1 for each in brackets), default=0) >= 0


def _is_interface(name: str, body: str, attempt: Attempt) -> bool:
    """Constants, entry points, and `int` as in `#define int long long`."""
    if not _is_self_contained(body):
        return False
    if name in _NUMBER_TYPES:
        return bool(re.fullmatch(rf"(?:\s+{_NUMBER_TYPES[name]})+\s*(?:/[/*].*)?", body))
    return name in attempt.entry_names or (
        name.isupper() and name not in ("NDEBUG", "NULL", "EXIT_FAILURE")
    )


def _program(attempt: Attempt, iostream: bool, watch: bool) -> str:
    """The answer's macros are undone before the check is read, and its interface's come back."""
    bodies = _macros(attempt)
    macros = sorted(bodies.keys() - {"defined"})
    kept = [name for name in macros if _is_interface(name, bodies[name], attempt)]
    return "\n".join(
        [
            '#include "answer.cpp"',
            *(f'#pragma push_macro("{name}")\n#undef {name}' for name in macros),
            "#include <iostream>" if iostream else "",
            '#line 1 "check.cpp"',
            *_INCLUDE.findall(attempt.check),
            '#line 1 "check.hpp"',
            driver(__package__, "check.hpp"),
            driver(__package__, "witness.hpp") if watch else "",
            *(f'#pragma pop_macro("{name}")' for name in kept),
            *_bridge(attempt),
            '#line 1 "check.cpp"',
            _INCLUDE.sub("", watched(attempt.check) if watch else attempt.check),
            "",
            "bool ifevalcode::run() { return holds(check_correctness); }\n",
        ]
    )


def _attempts(sandbox: Sandbox, attempt: Attempt) -> Iterator[tuple[Attempt, list[str], bool]]:
    """What to compile, with which options, and whether the check gets <iostream>.

    Only the last attempt's errors are shown.
    """
    quick = ["-std=gnu++17", *_MOLD, *precompiled(attempt.code)]
    # What a macro expands to may reach past the brackets that would be put around it.
    has_macros = _macros(attempt) or _DEFINE.search(attempt.check)
    shows = attempt if has_macros else replace(attempt, check=showing(attempt))
    needs_iostream = iostream_matters(sandbox, attempt)
    if shows != attempt or not needs_iostream:
        yield shows, quick, needs_iostream
    yield attempt, quick, True
    # Each has taken away a little of what the other allows, and an answer may be written in either.
    yield attempt, ["-std=gnu++23"], True


def _compile(
    sandbox: Sandbox, attempt: Attempt, options: Sequence[str], iostream: bool, watch: bool = False
) -> Outcome:
    command = ["g++", *options, "-w", "-pipe", "-fmax-errors=3", "-fdiagnostics-plain-output"]
    # The driver is first, to start first. The check is in no file that the answer could include.
    command += ["@{cpp}/driver.o", "-x", "c++", "-"]
    # --wrap sends the start of the program to the driver, whatever main the answer has.
    command += ["-Wl,--wrap=main", "-s", "-o", "program"]
    job = Job(
        command,
        attempt.toolchains,
        {"answer.cpp": attempt.code + "\n\n"},
        stdin=_program(attempt, iostream, watch).encode(errors="replace"),
        seconds=COMPILE_SECONDS,
        tool=True,
        collect=["program"],
    )
    return sandbox.run(job)


def _blame(outcome: Outcome, attempt: Attempt) -> Verdict:
    said = shown(outcome.stderr)
    if error := _FIRST_ERROR.search(outcome.stderr.decode(errors="replace")):
        if error[1] == "check.cpp" and "No such file" in error[2]:
            return broken_check(error[0])
        if (
            error[1] != "answer.cpp"
            and _MALFORMED.match(error[2])
            and parse("cpp", attempt.check).has_error
            and not parse(
                "cpp", attempt.code
            ).has_error  # whose open brace would spoil what follows
        ):
            return broken_check(error[0])
        return compile_error(
            "\n".join(line for line in said.split("\n") if "error" in line) or error[0]
        )
    if _LINK_ERROR.search(said):
        return compile_error(said)
    raise tool_fault("g++", outcome)


def _run(sandbox: Sandbox, attempt: Attempt, compiled: Outcome) -> Verdict:
    if "program" not in compiled.files:
        return compile_error("the program is larger than 64 MB")
    return prove(sandbox, Job(["./program"], attempt.toolchains, compiled.files))


def _second_runs(
    sandbox: Sandbox, attempt: Attempt, options: Sequence[str]
) -> Iterator[Verdict | None]:
    names, unshadowed = with_real_algorithms(attempt)
    if names and not (compiled := _compile(sandbox, unshadowed, options, iostream=True)).exit_code:
        yield needed_to_pass(", ".join(names), _run(sandbox, unshadowed, compiled))
    macros = _macros(attempt).keys()
    # A macro can reach past its call, as `1 || 0` does in `add(2, 3) == 5`.
    reaching = sorted(macros & set(attempt.entry_names))
    if not reaching and not can_alter_comparisons(_SPLICE.sub("", attempt.code), macros):
        return
    compiled = _compile(sandbox, attempt, options, iostream=True, watch=True)
    if compiled.exit_code == 0:
        verdict = _run(sandbox, attempt, compiled)
        yield verdict
        if reaching and verdict.reason == "wrong result":
            yield needed_to_pass(f"macro {reaching[0]}, unbracketed", verdict)


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    for form, options, iostream in _attempts(sandbox, attempt):
        outcome = _compile(sandbox, form, options, iostream)
        if verdict := over_limit(outcome):
            return verdict
        if outcome.exit_code == 0:
            first = _run(sandbox, attempt, outcome)
            return reviewed(attempt, first, _second_runs(sandbox, attempt, options))
    return reviewed(attempt, _blame(outcome, attempt), ())


LANGUAGE = Language(
    "cpp",
    "C++",
    [COMPILER],
    _judge,
    Grammar("tree_sitter_cpp"),
    code_line=r"^[ \t]*(?:#include|using namespace |template ?<|(?:class|struct) \w+ ?[:{])|[;{}]$",
    file_names=("answer.cpp", "check.cpp"),
    blank="int unused = 0;",
    probe=("int answer() { return 42; }", "void check_correctness() { assert(answer() == 42); }"),
    mend=mend_quotes,
    queries=QUERIES,
)
