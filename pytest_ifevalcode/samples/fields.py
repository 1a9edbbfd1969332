"""Reads the fields that several kinds of file have."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import SampleSettings
from ..core.names import language_named
from ..core.replies import Reply, SavedReply
from ..core.row import Row
from ..core.verifier import Verifier
from ..data.rows import read_text
from ..rules.switches import HIDDEN_SETTINGS

MAX_NAMED_FILE_CHARACTERS = 2**20
REPLY_FIELDS = ("reply", "response")


class Turn(NamedTuple):
    """Of a team's sample, apart from its rules."""

    request: str
    data: Mapping[str, Any]
    tests: Verifier | None
    entry_points: Sequence[str] = ()


def prompt_in(row: Row) -> str:
    if not (prompt := row.text("prompt").strip()):
        raise row.error("the field 'prompt' is empty", "prompt")
    return prompt


def language_in(row: Row, field: str, named: Callable[[str], str] = language_named) -> str:
    try:
        return named(row.text(field))
    except ValueError as error:
        raise row.error(error, field) from None


def replies_in(row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
    """In the form of IFEvalCode's authors, or the plain one that people write."""
    names = (f"{settings.question_language}_response", *REPLY_FIELDS)
    if name := next((each for each in names if row.get(each) is not None), None):
        turn, epoch = (_ordinal(row, each) for each in ("turn", "epoch"))
        yield SavedReply(row.identifier("id"), Reply(row.text(name)), turn=turn, epoch=epoch)


def _ordinal(row: Row, field: str) -> int:
    text = row.identifier(field) if row.get(field) is not None else "1"
    if not (text.isascii() and text.isdecimal() and 0 < len(text.lstrip("0")) < 9):
        raise row.error(f"the field {field!r} must be a whole number, 1 or more", field)
    return int(text)


def names_in(value: Any, field: str) -> list[str]:
    """A list of names, or a text with commas between them."""
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list) or not all(type(each) in (str, int) for each in names):
        raise ValueError(f"the field {field!r} must be a list of names")
    return [str(each).strip() for each in names if str(each).strip()]


def names_at(row: Row, field: str) -> list[str]:
    try:
        return names_in(row.get(field, []), field)
    except ValueError as error:
        raise row.error(error, field) from None


def _is_private(name: str) -> bool:
    return name.startswith(".") and not HIDDEN_SETTINGS.fullmatch(name)


def file_beside(row: Row, name: str, *, trusted: bool = False) -> str:
    """A data set is untrusted, so it may not have a key or the like read into a prompt or a job."""
    folder = (row.path.parent if row.path else Path.cwd()).resolve()
    path = (folder / name.replace("\\", "/")).resolve()
    if not trusted and (
        not path.is_relative_to(folder) or any(map(_is_private, path.relative_to(folder).parts))
    ):
        raise row.error(f"{name} must be in this file's folder or below, and not hidden", name)
    if not path.is_file():
        raise row.error(f"there is no file {name} beside this one", name)
    text = read_text(path, MAX_NAMED_FILE_CHARACTERS + 1)
    if len(text) > MAX_NAMED_FILE_CHARACTERS:
        raise row.error(f"{name} may not pass 1 MB", name)
    return text
