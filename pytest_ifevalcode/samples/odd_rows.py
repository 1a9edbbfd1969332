"""A row that is no sample spoils only the runs that would use it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..core.checks import Case
from ..core.errors import InputError
from ..core.row import Row


@dataclass(frozen=True)
class OddRow:
    """A row that could not be read as a sample."""

    id: str
    language: str
    """Empty if it is not known."""
    cause: str


class RowReader:
    """A data set's rows as the loader gives them out. It takes back those that are odd."""

    def __init__(self, rows: Iterable[Row], set_aside: Callable[[OddRow], None]) -> None:
        self._rows = iter(rows)
        self.set_aside = set_aside
        self.where = ""
        """The place of the last row that was given out."""

    def __iter__(self) -> RowReader:
        return self

    def __next__(self) -> Row:
        row = next(self._rows)
        self.where = row.where
        return row


def row_by_row(
    rows: Iterable[Row],
    read: Callable[[Row], Iterable[Case]],
    id_of: Callable[[Row], str],
    language_of: Callable[[Row], str] = lambda row: "python",
) -> Iterator[Case]:
    """Yield the cases of each row. Outside a `RowReader`, an odd row is refused at once."""
    for number, row in enumerate(rows, 1):
        try:
            yield from list(read(row))
        except InputError as error:
            if not isinstance(rows, RowReader):
                raise
            sample = f"row-{number}"
            language = ""
            with contextlib.suppress(InputError):
                sample = id_of(row)
            with contextlib.suppress(InputError):
                language = language_of(row)
            rows.set_aside(OddRow(sample, language, str(error)))
