"""TypeScript: two modules, type-checked together without `strict`, then run as JavaScript is."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping

from ...core.checks import Verdict
from ...core.jobs import Job, Outcome, Sandbox
from ...core.places import Place
from .. import javascript
from ..base import COMPILE_SECONDS, Attempt, Grammar
from ..locating import moved
from ..proof import broken_check, compile_error, driver, over_limit, shown, tool_fault
from ..syntax import field, parse, text
from .queries import QUERIES
from .source_maps import source_line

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
# The guard goes by the words in the check.
_MAP_COMMENT = re.compile(rb"//# sourceMappingURL=\w+\.js\.map\s*\Z")
_CHECK_ERROR = re.compile(r"^check\.ts\(.*error TS(1\d{3}|2307|2882):.*", re.MULTILINE)
# Older compilers let such an import be called, and checks were written for those.
_NAMESPACE_IMPORT = re.compile(r"""import \* as (\w+)(?= from ['"](?:node:)?assert\b)""")


def _lifted(attempt: Attempt) -> str:
    """Aliases that bring the entry points out of the answer's namespaces."""
    hidden = set(attempt.entry_names) - javascript.top_level_names("typescript", attempt.code)
    aliases: dict[str, str] = {}
    for statement in parse("typescript", attempt.code).named_children:
        for node in statement.named_children:
            if node.type == "internal_module" and (body := field(node, "body")):
                exports = (each for each in body.named_children if each.type == "export_statement")
                members = javascript.top_level_names("typescript", "\n".join(map(text, exports)))
                aliases |= dict.fromkeys(sorted(hidden & members), text(field(node, "name")))
    return "".join(f"\nimport {name} = {space}.{name};" for name, space in aliases.items())


def _link(names: set[str], module: str) -> tuple[str, str]:
    """An export of these names for `module`, and the import for the other."""
    exports = ", ".join(f"{name} as {module}${name}" for name in sorted(names))
    imports = ", ".join(f"{module}${name} as {name}" for name in sorted(names))
    return f"\nexport {{ {exports} }};", f'\nimport {{ {imports} }} from "./{module}.js";'


def _modules(attempt: Attempt) -> dict[str, str]:
    check = _NAMESPACE_IMPORT.sub(r"import \1", attempt.check)
    check = javascript.with_assert("typescript", check, 'import assert from "assert"; ')
    # `export =` allows no other export beside it, and what it exports is declared anyway.
    answer = re.sub(r"(?m)^export =", "void", attempt.code) + _lifted(attempt)
    offered = javascript.top_level_names("typescript", answer)
    own = javascript.top_level_names("typescript", check) | (
        javascript.RESERVED - set(attempt.entry_names)
    )
    offer, take = _link(offered & set(re.findall(r"[\w$]+", check)) - own, "answer")
    # The task's own types may be defined by the check alone.
    types = set(_TYPE.findall(attempt.check)) - offered - set(attempt.entry_names)
    lend, borrow = _link(types, "check")
    return {"answer.ts": answer + offer + borrow, "check.ts": check + lend + take}


def _compile(sandbox: Sandbox, attempt: Attempt, *options: str) -> Outcome:
    modules = _modules(attempt)
    command = ["tsc", *_OPTIONS.split(), *options, *modules]
    files = {**modules, "console.d.ts": driver(__package__, "console.d.ts")}
    collect = [*_COMPILED, *(f"{name}.map" for name in _COMPILED)]
    return sandbox.run(
        Job(command, attempt.toolchains, files, seconds=COMPILE_SECONDS, tool=True, collect=collect)
    )


def _build(sandbox: Sandbox, attempt: Attempt) -> Outcome:
    if not _MEETS_NODE.search(f"{attempt.code}\n{attempt.check}"):
        outcome = _compile(sandbox, attempt, "console.d.ts")
        if outcome.exit_code == 0 or outcome.exceeded:
            return outcome
    outcome = _compile(sandbox, attempt, *_NODE_TYPES)
    if more := [
        option
        for error, options in _SECOND_TRIES.items()
        if re.search(error, outcome.stdout)
        for option in options
    ]:
        return _compile(sandbox, attempt, *_NODE_TYPES, *more)
    return outcome


def _run(sandbox: Sandbox, attempt: Attempt, built: Mapping[str, bytes]) -> Verdict:
    def in_source(place: Place) -> Place:
        if place.file not in _COMPILED:
            return place
        line = source_line(built[f"{place.file}.map"], place.line)
        return Place(place.file.replace(".js", ".ts"), line)

    # The answer is loaded before the check. The driver hands it the borrowed classes later.
    files = {name: _MAP_COMMENT.sub(b"", _BORROWED.sub(b"", built[name])) for name in _COMPILED}
    return moved(javascript.run(sandbox, attempt, files, "module"), in_source)


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    outcome = _build(sandbox, attempt)
    if verdict := over_limit(outcome):
        return verdict
    if outcome.exit_code == 0:
        return _run(sandbox, attempt, outcome.files)
    said = shown(outcome.stdout)
    error = _CHECK_ERROR.search(said)
    if error and (error[1].startswith("2") or parse("typescript", attempt.check).has_error):
        return broken_check(error[0])
    if re.search(r"^(?:answer|check)\.ts\(", said, re.MULTILINE):
        return compile_error(said)
    raise tool_fault("tsc", outcome)


LANGUAGE = dataclasses.replace(
    javascript.LANGUAGE,
    name="typescript",
    title="TypeScript",
    judge=_judge,
    # No one grammar reads both JSX and a cast such as `<T>x`.
    grammar=Grammar("tree_sitter_typescript", "language_typescript", ("language_tsx", "</|/>")),
    file_names=("answer.ts", "check.ts"),
    queries=QUERIES,
    fence_tags=["tsx"],
)
