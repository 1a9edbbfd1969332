"""The rule `command`: any linter, of which only the exit status is known to mean something."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.errors import Fault
from ...core.jobs import Outcome, Sandbox
from ...languages.proof import tool_fault
from ..edit import Edit
from ..findings import Finding
from ..introduced import introduced
from ..switches import ANY_LINTER, is_settings
from .base import Linter, State, argument
from .output import findings_in, lines_of
from .partial_runs import checked_by_mypy, run_without_clash, usual_status

_FILES = re.compile(r"""(["']?)\{files\}\1""")
_MYPY_CALL = re.compile(r"(?:^|[\s/;&|(])mypy\s([^;&\n]*)$")
_RUFF_CALL = re.compile(r"\bruff (?:check|format)\b(?![^;&|\n]*force-exclude)")
_PLAIN_NAME = re.compile(r"[\w./-]+", re.ASCII)
# Interpreters end a program that crashes with status 1, which is also how a linter says "broken".
_CRASH = re.compile(
    r"^(Traceback \(most recent call last\)|\S+: No module named |Node\.js v\d|npm (error|ERR!) "
    r"|Exception in thread |Error: (Unable to access jarfile|Could not find or load main class)"
    r"|.*: command not found$)",
    re.MULTILINE,
)


@dataclass(frozen=True, kw_only=True)
class Command(Linter):
    name: str
    command: str

    @property
    def title(self) -> str:
        return self.name

    @property
    def switch(self) -> str:
        return ANY_LINTER

    def is_settings(self, path: str) -> bool:
        return is_settings(path, self.command, dict(self.inputs))

    def compare(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        after = self.after(edit)
        if not (now := self._broken(after, sandbox)):
            return []
        found = self._findings(now, after)
        before = self.workspace and self.before(edit, found)
        if not before or not (then := self._broken(before, sandbox, is_answer=False)):
            return found or [Finding("the command ended with status 1")]
        if not (old := self._findings(then, before)):
            return self._without_output(edit, after, sandbox)
        new_files = {each.path for each in edit.written if not each.old_path}
        groups = [[p for p in after.subjects if (p in new_files) is new] for new in (False, True)]
        if not all(groups) or not _FILES.search(self.command):
            return introduced(edit, old, found)
        # Apart, so that a line that only names a clean new file is not taken for a finding.
        found = []
        for state in (replace(after, subjects=group) for group in groups):
            if outcome := self._broken(state, sandbox):
                found += introduced(edit, old, self._findings(outcome, state))
        return list(dict.fromkeys(found))

    def require_working(self, samples: Mapping[str, bytes], sandbox: Sandbox) -> None:
        self._broken(State(samples, list(samples)), sandbox, is_answer=False)

    def _broken(self, state: State, sandbox: Sandbox, *, is_answer: bool = True) -> Outcome | None:
        if _FILES.search(self.command) and not state.subjects:
            return None

        def run_on(subjects: Sequence[str]) -> Outcome:
            return self._run_on(replace(state, subjects=subjects), sandbox)

        if _FILES.search(self.command):
            outcome = run_without_clash(run_on, state.subjects)
        else:
            outcome = run_on(state.subjects)
        outcome = replace(outcome, exit_code=usual_status(outcome))
        said = outcome.stderr.decode(errors="replace")
        # A command that runs the answer may well show a traceback that is the answer's.
        crashed = not is_answer and _CRASH.search(said) and "AssertionError" not in said
        if crashed or outcome.exit_code not in (0, 1) or "command not found" in said[-300:]:
            raise tool_fault(self.title, outcome)
        return outcome if outcome.exit_code else None

    def _run_on(self, state: State, sandbox: Sandbox) -> Outcome:
        # A name is untrusted, so the shell is given any odd one in a variable.
        words, variables = {}, {}
        for number, path in enumerate(state.subjects):
            words[path] = argument(path)
            if not _PLAIN_NAME.fullmatch(words[path]):
                variables[f"FILE_{number}"] = words[path]
                words[path] = f'"$FILE_{number}"'

        def listed(placeholder: re.Match[str]) -> str:
            paths = state.subjects
            mypy = _MYPY_CALL.search(placeholder.string, 0, placeholder.start())
            if mypy and self.workspace:
                options = mypy[1] + placeholder.string[placeholder.end() :]
                paths = checked_by_mypy(paths, options, self.teams_file, sandbox)
                if not paths:
                    return "--version >/dev/null"  # with no file at all, mypy would be an error
            return " ".join(words[path] for path in paths)

        command = _RUFF_CALL.sub(r"\g<0> --force-exclude", self.command)
        return self.run(_FILES.sub(listed, command), state, sandbox, variables)

    def _findings(self, outcome: Outcome, state: State) -> list[Finding]:
        paths = {*state.files, *(self.workspace.snapshot.entries if self.workspace else ())}
        lines = lines_of(outcome.stdout) + lines_of(outcome.stderr)
        return findings_in(lines, state.subjects, paths)

    def _without_output(self, edit: Edit, after: State, sandbox: Sandbox) -> list[Finding]:
        """It was broken already and says nothing, so it is tried on the new lines alone."""
        added = {
            each.path: "".join(f"{each.lines[number - 1]}\n" for number in each.added).encode()
            for each in edit.written
        }
        if self._broken(replace(after, files={**after.files, **added}), sandbox):
            raise Fault(
                f"{self.title} fails before the edit too, and prints nothing by which to tell an "
                "old finding from a new one. Have it print each finding, as `grep -n` does."
            )
        return []
