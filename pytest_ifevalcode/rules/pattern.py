"""The rule `pattern`. It is matched in the sandbox, which can stop a search that runs away."""

import json
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.jobs import Job, Sandbox
from ..core.verifier import Context
from ..languages.proof import tool_fault
from .edit import Edit, Revision, matcher
from .findings import Finding
from .introduced import new_findings
from .rule import EVERY_LANGUAGE, Block, Rule
from .verifier import FilesVerifier

_SECONDS = 5
_SEARCH = r"""
import json, re, sys

def matches_in(text, pattern):
    matches = []
    line = 1
    counted_to = 0
    for match in re.finditer(pattern, text, re.MULTILINE):
        # `^\s*print` takes in the blank lines above it.
        start = match.end() - len(match[0].lstrip() or match[0])
        line += text.count("\n", counted_to, start)
        counted_to = start
        last_line = line + text.count("\n", start, match.end() - 1)
        entry = [line, last_line, match[0].strip()[:80]]
        is_empty_repeat = not match[0] and matches[-1:] == [entry]
        if start < len(text) and not is_empty_repeat:
            matches.append(entry)
    return matches

pattern, texts = json.load(sys.stdin)
json.dump([matches_in(text, pattern) for text in texts], sys.stdout)
"""
_Match = tuple[int, int, str]
"""Its first line, its last line and its text."""


@dataclass(frozen=True)
class Pattern(FilesVerifier):
    """Forbids one regular expression in what the answer wrote, or requires one, or both."""

    forbid: str
    require: str
    files: Sequence[str]

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        is_chosen = matcher(self.files if self.workspace else ())
        revisions = [revision for revision in edit.written if is_chosen(revision.path)]
        findings = []
        if self.forbid:
            findings = self._forbidden({file.path: file.text for file in revisions}, sandbox)
        if findings:
            old = [file for file in edit.revisions if file.old_path and is_chosen(file.old_path)]
            before = self._forbidden({file.old_path: file.old_text for file in old}, sandbox)
            findings = new_findings(edit, before, findings)
        if self.require and not self._adds_required(revisions, sandbox):
            findings.append(Finding(f"nothing that the answer wrote matches {self.require}"))
        return findings

    def _forbidden(self, texts: Mapping[str, str], sandbox: Sandbox) -> list[Finding]:
        matches_by_file = _search(sandbox, self.forbid, list(texts.values()))
        findings = []
        for path, matches in zip(texts, matches_by_file, strict=True):
            for line, _, text in matches:
                findings.append(Finding(f"{text!r} matches {self.forbid}", line, path=path))
        return findings

    def _adds_required(self, revisions: Sequence[Revision], sandbox: Sandbox) -> bool:
        matches_by_file = _search(sandbox, self.require, [file.text for file in revisions])
        for revision, matches in zip(revisions, matches_by_file, strict=True):
            for first, last, _ in matches:
                if any(line not in revision.kept for line in range(first, last + 1)):
                    return True
        return False

    def probe(self, context: Context) -> None:
        for pattern in (self.forbid, self.require):
            if pattern:
                _search(context.sandbox, pattern, ["probe\n"])

    @property
    def probed_as(self) -> Hashable:
        return type(self), self.forbid, self.require


def _search(sandbox: Sandbox, pattern: str, texts: Sequence[str]) -> list[list[_Match]]:
    """Return the matches in each of the texts."""
    if not texts:
        return []
    request = json.dumps([pattern, texts])
    job = Job(
        ["python", "-c", _SEARCH], stdin=request, seconds=_SECONDS, tool=True, kept_output=2**25
    )
    outcome = sandbox.run(job)
    if outcome.exit_code or outcome.exceeded:
        raise tool_fault(f"the search for {pattern}", outcome)
    matches_by_text: list[list[_Match]] = json.loads(outcome.stdout)
    return matches_by_text


def _state(forbid: str, require: str, files: Sequence[str], text: str) -> str:
    if not forbid and not require:
        raise ValueError("pattern needs 'forbid' or 'require'")
    for key, pattern in {"forbid": forbid, "require": require}.items():
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"pattern: {key!r} is no regular expression: {error}") from None
    matcher(files)
    where = f" in {', '.join(files)}" if files else ""
    sentences = []
    if forbid:
        sentences.append(f"Write nothing{where} that matches the regular expression `{forbid}`.")
    if require:
        sentences.append(f"Write something{where} that matches the regular expression `{require}`.")
    return text or " ".join(sentences)


def _verifier(name: str, parameters: Mapping[str, Any], block: Block) -> Pattern:
    return Pattern(parameters["forbid"], parameters["require"], parameters["files"], block=block)


RULES = [
    Rule(
        "pattern",
        _state,
        parameters={"forbid": "", "require": "", "files": (), "text": ""},
        languages=EVERY_LANGUAGE,
        verifier=_verifier,
        optional=["forbid", "require", "files", "text"],
        verbatim=["forbid", "require"],
    )
]
