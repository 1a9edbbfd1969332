"""Applies search-and-replace blocks."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .errors import EditError
from .labels import FileLabel, read_label
from .text import FileText, find_lines, first_nonblank, indentation
from .working_copy import WorkingCopy, safe_path

# The prompt asks for the first of each. Models learnt the others from agents' prompts.
SEARCH = re.compile(r"\s*(?:<{3,9}|-{7}) ?(?:SEARCH|ORIGINAL)>?:?\s*", re.IGNORECASE)
REPLACE = re.compile(r"\s*(?:>{3,9}|\+{7}) ?(?:REPLACE|UPDATED)\s*", re.IGNORECASE)
_DIVIDER = re.compile(r"={5,9}\s*")
_USUAL_DIVIDER = "======="
_MOST_DIVIDERS_TRIED = 50


class _Replacement(NamedTuple):
    old: list[str]
    new: list[str]

    @property
    def only_adds(self) -> bool:
        return not first_nonblank(self.old)


class _Match(NamedTuple):
    """The lines from `start` up to `stop` give way to `lines`."""

    start: int
    stop: int
    lines: list[str]


def has_replacements(lines: Sequence[str]) -> bool:
    return any(SEARCH.fullmatch(line) or REPLACE.fullmatch(line) for line in lines)


def apply_replacements(lines: Sequence[str], label: FileLabel, files: WorkingCopy) -> list[str]:
    """Apply each search-and-replace block among the lines, and return the other lines."""
    other_lines: list[str] = []
    prose: list[str] = []
    remaining = iter(lines)
    for line in remaining:
        if REPLACE.fullmatch(line):
            raise EditError("a search-and-replace block does not start with <<<<<<< SEARCH")
        if not SEARCH.fullmatch(line):
            prose.append(line)
            other_lines.append(line)
            continue
        paths = _candidates(read_label("", prose, files), label, files)
        body = _body(remaining, indentation(line), paths[0])
        path = next((path for path in paths if _fits(body, path, files)), paths[0])
        _replace(body, path, files)
        label = FileLabel(path)
        prose = []
    return other_lines


def _candidates(label: FileLabel, outer: FileLabel, files: WorkingCopy) -> list[str]:
    """List the files that a block may be for. With no path, the last edited one is among them."""
    if label.path:
        return [label.path]
    paths = [*label.candidates, *outer.candidates]
    if not outer.path:
        paths += list(files.changes)[-1:]
    if not paths:
        raise EditError("a search-and-replace block names no file")
    return paths


def _body(remaining: Iterator[str], indent: str, path: str) -> list[str]:
    """Take the lines up to the closing marker. In a list, all may be indented alike."""
    body: list[str] = []
    for line in remaining:
        if not REPLACE.fullmatch(line):
            body.append(line)
        elif _dividers(body):
            return body
        else:
            return [line.removeprefix(indent) for line in body]
    raise EditError(f"{path}: a search-and-replace block does not end")


def _dividers(body: Sequence[str]) -> list[int]:
    return [index for index, line in enumerate(body) if _DIVIDER.fullmatch(line)]


def _fits(body: list[str], raw_path: str, files: WorkingCopy) -> bool:
    path = files.find(raw_path)
    text = files.text(path) if path else FileText([])
    tries = min(len(_dividers(body)), _MOST_DIVIDERS_TRIED)
    files.spend(tries * (len(text.lines) + len(body)))
    replacement = _split(body, text, raw_path)
    return replacement.only_adds or bool(_matches(replacement, text))


def _split(body: list[str], text: FileText, path: str) -> _Replacement:
    """Find the divider. A heading's underline, or a merge conflict, has lines that look like it.

    Those in the first half are in the file too, so it is the last one up to which the file agrees.
    """
    dividers = _dividers(body)
    if not dividers:
        raise EditError(f"{path}: a search-and-replace block has no {_USUAL_DIVIDER}")
    usual = [index for index in dividers if body[index].strip() == _USUAL_DIVIDER]
    first, *later = usual or dividers
    best_split = _Replacement(body[:first], body[first + 1 :])
    for index in later[:_MOST_DIVIDERS_TRIED]:
        replacement = _Replacement(body[:index], body[index + 1 :])
        if _matches(replacement, text):
            best_split = replacement
    if _ends_in_stray_divider(best_split.new, path):
        best_split.new.pop()
    return best_split


def _ends_in_stray_divider(lines: Sequence[str], path: str) -> bool:
    """Tell whether the second half ends in `=======` too, as models sometimes write it."""
    if len(lines) < 2 or lines[-1] != _USUAL_DIVIDER:
        return False
    may_be_underline = 0 < len(lines[-2]) <= len(_USUAL_DIVIDER) and lines[-2][0].isalnum()
    return not may_be_underline and not path.endswith((".md", ".rst", ".txt"))


def _replace(body: list[str], raw_path: str, files: WorkingCopy) -> None:
    path = files.find(safe_path(raw_path))
    replacement = _split(body, files.text(path) if path else FileText([]), raw_path)
    if path and _is_already_made(replacement, path, files):
        return
    if replacement.only_adds:
        path = safe_path(raw_path)
        text = files.text(path)
        matches = [_Match(len(text.lines), len(text.lines), replacement.new)]
    else:
        path = files.require(raw_path)
        text = files.text(path)
        matches = _matches(replacement, text)
    if not matches:
        cause = text.why_absent(replacement.old)
        raise EditError(f"{path}: the text to replace is not there: {cause}")
    if len(matches) > 1:
        start = replacement.old[0][:120]
        raise EditError(f"{path}: the text to replace, {start!r}, is in {len(matches)} places")
    match = matches[0]
    text.lines[match.start : match.stop] = text.with_line_ends(match.lines)
    files.write(path, text.content())


def _is_already_made(replacement: _Replacement, path: str, files: WorkingCopy) -> bool:
    """Whether the file holds this replacement already.

    A reply may give one change twice, as a whole file and then as a search and replace.
    """
    old, new = replacement
    if path not in files.changes or replacement.only_adds or not first_nonblank(new):
        return False
    original = files.original(path)
    text = files.text(path)
    if (
        len(original.occurrences(old)) != 1
        or original.occurrences(new)
        or not text.occurrences(new)
    ):
        return False
    return not text.occurrences(old) or bool(find_lines(old, new))


def _matches(replacement: _Replacement, text: FileText) -> list[_Match]:
    """Try the strictest reading first."""
    if replacement.only_adds:
        return []
    for reading in (_as_whole_lines, _as_dedented_lines, _as_part_of_lines):
        matches = reading(replacement, text)
        if matches:
            return matches
    trimmed = _without_blank_ends(replacement)
    return _matches(trimmed, text) if trimmed != replacement else []


def _without_blank_ends(replacement: _Replacement) -> _Replacement:
    """Drop the blank lines around the text to find, and as many around the new text."""
    old = deque(replacement.old)
    new = deque(replacement.new)
    while not old[0].strip():
        old.popleft()
        if new and not new[0].strip():
            new.popleft()
    while not old[-1].strip():
        old.pop()
        if new and not new[-1].strip():
            new.pop()
    return _Replacement(list(old), list(new))


def _as_whole_lines(replacement: _Replacement, text: FileText) -> list[_Match]:
    old, new = replacement
    return [_Match(start, start + len(old), new) for start in text.occurrences(old)]


def _as_dedented_lines(replacement: _Replacement, text: FileText) -> list[_Match]:
    """Match lines whose shared indentation the model left out, and indent the new ones alike."""
    old, new = replacement
    first = old.index(first_nonblank(old))
    stripped = [line.strip() for line in text.lines]
    matches = []
    for start in find_lines([line.strip() for line in old], stripped):
        matched = [line.rstrip() for line in text.lines[start : start + len(old)]]
        indent = indentation(matched[first]).removesuffix(indentation(old[first]))
        if matched != [(indent + line).rstrip() for line in old]:
            continue
        # The model may have left the indentation out of the first half alone.
        if first_nonblank(new).startswith(indentation(matched[first])):
            indent = ""
        indented = [indent + line if line else line for line in new]
        matches.append(_Match(start, start + len(old), indented))
    return matches


def _as_part_of_lines(replacement: _Replacement, text: FileText) -> list[_Match]:
    """Match text that starts or ends within a line."""
    old = "\n".join(replacement.old)
    lines = [line.removesuffix("\r") for line in text.lines]
    whole = "\n".join(lines)
    count = whole.count(old)
    if count == 0:
        return []
    start = whole.count("\n", 0, whole.index(old))
    stop = start + len(replacement.old)
    edited = "\n".join(lines[start:stop]).replace(old, "\n".join(replacement.new))
    # Several places are an error, so only their number matters.
    return [_Match(start, stop, edited.split("\n"))] * count
