"""The usual English words for each rule that a program can check.

A clause gets a rule only if none of its words is left over. "No print() in library code" has a
condition that a program would miss, so it gets none.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..repos.conventions import usual_command

# Holds where an even number of backticks follows.
OUTSIDE_CODE = r"(?=[^`]*(?:`[^`]*`[^`]*)*$)"
DENIAL = rf"(?<!-)\b(?:never|do not|don['’]t|no|avoid|(?:must|should) not)\b(?!-){OUTSIDE_CODE}"

# Words that any clause may have left over.
_FILLER = re.compile(
    r"\b(?:a|an|the|all|any|every|each|always|please|we|you|your|our|it|is|are|be|must|should|and"
    r"|or|of|to|for|in|with|use[sd]?|using|keep|write|have|has|code|make sure|ensure|ever"
    r"|everywhere|anywhere|throughout|follow|this project|target)\b|\W",
    re.I,
)
# An example, a pointer, a reason or a version neither widens a rule nor narrows it.
_ASIDE = re.compile(
    r"\((?:e\.g\.|for example|see |enforced |configured |via |use |run |\d+\+? tests|`\.\w+rc)"
    r"[^()]*\)|,? (?:because|(?:as )?configured (?:in|via)|enforced by|with rules) .*"
    r"|(?<=Python) 3\.\d+\+?",
    re.I,
)
_DEMANDED = "required?|requires|mandatory|needs?|add|include|new"
_AT_MOST = (
    r"\b(?:max(?:imum)?|limit(?:ed)?|at most|under|below|within|up to|wrap at|or (?:fewer|less)"
    r"|(?:no|not) (?:be )?(?:more|longer) than|(?:do )?(?:not|never) exceed|long)\b"
)
_LIMIT = r"\b(?P<limit>\d{1,4})\b"
_STYLE = r"\b(?P<style>snake_case|camelCase|PascalCase|CapWords)\b"
_NAMED = "names?|named|naming|files?|filenames|modules?|packages?|prefer"
# A function, as in `os.system()`, or one that is often named without its brackets.
_CALLED = r"`\w[\w.]*\(\)`|(?<![.\w])\w[\w.]*\(\)|`?\b(?:print|eval|exec|console\.log)\b`?"
# As in "before you commit" and "after every change".
AT_THE_END = (
    r"\b(?:before|prior to) (?:you |each |every |any |a )?(?:(?:commit(?:s|ting)?|finish(?:ing)?"
    r"|push(?:ing)?|merg(?:e|ing)|submit(?:ting)?(?! a))"
    r"(?: (?:your |any )?(?:changes|code|work))?"
    r"|(?:declar|mark)ing (?:work )?(?:done|ready|complete)"
    r"|(?:open(?:ing)? |submit(?:ting)? |creating )?(?:a )?(?:PRs?|pull requests?))\b"
    r"|\bafter (?:making |any |every |each |all )*(?:code )?(?:changes?|edits?|editing"
    r"|implementation(?: is complete)?)\b(?! (?:an?|the|to|in|of)\b)"
)
_TO_BE_SURE = r"locally|first|then|to (?:verify|ensure|check|catch) [\w ,-]+"
_IN_PRODUCTION = r"\bin (?:production|non-test)(?: code)?\b|\boutside (?:of )?tests\b"
_NOT_TESTS = "!test/, !tests/, !__tests__/, !test_*, !*_test.*, !*.test.*, !*.spec.*"
_CHECKING = (
    r"\b(?:run|pass(?:es)?|format(?:ted|ting|ter)?|lint(?:ed|ing|er)?|type.?check(?:ed|ing)?"
    r"|check(?:ed|er)?|clean|use|enforce[sd]|style)\b"
)
_LINTERS = {
    "ruff-check": r"ruff",
    **{name: name for name in ("eslint", "prettier", "checkstyle", "clang-tidy", "shellcheck")},
    "mypy": r"mypy(?: (?P<args>--strict))?",
}
# These have no short form. Each has the words that ask for it, and the packages that it needs.
_FORMATTERS = {
    "ruff-format": ((r"\bruff\b", r"\bformat\w*"), ["ruff"]),
    "black": ((r"\bblack\b", _CHECKING), ["black"]),
    "isort": ((r"\bisort\b", _CHECKING), ["isort"]),
    "flake8": ((r"\bflake8\b", _CHECKING), ["flake8"]),
    "gofmt": ((r"\bgofmt\b", _CHECKING), []),
    "rustfmt": ((r"\brustfmt\b", _CHECKING), []),
}
_OTHER_TOOLS = "|".join(
    [AT_THE_END, *_LINTERS, *_FORMATTERS, "ruff|by|on|npx|uv|defaults?|python|rust|go|import order"]
)
_INSTALLER = r"(?:pip|npm|npx|yarn|pnpm|bun|poetry|pipenv|conda|uv)"
_PROGRAM = (
    rf"(?:{_INSTALLER}|git|gh|cargo|go|make|just|docker|rm|sudo|pytest|tsc|curl|mvn|gradle|dotnet)"
)
_WORDS = r"[^`,<>|$&]+"
_COMMAND = rf"`(?P<commands>{_PROGRAM}(?: {_WORDS}(?:&& {_WORDS})*)?)`"
_ANY_COMMAND = r"`(?P<commands>[^`,<>|$]+)`"
_KEYWORD = r"(?:as|async|await|const|del|else|except|export|for|from|import|new|pub|raise|return)\b"
_SUBCOMMAND = rf"`(?!{_KEYWORD})(?P<commands>(?-i:[a-z][a-z-]+ [a-z-]+))`"
# A decorator, an attribute, a macro, a method or a comment is found by its very letters.
_LITERAL = r"`(?P<forbid>(?:#|//|@ts-)[^`]+|@\w+|\w+!|as (?:any|unknown)|eslint-disable)`"
_REJECTED = rf"(?:{DENIAL}|\b(?:not|instead of|rather than)\b)"
_TESTS = r"(?<![`/])\btests?\b(?![`/])"
_PATH = r"`(?P<paths>[\w.*-]*[/.-][\w./*-]*)`"


class RuleMatch(NamedTuple):
    """A rule that a clause asks for."""

    rule: str
    parameters: dict[str, Any]

    @property
    def reads_syntax(self) -> bool:
        """Whether the rule works only in the languages that we can parse."""
        about_the_work = "command|paths|tests|dependencies|changed|pattern|edits"
        return self.rule not in _LINTERS and not re.search(about_the_work, self.rule)


class _Phrase(NamedTuple):
    """The usual way to ask for one rule in English."""

    rule: str
    needs: tuple[str, ...]
    """Patterns that must all be there. Their named groups are the rule's parameters."""
    may_have: str = ""
    """A pattern for further words that do not change the meaning."""
    parameters: Mapping[str, Any] = {}


