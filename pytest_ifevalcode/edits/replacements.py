"""Search-and-replace blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .draft import Draft, EditError, safe
from .labels import path_in

SEARCH = re.compile(r"\s*<{5,9} ?SEARCH>?\s*", re.IGNORECASE)
REPLACE = re.compile(r"\s*>{5,9} ?REPLACE\s*", re.IGNORECASE)
_DIVIDER = re.compile(r"={5,9}\s*")


def has_replacements(lines: Sequence[str]) -> bool:
    return any(map(SEARCH.fullmatch, lines))


def apply_replacements(lines: Sequence[str], path: str | None, draft: Draft) -> None:
    """A block that names no file is for the file that was last edited."""
    path = path or next(reversed(draft.changes), None)
    remaining = iter(lines)
    for line in remaining:
        if not SEARCH.fullmatch(line):
            path = path_in(line, draft) or path
        elif path is None:
            raise EditError("a search-and-replace block names no file")
        else:
            _replace(path, *_halves(remaining, path), draft)


def _halves(remaining: Iterator[str], path: str) -> tuple[list[str], list[str]]:
    body = []
    for line in remaining:
        if REPLACE.fullmatch(line):
            break
        body.append(line)
    else:
        raise EditError(f"{path}: a search-and-replace block does not end")
    dividers = [n for n, line in enumerate(body) if _DIVIDER.fullmatch(line)]
    if not dividers:
        raise EditError(f"{path}: a search-and-replace block has no =======")
    # A heading's underline may look like one.
    divider = min(dividers, key=lambda n: len(body[n].strip()) != 7)
    return body[:divider], body[divider + 1 :]


def _replace(written: str, old: list[str], new: list[str], draft: Draft) -> None:
    adds = not "".join(old).strip()
    path = safe(written) if adds else draft.existing(written)
    text = draft.text(path)
    places = [len(text.lines)] if adds else text.places(old)
    if not places and len(old) == 1:  # part of a line
        places = [n for n, line in enumerate(text.lines) for _ in range(line.count(old[0]))]
        if len(places) == 1:
            new = text.lines[places[0]].rstrip("\r").replace(old[0], "\n".join(new)).split("\n")
    if not places:
        raise EditError(f"{path}: the text to replace is not there: {text.first_absent(old)}")
    if len(places) > 1:
        raise EditError(
            f"{path}: the text to replace, {old[0][:120]!r}, is in {len(places)} places"
        )
    text.lines[places[0] : places[0] + len(old)] = text.as_own(new)
    draft.write(path, text.content())
