"""Runs an instruction check in IFEvalCode's form: a Python function of the reply's text."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from ..core.checks import Verdict
from ..core.jobs import Job, Sandbox, Toolchain
from ..core.verifier import Context, Submission, Verifier
from ..languages import javascript, python
from ..languages.extraction import find_code
from ..languages.proof import broken_check, prove
from ..languages.quoting import quote_locations
from ..rules.verdicts import NO_CODE, require_sound

_LIBRARY = re.compile(rf"\b(?:{'|'.join(python.LIBRARY_MODULES)})\b")
# A way to say no: any `return` counts, but for one of True or of nothing.
_OBJECTION = re.compile(r"assert|raise|exit|return\b(?! *(?:True|None|$))", re.MULTILINE)


@dataclass(frozen=True)
class InstructionScript(Verifier):
    source: str
    packages: Sequence[str] = field(default=(), compare=False)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        code = find_code(submission.text, self.language, self.entry_points)
        verdict = judge_instruction(context.sandbox, submission.text, self.source, self.packages)
        return NO_CODE if code is None and verdict.status != "error" else verdict

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return instruction_toolchains(self.source, self.packages)

    def probe(self, context: Context) -> None:
        script = "def check_instruction(response):\n    assert response == 'right'\n"
        require_sound(
            "the runner of instruction checks",
            lambda reply: judge_instruction(context.sandbox, reply, script),
            "right",
            "wrong",
        )

    @property
    def probed_as(self) -> Hashable:
        return type(self)

    def flaws(self) -> Iterator[str]:
        source = re.sub(r"(?m)^\s*#.*", "", self.source)
        # Matches the function's header as far as its first parameter.
        header = re.search(r"def check_instruction\(\s*(?P<parameter>\w+)", source)
        if not header:
            return
        body = source[header.end() :]
        if not _OBJECTION.search(source):
            yield "it never asserts, raises or returns false, so any answer passes"
        elif not re.search(rf"\b{header['parameter']}\b", body):
            yield "it never looks at the reply, so every answer gets the same verdict"


def instruction_toolchains(checker: str, packages: Sequence[str] = ()) -> Sequence[Toolchain]:
    """Return what the checker needs besides the standard library, which is mostly nothing."""
    toolchains: list[Toolchain] = []
    if packages or _LIBRARY.search(checker):
        toolchains += python.libraries(packages)
    if "execjs" in checker:
        toolchains += javascript.LANGUAGE.toolchains
    return toolchains


def judge_instruction(
    sandbox: Sandbox, reply: str, checker: str, packages: Sequence[str] = ()
) -> Verdict:
    if not checker.strip():
        return broken_check("the instruction check is empty")
    checker = python.LANGUAGE.mend(checker)
    job = Job(
        ["python", "-c", python.driver_source("instruction.py")],
        instruction_toolchains(checker, packages),
        {"check.py": checker, "reply.md": reply},
    )
    return quote_locations(prove(sandbox, job, "instruction"), {"check.py": checker})
