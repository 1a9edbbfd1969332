"""Drafts a rule file from an AGENTS.md or a style guide. Every statement is accounted for."""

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
from .statements import Drafted, LeftOut, Proposal, Statement, statements_in

__all__ = ["Drafted", "LeftOut", "as_yaml", "described", "draft_rules"]

_SMALL_WORD = re.compile("a|an|the|is|are|be|to|of|in|and|or|must|should")
_WORDS_IN_A_NAME = 4


def draft_rules(guide: str, catalog: RuleCatalog, grader: Grader | None) -> list[Proposal]:
    """Proposes what to do with each statement, in the guide's order, for `ifevalcode draft`."""
    prose = []
    proposals: list[Proposal] = []
    for statement in statements_in(guide):
        if statement.unread:
            proposals.append(LeftOut(statement, f"it is {statement.unread}"))
        else:
            prose.append(statement)
    if grader:
        proposals += by_model(prose, catalog.rules, grader)
    else:
        for statement in prose:
            proposals += by_phrases(statement)
    proposals.sort(key=lambda proposal: proposal.statement.line)
    return list(_make_loadable(proposals, catalog))


def _make_loadable(proposals: Iterable[Proposal], catalog: RuleCatalog) -> Iterator[Proposal]:
    """Sees that each rule appears once, with parameters that it takes and a name of its own."""
    first_lines: dict[str, int] = {}
    names = {"correctness", "instruction"}
    for proposal in proposals:
        if isinstance(proposal, LeftOut):
            yield proposal
            continue
        statement = proposal.statement
        try:
            read_rules(
                [({proposal.rule: proposal.parameters}, Row({}, ""))], catalog, trusted=False
            )
        except InputError:
            proposal = Drafted.graded(statement, f"{statement.lead} {statement.text}".strip())
        key = repr((proposal.rule, proposal.parameters))
        if key in first_lines:
            yield LeftOut(statement, f"it repeats line {first_lines[key]}")
            continue
        first_lines[key] = statement.line
        stem = _name(proposal)
        name = stem
        number = len(names)
        while name in names:
            name = f"{stem}-{number}"
            number += 1
        names.add(name)
        named = {"name": name} if name != proposal.rule else {}
        yield replace(proposal, parameters=named | proposal.parameters)


def _name(drafted: Drafted) -> str:
    if drafted.rule != "graded":
        return drafted.rule
    text = drafted.parameters["text"].removeprefix(drafted.statement.lead).lower().replace("'", "")
    words = [word for word in re.findall("[a-z0-9]+", text) if not _SMALL_WORD.fullmatch(word)]
    return "-".join(words[:_WORDS_IN_A_NAME])[:60] or f"line-{drafted.statement.line}"


def as_yaml(proposals: Sequence[Proposal], source: str) -> str:
    """Writes the rule file. Comments say where each rule came from, and what was left out."""
    lines = [
        _comment(f"Drafted from {source}. Review each rule before you rely on it."),
        "# With `stated: false` the prompt leaves a rule out, to test whether the guide is obeyed.",
    ]
    left_out = []
    for proposal in proposals:
        if isinstance(proposal, LeftOut):
            left_out.append(_comment(described(proposal, source)))
            continue
        lines += ["", _comment(_quoted(proposal.statement, source))]
        if any(proposal.rule == rule.name for rule in conduct.RULES):
            lines.append("# Only for an agent: with a chat model it is an error.")
        entry = {proposal.rule: proposal.parameters} if proposal.parameters else proposal.rule
        lines.append(
            yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=96).rstrip()
        )
    if left_out:
        lines += ["", "# Left out:", *left_out]
    return "\n".join(lines) + "\n"


def described(left_out: LeftOut, source: str) -> str:
    return f"{_quoted(left_out.statement, source, 80)} ({left_out.why})"


def _quoted(statement: Statement, source: str, width: int = 400) -> str:
    return f"{source}:{statement.line}: {clip(statement.text, 1, width)}"


def _comment(text: str) -> str:
    return "# " + " ".join(printable(text).split())
