"""The rule `command`: any linter, of which only the exit status is known to mean something."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.errors import Fault
from ...core.jobs import Outcome, Sandbox
from ...languages.proof import tool_fault
from ..edit import Edit
from ..findings import Finding
from ..introduced import new_findings
from ..switches import ANY_LINTER, is_settings
from .base import Linter, LintInput, argument
from .output import findings_in, lines_of
from .partial_runs import checked_by_mypy, run_without_clash, usual_status

# The placeholder, with any quotes that the team put around it.
_FILES = re.compile(r"""(["']?)\{files\}\1""")
# The text before a placeholder that is an argument of mypy's.
_MYPY_CALL = re.compile(r"(?:^|[\s/;&|(])mypy\s(?P<options>[^;&\n]*)$")
# Without --force-exclude, Ruff checks a file that is named even if its settings leave it out.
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
class CommandLinter(Linter):
    """A team's own command. Status 0 means clean, 1 means findings, and any other an error."""

    command: str

    @property
    def switch(self) -> str:
        return ANY_LINTER

    @property
    def _takes_files(self) -> bool:
        return bool(_FILES.search(self.command))

    def is_settings(self, path: str) -> bool:
        return is_settings(path, self.command, dict(self.inputs))

    def compare(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        after = self.after(edit)
        failure = self._failure(after, sandbox)
        if not failure:
            return []
        findings = self._findings(failure, after)
        if self.workspace:
            before = self.before(edit, findings)
            old_failure = self._failure(before, sandbox)
            if old_failure:
                old = self._findings(old_failure, before)
                if not old:
                    return self._without_output(edit, after, sandbox)
                return self._introduced_findings(edit, old, findings, sandbox)
        return findings or [Finding("the command ended with status 1")]

    def _introduced_findings(
        self, edit: Edit, old: Sequence[Finding], new: Sequence[Finding], sandbox: Sandbox
    ) -> list[Finding]:
        """The command failed already, so tell the edit's findings from the old ones."""
        after = self.after(edit)
        new_paths = {revision.path for revision in edit.written if not revision.old_path}
        changed = [path for path in after.subjects if path not in new_paths]
        created = [path for path in after.subjects if path in new_paths]
        if not changed or not created or not self._takes_files:
            return new_findings(edit, old, new)

        # Lint new files apart, so that a line that only names a clean one is not a finding.
        findings = []
        for subjects in (changed, created):
            lint_input = replace(after, subjects=subjects)
            failure = self._failure(lint_input, sandbox)
            if failure:
                findings += new_findings(edit, old, self._findings(failure, lint_input))
        return list(dict.fromkeys(findings))

    def require_working(self, samples: Mapping[str, bytes], sandbox: Sandbox) -> None:
        self._failure(LintInput(samples, list(samples)), sandbox)

    def _failure(self, lint_input: LintInput, sandbox: Sandbox) -> Outcome | None:
        """Run the command, and return its outcome unless it found nothing."""
        if self._takes_files and not lint_input.subjects:
            return None

        def run_on(subjects: Sequence[str]) -> Outcome:
            return self._run_on(replace(lint_input, subjects=subjects), sandbox)

        if self._takes_files:
            outcome = run_without_clash(run_on, lint_input.subjects)
        else:
            outcome = run_on(lint_input.subjects)
        outcome = replace(outcome, exit_code=usual_status(outcome))
        stderr = outcome.stderr.decode(errors="replace")
        # A command that runs the answer may well show a traceback that is the answer's.
        has_traceback = _CRASH.search(stderr) and "AssertionError" not in stderr
        crashed = has_traceback and not lint_input.is_answer
        if crashed or outcome.exit_code not in (0, 1) or "command not found" in stderr[-300:]:
            raise tool_fault(self.name, outcome)
        if not outcome.exit_code:
            return None
        self.require_comparable(lint_input, outcome)
        return outcome

    def _run_on(self, lint_input: LintInput, sandbox: Sandbox) -> Outcome:
        # A name is untrusted, so the shell is given any odd one in a variable.
        words = {}
        variables = {}
        for number, path in enumerate(lint_input.subjects):
            words[path] = argument(path)
            if not _PLAIN_NAME.fullmatch(words[path]):
                variables[f"FILE_{number}"] = words[path]
                words[path] = f'"$FILE_{number}"'

        def file_arguments(placeholder: re.Match[str]) -> str:
            paths = lint_input.subjects
            mypy = _MYPY_CALL.search(placeholder.string, 0, placeholder.start())
            if mypy and self.workspace:
                options = mypy["options"] + placeholder.string[placeholder.end() :]
                paths = checked_by_mypy(paths, options, self.teams_file, sandbox)
                if not paths:
                    return "--version >/dev/null"  # with no file at all, mypy would be an error
            return " ".join(words[path] for path in paths)

        command = _RUFF_CALL.sub(r"\g<0> --force-exclude", self.command)
        return self.run(_FILES.sub(file_arguments, command), lint_input, sandbox, variables)

    def _findings(self, outcome: Outcome, lint_input: LintInput) -> list[Finding]:
        paths = set(lint_input.files)
        if self.workspace:
            paths.update(self.workspace.snapshot.entries)
        lines = lines_of(outcome.stdout) + lines_of(outcome.stderr)
        return findings_in(lines, lint_input.subjects, paths)

    def _without_output(self, edit: Edit, after: LintInput, sandbox: Sandbox) -> list[Finding]:
        """The command failed already and prints nothing, so try it on the new lines alone."""
        added = {}
        for revision in edit.written:
            lines = [f"{revision.lines[number - 1]}\n" for number in revision.added]
            added[revision.path] = "".join(lines).encode()
        if self._failure(replace(after, files={**after.files, **added}), sandbox):
            raise Fault(
                f"{self.name} fails before the edit too, and prints nothing by which to tell an "
                "old finding from a new one. Have it print each finding, as `grep -n` does."
            )
        return []
