"""VeriCode: the 30 verifiable instructions of SWE-IF (arXiv 2510.07315), in our own words."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.checks import Verdict
from ..core.jobs import Toolchain
from ..core.verifier import Context, Submission, Verifier
from ..languages.extraction import find_code
from . import reply_form
from .findings import Finding
from .ruff import RUFF, find
from .rule import Answer, Rule, judge_rule
from .verdicts import require_sound

_CONVENTIONS = {"convention": ("pep257", "google", "numpy")}
_PREVIEW = {"RUF059", "PLR1702", "PLR0914", "PLR0916"}


def _ruff(id: str, name: str, codes: str, statement: str, setting: str = "", **one: Any) -> Rule:
    """Its one parameter, if it has one, is the value of Ruff's `setting`."""

    def verify(answer: Answer, **given: Any) -> list[Finding]:
        options = ["--isolated", f"--select={codes}", *["--preview"] * (codes in _PREVIEW)]
        options += [f"--config={setting}={json.dumps(value)}" for value in given.values()]
        return find(answer, options)

    choices = _CONVENTIONS if "convention" in one else {}
    return Rule(name, statement, verify, one, ["python"], choices, [id], [RUFF])


def _form(
    id: str, name: str, verify: Callable[[Answer], Iterable[Finding | str]], statement: str
) -> Rule:
    return Rule(
        name,
        statement,
        verify,
        languages=["python"],
        aliases=[id],
        only_blocks=verify is not reply_form.uncommented,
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
    _form("doc_4", "only-code", reply_form.only_code,
          "Reply with Python code and nothing else: no explanation and no Markdown fences."),
    _form("doc_5", "no-comments-or-docstrings", reply_form.uncommented,
          "Write no comments and no docstrings."),
    _form("doc_6", "json-summary", reply_form.json_summary,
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
class VeriCodeInstruction(Verifier):
    """One of these as SWE-IF asks for it."""

    id: str
    parameters: Mapping[str, Any]

    def verify(self, submission: Submission, context: Context) -> Verdict:
        reply = submission.text
        code = find_code(reply, "python", self.entry_points)
        # A reply cannot be blamed for lacking a last line break: providers remove it.
        code = code and code.removesuffix("\n") + "\n"
        return judge_rule(BY_ID[self.id], self.parameters, "python", reply, code, context.sandbox)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return BY_ID[self.id].toolchains

    def probe(self, context: Context) -> None:
        require_sound(
            "Ruff",
            lambda code: judge_rule(BY_ID["logic_1"], {}, "python", code, code, context.sandbox),
            "x = 1\n",
            "x = y\n",
        )
