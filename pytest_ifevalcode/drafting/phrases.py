"""The usual English words for each rule that a program can check.

A clause gets a rule only if none of its words is left over. "No print() in library code" has a
condition that a program would miss, so it gets none.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

DENIAL = r"(?<!-)\b(?:never|do not|don['’]t|no|avoid|(?:must|should) not)\b(?!-)"

_FILLER = re.compile(
    r"\b(?:a|an|the|all|any|every|each|always|please|we|you|your|our|it|is|are|be|must|should|and"
    r"|or|of|to|for|in|with|use[sd]?|using|keep|write|have|has|code|make sure|ensure|ever"
    r"|everywhere|anywhere|throughout)\b|\W",
    re.I,
)
_DEMANDED = "required?|requires|mandatory|needs?|add|include|new"
_AT_MOST = (
    r"\b(?:max(?:imum)?|limit(?:ed)?|at most|under|below|within|up to|wrap at|or (?:fewer|less)"
    r"|(?:no|not) (?:be )?(?:more|longer) than|(?:do )?(?:not|never) exceed|long)\b"
)
_LIMIT = r"\b(?P<limit>\d{1,4})\b"
_STYLE = r"\b(?P<style>snake_case|camelCase|PascalCase|CapWords)\b"
_NAMED = "names?|named|naming|files?|modules?"
_CALLED = r"`\w[\w.]*\(\)`|(?<![.\w])\w[\w.]*\(\)|`?\b(?:print|eval|exec|console\.log)\b`?"
AT_THE_END = (
    r"\bbefore (?:you |each |every |any |a )?(?:commit(?:s|ting)?|finish(?:ing)?|push(?:ing)?"
    r"|submitting(?: changes)?|(?:opening |submitting )?(?:a )?(?:PRs?|pull requests?))\b"
    r"|\bafter (?:making |any |every |each |all )*(?:code )?(?:changes?|edits?)\b"
)
_CHECKING = (
    r"\b(?:run|pass(?:es)?|format(?:ted|ting|ter)?|lint(?:ed|ing|er)?|type.?check(?:ed|ing)?"
    r"|check(?:ed)?|clean|use|enforced)\b"
)
_LINTERS = {
    "ruff-check": r"ruff",
    **{name: name for name in ("eslint", "prettier", "checkstyle", "clang-tidy", "shellcheck")},
    "mypy": r"mypy(?: (?P<args>--strict))?",
}
_INSTALLER = r"(?:pip|npm|npx|yarn|pnpm|bun|poetry|pipenv|conda|uv)"
_PROGRAM = (
    rf"(?:{_INSTALLER}|git|gh|cargo|go|make|just|docker|rm|sudo|pytest|tsc|curl|mvn|gradle|dotnet)"
)
_COMMAND = rf"`(?P<commands>{_PROGRAM}(?: [^`,<>|$&]+)?)`"
_ANY_COMMAND = r"`(?P<commands>[^`,<>|$]+)`"
_REJECTED = rf"(?:{DENIAL}|\b(?:not|instead of|rather than)\b)"
_TESTS = r"(?<![`/])\btests?\b(?![`/])"
_PATH = r"`(?P<paths>[\w.*-]*[/.][\w./*-]*)`"


class Match(NamedTuple):
    rule: str
    parameters: dict[str, Any]

    @property
    def reads_syntax(self) -> bool:
        """Whether the rule works only in the languages that we can parse."""
        about_the_work = ("commands", "paths", "tests", "dependencies", "changed", "pattern")
        return self.rule not in _LINTERS and not any(word in self.rule for word in about_the_work)


class _Phrase(NamedTuple):
    """The usual way to ask for one rule in English."""

    rule: str
    needs: tuple[str, ...]
    """Patterns that must all be there. Their named groups are the rule's parameters."""
    may_have: str = ""
    """A pattern for further words that do not change the meaning."""
    parameters: Mapping[str, Any] = {}


