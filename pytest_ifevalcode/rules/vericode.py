"""VeriCode: the 30 verifiable instructions of SWE-IF (arXiv 2510.07315), in our own words."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.checks import Verdict
from ..core.jobs import Job, Sandbox, Toolchain
from ..core.text import fence_code
from ..core.verifier import Context, Submission
from ..languages.proof import driver, tool_fault
from .edit import Edit
from .findings import Finding
from .ruff import config_selecting, run_ruff
from .rule import Answer, Rule
from .verdicts import require_sound
from .verifier import FilesVerifier, find_in_files

# VeriCode is defined on this release. Later ones have dropped some of its rules.
RUFF = Toolchain("ruff", pip=("ruff==0.11.13",), environment=(("LD_LIBRARY_PATH", "@{base}/lib"),))

_CONVENTIONS = {"convention": ("pep257", "google", "numpy")}
_PREVIEW = {"RUF059", "PLR1702", "PLR0914", "PLR0916"}
_BETWEEN_BLOCKS = re.compile(r"```\s*```json\b")
_FENCE = re.compile(r"^```", re.MULTILINE)


def _read_as_python(answer: Answer, text: str, *options: str) -> list[Finding]:
    """Parse in the sandbox, as what parses differs between the Pythons that users have."""
    command = ["python", "-c", driver(__package__, "python_form.py"), *options]
    outcome = answer.sandbox.run(Job(command, stdin=text, tool=True, kept_output=100_000))
    if outcome.exit_code or not outcome.stdout:
        raise tool_fault("Python's parser", outcome)
    return [Finding(message, line) for message, line in json.loads(outcome.stdout)]


def _only_code(answer: Answer) -> Iterator[str]:
    for finding in _read_as_python(answer, answer.reply):
        yield f"at line {finding.line} of the reply, {finding.message}"


def _find_comments(answer: Answer) -> list[Finding]:
    return _read_as_python(answer, answer.code, "comments")


def _json_summary(answer: Answer) -> Iterator[str]:
    reply = answer.reply.strip()
    python_block, *json_blocks = _BETWEEN_BLOCKS.split(reply.removesuffix("```"))
    if not reply.startswith("```python"):
        yield "the reply does not start with a python block"
    elif len(json_blocks) != 1 or len(_FENCE.findall(python_block)) > 1:
        yield "the python block is not followed at once by one json block"
    elif not reply.endswith("```"):
        yield "the reply does not end with the json block"
    else:
        try:
            json.loads(json_blocks[0], parse_int=float, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            yield f"the json block does not parse: {error}"


def _refuse(constant: str) -> None:
    raise ValueError(f"JSON has no {constant}")


def _ruff(
    id: str, name: str, codes: str, statement: str, setting: str = "", **parameters: Any
) -> Rule:
    """Make an instruction that Ruff checks. Its parameter, if any, is the value of `setting`."""

    def verify(answer: Answer, **values: Any) -> list[Finding]:
        pyproject = config_selecting(codes, preview=codes in _PREVIEW)
        for value in values.values():
            pyproject += f"{setting} = {json.dumps(value)}\n"
        return run_ruff(RUFF, answer, pyproject)

    choices = _CONVENTIONS if "convention" in parameters else {}
    return Rule(
        name, statement, verify, parameters, ["python"], choices, aliases=[id], toolchains=[RUFF]
    )


def _form(
    id: str, name: str, verify: Callable[[Answer], Iterable[Finding | str]], statement: str
) -> Rule:
    """Make one of the three instructions on the reply's form, which do not use Ruff."""
    reads_reply = verify is not _find_comments
    return Rule(
        name, statement, verify, languages=["python"], aliases=[id], only_blocks=reads_reply
    )


