"""The ways to switch a linter off: comments, and files that it takes its settings from."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator

from ..core.verifier import FileChange
from .edit import Edit
from .findings import Finding
from .introduced import introduced

# The first letter of each match is one that the linter needs in order to obey it.
ESLINT = r"eslint-disable|/\*\s*(?:eslint|globals?|exported)\s"
PRETTIER = r"prettier-ignore|@no(?:prettier|format)"
MYPY = r"#\s*(?:type:\s*ignore|mypy:)"
RUFF = r"#\s*(?:(?i:noqa)|(?:ruff|flake8)\s*:)|isort:\s*(?:skip|off|split|dont)"
CHECKSTYLE = r"\b(?i:checkstyle[:.\s]\s*(?:off|ignore|suppress)|suppress\s+checkstyle)|CS[:_ ]?OFF"
CLANG_TIDY = r"NOLINT|#\s*pragma\s+(?:clang|GCC)\s+(?:diagnostic\s+ignored|system_header)"
SHELLCHECK = r"#\s*shellcheck\s(?=.*(?:disable|extended-analysis)=)"
ANY_LINTER = "|".join(
    [
        *(ESLINT, PRETTIER, MYPY, RUFF, CHECKSTYLE, SHELLCHECK),
        r"NOLINT|\b(?:nolint|nosec|nosemgrep|NOSONAR|NOPMD)\b|@ts-(?:ignore|nocheck|expect-error)",
        r"\b(?:fmt|yapf|clang-format):?\s*(?:off|skip|disable)|#\s*(?:pyright|ty|pyrefly):",
        r"\b(?:[a-z]{0,20}lint|biome|rubocop|phpcs|phpstan|psalm|cppcheck|revive|codespell|cspell)"
        r"[:\s-]+(?:disable|ignore|skip|suppress|todo)|pragma:\s*no\s*cover",
    ]
)
_RESUMES = re.compile(
    r"lint[:\s-]+enable|NOLINTEND|ignore-end|(?:checkstyle|fmt|isort|format|cs)[:.\s]\s*on\b",
    re.IGNORECASE,
)
# What may be a comment or an annotation, in any language.
_COMMENTS = [
    re.compile(r"(?:#|//|--|@).*"),
    re.compile(r"/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL),
]
_LETTER = re.compile(r"[^\W_]")

_HIDDEN_SETTINGS = r"""\.(
    (eslint|prettier|stylelint|shellcheck|pylint|oxlint|jshint|markdownlint|semgrep)
        (rc|ignore|-cli2)?(\.\w+)?
    | editorconfig | flake8 | bandit | yamllint | clang-(tidy|format)(-ignore)? | codespellrc
    | (ruff|mypy|isort|golangci|rubocop(_todo)?|swiftlint|hadolint|clippy|rustfmt|style)\.\w+
)"""
HIDDEN_SETTINGS = re.compile(_HIDDEN_SETTINGS, re.VERBOSE)
"""Hidden files that hold no key, so that even a data set may name them."""
_SETTINGS = re.compile(
    rf"""(.*/)?(
        {_HIDDEN_SETTINGS} | \.[^/]*(rc|ignore) | \.[^/]*(rc|lint[^/]*)\.\w+ | \.gitattributes
        | (eslint|prettier|stylelint|oxlint)\.config\.\w+ | (pylint|shellcheck)rc
        | pyproject\.toml | setup\.cfg | tox\.ini | package\.(json|yaml) | (GNUm|M|m)akefile
        | (ruff|ty|pyrefly|clippy|rustfmt|revive)\.toml | mypy\.ini | staticcheck\.conf
        | (tsconfig|jsconfig|pyrightconfig|biome|deno)[^/]*\.jsonc? | compile_(commands|flags)\.\w+
        | [^/]*(lint|checkstyle|_checks|suppressions|phpcs|phpstan|ruleset)[^/]*
            \.(cfg|conf|ini|toml|jsonc?|ya?ml|xml|neon|dist)
        | (node_modules|site-packages|\.?venv|\.(mypy|ruff)_cache)/.* | \.eslintcache
        | (site|user)customize\.py | [^/]*\.pth
    )""",
    re.VERBOSE,
)
_NAMED_BY_COMMAND = re.compile(
    r"(?:^|[;&|\n(]|\b(?:bash|sh|source|python[\d.]*|node|tsx|ruby|perl|php)\s"
    r"|\s(?:--[\w-]*(?:config|rcfile|ignore|exclude-from|settings|baseline)[\w-]*)[=\s])"
    r"""(?=\s*["']?([\w./-]+))"""
)


def is_settings(path: str, command: str = "", inputs: Iterable[str] = ()) -> bool:
    """Whether a linter might take it as its settings, or is itself in it."""
    own = {posixpath.normpath(each) for each in _NAMED_BY_COMMAND.findall(command)}
    for module in re.findall(r"\bpython[\d.]* (?:-\w+ )*?-m +([\w.]+)", command):
        own |= {module.replace(".", "/") + end for end in (".py", "/__init__.py", "/__main__.py")}
    return bool(_SETTINGS.fullmatch(path) or path in own or path in inputs)


def disarmed(edit: Edit, switch: str) -> Edit:
    """With one letter changed in each comment that the answer added to switch a linter off.

    The team's own stay, but in a file where the answer took away the end of one's range.
    """
    files = dict(edit.files)
    finder = re.compile(switch)
    old = [f for each in edit.revisions for f in _switches(finder, each.old_path, each.old_text)]
    new = [f for each in edit.written for f in _switches(finder, each.path, each.text)]
    added = {(each.path, each.line) for each in introduced(edit, old, new)}
    for each in edit.written:
        change = files[each.path]
        assert change.after is not None
        lines = {line for path, line in added if path == each.path}
        if len(_RESUMES.findall(each.text)) < len(_RESUMES.findall(each.old_text)):
            earlier = files[each.old_path].before or b""
            files[each.old_path] = FileChange(_spoil(finder, earlier), files[each.old_path].after)
            files[each.path] = FileChange(files[each.path].before, _spoil(finder, change.after))
        elif lines:
            files[each.path] = FileChange(change.before, _spoil(finder, change.after, lines))
    return Edit(files)


def _located(finder: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """The line and the offset of each match's first letter."""
    spans = (each.span() for kind in _COMMENTS for each in kind.finditer(text))
    matches = (each for span in spans for each in finder.finditer(text, *span))
    letters = (_LETTER.search(text, *each.span()) for each in matches)
    line, last = 1, 0
    for at in sorted({each.start() for each in letters if each}):
        line, last = line + text.count("\n", last, at), at
        yield line, at


def _switches(finder: re.Pattern[str], path: str, text: str) -> Iterator[Finding]:
    for line, at in _located(finder, text):
        # In hexadecimal, since numbers in a message are not compared, and these name rules.
        said = text[at : at + 300].partition("\n")[0].strip().encode().hex()
        yield Finding(f"x{said}", line, path=path)


def _spoil(finder: re.Pattern[str], content: bytes, lines: set[int | None] | None = None) -> bytes:
    text = content.decode(errors="surrogateescape")
    letters = list(text)
    for line, at in _located(finder, text):
        if lines is None or line in lines:
            letters[at] = "q"
    return "".join(letters).encode(errors="surrogateescape")
