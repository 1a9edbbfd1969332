"""Reads the fields that several kinds of file have."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..config.settings import SampleSettings
from ..core.names import language_named
from ..core.replies import Reply, SavedReply
from ..core.row import Row
from ..core.verifier import Verifier
from ..data.storage import real_path
from ..data.text import read_text
from ..rules.switches import HIDDEN_SETTINGS

MAX_NAMED_FILE_CHARACTERS = 2**20
REPLY_FIELDS = ("reply", "response")
_MOST_ORDINAL = 99_999_999


class SampleTurn(NamedTuple):
    """One turn of a team's sample, before its rules are read."""

    row: Row
    request: str
    data: Mapping[str, Any]
    """What the case's data keeps of the turn besides the request."""
    tests: Verifier | None
    entry_points: Sequence[str] = ()


def language_in(row: Row, field: str, parse: Callable[[str], str] = language_named) -> str:
    try:
        return parse(row.text(field))
    except ValueError as error:
        raise row.error(error, field) from None


def replies_in(row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
    """Yield the row's reply, in the form of IFEvalCode's authors or the plain one."""
    for field in (f"{settings.question_language}_response", *REPLY_FIELDS):
        if row.get(field) is not None:
            turn = _ordinal(row, "turn")
            epoch = _ordinal(row, "epoch")
            yield SavedReply(row.identifier("id"), Reply(row.text(field)), turn=turn, epoch=epoch)
            return


def _ordinal(row: Row, field: str) -> int:
    return 1 if row.get(field) is None else row.whole_number(field, 1, _MOST_ORDINAL)


def names_in(value: Any, field: str) -> list[str]:
    """Read a list of names, or a text with commas between them. Raises `ValueError`."""
    if isinstance(value, str):
        value = value.split(",")
    try:
        entries = msgspec.convert(value, list[str | int])
    except msgspec.ValidationError:
        raise ValueError(f"the field {field!r} must be a list of names") from None
    names = [str(name).strip() for name in entries]
    return [name for name in names if name]


def names_at(row: Row, field: str) -> list[str]:
    try:
        return names_in(row.get(field, []), field)
    except ValueError as error:
        raise row.error(error, field) from None


def read_structure(row: Row, field: str, kind: type[Any]) -> Any:
    """Return a list or a dict, which an export may have turned into JSON text or left out."""
    value = row.get(field, "")
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else None
        except (ValueError, RecursionError):
            raise row.error(f"the field {field!r} is not JSON", field) from None
    if not isinstance(value, kind | None):
        description = "a list" if kind is list else "an object"
        raise row.error(f"the field {field!r} must be {description}")
    return value or kind()


def folder_of(row: Row) -> Path:
    """Return the folder from which the paths in a row start."""
    folder = row.path.parent if row.path else Path.cwd()
    return real_path(folder)


def path_beside(row: Row, name: str) -> Path:
    return real_path(folder_of(row) / name.replace("\\", "/"))


def file_beside(row: Row, name: str, *, trusted: bool = False) -> str:
    """Read a file that a row names.

    A data set is untrusted, so it may not have a key or the like read into a prompt or a job.
    """
    path = path_beside(row, name)
    if not trusted and not _is_public(path, folder_of(row)):
        raise row.error(f"{name} must be in this file's folder or below, and not hidden", name)
    if not path.is_file():
        raise row.error(f"there is no file {name} beside this one", name)
    text = read_text(path, MAX_NAMED_FILE_CHARACTERS + 1)
    if len(text) > MAX_NAMED_FILE_CHARACTERS:
        raise row.error(f"{name} may not pass 1 MB", name)
    return text


def _is_public(path: Path, folder: Path) -> bool:
    if not path.is_relative_to(folder):
        return False
    hidden = [name for name in path.relative_to(folder).parts if name.startswith(".")]
    return all(HIDDEN_SETTINGS.fullmatch(name) for name in hidden)
