"""The rule engine. To a rule an answer is files, and a block of code is one new file."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.checks import Reason, Verdict
from ..core.jobs import Sandbox
from ..core.verifier import Context, Submission, Verifier
from ..languages.extraction import find_code
from ..languages.suffixes import language_of, with_kin
from .edit import Edit, text_of
from .findings import Finding, verdict_on_block, verdict_on_files
from .introduced import new_findings
from .rule import Answer, Block, Rule
from .verdicts import NO_CODE

NO_EDIT = Verdict("failed", Reason.NO_CODE, "the answer changes no file")


@dataclass(frozen=True, kw_only=True)
class FilesVerifier(Verifier):
    """The base of every rule that reads code. A subclass only has to say what it finds."""

    block: Block = "first"

    @abstractmethod
    def find(self, edit: Edit, sandbox: Sandbox) -> Sequence[Finding]:
        """Return what the edit introduced, and nothing that was there before it."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if self.workspace is None:
            code = find_code(submission.text, self.language, self.entry_points, self.block)
            if code is None:
                return NO_CODE
            edit = Edit.of_block(code, self.language, submission.text)
            return verdict_on_block(self.find(edit, context.sandbox), code)

        if not submission.files:
            return NO_EDIT
        snapshot = self.workspace.snapshot

        def text_after(path: str) -> str:
            change = submission.files.get(path)
            return text_of(change.after if change else snapshot.read(path))

        edit = Edit(submission.files, submission.text)
        return verdict_on_files(self.find(edit, context.sandbox), text_after)


def find_in_files(
    rule: Rule, parameters: Mapping[str, Any], task: Answer, edit: Edit
) -> list[Finding]:
    """Call a rule's function on each file, before and after the edit, and return what is new.

    `task` holds what the files share. It has no code, and its paths are those before the edit.
    """
    new_files = _new_files(rule, task, edit)
    judged = new_files or [task]  # with no file, the reply is still there to be read
    if rule.requires:  # the code lacks only what every file lacks
        lacking = _call(rule, parameters, judged[0])
        for file in judged[1:]:
            findings = _call(rule, parameters, file)
            lacking = [finding for finding in lacking if finding in findings]
        return lacking

    after = []
    for file in judged:
        after += _at_path(_call(rule, parameters, file), file.path)
    if not after:
        return []

    old_texts = {revision.old_path: revision.old_text for revision in edit.revisions}
    old_files = _files(rule, task, old_texts, task.paths) if new_files else [task]
    before = []
    for file in old_files:
        old_file = _OldFile(**vars(file))
        findings = _at_path(_call(rule, parameters, old_file), file.path)
        if old_file.reply_was_read:  # a finding with no line may be about the reply, which is new
            findings = [finding for finding in findings if finding.line]
        before += findings
    return new_findings(edit, before, after)


class _OldFile(Answer):
    """A file as it was before the edit. It notes whether the rule looks at the reply."""

    reply_was_read = False

    @property
    def reply(self) -> str:
        self.reply_was_read = True
        return self._reply

    @reply.setter
    def reply(self, reply: str) -> None:
        self._reply = reply


def _new_files(rule: Rule, task: Answer, edit: Edit) -> list[Answer]:
    if edit.block is not None:
        return [replace(task, code=edit.block)]
    deleted = {path for path, change in edit.files.items() if change.after is None}
    paths = sorted({*task.paths, *edit.files} - deleted)
    texts = {revision.path: revision.text for revision in edit.written}
    return _files(rule, task, texts, paths)


def _files(
    rule: Rule, task: Answer, texts: Mapping[str, str], paths: Collection[str]
) -> list[Answer]:
    """Return the files that are in one of the rule's languages."""
    languages = [language for language in with_kin(task.language) if language in rule.languages]
    files = []
    for path, code in texts.items():
        language = language_of(path, code, languages)
        if path and language:
            files.append(replace(task, language=language, code=code, path=path, paths=paths))
    return files


def _call(rule: Rule, parameters: Mapping[str, Any], file: Answer) -> list[Finding]:
    assert rule.verify
    findings = rule.verify(file, **parameters)
    if isinstance(findings, str):  # one finding, and not one for each character
        findings = [findings] if findings else []
    return [Finding(finding) if isinstance(finding, str) else finding for finding in findings]


def _at_path(findings: Sequence[Finding], path: str) -> list[Finding]:
    return [replace(finding, path=path) for finding in findings]
