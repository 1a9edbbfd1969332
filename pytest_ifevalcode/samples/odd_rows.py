"""Sets aside the rows that cannot be read, so that they stop only a run that selects them."""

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
    """The rows that the loader gives a benchmark. `row_by_row` reports odd ones through it."""

    def __init__(self, rows: Iterable[Row], set_aside: Callable[[OddRow], None]) -> None:
        self._rows = iter(rows)
        self.set_aside = set_aside
        self.where = ""
        """The file and line of the latest row."""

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