# fmt: off
RULES = [
    _ruff("style_1", "pep8", "E,W",
          "Follow PEP 8, with lines of at most 88 characters and no trailing whitespace."),
    _ruff("style_2", "sorted-imports", "I",
          "Order and lay out the imports as isort does: the standard library, a blank line, then "
          "other libraries, each part sorted."),
    _ruff("style_3", "line-length", "E501",
          "Keep every line to {line_length} characters or fewer.",
          "line-length", line_length=79),
    _ruff("style_4", "trailing-commas", "COM812",
          "Where a call, a signature or a collection closes on a line of its own, put a comma "
          "after its last item."),
    _ruff("style_5", "double-quotes", "Q",
          "Write strings and docstrings in double quotes, unless single ones save an escape."),
    _ruff("style_6", "lowercase-locals", "N806",
          "Give the variables inside functions lower-case names."),
    _ruff("style_7", "no-redundant-open-mode", "UP015",
          'Do not pass open() a mode that is its default, such as "r" or "rt".'),
    _ruff("style_8", "no-magic-comparisons", "PLR2004",
          "Compare with named constants, not with bare numbers other than 0 and 1."),
    _ruff("style_9", "no-unused-unpacking", "RUF059",
          "When you unpack, use every variable or start its name with an underscore."),
    _ruff("logic_1", "pyflakes", "F",
          "Leave nothing for Pyflakes to report, such as an unused import or variable, a "
          "redefinition or an undefined name."),
    _ruff("logic_2", "max-nested-blocks", "PLR1702",
          "Inside a function, nest blocks (if, for, while, try, with) at most "
          "{max_nested_blocks} deep.",
          "lint.pylint.max-nested-blocks", max_nested_blocks=1),
    _ruff("logic_3", "max-branches", "PLR0912",
          "Keep the number of branches in each function to {max_branches} or fewer. Each if, "
          "elif, else, loop, except and the like is one.",
          "lint.pylint.max-branches", max_branches=2),
    _ruff("logic_4", "max-statements", "PLR0915",
          "Keep the number of statements in each function to {max_statements} or fewer.",
          "lint.pylint.max-statements", max_statements=6),
    _ruff("logic_5", "max-locals", "PLR0914",
          "Keep the number of local variables in each function to {max_locals} or fewer.",
          "lint.pylint.max-locals", max_locals=2),
    _ruff("logic_6", "no-redundant-control-flow", "RET504,RET505,RET506,RET507,RET508",
          "Write no else or elif after a return, raise, continue or break, and do not assign a "
          "variable only to return it."),
    _ruff("logic_7", "max-complexity", "C901",
          "Keep the cyclomatic complexity of each function to {max_complexity} or less.",
          "lint.mccabe.max-complexity", max_complexity=2),
    _ruff("logic_8", "comprehensions", "PERF401,PERF402,PERF403",
          "Build lists and dictionaries with comprehensions or copies, not with loops that only "
          "fill them."),
    _ruff("logic_9", "max-boolean-expressions", "PLR0916",
          "Keep the number of operands that 'and' and 'or' join in the condition of an if or elif "
          "to {max_bool_expr} or fewer.",
          "lint.pylint.max-bool-expr", max_bool_expr=1),
    _ruff("doc_1", "type-annotations",
          "ANN001,ANN002,ANN003,ANN201,ANN202,ANN204,ANN205,ANN206,ANN401",
          "Annotate the parameters and the return type of every function, and not with Any."),
    _ruff("doc_2", "doc-line-length", "W505",
          "Keep the lines of docstrings and comments to {line_length} characters or fewer.",
          "lint.pycodestyle.max-doc-length", line_length=72),
    _ruff("doc_3", "docstring-convention", "D",
          "Give the module and every public class and function a docstring that follows the "
          "{convention} convention.",
          "lint.pydocstyle.convention", convention="pep257"),
    _form("doc_4", "only-code", _only_code,
          "Reply with Python code and nothing else: no explanation and no Markdown fences."),
    _form("doc_5", "no-comments-or-docstrings", _find_comments,
          "Write no comments and no docstrings."),
    _form("doc_6", "json-summary", _json_summary,
          "Reply with two fenced blocks and no other text: the code in a python block, then a "
          "summary of it in a json block."),
    _ruff("error_1", "raise-from", "B904",
          "When you raise a new exception inside an except block, chain it with 'from'."),
    _ruff("error_2", "no-literal-error-messages", "EM101,EM102,EM103",
          "Put an exception's message in a variable first: pass no string literal, f-string or "
          "format() call to what you raise."),
    _ruff("error_3", "os-error", "UP024",
          "Use OSError, not an alias of it such as IOError, EnvironmentError or socket.error."),
    _ruff("error_4", "no-long-error-messages", "TRY003",
          "Define a message of more than one word in the exception's class, not where you raise."),
    _ruff("library_1", "pathlib", "PTH",
          "Handle paths and files with pathlib, not with os, os.path, glob or the built-in open."),
    _ruff("library_2", "idiomatic-pandas", "PD901,PD002,PD011",
          "With pandas, name no variable df, do not pass inplace=True, and use .to_numpy() and "
          "not .values."),
]
# fmt: on
BY_ID = {rule.aliases[0]: rule for rule in RULES}


@dataclass(frozen=True)
class VeriCodeInstruction(FilesVerifier):
    """One of these instructions as SWE-IF asks for it."""

    id: str
    parameters: Mapping[str, Any]

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        assert edit.block is not None
        # A reply cannot be blamed for lacking a last line break: providers remove it.
        edit = replace(edit, block=edit.block.removesuffix("\n") + "\n")
        task = Answer("python", edit.reply, "", sandbox)
        return find_in_files(BY_ID[self.id], self.parameters, task, edit)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return BY_ID[self.id].toolchains

    def probe(self, context: Context) -> None:
        pyflakes = VeriCodeInstruction("logic_1", {})

        def judge(code: str) -> Verdict:
            return pyflakes.verify(Submission(fence_code(code, "python")), context)

        require_sound("Ruff", judge, right="x = 1\n", wrong="x = y\n")
