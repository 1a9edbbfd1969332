"""What a transcript shows an agent to have done, in order."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.errors import Fault
from ...core.steps import Step, ToolCall
from ...core.text import clip
from .commands import Command, commands_in
from .forms import has_form


@dataclass(frozen=True)
class Deed:
    """One command of a call to a shell, or a whole call of another tool."""

    answer: int
    """Which of the model's answers asked for it, counted from 1."""
    call: ToolCall
    command: Command | None = None

    def __str__(self) -> str:
        return f"call {self.answer}: {clip(str(self.command or self.call.name), 1)}"

    @property
    def edits(self) -> Sequence[str]:
        return self.command.edits if self.command else self.call.edits

    def tried(self, forms: Sequence[str]) -> bool:
        command = self.command
        return command is not None and any(has_form(command, form) for form in forms)

    def ran(self, forms: Sequence[str]) -> bool:
        """It was tried, and the agent was not told that there is no such program."""
        if not self.command or not self.tried(forms):
            return False
        outer, inner = (re.escape(self.command.forms[n][0]) for n in (0, -1))
        missing = rf"\b{outer}: (command not found|not found|No such file)"
        missing += rf"|: No module named {inner}\b" * (outer != inner)
        return not re.search(missing, self.call.result or "")


def deeds_in(transcript: Sequence[Step]) -> list[Deed]:
    """Raises `Fault` if commands, had there been any, would not show in it."""
    if not transcript:
        raise Fault(
            "this rule reads an agent's transcript, and the reply has none; "
            "use --ifevalcode-agent, or leave the rule out with -k"
        )
    offers = (json.loads(step.text) for step in transcript if step.role == "tools")
    if not (offered := {tool["name"] for offer in offers for tool in offer}):
        raise Fault(
            "this rule reads tool calls, and the agent offered its model no tools; "
            "leave the rule out with -k"
        )
    answers = (step for step in transcript if step.role == "assistant")
    return [
        Deed(number, call, command)
        for number, answer in enumerate(answers, 1)
        for call in answer.calls
        if call.name in offered  # the agent cannot have run any other
        for command in tuple(commands_in(call.command or "")) or (None,)
    ]
