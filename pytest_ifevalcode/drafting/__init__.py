"""Drafts a rule file from an AGENTS.md or a style guide. Every statement is accounted for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import yaml

from ..core.errors import InputError
from ..core.row import Row
from ..core.text import clip, printable
from ..core.verifier import Grader
from ..rules.catalog import RuleCatalog
from ..rules.conduct import rules as conduct
from ..samples.rule_lists import read_rules
from .asking import by_model
from .phrases import by_phrases
from .proposals import Drafted, LeftOut, Proposal
from .statements import Statement, statements_in

__all__ = ["Drafted", "LeftOut", "as_yaml", "described", "draft_rules"]

_SMALL_WORDS = {
    "a",
    "an",
    "the",
    "is",
    "are",
    "be",
    "to",
    "of",
    "in",
    "and",
    "or",
    "must",
    "should",
}
_WORDS_IN_A_NAME = 4


def draft_rules(guide: str, catalog: RuleCatalog, grader: Grader | None) -> list[Proposal]:
    """In the guide's order."""
    statements = list(statements_in(guide))
    prose = [each for each in statements if not each.unread]
    proposals: list[Proposal] = [LeftOut(s, f"it is {s.unread}") for s in statements if s.unread]
    if grader:
        proposals += by_model(prose, catalog.rules, grader)
    else:
        proposals += (proposal for each in prose for proposal in by_phrases(each))
    return list(_fit_to_load(sorted(proposals, key=lambda each: each.statement.line), catalog))


def _fit_to_load(proposals: Iterable[Proposal], catalog: RuleCatalog) -> Iterator[Proposal]:
    """Each rule once, with parameters that it takes, and a name of its own."""
    lines: dict[str, int] = {}
    names = {"correctness", "instruction"}
    for each in proposals:
        if isinstance(each, LeftOut):
            yield each
            continue
        statement = each.statement
        try:
            read_rules([({each.rule: each.parameters}, Row({}, ""))], catalog, trusted=False)
        except InputError:
            each = Drafted.graded(statement, f"{statement.lead} {statement.text}".strip())
        if (same := repr((each.rule, each.parameters))) in lines:
            yield LeftOut(statement, f"it repeats line {lines[same]}")
            continue
        lines[same] = statement.line
        name = stem = _name(each)
        while name in names:
            name = f"{stem}-{len(names)}"
        names.add(name)
        named = {"name": name} if name != each.rule else {}
        yield replace(each, parameters=named | each.parameters)


def _name(drafted: Drafted) -> str:
    if drafted.rule != "graded":
        return drafted.rule
    text = drafted.parameters["text"].removeprefix(drafted.statement.lead).lower().replace("'", "")
    words = [each for each in re.findall("[a-z0-9]+", text) if each not in _SMALL_WORDS]
    return "-".join(words[:_WORDS_IN_A_NAME])[:60] or f"line-{drafted.statement.line}"


def as_yaml(proposals: Sequence[Proposal], source: str) -> str:
    lines = [
        _comment(f"Drafted from {source}. Review each rule before you rely on it."),
        "# With `stated: false` the prompt leaves a rule out, to test whether the guide is obeyed.",
    ]
    for each in proposals:
        if isinstance(each, Drafted):
            entry = {each.rule: each.parameters} if each.parameters else each.rule
            written = yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=96)
            lines += ["", _comment(_quoted(each.statement, source))]
            if any(each.rule == rule.name for rule in conduct.RULES):
                lines.append("# Only for an agent: with a chat model it is an error.")
            lines.append(written.rstrip())
    if left_out := [each for each in proposals if isinstance(each, LeftOut)]:
        lines += ["", "# Left out:", *(_comment(described(each, source)) for each in left_out)]
    return "\n".join(lines) + "\n"


def described(left_out: LeftOut, source: str) -> str:
    return f"{_quoted(left_out.statement, source, 80)} ({left_out.why})"


def _quoted(statement: Statement, source: str, width: int = 400) -> str:
    return f"{source}:{statement.line}: {clip(statement.text, 1, width)}"


def _comment(text: str) -> str:
    return "# " + " ".join(printable(text).split())
