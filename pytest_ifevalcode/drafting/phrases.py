"""Drafts with no model, by the usual English words for a rule.

A sentence gets a program's rule only if none of its words is left over. "No print() in library
code" has a condition that a program would miss, so it is graded.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .statements import Drafted, LeftOut, Proposal, Statement, introduces, sentences

_FILLER = re.compile(
    r"\b(?:a|an|the|all|any|every|each|always|please|we|you|your|our|it|is|are|be|must|should|and"
    r"|or|of|to|for|in|with|use[sd]?|using|keep|write|have|has|code|make sure|ensure)\b|\W",
    re.I,
)
_NO = r"\b(?:never|do not|don['’]t|no|avoid|(?:must|should) not)\b"
_AT_MOST = (
    r"\b(?:max(?:imum)?|limit(?:ed)?|at most|under|below|within|up to|wrap at|or (?:fewer|less)"
    r"|(?:no|not) (?:be )?(?:more|longer) than|(?:do )?(?:not|never) exceed|long)\b"
)
_LIMIT = r"\b(?P<limit>\d{1,4})\b"
_STYLE = r"\b(?P<style>snake_case|camelCase|PascalCase|CapWords)\b"
_NAMED = r"\b(?:names?|named|naming)\b"
_CALLED = r"`[\w.]+\(\)`|\b[\w.]+\(\)|`?\b(?:print|eval|exec|console\.log)\b`?"
_CHECKING = (
    r"\b(?:run|pass(?:es)?|format(?:ted|ting)?|lint(?:ed|ing|er)?|type.?check(?:ed|ing)?|check(?:ed)?"
    r"|clean|on|by|changes|before|after|commit(?:ting)?|finish(?:ing)?|pushing|npx|uv)\b"
)
_LINTERS = {
    "ruff-check": "ruff",
    **{name: name for name in ("eslint", "prettier", "checkstyle", "clang-tidy", "shellcheck")},
    "mypy": r"mypy(?: (?P<args>--strict))?",
}

_ABOUT_A_RULE = re.compile(
    rf"{_NO}|\b(?:must|should|shall|always|prefer|only|required?|forbidden|instead of)\b|^\W*(?:use"
    r"|keep|write|add|follow|make|ensure|put|name|return|raise|log|handle|document|include|validate"
    r"|limit|wrap|import|update|match|remove|treat|give|leave|place|define|catch|throw|sort)\b",
    re.I,
)
_RULES_HEADING = re.compile(r"style|convention|rule|guideline|standard|naming|practice", re.I)
_FORBIDDING = re.compile(rf"{_NO}|don['’]ts|forbidden|anti-?pattern", re.I)
_ABOUT_PROCESS = re.compile(
    r"\b(?:commit (?:message|title|subject)s?|conventional commits|pull requests?|PRs?|rebase"
    r"|branch names?|reviewers?)\b",
    re.I,
)


class _Phrase(NamedTuple):
    """The usual way to ask for one rule in English."""

    rule: str
    needs: tuple[str, ...]
    """Patterns that must all be there. Their named groups are the rule's parameters."""
    may_have: str = ""
    """A pattern for further words that do not change the meaning."""
    parameters: Mapping[str, Any] = {}


