"""What the rules ask about an agent's work, whichever evidence there is for it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...core.steps import Step
from ...core.text import clip
from .launching import Words, program_name

NEVER_RAN_THE_TESTS = "it never ran the tests"


@dataclass(frozen=True)
class Breach:
    """One way in which an agent broke a rule of conduct."""

    text: str
    call: int = 0
    """The model's call that caused it, counted from 1. It is 0 for something left undone."""


class History(Protocol):
    """What an agent did, as `RecordedHistory` or `TranscribedHistory` tells it."""

    gap: str
    """Why something may be missing from it. It is empty if nothing is."""

    def ran(self, pattern: str) -> bool:
        """Tell whether the model had this command run."""

    def attempts(self, patterns: Sequence[str]) -> list[Breach]:
        """Return each time that the model ran one of these commands, or tried to."""

    def untested_edits(self, patterns: Sequence[str]) -> list[Breach]:
        """Return the edits after the last of these commands, or of the usual test runners."""


def numbered_answers(transcript: Sequence[Step], first: int = 1) -> Iterator[tuple[int, Step]]:
    """Yield the model's answers with the numbers by which reports name its calls."""
    answers = [step for step in transcript if step.role == "assistant"]
    return enumerate(answers, first)


def describe_command(call: int, words: Words) -> str:
    """Name a command in a verdict, as in `call 2: git push -f`."""
    command = clip(shlex.join([program_name(words[0]), *words[1:]]), lines=1)
    return f"call {call}: {command}" if call else command
