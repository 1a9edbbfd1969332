"""The rule `command`: any linter, of which only the exit status is known to mean something."""

from __future__ import annotations

import re
from collections.abc import Mapping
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

_FILES = re.compile(r"""(["']?)\{files\}\1""")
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
        # A name is untrusted, so the shell is given any odd one in a variable.
        names = [argument(path) for path in state.subjects]
        odd = {f"FILE_{n}": name for n, name in enumerate(names) if not _PLAIN_NAME.fullmatch(name)}
        words = (f'"$FILE_{n}"' if f"FILE_{n}" in odd else name for n, name in enumerate(names))
        listed = " ".join(words)
        outcome = self.run(_FILES.sub(lambda _: listed, self.command), state, sandbox, odd)
        said = outcome.stderr.decode(errors="replace")
        # A command that runs the answer may well show a traceback that is the answer's.
        crashed = not is_answer and _CRASH.search(said) and "AssertionError" not in said
        if crashed or outcome.exit_code not in (0, 1) or "command not found" in said[-300:]:
            raise tool_fault(self.title, outcome)
        return outcome if outcome.exit_code else None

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
