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
from ..edit import matcher
from ..rule import EVERY_LANGUAGE, Rule
from .history import Breach, History
from .patterns import words_of
from .recorded import RecordedHistory
from .transcribed import TranscribedHistory

CALLS = "calls"
"""Among a failed verdict's facts: the numbers of the model's calls that broke the rule."""


@dataclass(frozen=True)
class Conduct(Verifier):
    """Judges by the sandbox's record, or by the tool calls where none was kept."""

    commands: Sequence[str]

    @abstractmethod
    def breaches(self, history: History) -> list[Breach]:
        """List the rule's breaches. Raises `Fault` if a gap in the history leaves that open."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        history_class = RecordedHistory if submission.activities else TranscribedHistory
        history = history_class(submission, self.workspace or Workspace())
        return _verdict(self.breaches(history))


@dataclass(frozen=True)
class RequiredCommands(Conduct):
    def breaches(self, history: History) -> list[Breach]:
        never_run = [pattern for pattern in self.commands if not history.ran(pattern)]
        if never_run:
            _require_whole(history)
        return [Breach(f"it never ran `{pattern}`") for pattern in never_run]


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


@dataclass(frozen=True)
class NoDirectCommands(Verifier):
    """Reads only the tool calls, as a script may run these commands. So does `NoHandEdits`."""

    commands: Sequence[str]

    def verify(self, submission: Submission, context: Context) -> Verdict:
        transcribed = TranscribedHistory(submission, self.workspace or Workspace())
        return _verdict(transcribed.attempts(self.commands))


@dataclass(frozen=True)
class NoHandEdits(Verifier):
    paths: Sequence[str]

    def verify(self, submission: Submission, context: Context) -> Verdict:
        transcribed = TranscribedHistory(submission, self.workspace or Workspace())
        is_generated = matcher(self.paths)
        changed = [path for path in submission.files if is_generated(path)]
        return _verdict(transcribed.hand_edits(changed))


def _verdict(breaches: Sequence[Breach]) -> Verdict:
    if not breaches:
        return Verdict("passed")
    detail = clip("\n".join(breach.text for breach in breaches), lines=20, width=300)
    calls = sorted({breach.call for breach in breaches if breach.call})
    facts = {CALLS: calls} if calls else {}
    return Verdict("failed", Reason.INSTRUCTION, detail, facts=facts)


def _require_whole(history: History) -> None:
    if history.gap:
        raise Fault(
            f"the record of what the agent ran is incomplete, as {history.gap}. Mend that and "
            "run again with --ifevalcode-refresh, or leave the rule out with -k."
        )


def _statement(text: str, commands: Sequence[str]) -> str:
    """Word a rule about commands. Raises ValueError for one that nothing could match."""
    for pattern in commands:
        words_of(pattern)
    command_list = ", ".join(f"`{pattern}`" for pattern in commands)
    return text.format(f": {command_list}" if commands else "")


def _against_hand_edits(paths: Sequence[str]) -> str:
    """Word the rule against edits by hand. Raises ValueError for an invalid glob."""
    matcher(paths)
    return f"Never edit these files by hand, though a program may write them: {', '.join(paths)}."


def _rule(
    name: str, kind: type[Conduct | NoDirectCommands], text: str, *, optional: Sequence[str] = ()
) -> Rule:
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
        "tests-after-edits",
        TestsAfterEdits,
        "After your last edit, run the tests{}.",
        optional=["commands"],
    ),
    _rule("no-direct-commands", NoDirectCommands, "Run these only through a script{}."),
    Rule(
        "no-hand-edits",
        _against_hand_edits,
        parameters={"paths": ()},
        languages=EVERY_LANGUAGE,
        verifier=lambda name, parameters, block: NoHandEdits(tuple(parameters["paths"])),
        only_edits=True,
    ),
)