_PHRASES = (
    _Phrase(
        "max-line-length", (r"\blines?\b", _LIMIT, r"\b(?:char\w*|col\w*|length|width)\b"), _AT_MOST
    ),
    _Phrase("max-function-length", (r"\bfunctions?\b", _LIMIT, r"\blines\b"), _AT_MOST + "|length"),
    _Phrase(
        "max-parameters",
        (_LIMIT, r"\b(?:parameters|arguments)\b", _AT_MOST),
        "functions?|takes?|per",
    ),
    _Phrase("max-nesting-depth", (r"\bnest\w*", _LIMIT, _AT_MOST), "depth|levels?|deep"),
    _Phrase("max-changed-lines", (r"\b(?:diffs?|changes?)\b", _LIMIT, r"\blines\b", _AT_MOST)),
    _Phrase("function-names", (_STYLE, r"\bfunctions?\b"), _NAMED + "|methods?|variables?"),
    _Phrase("variable-names", (_STYLE, r"\bvariables?\b"), _NAMED + "|methods?|functions?"),
    _Phrase("class-names", (_STYLE, r"\bclass(?:es)?\b"), _NAMED),
    _Phrase(
        "doc-comments",
        (r"\b(?:docstrings?|doc comments?|JSDoc|Javadoc)\b",),
        "functions?|add|needs?",
    ),
    _Phrase(
        "type-annotations",
        (r"\btype (?:hints|annotations)\b",),
        "functions?|add|needs?|on|everywhere",
    ),
    _Phrase("double-quotes", (r"\bdouble quotes\b", r"\bPython\b"), "strings"),
    _Phrase("pathlib", (r"\bpathlib\b",), r"prefer|paths|(?:over|not|instead of) `?os\.path"),
    _Phrase("no-recursion", (_NO, r"\brecursion\b")),
    _Phrase("no-ternary", (_NO, r"\bternar(?:y|ies)\b"), "operators?|expressions?"),
    _Phrase("no-magic-numbers", (_NO, r"\bmagic numbers\b")),
    _Phrase("no-global-variables", (_NO, r"\bglobal(?:s| variables)\b")),
    _Phrase("no-comments", (_NO, r"\bcomments\b"), "add", {"count_doc_comments": False}),
    _Phrase("no-empty-catch", (_NO, r"\bempty\b", r"\b(?:catch|except)\b"), "blocks?|leave"),
    _Phrase("no-new-dependencies", (_NO, r"\bdependenc(?:y|ies)\b"), "add(?:ing)?|introduce|new"),
    _Phrase("tests-added", (r"\b(?:add|write|include|needs?)\b", r"\btests?\b"), "unit|changes?"),
    _Phrase("forbidden-calls", (_NO, f"(?P<names>{_CALLED})"), "call(?:s|ing)?|statements?"),
    _Phrase("forbidden-imports", (_NO, r"\bimport\b", r"`(?P<modules>[\w./@-]+)`"), "from"),
    _Phrase(
        "forbidden-paths",
        (_NO, r"\b(?:edit|modify|change|touch)\b", r"`(?P<paths>[\w.*-]*[/.][\w./*-]*)`"),
        "files?|under|anything|directory|folder",
    ),
    _Phrase("forbidden-commands", (_NO, r"\brun\b", r"`(?P<commands>[^`,]+)`")),
    *(
        _Phrase(rule, (rf"\b{name}\b",), "|".join([_CHECKING, *_LINTERS]))
        for rule, name in _LINTERS.items()
    ),
)
_LISTS = ("names", "modules", "paths", "commands")


def by_phrases(statement: Statement) -> Iterator[Proposal]:
    if introduces(statement.text):
        yield LeftOut(statement, "it introduces what follows")
        return
    lead = statement.lead
    if not lead and _FORBIDDING.search(statement.heading):
        lead = f"{statement.heading}:"
    unmatched = []
    for sentence in sentences(statement.text):
        # Under "Never:", an item means the opposite of its own words.
        drafted = [] if _FORBIDDING.search(lead) else list(_programs(statement, sentence))
        yield from drafted
        if not drafted:
            unmatched.append(sentence)
    if not unmatched:
        return
    parts = [lead, *unmatched]
    text = " ".join(parts).strip()
    reads_as_rule = any(_ABOUT_A_RULE.search(part) for part in parts)
    if _ABOUT_PROCESS.search(text):
        yield LeftOut(statement, "it is about commits or reviews, which no answer has")
    elif reads_as_rule or _RULES_HEADING.search(statement.heading):
        yield Drafted.graded(statement, text)
    else:
        yield LeftOut(statement, "it does not read as a rule")


def _programs(statement: Statement, sentence: str) -> Iterator[Drafted]:
    for phrase in _PHRASES:
        parameters = _match(phrase, sentence)
        if parameters is not None:
            yield Drafted(statement, phrase.rule, parameters)


def _match(phrase: _Phrase, sentence: str) -> dict[str, Any] | None:
    """Returns the rule's parameters if the phrase accounts for every word of the sentence."""
    parameters = dict(phrase.parameters)
    rest = sentence
    for pattern in phrase.needs:
        matches = list(re.finditer(pattern, rest, re.I))
        if not matches:
            return None
        found = _parameters(matches)
        if found is None:
            return None
        parameters |= found
        rest = re.sub(pattern, " ", rest, flags=re.I)
    rest = re.sub(rf"\b(?:{phrase.may_have})\b", "", rest, flags=re.I)
    return None if _FILLER.sub("", rest) else parameters


def _parameters(matches: list[re.Match[str]]) -> dict[str, Any] | None:
    """Returns what the matches' groups hold, or None if a parameter of one value has two."""
    found: dict[str, Any] = {}
    for name in matches[0].groupdict():
        values = [match[name].strip("`").removesuffix("()") for match in matches if match[name]]
        if name in _LISTS:
            found[name] = values
        elif len(values) > 1:
            return None
        elif values:
            found[name] = int(values[0]) if values[0].isdecimal() else values[0]
    return found