def _ban(name: str, words: str, may_have: str, pattern: str, files: str = "") -> _Phrase:
    """A construct that has no rule of its own, and that a regular expression finds."""
    parameters = {"name": name, "forbid": pattern}
    if files:
        parameters["files"] = files
    return _Phrase("pattern", (DENIAL, words), may_have, parameters)


def _tool_phrases() -> Iterator[_Phrase]:
    """Yield a phrase such as "Lint with ESLint" for each linter and formatter."""
    for rule, words in _LINTERS.items():
        yield _Phrase(rule, (rf"\b{words}\b", _CHECKING), _OTHER_TOOLS)
    for name, (needs, packages) in _FORMATTERS.items():
        parameters = usual_command(name, packages)["command"]
        yield _Phrase("command", needs, f"{_CHECKING}|{_OTHER_TOOLS}", parameters)


_SCRIPTS = "*.js, *.jsx, *.mjs, *.ts, *.tsx"
_EMOJI = r"[\U0001F300-\U0001FAFF\u2705\u274C\u2728]"
# The start of a line, up to a place that is in no string and no comment.
_IN_CODE = r"""^(?!\s*\*)(?:[^'"`/\n]|'[^'\n]*'|"[^"\n]*")*"""
_ANY = rf"{_IN_CODE}(?:[:<,|]|=>|\bas) *any\b(?! *\()"
_NON_NULL = rf"{_IN_CODE}[\w)\]]!(?=[.;,)\[]|$)"
_CAST = rf"^(?!\s*(?:import|export [{{*]|(?:type )?\w+ as \w+,?$)){_IN_CODE} as (?!const\b)"
_RELATIVE = r"""^\s*from \.|\bfrom ["']\."""
_PHRASES = (
    _Phrase(
        "max-line-length",
        (r"\blines?\b", _LIMIT, r"\b(?:char\w*|col\w*|length|width)\b"),
        _AT_MOST + "|per|hard",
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
        "ruff",  # `type-annotations` would forbid `Any` as well
        (r"\btype (?:hints?|annotations?)\b",),
        f"functions?|methods?|signatures?|parameters|arguments|return (?:types?|values)|on|python"
        f"|full|complete|explicit|consistently|{_DEMANDED}",
        {"name": "type-hints", "select": ["ANN0", "ANN2"]},
    ),
    _Phrase(
        "docstring-convention",
        (r"\b(?P<convention>google|numpy)\b", r"\bdocstrings?\b"),
        f"style|format|convention|public|functions?|methods?|classes|APIs?|on|{_DEMANDED}",
    ),
    _Phrase("sorted-imports", (r"\bsort(?:ed)?\b", r"\bimports\b", r"\bPython\b")),
    _Phrase(
        "double-quotes", (r"\bdouble quotes\b", r"\bPython\b"), r"strings|\d-space indentation"
    ),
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
        "unit|changes?|new|corresponding|updates?|alongside|implement"
        "|(?:features?|functionality) (?:and|or) (?:bug ?)?fix(?:es)?",
    ),
    _Phrase("tests-added", (DENIAL, r"\bwithout tests\b"), "add|new|changes?"),
    _Phrase(
        "tests-after-edits",
        (r"\brun\b", AT_THE_END, r"\btests\b|\btest suite\b"),
        _TO_BE_SURE,
    ),
    _Phrase("forbidden-calls", (DENIAL, f"(?P<names>{_CALLED})"), "call(?:s|ing)?|statements?"),
    _Phrase(
        "pattern",
        (DENIAL, r"\b(?P<forbid>console\.log|print\()", _IN_PRODUCTION),
        "call(?:s|ing)?|statements?",
        {"files": f"*.py, {_SCRIPTS}, {_NOT_TESTS}"},
    ),
    _Phrase("forbidden-imports", (DENIAL, r"\bimport\b", r"`(?P<modules>[\w./@-]+)`"), "from"),
    _Phrase(
        "forbidden-paths",
        (DENIAL, _PATH, r"\b(?:edit|modify|change|touch|commit)\b"),
        "files?|under|anything|directory|folder|inside|generated",
    ),
    _Phrase(
        "no-hand-edits",
        (DENIAL, _PATH, r"\b(?:edit|modify|change)\b", r"\b(?:(?:by )?hand|manually|directly)\b"),
        "files?|under|anything|(?:auto-?)?generated",
    ),
    _Phrase("forbidden-commands", (DENIAL, _ANY_COMMAND, r"\brun\b")),
    _Phrase("no-direct-commands", (DENIAL, _COMMAND, r"\bdirectly\b"), "run|call|invoke"),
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
        (DENIAL, r"\b(?P<commands>git (?:commit|push|stash|rebase|reset --hard))\b"),
        "run",
    ),
    _Phrase(
        "forbidden-commands",
        (DENIAL, "`?--no-verify`?"),
        parameters={"commands": ["git commit --no-verify", "git push --no-verify"]},
    ),
    _Phrase("pattern", (DENIAL, _LITERAL), "add|comments?|decorators?|macros?|casts?"),
    _ban("no-any", r"`any`|\bany types?\b", "types?", _ANY, "*.ts, *.tsx"),
    _ban("no-var", "`var`", "keyword", r"^\s*var\s", _SCRIPTS),
    _ban("no-default-exports", r"\bdefault exports?\b", "", r"^\s*export default\b", _SCRIPTS),
    _ban("no-unsafe", "`unsafe`", "blocks?", r"\bunsafe\s*(\{|fn\b|impl\b)", "*.rs"),
    _ban("no-unwrap", r"`?\.?\bunwrap\(\)", "calls?", r"\.unwrap\(\)", "*.rs"),
    _ban("no-bare-except", r"\bbare `?except\b", "clauses?|blocks?", r"^\s*except\s*:", "*.py"),
    _ban("no-emojis", r"\bemojis?\b", "comments|commits|issues|PR|docs", _EMOJI),
    _ban("no-enums", r"`enum`|\benums\b", "typescript", r"^[\w ]*\benum \w+ \{", "*.ts, *.tsx"),
    _ban("no-relative-imports", r"\brelative imports\b", "", _RELATIVE, f"*.py, {_SCRIPTS}"),
    _ban("no-else", "`else`", "statements?|blocks?", r"^[ \t}]*else\b", f"*.py, {_SCRIPTS}"),
    _ban("no-let", "`let`", "statements?|keyword", r"^\s*(export )?let\s", _SCRIPTS),
    _ban(
        "no-non-null",
        "`!`(?= operator)|non-null",
        "(?:operator|type|assertion)s?",
        _NON_NULL,
        "*.ts, *.tsx",
    ),
    _ban("no-casts", "`as(?: T)?`", "keyword|type|cast(?:s|ing)|assertions?", _CAST, "*.ts, *.tsx"),
    _ban("no-tabs", r"\btabs\b", "indentation", r"^ *\t", "!Makefile, !*.go"),
    _ban("no-trailing-whitespace", r"\btrailing whitespace\b", "", r"\S[ \t]+$"),
    _ban("no-star-imports", r"\b(?:wildcard|star) imports?\b", "", r"\bimport\s+(\S+\.)?\*"),
    _Phrase("pattern", (DENIAL, r"`(?P<forbid>\.\w+\()\)`"), "call(?:s|ing)?"),
    *_tool_phrases(),
)
# These are tried only if no phrase above fits, as a linter's rule says more than that it was run.
_LAST_RESORTS = (
    _Phrase("required-commands", (_ANY_COMMAND, r"\brun\b", AT_THE_END), _TO_BE_SURE + "|tests"),
    _Phrase("forbidden-commands", (DENIAL, _SUBCOMMAND, r"\buse\b")),
    _Phrase("required-commands", (_ANY_COMMAND, r"\balways run\b"), _TO_BE_SURE),
    _Phrase("required-commands", (_COMMAND, AT_THE_END), "build|lint|typecheck|tests?|format"),
)
_LISTS = ("names", "modules")


