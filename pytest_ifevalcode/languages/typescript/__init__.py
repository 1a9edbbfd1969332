"""TypeScript: two modules, type-checked together without `strict`, then run as JavaScript is."""

import dataclasses
import json
import re
import string
from collections.abc import Iterator, Mapping

from ...core.checks import Verdict
from ...core.jobs import Job, Outcome, Sandbox
from ...core.locations import Location
from ..base import COMPILE_SECONDS, Attempt
from ..javascript import LANGUAGE as JAVASCRIPT
from ..javascript import RESERVED, run, top_level_names, with_assert
from ..proof import (
    broken_check,
    compile_error,
    decode_output,
    driver,
    move_locations,
    over_limit,
    tool_fault,
)
from ..syntax import children_of, field, parse, text
from .queries import QUERIES

_OPTIONS = (
    "--strict false --target es2023 --lib esnext --module preserve --useDefineForClassFields false "
    "--skipLibCheck --noEmitOnError --pretty false --singleThreaded --sourceMap"
)
_NODE_TYPES = ("--types", "node", "--typeRoots", "@{node}/node_modules/@types")
# Code that is likely to need them, or that they could find fault with.
_MEETS_NODE = re.compile(
    r"\b(?:import|require|process|setTimeout|declare|globalThis|typeof console|\w+Constructor)\b"
    r"|(?<!\.)\bassert[.(]|@ts-|///"
)
# Options that are tried only after certain errors, as each is slow or refuses other code.
_SECOND_TRIES = {
    rb"error TS(?:1206|123[89]|124[01]|127[01]):": ("--experimentalDecorators",),
    rb"error TS(?:2304|2552|2584):": ("--lib", "esnext,dom"),  # a name was not found
}
_TYPE = re.compile(r"^(?:export )?(?:class|interface|type) ([A-Z]\w*)", re.MULTILINE)
_BORROWED = re.compile(rb'^import {[^}]*} from "./check.js";$', re.MULTILINE)
_COMPILED = ("answer.js", "check.js")
# This comment is removed, as the guard goes by the words in the check.
_MAP_COMMENT = re.compile(rb"//# sourceMappingURL=\w+\.js\.map\s*\Z")
# The codes from 1000 to 1999 are errors of syntax.
_CHECK_ERROR = re.compile(r"^check\.ts\(.*error TS(?:1\d{3}|(?P<no_module>2307|2882)):.*", re.M)
# Older compilers let such an import be called, and checks were written for those.
_NAMESPACE_IMPORT = re.compile(r"""import \* as (\w+)(?= from ['"](?:node:)?assert\b)""")

_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def _namespace_aliases(attempt: Attempt) -> str:
    """Write the aliases that bring the entry points out of the answer's namespaces."""
    hidden = set(attempt.entry_names) - top_level_names("typescript", attempt.code)
    namespaces: dict[str, str] = {}
    for statement in parse("typescript", attempt.code).named_children:
        for node in statement.named_children:
            if node.type != "internal_module":
                continue
            members = children_of(node, "body")
            exports = [text(member) for member in members if member.type == "export_statement"]
            exported = top_level_names("typescript", "\n".join(exports))
            for name in sorted(hidden & exported):
                namespaces[name] = text(field(node, "name"))
    return "".join(f"\nimport {name} = {space}.{name};" for name, space in namespaces.items())


def _link(names: set[str], module: str) -> tuple[str, str]:
    """Write an export of these names for `module`, and their import for the other module."""
    exports = ", ".join(f"{name} as {module}${name}" for name in sorted(names))
    imports = ", ".join(f"{module}${name} as {name}" for name in sorted(names))
    return f"\nexport {{ {exports} }};", f'\nimport {{ {imports} }} from "./{module}.js";'


