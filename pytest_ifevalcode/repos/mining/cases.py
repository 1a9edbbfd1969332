"""Says in a prompt what a commit's tests ask for, as its message seldom covers every case."""

import difflib
import re
import textwrap
from collections.abc import Collection, Iterator

from ...core.verifier import FileChange
from ..testing.declarations import text_of
from ..testing.mentions import is_code
from .history import RECORDED_OUTPUT, lists_test_packages
from .needs import TaskChange
from .prompts import request_in
from .pruning import changed_tests, tests_in, without_tests
from .scanning import STRING_OR_COMMENT, without_strings

_MOST_TITLES = 30
_MOST_REMARK_CHARACTERS = 400
_MOST_COMPARED = 40
_WORDS_OF_A_STEP = 4
_LINES_OF_COMMENT = re.compile(r"^[ \t]*(#|//) .*(\n[ \t]*\1.*)+", re.MULTILINE)
_FOR_A_TOOL = re.compile(r"noqa|type:|pragma|ruff:|fmt:|pyright|pylint|eslint|prettier|@ts-|nolint")
# A docstring, a line of comment, and a mark that only says where a test runs.
_BESIDE_THE_CHECKS = re.compile(
    r'''(?<=:)\s*\n\s*"""(?s:.*?)"""|^\s*(# |//|@.*(skip|usefixtures)).*''', re.MULTILINE
)

_Hunk = tuple[str, ...]
"""The lines of one change, as in a diff."""


def checked_cases(change: TaskChange, idle: Collection[str] = ()) -> str:
    """List the new and altered tests with what their comments say. `idle` ones pass unaided."""
    cases = []
    for path, file in change.tests.items():
        for test in changed_tests(path, file):
            if test.title in idle:
                continue
            title = re.sub(r"^[tT]est_?", "", test.title)
            remarks = _remarks_in(test.text, text_of(file.before))
            if remarks:
                cases.append(f"{title}: {remarks}")
            elif len(re.findall(r"[A-Za-z][a-z]+", title)) > 1:
                cases.append(title)
    if not cases:
        return ""
    cases = list(dict.fromkeys(cases))
    return "\n- ".join(["The tests check these cases:", *cases[:_MOST_TITLES]])


def _remarks_in(test: str, old_file: str) -> str:
    """Return a test's new docstring or else its new comments, but none that only names a step."""
    joined = _LINES_OF_COMMENT.sub(lambda lines: re.sub(r"\n\s*(#|//)", "", lines[0]), test)
    comments = []
    for token in STRING_OR_COMMENT.finditer(joined):
        remark = " ".join(request_in(token[0].strip('"#/* ')).split())
        if not remark or remark[:_MOST_COMPARED] in old_file or _FOR_A_TOOL.search(remark):
            continue
        if token[0].startswith('"""') and joined[: token.start()].rstrip().endswith(":"):
            return textwrap.shorten(remark, _MOST_REMARK_CHARACTERS)
        if token[0][0] in "#/" and len(remark.split()) > _WORDS_OF_A_STEP:
            comments.append(remark.removesuffix(".") + ".")
    return textwrap.shorten(" ".join(comments), _MOST_REMARK_CHARACTERS)


def altered_expectations(change: TaskChange, idle: Collection[str] = ()) -> list[str]:
    """Return, as lines of a diff, where the tests that a solver can read are no longer right.

    Whoever keeps those passing would fail their hidden copies.
    """
    lines = []
    for path, file in change.tests.items():
        is_output = RECORDED_OUTPUT.fullmatch(path) and not tests_in(path, text_of(file.after))
        if is_code(path) and not is_output:
            altered: list[str] = []
            for hunk in dict.fromkeys([*_in_tests(path, file, idle), *_in_tables(path, file)]):
                altered += hunk
        else:
            altered = _in_data(path, file)
        if altered:
            lines += [f"--- {path}", *altered]
    return lines


def _in_tests(path: str, file: FileChange, idle: Collection[str]) -> Iterator[_Hunk]:
    reverse = FileChange(file.after, file.before)
    replaced = {test.title: test.text for test in changed_tests(path, reverse)}
    for test in changed_tests(path, file):
        if test.title in replaced and test.title not in idle:
            for old, new in _hunks(_checks_in(replaced[test.title]), _checks_in(test.text)):
                if old and new:
                    yield _as_lines(old, new)


def _checks_in(test: str) -> str:
    return _BESIDE_THE_CHECKS.sub("", test)


def _in_tables(path: str, file: FileChange) -> Iterator[_Hunk]:
    """Outside the tests themselves, only a change of values is taken for an expectation."""
    texts = []
    for content in (file.before, file.after):
        text = text_of(content)
        titles = {test.title for test in tests_in(path, text)}
        texts.append(_checks_in(without_tests(path, text, titles)))
    for old, new in _hunks(*texts):
        is_import = any(re.search(r"\b(import|from|require)\b", line) for line in old)
        if _shape(old) == _shape(new) and not is_import:
            yield _as_lines(old, new)


def _in_data(path: str, file: FileChange) -> list[str]:
    """What is only added to a file of data is new cases, unless it is recorded output."""
    if lists_test_packages(path) or b"\0" in (file.after or b""):
        return []
    hunks = list(_hunks(text_of(file.before), text_of(file.after)))
    if not RECORDED_OUTPUT.fullmatch(path) and not any(old for old, _ in hunks):
        return []
    lines: list[str] = []
    for old, new in hunks:
        lines += _as_lines(old, new)
    return lines


def _hunks(before: str, after: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the old and the new lines of each change that is more than one of layout."""
    old_lines = [line.strip() for line in before.splitlines() if line.strip()]
    new_lines = [line.strip() for line in after.splitlines() if line.strip()]
    matcher = difflib.SequenceMatcher(None, old_lines, new_lines)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old = old_lines[old_start:old_end]
        new = new_lines[new_start:new_end]
        if _bare(old) != _bare(new):
            yield old, new


def _bare(lines: list[str]) -> str:
    return re.sub(r"""[\s,;'"()]""", "", "".join(lines))


def _shape(lines: list[str]) -> str:
    return re.sub(r"\d+|\b([tT]rue|[fF]alse)\b", "", without_strings("\n".join(lines)))


def _as_lines(old: list[str], new: list[str]) -> _Hunk:
    return *(f"- {line}" for line in old), *(f"+ {line}" for line in new)
