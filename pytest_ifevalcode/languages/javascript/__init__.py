"""JavaScript: the answer and the check are each a module, CommonJS or ES, as it is written."""

import re
from collections.abc import Mapping

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ..base import Attempt, Language
from ..proof import drivers, prove
from ..syntax import field, parse, text, walk
from .queries import QUERIES

NODE = Toolchain(
    "node",
    conda=("nodejs ==22.22.3",),
    npm=("typescript@7.1.2", "@types/node@22.20.8"),
    setup="""
        # The native compiler, without the Node script that would find it.
        ln -s ../$(echo node_modules/@typescript/typescript-*/lib/tsc) bin/tsc
        # Node's own builds start from a snapshot, and conda-forge's has none.
        touch empty.js
        node --snapshot-blob started.blob --build-snapshot empty.js
    """,
    # The compiler then collects no garbage until it has to.
    environment=(("GOGC", "off"), ("GOMEMLIMIT", "512MiB")),
)
# If the answer defines one of these names, the check still gets the language's own.
RESERVED = frozenset(
    re.findall(
        r"\w+",
        "console process require module exports globalThis eval arguments this null true false "
        "undefined check_correctness Error JSON Math Object Array Number String Promise Boolean "
        "BigInt Reflect RegExp NaN Infinity isNaN isFinite parseInt parseFloat setTimeout "
        "setImmediate queueMicrotask",
    )
)
_NAMES = {"identifier", "type_identifier", "shorthand_property_identifier_pattern"}


def top_level_names(language: str, code: str) -> set[str]:
    """Return the names that a module declares or imports at its top level."""
    names = set()
    pending = list(parse(language, code).named_children)
    for node in pending:
        if node.type in ("import_specifier", "variable_declarator"):
            pattern = field(node, "alias", "name") or node
            names |= {text(part) for part in walk(pattern) if part.type in _NAMES}
        elif node.type in _NAMES and node.parent and "import" in node.parent.type:
            names.add(text(node))
        elif node.type.endswith(("_declaration", "module")) and field(node, "name"):
            names.add(text(field(node, "name")).split(".")[0])
        elif re.search("import|^(export|expression)_statement$|_declaration$", node.type):
            pending += node.named_children
    return names


def with_assert(language: str, check: str, statement: str) -> str:
    """Give the real `assert`, on its first line, to a check that leans on the answer for it."""
    uses_assert = re.search(r"(?<![.\w\"'])assert[.(]", check)
    if uses_assert and "assert" not in top_level_names(language, check):
        return statement + check
    return check


def run(sandbox: Sandbox, attempt: Attempt, files: Mapping[str, str | bytes], kind: str) -> Verdict:
    """Run answer.js and check.js under the driver. TypeScript calls this with what it compiled."""
    files = dict(files)
    files.update(drivers(__package__, "driver.cjs", "guard.cjs", "loader.cjs", "witness.cjs"))
    command = ["node", "--snapshot-blob=@{node}/started.blob", "--no-warnings"]
    command += ["--experimental-vm-modules", "driver.cjs", kind, " ".join(sorted(RESERVED))]
    command += attempt.entry_names
    return prove(sandbox, Job(command, attempt.toolchains, files))


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    check = with_assert("javascript", attempt.check, 'const assert = require("assert"); ')
    return run(sandbox, attempt, {"answer.js": attempt.code, "check.js": check}, "either")


LANGUAGE = Language(
    "javascript",
    "JavaScript",
    [NODE],
    _judge,
    code_line=r"^[ \t]*(?:(?:export|async) )*(?:function\*? ?[\w$]* ?[(<]"
    r"|(?:const|let|var) [\w$]+ ?[=:])|[;{}]$",
    file_names=("answer.js", "check.js"),
    blank="const unused = 0;",
    probe=(
        "function answer() { return 42; }",
        "function check_correctness() { assert.equal(answer(), 42); }",
    ),
    queries=QUERIES,
    fence_tags=["jsx"],
)
