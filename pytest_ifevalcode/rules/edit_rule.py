"""The base of the rules that read files, whether a repository's or a single block as one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pathspec

from ..core.checks import Reason, Verdict
from ..core.jobs import Sandbox
from ..core.verifier import Context, FileChange, Submission, Verifier
from ..core.workspaces import Workspace
from ..languages.extraction import find_code
from ..languages.suffixes import file_for
from .edit import Edit, text_of
from .findings import Finding, verdict_on_block, verdict_on_files
from .rule import Block
from .verdicts import NO_CODE

NO_EDIT = Verdict("failed", Reason.NO_CODE, "the answer changes no file")


@dataclass(frozen=True, kw_only=True)
class EditRule(Verifier):
    block: Block = "first"

    @abstractmethod
    def find(self, edit: Edit, sandbox: Sandbox) -> Sequence[Finding]:
        """Only what the edit introduced."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if self.workspace:
            return judge_edit(submission, self.workspace, lambda e: self.find(e, context.sandbox))
        code = find_code(submission.text, self.language, self.entry_points, self.block)
        if code is None or not code.strip():
            return NO_CODE
        content = (code.removesuffix("\n") + "\n").encode(errors="replace")
        edit = Edit({file_for(code, self.language): FileChange(None, content)})
        return verdict_on_block(self.find(edit, context.sandbox), code)


def judge_edit(
    submission: Submission, workspace: Workspace, find: Callable[[Edit], Sequence[Finding]]
) -> Verdict:
    def text_after(path: str) -> str:
        change = submission.files.get(path)
        return text_of(change.after if change else workspace.snapshot.read(path))

    if not submission.files:
        return NO_EDIT
    return verdict_on_files(find(Edit(submission.files)), text_after)


def matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """For paths, as in a .gitignore. Raises ValueError for a glob that is none."""
    lines = [each[1:] if each.startswith("./") else each for each in globs]
    if all(each.startswith("!") for each in lines):
        lines.insert(0, "*")
    return pathspec.PathSpec.from_lines("gitignore", lines).match_file
