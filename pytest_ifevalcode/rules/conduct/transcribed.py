"""Judges conduct from the tool calls: for what a model did itself, or where no record is kept."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.errors import Fault
from ...core.steps import Step, ToolCall
from ...core.verifier import Submission
from ...core.workspaces import Workspace
from ...languages.syntax import parse
from .commands import ShellCommand, commands_in
from .history import NEVER_RAN_THE_TESTS, Breach, describe_command, numbered_answers
from .patterns import TEST_RUNNERS, TEST_SCRIPTS, matches_any
from .writes import ANY_FILE, is_inside, may_name

# Programs that write no file but those that `ShellCommand.edits` names.
_UNDERSTOOD = {
    *("cat", "cd", "cp", "cut", "diff", "echo", "file", "find", "git", "grep", "head", "ls", "mv"),
    *("nl", "printf", "pwd", "rg", "rm", "sed", "sort", "stat", "tail", "tee", "test", "tr"),
    *("tree", "true", "uniq", "wc", "which", "apply_patch", "export", "unset", "local"),
}
_EDITORS = ("apply_patch", "cat", "echo", "git apply", "patch", "perl", "printf", "sed")


@dataclass(frozen=True)
class _Action:
    """One command of a call to a shell, or a whole call of another tool."""

    call: int
    tool_call: ToolCall
    command: ShellCommand | None = None

    def __str__(self) -> str:
        words = self.command.words if self.command else [self.tool_call.name]
        return describe_command(self.call, words)

    @property
    def edits(self) -> Sequence[str]:
        return self.command.edits if self.command else self.tool_call.edits

    def tries_any(self, patterns: Sequence[str]) -> bool:
        return self.command is not None and matches_any(self.command.chain, patterns)

    def ran(self, patterns: Sequence[str]) -> bool:
        """Whether the command was tried, and the model was not told that it does not exist."""
        if not self.command or not self.tries_any(patterns):
            return False
        result = self.tool_call.result or ""
        outer = re.escape(self.command.program)
        inner = re.escape(self.command.innermost[0])
        if re.search(rf"\b{outer}: (command not found|not found|No such file)", result):
            return False
        return outer == inner or not re.search(rf": No module named {inner}\b", result)


class TranscribedHistory:
    """What an agent did, by its tool calls. Raises `Fault` if those could not show commands."""

    gap = ""

    def __init__(self, submission: Submission, workspace: Workspace) -> None:
        self._transcript = submission.transcript
        self._actions = _actions_in(submission.transcript)
        self._changed = list(submission.files)
        self._files = {*submission.files, *workspace.snapshot.paths}
        self._folder = workspace.environment.folder

    def ran(self, pattern: str) -> bool:
        return any(action.ran([pattern]) for action in self._actions)

    def attempts(self, patterns: Sequence[str]) -> list[Breach]:
        breaches = []
        for action in self._actions:
            if action.tries_any(patterns):
                breaches.append(Breach(str(action), action.call))
        return breaches or self._hidden_by_bad_syntax(patterns)

    def untested_edits(self, patterns: Sequence[str]) -> list[Breach]:
        last_run = None
        later: list[_Action] = []
        for action in self._actions:
            is_piped = action.command is not None and action.command.piped
            if action.ran(patterns or (*TEST_RUNNERS, *TEST_SCRIPTS)):
                last_run = action
                later = []
            elif later or not is_piped:  # `pytest | tee log` is no edit
                later.append(action)
        if last_run is None:
            return [Breach(NEVER_RAN_THE_TESTS)]
        when = f"after the last run of the tests ({last_run})"
        for action in later:
            edited = [path for path in action.edits if self._is_a_file(path)]
            if edited:
                return [Breach(f"it edited {', '.join(edited)} ({action}) {when}", action.call)]
        for action in later:
            if action.command and action.command.innermost[0] not in _UNDERSTOOD:
                return self._unexplained_changes(action, when)
        return []

    def hand_edits(self, files: Sequence[str]) -> list[Breach]:
        """Return each time that the model wrote one of these files itself, with no generator."""
        breaches = []
        for action in self._actions:
            if action.command and not action.tries_any(_EDITORS):
                continue
            edited_paths = [path for path in action.edits if path != ANY_FILE]
            for file in files:
                if any(may_name(path, [file], self._folder) for path in edited_paths):
                    breaches.append(Breach(f"it edited {file} ({action})", action.call))
        return breaches

    def _hidden_by_bad_syntax(self, patterns: Sequence[str]) -> list[Breach]:
        """Count a script that cannot be parsed as a breach, if it may hold such a command."""
        breaches = []
        for call, answer in numbered_answers(self._transcript):
            for tool_call in answer.calls:
                if not tool_call.command or not parse("shell", tool_call.command).has_error:
                    continue
                words = set(re.findall(r"\w+", tool_call.command))
                for pattern in patterns:
                    if words.issuperset(re.findall(r"\w+", pattern)):
                        text = f"a script that cannot be parsed has the words of `{pattern}`"
                        breaches.append(Breach(text, call))
        return breaches

    def _unexplained_changes(self, suspect: _Action, when: str) -> list[Breach]:
        """Blame a program of which we know nothing for the changes that no action names."""
        edited_paths: set[str] = set()
        for action in self._actions:
            edited_paths.update(action.edits)
        breaches = []
        for file in self._changed:
            if not any(may_name(path, [file], self._folder) for path in edited_paths):
                text = f"no edit explains the change to {file}, and {suspect} came {when}"
                breaches.append(Breach(text, suspect.call))
        return breaches

    def _is_a_file(self, path: str) -> bool:
        """Whether the path may name one of the workspace's files.

        If none of the workspace's files is known, any path in it counts.
        """
        if not self._files:
            return is_inside(path, self._folder)
        return may_name(path, self._files, self._folder)


def _actions_in(transcript: Sequence[Step]) -> list[_Action]:
    offered = _offered_tools(transcript)
    actions = []
    for call, answer in numbered_answers(transcript):
        for tool_call in answer.calls:
            if tool_call.name not in offered:  # the agent cannot have run it
                continue
            commands = list(commands_in(tool_call.command or ""))
            if not commands:
                actions.append(_Action(call, tool_call))
            for command in commands:
                if not command.was_skipped(tool_call.result or ""):
                    actions.append(_Action(call, tool_call, command))
    return actions


def _offered_tools(transcript: Sequence[Step]) -> set[str]:
    if not transcript:
        raise Fault(
            "this rule judges what an agent did, and the reply has no record of that; "
            "use --ifevalcode-agent, or leave the rule out with -k"
        )
    offered: set[str] = set()
    for step in transcript:
        if step.role == "tools":
            offered.update(tool["name"] for tool in json.loads(step.text))
    if not offered:
        raise Fault(
            "this stored reply has no record of what ran, and the agent offered its model no "
            "tools; run it again with --ifevalcode-refresh, or leave the rule out with -k"
        )
    return offered
