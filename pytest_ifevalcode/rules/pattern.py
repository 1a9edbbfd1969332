"""The rule `pattern`. It is matched in the sandbox, which can stop a search that runs away."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ..core.jobs import Job, Sandbox
from ..core.verifier import Context
from ..languages.proof import tool_fault
from .edit import Edit
from .edit_rule import EditRule, matcher
from .findings import Finding
from .introduced import introduced
from .rule import EVERY_LANGUAGE, Rule

_SECONDS = 5
_SEARCH = r"""
import json, re, sys
pattern, texts = json.load(sys.stdin)
def matches(text):
    line, at, last = 1, 0, None
    for match in re.finditer(pattern, text, re.MULTILINE):
        # `^\s*print` takes in the blank lines above it.
        start = match.end() - len(match[0].lstrip() or match[0])
        line, at = line + text.count("\n", at, start), start
        found = line, line + text.count("\n", start, match.end() - 1), match[0].strip()[:80]
        if start < len(text) and (match[0] or found != last):
            yield (last := found)
json.dump([list(matches(text)) for text in texts], sys.stdout)
"""
_Match = tuple[int, int, str]
"""Its first line, its last line and its text."""


@dataclass(frozen=True)
class Pattern(EditRule):
    forbid: str
    require: str
    files: Sequence[str]

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        chosen = matcher(self.files if self.workspace else ())
        written = [each for each in edit.written if chosen(each.path)]

        def forbidden(texts: dict[str, str]) -> list[Finding]:
            searched = zip(texts, _search(sandbox, self.forbid, [*texts.values()]), strict=True)
            return [
                Finding(f"{text!r} matches {self.forbid}", line, path=path)
                for path, matches in searched
                for line, _, text in matches
            ]

        findings = []
        if self.forbid and (after := forbidden({each.path: each.text for each in written})):
            old = {each.old_path: each.old_text for each in edit.revisions if each.old_path}
            before = forbidden({path: text for path, text in old.items() if chosen(path)})
            findings = introduced(edit, before, after)
        if self.require:
            searched = _search(sandbox, self.require, [each.text for each in written])
            if not any(
                line not in revision.kept
                for revision, matches in zip(written, searched, strict=True)
                for first, last, _ in matches
                for line in range(first, last + 1)
            ):
                findings.append(Finding(f"nothing that the answer wrote matches {self.require}"))
        return findings

    def probe(self, context: Context) -> None:
        for pattern in filter(None, (self.forbid, self.require)):
            _search(context.sandbox, pattern, ["probe\n"])

    @property
    def probed_as(self) -> Hashable:
        return type(self), self.forbid, self.require


def _search(sandbox: Sandbox, pattern: str, texts: Sequence[str]) -> list[list[_Match]]:
    asked = json.dumps([pattern, texts])
    job = Job(
        ["python", "-c", _SEARCH], stdin=asked, seconds=_SECONDS, tool=True, kept_output=2**25
    )
    outcome = sandbox.run(job)
    if outcome.exit_code or outcome.exceeded:
        raise tool_fault(f"the search for {pattern}", outcome)
    found: list[list[_Match]] = json.loads(outcome.stdout)
    return found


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
    said = [
        f"Write {amount}{where} that matches the regular expression `{pattern}`."
        for amount, pattern in (("nothing", forbid), ("something", require))
        if pattern
    ]
    return text or " ".join(said)


RULES = [
    Rule(
        "pattern",
        _state,
        parameters={"forbid": "", "require": "", "files": (), "text": ""},
        languages=EVERY_LANGUAGE,
        verifier=lambda name, given, block: Pattern(
            given["forbid"], given["require"], given["files"], block=block
        ),
        optional=["forbid", "require", "files", "text"],
        verbatim=["forbid", "require"],
    )
]
