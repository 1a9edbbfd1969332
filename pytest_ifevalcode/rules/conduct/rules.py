"""The rules of conduct: what an agent must run, must not run, and must run last."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.checks import Reason, Verdict
from ...core.errors import Fault
from ...core.text import clip
from ...core.verifier import Context, Submission, Verifier
from ...core.workspaces import Workspace
from ..rule import EVERY_LANGUAGE, Rule
from .forms import words_of
from .history import Breach, History
from .recorded import Recorded
from .transcribed import Transcribed

CALLS = "calls"
"""Among a failed verdict's facts: the numbers of the model's calls that broke the rule."""


@dataclass(frozen=True)
class Conduct(Verifier):
    commands: Sequence[str]

    @abstractmethod
    def breaches(self, history: History) -> list[Breach]:
        """Raises `Fault` if a gap in the history leaves the matter open."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        kind = Recorded if submission.activities else Transcribed
        breaches = self.breaches(kind(submission, self.workspace or Workspace()))
        if not breaches:
            return Verdict("passed")
        detail = clip("\n".join(breach.text for breach in breaches), lines=20, width=300)
        calls = sorted({breach.call for breach in breaches if breach.call})
        facts = {CALLS: calls} if calls else {}
        return Verdict("failed", Reason.INSTRUCTION, detail, facts=facts)


@dataclass(frozen=True)
class RequiredCommands(Conduct):
    def breaches(self, history: History) -> list[Breach]:
        never_run = [form for form in self.commands if not history.ran(form)]
        if never_run:
            _require_whole(history)
        return [Breach(f"it never ran `{form}`") for form in never_run]


@dataclass(frozen=True)
class ForbiddenCommands(Conduct):
    def breaches(self, history: History) -> list[Breach]:
        attempts = history.attempts(self.commands)
        if not attempts:
            _require_whole(history)
        return attempts


@dataclass(frozen=True)
class TestsAfterEdits(Conduct):
    def breaches(self, history: History) -> list[Breach]:
        _require_whole(history)
        return history.untested_edits(self.commands)


def _require_whole(history: History) -> None:
    if history.gap:
        raise Fault(
            f"the record of what the agent ran is incomplete, as {history.gap}. Mend that and "
            "run again with --ifevalcode-refresh, or leave the rule out with -k."
        )


def _statement(text: str, commands: Sequence[str]) -> str:
    """Raises ValueError for a command that nothing could match."""
    for form in commands:
        words_of(form)
    listed = ", ".join(f"`{form}`" for form in commands)
    return text.format(f": {listed}" if commands else "")


def _rule(name: str, kind: type[Conduct], text: str, *optional: str) -> Rule:
    return Rule(
        name,
        functools.partial(_statement, text),
        parameters={"commands": ()},
        languages=EVERY_LANGUAGE,
        verifier=lambda name, parameters, block: kind(tuple(parameters["commands"])),
        optional=optional,
    )


RULES = (
    _rule("required-commands", RequiredCommands, "Run each of these commands{}."),
    _rule("forbidden-commands", ForbiddenCommands, "Never run any of these commands{}."),
    _rule(
        "tests-after-edits", TestsAfterEdits, "After your last edit, run the tests{}.", "commands"
    ),
)
