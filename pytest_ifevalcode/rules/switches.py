"""The ways to switch a linter off: comments, and files that it takes its settings from."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from .edit import Edit
from .findings import Finding
from .introduced import new_findings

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
        ESLINT,
        PRETTIER,
        MYPY,
        RUFF,
        CHECKSTYLE,
        SHELLCHECK,
        r"NOLINT|\b(?:nolint|nosec|nosemgrep|NOSONAR|NOPMD)\b|@ts-(?:ignore|nocheck|expect-error)",
        r"\b(?:fmt|yapf|clang-format):?\s*(?:off|skip|disable)|#\s*(?:pyright|ty|pyrefly):",
        r"\b(?:[a-z]{0,20}lint|biome|rubocop|phpcs|phpstan|psalm|cppcheck|revive|codespell|cspell)"
        r"[:\s-]+(?:disable|ignore|skip|suppress|todo)|pragma:\s*no\s*cover",
    ]
)
# A comment that switches a linter on again, at the end of a range.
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
# Any path from which a linter may take settings, or load code.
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
# A file that a command uses: as its program, as an interpreter's script, or in a --config option.
_NAMED_BY_COMMAND = re.compile(
    r"(?:^|[;&|\n(]|\b(?:bash|sh|source|python[\d.]*|node|tsx|ruby|perl|php)\s"
    r"|\s(?:--[\w-]*(?:config|rcfile|ignore|exclude-from|settings|baseline)[\w-]*)[=\s])"
    r"""(?=\s*["']?([\w./-]+))"""
)


def is_settings(path: str, command: str = "", inputs: Iterable[str] = ()) -> bool:
    """Say whether a linter might take the file as its settings, or is itself in the file."""
    used_by_command = {posixpath.normpath(word) for word in _NAMED_BY_COMMAND.findall(command)}
    for module in re.findall(r"\bpython[\d.]* (?:-\w+ )*?-m +([\w.]+)", command):
        stem = module.replace(".", "/")
        used_by_command |= {f"{stem}.py", f"{stem}/__init__.py", f"{stem}/__main__.py"}
    return bool(_SETTINGS.fullmatch(path) or path in used_by_command or path in inputs)


def disarm(edit: Edit, switch: str) -> Edit:
    """Change one letter in each comment that the answer added to switch a linter off.

    The team's own comments stay, except in a file where the answer took away the end of a range.
    """
    pattern = re.compile(switch)
    old: list[Finding] = []
    new: list[Finding] = []
    for revision in edit.revisions:
        old += _switches(pattern, revision.old_path, revision.old_text)
        new += _switches(pattern, revision.path, revision.text)
    added = new_findings(edit, old, new)

    files = dict(edit.files)
    for revision in edit.written:
        after = files[revision.path].after
        assert after is not None
        lines = {finding.line for finding in added if finding.path == revision.path}
        if len(_RESUMES.findall(revision.text)) < len(_RESUMES.findall(revision.old_text)):
            old_file = files[revision.old_path]
            before = _spoil(pattern, old_file.before or b"")
            files[revision.old_path] = replace(old_file, before=before)
            after = _spoil(pattern, after)
        elif lines:
            after = _spoil(pattern, after, lines)
        files[revision.path] = replace(files[revision.path], after=after)
    return Edit(files)


def _locate(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """Yield the line and the offset of the first letter of each match that is in a comment."""
    offsets = set()
    for comment_form in _COMMENTS:
        for comment in comment_form.finditer(text):
            for match in pattern.finditer(text, comment.start(), comment.end()):
                letter = _LETTER.search(text, match.start(), match.end())
                if letter:
                    offsets.add(letter.start())
    line = 1
    previous = 0
    for offset in sorted(offsets):
        line += text.count("\n", previous, offset)
        previous = offset
        yield line, offset


def _switches(pattern: re.Pattern[str], path: str, text: str) -> Iterator[Finding]:
    """Yield each switch as a finding, so that `new_findings` can tell which were added."""
    for line, offset in _locate(pattern, text):
        comment = text[offset : offset + 300].partition("\n")[0].strip()
        # In hexadecimal, since numbers in a message are not compared, and these name rules.
        yield Finding(f"x{comment.encode().hex()}", line, path=path)


def _spoil(pattern: re.Pattern[str], content: bytes, lines: set[int | None] | None = None) -> bytes:
    """Change a letter of each switch: on these lines, or on all."""
    text = content.decode(errors="surrogateescape")
    letters = list(text)
    for line, offset in _locate(pattern, text):
        if lines is None or line in lines:
            letters[offset] = "q"
    return "".join(letters).encode(errors="surrogateescape")