def _modules(attempt: Attempt) -> dict[str, str]:
    """Write answer.ts and check.ts, each of which imports what it needs of the other."""
    entry_names = set(attempt.entry_names)
    check = _NAMESPACE_IMPORT.sub(r"import \1", attempt.check)
    check = with_assert("typescript", check, 'import assert from "assert"; ')
    # `export =` allows no other export beside it, and what it exports is declared anyway.
    answer = re.sub(r"(?m)^export =", "void", attempt.code) + _namespace_aliases(attempt)

    offered = top_level_names("typescript", answer)
    mentioned = set(re.findall(r"[\w$]+", check))
    kept_by_check = top_level_names("typescript", check) | (RESERVED - entry_names)
    answer_export, check_import = _link((offered & mentioned) - kept_by_check, "answer")
    # The task's own types may be defined by the check alone.
    types = set(_TYPE.findall(attempt.check)) - offered - entry_names
    check_export, answer_import = _link(types, "check")
    return {
        "answer.ts": answer + answer_export + answer_import,
        "check.ts": check + check_export + check_import,
    }


def _compile(sandbox: Sandbox, attempt: Attempt, *options: str) -> Outcome:
    modules = _modules(attempt)
    command = ["tsc", *_OPTIONS.split(), *options, *modules]
    files = {**modules, "console.d.ts": driver(__package__, "console.d.ts")}
    collect = [*_COMPILED, "answer.js.map", "check.js.map"]
    return sandbox.run(
        Job(command, attempt.toolchains, files, seconds=COMPILE_SECONDS, tool=True, collect=collect)
    )


def _build(sandbox: Sandbox, attempt: Attempt) -> Outcome:
    if not _MEETS_NODE.search(f"{attempt.code}\n{attempt.check}"):
        outcome = _compile(sandbox, attempt, "console.d.ts")
        if outcome.exit_code == 0 or outcome.exceeded:
            return outcome
    outcome = _compile(sandbox, attempt, *_NODE_TYPES)
    more_options: list[str] = []
    for error, options in _SECOND_TRIES.items():
        if re.search(error, outcome.stdout):
            more_options += options
    if more_options:
        return _compile(sandbox, attempt, *_NODE_TYPES, *more_options)
    return outcome


def _run(sandbox: Sandbox, attempt: Attempt, built: Mapping[str, bytes]) -> Verdict:
    def in_source(location: Location) -> Location:
        if location.file not in _COMPILED:
            return location
        line = _source_line(built[f"{location.file}.map"], location.line)
        return Location(location.file.replace(".js", ".ts"), line)

    # The answer is loaded before the check. The driver hands it the borrowed classes later.
    files = {name: _MAP_COMMENT.sub(b"", _BORROWED.sub(b"", built[name])) for name in _COMPILED}
    return move_locations(run(sandbox, attempt, files, "module"), in_source)


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    outcome = _build(sandbox, attempt)
    exceeded = over_limit(outcome)
    if exceeded:
        return exceeded
    if outcome.exit_code == 0:
        return _run(sandbox, attempt, outcome.files)
    messages = decode_output(outcome.stdout)
    error = _CHECK_ERROR.search(messages)
    if error and (error["no_module"] or parse("typescript", attempt.check).has_error):
        return broken_check(error[0])
    if re.search(r"^(?:answer|check)\.ts\(", messages, re.MULTILINE):
        return compile_error(messages)
    raise tool_fault("tsc", outcome)


def _numbers(segment: str) -> Iterator[int]:
    """Decode base64 VLQ: five bits a digit, a sixth for "more follows", and the sign lowest."""
    value = 0
    shift = 0
    for character in segment:
        digit = _DIGITS.index(character)
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = 0
            shift = 0


def _source_line(source_map: bytes, line: int) -> int:
    """Find the TypeScript line behind a line of the JavaScript that was made of it.

    The line's first mapping tells, or else the last mapping before it.
    """
    source_line = 1
    groups = json.loads(source_map)["mappings"].split(";")
    for number, group in enumerate(groups[:line], 1):
        for segment in group.split(","):
            steps = list(_numbers(segment))
            if len(steps) > 2:
                source_line += steps[2]  # after the column and the file
            if steps and number == line:
                return source_line
    return source_line


LANGUAGE = dataclasses.replace(
    JAVASCRIPT,
    name="typescript",
    title="TypeScript",
    judge=_judge,
    file_names=("answer.ts", "check.ts"),
    queries=QUERIES,
    fence_tags=["tsx"],
)
