"""Applies a rule that reads one piece of code to each file of an edit, before and after it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..languages.suffixes import language_of, with_kin
from .edit import Edit
from .findings import Finding
from .introduced import introduced
from .rule import Answer, Rule, findings_of


class _Earlier(Answer):
    """A file before the edit. It notes whether the rule reads the reply, of which none is old."""

    read_reply = False

    def __getattribute__(self, name: str) -> Any:
        if name == "reply":
            object.__setattr__(self, "read_reply", True)
        return super().__getattribute__(name)


def find_in_edit(
    rule: Rule, parameters: Mapping[str, Any], answer: Answer, edit: Edit
) -> list[Finding]:
    """`answer` has the repository's language, and its paths before the edit."""
    languages = [each for each in with_kin(answer.language) if each in rule.languages]
    deleted = {path for path, change in edit.files.items() if change.after is None}
    paths_after = sorted({*answer.paths, *edit.files} - deleted)

    def files(texts: Mapping[str, str], paths: Collection[str]) -> Iterator[Answer]:
        for path, code in texts.items():
            if path and (language := language_of(path, code, languages)):
                yield replace(answer, language=language, code=code, path=path, paths=paths)

    def find(file: Answer) -> list[Finding]:
        return [replace(each, path=file.path) for each in findings_of(rule, parameters, file)]

    def find_old(file: Answer) -> list[Finding]:
        earlier = _Earlier(**vars(file))
        return [each for each in find(earlier) if each.line or not earlier.read_reply]

    new = list(files({each.path: each.text for each in edit.written}, paths_after))
    old = list(files({each.old_path: each.old_text for each in edit.revisions}, answer.paths))
    if rule.requires:
        lacking = [findings_of(rule, parameters, each) for each in new or [answer]]
        return [each for each in lacking[0] if all(each in others for others in lacking)]
    if not new:  # the reply is still there to be read
        new = old = [answer]
    if not (after := [each for file in new for each in find(file)]):
        return []
    return introduced(edit, [each for file in old for each in find_old(file)], after)