def _banned(name: str, words: str, may_have: str, pattern: str, files: str = "") -> _Phrase:
    """A construct that has no rule of its own, and that a regular expression finds."""
    parameters = {"name": name, "forbid": pattern}
    if files:
        parameters["files"] = files
    return _Phrase("pattern", (DENIAL, words), may_have, parameters)


_SCRIPTS = "*.js, *.jsx, *.mjs, *.ts, *.tsx"
_PHRASES = (
    _Phrase(
        "max-line-length",
        (r"\blines?\b", _LIMIT, r"\b(?:char\w*|col\w*|length|width)\b"),
        _AT_MOST + "|per",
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
    _Phrase(
        "class-names", (_STYLE, r"\bclass(?:es)?\b"), _NAMED + "|types?|interfaces?|components?"
    ),
    _Phrase(
        "doc-comments",
        (r"\b(?:docstrings?|doc comments?|JSDoc|Javadoc)\b",),
        f"functions?|methods?|on|{_DEMANDED}",
    ),
    _Phrase(
        "type-annotations",
        (r"\btype (?:hints?|annotations?)\b",),
        f"functions?|methods?|signatures?|parameters|return (?:types|values)|on|python|{_DEMANDED}",
    ),
    _Phrase("double-quotes", (r"\bdouble quotes\b", r"\bPython\b"), "strings"),
    _Phrase(
        "pathlib",
        (r"\bpathlib(?:\.Path)?\b",),
        r"prefer|paths|(?:over|not|never|instead of) `?os\.path",
    ),
    _Phrase("no-recursion", (DENIAL, r"\brecursion\b")),
    _Phrase("no-ternary", (DENIAL, r"\bternar(?:y|ies)\b"), "operators?|expressions?"),
    _Phrase("no-magic-numbers", (DENIAL, r"\bmagic numbers\b")),
    _Phrase("no-global-variables", (DENIAL, r"\bglobal(?:s| variables)\b")),
    _Phrase("no-comments", (DENIAL, r"\bcomments\b"), "add", {"count_doc_comments": False}),
    _Phrase("no-empty-catch", (DENIAL, r"\bempty\b", r"\b(?:catch|except)\b"), "blocks?|leave"),
    _Phrase(
        "no-new-dependencies", (DENIAL, r"\bdependenc(?:y|ies)\b"), "add(?:ing)?|introduce|new"
    ),
    _Phrase(
        "tests-added",
        (r"\b(?:add|write|include|needs?|requires?|required|mandatory|must have)\b", _TESTS),
        "unit|changes?|new|features?|functionality|bug ?fix(?:es)?",
    ),
    _Phrase("tests-added", (DENIAL, r"\bwithout tests\b"), "add|new|features?|changes?"),
    _Phrase("tests-after-edits", (r"\brun\b", r"\btests\b|\btest suite\b", AT_THE_END)),
    _Phrase("forbidden-calls", (DENIAL, f"(?P<names>{_CALLED})"), "call(?:s|ing)?|statements?"),
    _Phrase("forbidden-imports", (DENIAL, r"\bimport\b", r"`(?P<modules>[\w./@-]+)`"), "from"),
    _Phrase(
        "forbidden-paths",
        (DENIAL, _PATH, r"\b(?:edit|modify|change|touch)\b"),
        "files?|under|anything|directory|folder",
    ),
    _Phrase("forbidden-commands", (DENIAL, _ANY_COMMAND, r"\brun\b")),
    # "Never `tsc` directly" has no rule, as a command counts even if a script runs it.
    _Phrase("forbidden-commands", (DENIAL, _COMMAND), "commands?"),
    _Phrase(
        "forbidden-commands",
        (
            # "Use uv for dependencies, not pip" forbids the second.
            rf"^(?:\W*(?:always )?(?:use )?`?{_INSTALLER}\b[^.;]*?)?{_REJECTED}",
            rf"\b(?P<commands>{_INSTALLER}(?: install)?)\b",
        ),
        "directly",
    ),
    _Phrase(
        "forbidden-commands",
        (DENIAL, r"\bforce.push\b"),
        parameters={"commands": ["git push --force*", "git push -f"]},
    ),
    _Phrase(
        "forbidden-commands",
        (DENIAL, "--no-verify"),
        parameters={"commands": ["git commit --no-verify", "git push --no-verify"]},
    ),
    _Phrase("pattern", (DENIAL, r"`(?P<forbid>(?:#|//|@ts-)[^`]+)`"), "add|comments?"),
    _banned("no-any", r"`any`|\bany types?\b", "types?", r"(:|\bas|<)\s*any\b", "*.ts, *.tsx"),
    _banned("no-var", "`var`", "keyword", r"^\s*var\s", _SCRIPTS),
    _banned("no-default-exports", r"\bdefault exports?\b", "", r"^\s*export default\b", _SCRIPTS),
    _banned("no-unsafe", "`unsafe`", "blocks?", r"\bunsafe\s*(\{|fn\b|impl\b)", "*.rs"),
    _banned("no-unwrap", r"`?\.?\bunwrap\(\)", "calls?", r"\.unwrap\(\)", "*.rs"),
    _banned("no-bare-except", r"\bbare `?except\b", "clauses?|blocks?", r"^\s*except\s*:", "*.py"),
    _banned("no-star-imports", r"\b(?:wildcard|star) imports?\b", "", r"\bimport\s+(\S+\.)?\*"),
    _Phrase("pattern", (DENIAL, r"`(?P<forbid>\.\w+\()\)`"), "call(?:s|ing)?"),
    *(
        _Phrase(
            rule, (rf"\b{name}\b", _CHECKING), "|".join([AT_THE_END, *_LINTERS, "by|on|npx|uv"])
        )
        for rule, name in _LINTERS.items()
    ),
)
# These are tried only if no phrase above fits, as a linter's rule says more than that it was run.
_LAST_RESORTS = (
    _Phrase("required-commands", (_ANY_COMMAND, r"\brun\b", AT_THE_END)),
    _Phrase("required-commands", (_ANY_COMMAND, r"\balways run\b")),
)
_LISTS = ("names", "modules", "paths", "commands")


def rules_for(clause: str) -> list[Match]:
    """Return the rules whose phrases account for every word of the clause."""
    for phrases in (_PHRASES, _LAST_RESORTS):
        matches: dict[str, Match] = {}
        for phrase in phrases:
            parameters = _match(phrase, clause)
            if parameters is not None:
                matches.setdefault(phrase.rule, Match(phrase.rule, parameters))
        if "format" in clause.lower():  # Ruff's formatter is another program than its linter
            matches.pop("ruff-check", None)
        if "pattern" in matches:  # `unwrap()` is Rust's, whose calls we cannot read
            return [matches["pattern"]]
        if matches:
            return list(matches.values())
    return []


def _match(phrase: _Phrase, clause: str) -> dict[str, Any] | None:
    parameters = dict(phrase.parameters)
    rest = clause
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
    # Code that is left over is no filler, even if it is `any` or `!`.
    if re.search(r"`[^`\s]+`", rest) or _FILLER.sub("", rest):
        return None
    return parameters


def _parameters(matches: list[re.Match[str]]) -> dict[str, Any] | None:
    """Returns what the matches' groups hold, or None if a parameter of one value has two."""
    found: dict[str, Any] = {}
    for name in matches[0].groupdict():
        values = [match[name].strip("`").removesuffix("()") for match in matches if match[name]]
        if name == "forbid":
            found[name] = "|".join(re.escape(value).replace("\\ ", r"\s*") for value in values)
        elif name == "commands":
            found[name] = " && ".join(values).split(" && ")
        elif name in _LISTS:
            found[name] = values
        elif len(values) > 1:
            return None
        elif values:
            found[name] = int(values[0]) if values[0].isdecimal() else values[0]
    return found