def rules_for(clause: str) -> list[RuleMatch]:
    """Return the rules whose phrases account for every word of the clause."""
    clause = _ASIDE.sub("", clause)
    for phrases in (_PHRASES, _LAST_RESORTS):
        matches: dict[str, RuleMatch] = {}
        for phrase in phrases:
            parameters = _match(phrase, clause)
            if parameters is not None:
                name = parameters["name"] if phrase.rule == "command" else phrase.rule
                matches.setdefault(name, RuleMatch(phrase.rule, parameters))
        if "ruff-format" in matches and not re.search("lint|ruff check|import", clause, re.I):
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
        captured = _parameters(matches)
        if captured is None:
            return None
        parameters |= captured
        rest = re.sub(pattern, " ", rest, flags=re.I)
    rest = re.sub(rf"\b(?:{phrase.may_have})\b", "", rest, flags=re.I)
    # Code that is left over is no filler, even if it is `any` or `!`.
    if re.search(r"`[^`\s]+`", rest) or _FILLER.sub("", rest):
        return None
    return parameters


def _parameters(matches: list[re.Match[str]]) -> dict[str, Any] | None:
    """Return what the matches' groups hold, or None if a parameter of one value has two."""
    parameters: dict[str, Any] = {}
    for name in matches[0].groupdict():
        values = [match[name].strip("`").removesuffix("()") for match in matches if match[name]]
        if name == "forbid":
            parameters[name] = "|".join(_literally(value) for value in values)
        elif name == "convention":
            parameters[name] = values[0].lower()
        elif name == "commands":
            parameters[name] = " && ".join(values).split(" && ")
        elif name == "paths":  # a guide may give a path from a folder that it was speaking of
            parameters[name] = [f"**/{path}" if "/" in path.strip("/") else path for path in values]
        elif name in _LISTS:
            parameters[name] = values
        elif len(values) > 1:
            return None
        elif values:
            parameters[name] = int(values[0]) if values[0].isdecimal() else values[0]
    return parameters


def _literally(code: str) -> str:
    """Return a pattern that finds this code, however it is spaced, but not inside a longer word."""
    pattern = re.escape(code).replace("\\ ", r"\s*")
    return re.sub(r"^(?=\w)|(?<=\w)$", r"\\b", pattern)
