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
    id: str
    language: str
    """Empty if it is not known."""
    cause: str


class Reading:
    """A data set's rows as the loader gives them out. It takes back those that are odd."""

    def __init__(self, rows: Iterable[Row], set_aside: Callable[[OddRow], None]) -> None:
        self._rows, self.set_aside = iter(rows), set_aside
        self.place = ""
        """That of the last row given out."""

    def __iter__(self) -> Reading:
        return self

    def __next__(self) -> Row:
        row = next(self._rows)
        self.place = row.place
        return row


def row_by_row(
    rows: Iterable[Row],
    read: Callable[[Row], Iterable[Case]],
    id_of: Callable[[Row], str],
    language_of: Callable[[Row], str] = lambda row: "python",
) -> Iterator[Case]:
    """The cases of each row. Outside a `Reading`, an odd row is refused at once."""
    for number, row in enumerate(rows, 1):
        try:
            yield from list(read(row))
        except InputError as error:
            if not isinstance(rows, Reading):
                raise
            id, language = f"row-{number}", ""
            with contextlib.suppress(InputError):
                id = id_of(row)
            with contextlib.suppress(InputError):
                language = language_of(row)
            rows.set_aside(OddRow(id, language, str(error)))
