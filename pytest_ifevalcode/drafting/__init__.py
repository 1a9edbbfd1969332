"""Drafts a rule file from an AGENTS.md or a style guide. Every statement is accounted for."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import yaml

from ..core.errors import InputError
from ..core.row import Row
from ..core.text import clip, escape_controls
from ..core.verifier import Grader
from ..rules.catalog import RuleCatalog
from ..rules.conduct import rules as conduct
from ..samples.rule_lists import read_rules
from .asking import by_model
from .statements import Drafted, LeftOut, Proposal, Statement, statements_in
from .wording import by_wording, checklist_in

__all__ = ["Drafted", "LeftOut", "as_yaml", "describe_left_out", "draft_rules"]

_SMALL_WORD = re.compile("a|an|the|is|are|be|to|of|in|and|or|must|should")
_IMPORT = re.compile(r"(?:@\S+ ?)+")
_WORDS_IN_A_NAME = 4


def draft_rules(
    guides: Mapping[str, str], catalog: RuleCatalog, grader: Grader | None, folder: str = ""
) -> list[Proposal]:
    """Propose what to do with each statement, in order. `guides` are texts by their paths.

    A nested guide holds only in its `folder`, which each of its rules must then say.
    """
    prose = []
    proposals: list[Proposal] = []
    for path, guide in guides.items():
        for raw_statement in statements_in(guide):
            lead = f"In {folder}/: {raw_statement.lead}".strip() if folder else raw_statement.lead
            statement = replace(raw_statement, path=path, lead=lead)
            if statement.unread:
                left_out = LeftOut(statement, f"it is {statement.unread}")
                proposals.append(checklist_in(statement) or left_out)
            elif _IMPORT.fullmatch(statement.text):
                proposals.append(LeftOut(statement, "it is an import"))
            else:
                prose.append(statement)
    if grader:
        proposals += by_model(prose, catalog.rules, grader)
    else:
        for statement in prose:
            proposals += by_wording(statement)
    proposals.sort(key=lambda proposal: proposal.statement.line)
    proposals.sort(key=lambda proposal: list(guides).index(proposal.statement.path))
    return list(_make_loadable(proposals, catalog))


def _make_loadable(proposals: Iterable[Proposal], catalog: RuleCatalog) -> Iterator[Proposal]:
    """See that each rule appears once, with parameters that it takes and a name of its own."""
    first_seen: dict[str, str] = {}
    names = {"correctness", "instruction"}
    for proposal in proposals:
        if isinstance(proposal, LeftOut):
            yield proposal
            continue
        statement = proposal.statement
        if not _loads(proposal, catalog):
            proposal = Drafted.for_grader(statement, f"{statement.lead} {statement.text}".strip())
        key = repr((proposal.rule, proposal.parameters))
        if key in first_seen:
            yield LeftOut(statement, f"it repeats {first_seen[key]}")
            continue
        first_seen[key] = statement.where
        name = _unused_name(_name(proposal), names)
        names.add(name)
        with_name = {"name": name} if name != proposal.rule else {}
        # The name comes first in the file, and takes the place of any that the rule had.
        yield replace(proposal, parameters=with_name | proposal.parameters | with_name)


def _loads(drafted: Drafted, catalog: RuleCatalog) -> bool:
    entry = {drafted.rule: drafted.parameters}
    try:
        read_rules([(entry, Row({}, ""))], catalog, trusted=False)
    except InputError:
        return False
    return True


def _unused_name(stem: str, used_names: Collection[str]) -> str:
    name = stem
    number = 2
    while name in used_names:
        name = f"{stem}-{number}"
        number += 1
    return name


def _name(drafted: Drafted) -> str:
    """Name a graded rule or a pattern by its first words. Any other has its rule's name."""
    if "name" in drafted.parameters:
        return str(drafted.parameters["name"])
    if drafted.rule == "graded":
        text = drafted.parameters["text"].removeprefix(drafted.statement.lead)
    elif drafted.parameters.get("forbid"):
        text = "no " + re.sub(r"\\[a-z]", " ", drafted.parameters["forbid"])
    else:
        return drafted.rule
    text = text.lower().replace("'", "")
    words = [word for word in re.findall("[a-z0-9]+", text) if not _SMALL_WORD.fullmatch(word)]
    return "-".join(words[:_WORDS_IN_A_NAME])[:60] or f"line-{drafted.statement.line}"


def as_yaml(proposals: Sequence[Proposal], source: str) -> str:
    """Write the rule file. A rule's `source` is its passage. Comments say what was left out."""
    lines = [
        _comment(f"Drafted from {source}. Review each rule before you rely on it."),
        "# With `stated: false` the prompt leaves a rule out, to test whether the guide is obeyed.",
    ]
    left_out = []
    for proposal in proposals:
        if isinstance(proposal, LeftOut):
            left_out.append(_comment(describe_left_out(proposal)))
            continue
        lines.append("")
        if any(proposal.rule == rule.name for rule in conduct.RULES):
            lines.append("# Only for an agent: with a chat model it is an error.")
        entry = {proposal.rule: proposal.parameters | {"source": _cite(proposal.statement)}}
        lines.append(
            yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=96).rstrip()
        )
    if left_out:
        lines += ["", "# Left out:", *left_out]
    return "\n".join(lines) + "\n"


def describe_left_out(left_out: LeftOut) -> str:
    return f"{_cite(left_out.statement, 80)} ({left_out.why})"


def _cite(statement: Statement, width: int = 400) -> str:
    return f"{statement.where}: {clip(statement.text, 1, width)}"


def _comment(text: str) -> str:
    return "# " + " ".join(escape_controls(text).split())
