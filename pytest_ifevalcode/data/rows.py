"""Reads data files of every format into `Row`s."""

import functools
import gzip
import itertools
import json
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from ..core.errors import InputError
from ..core.row import Row, make_row
from ..core.text import clip
from .text import read_error, read_text

MAX_ROW_CHARACTERS = 512 * 2**20
DOCUMENT_SUFFIXES = (".yaml", ".yml", ".toml")


def read_rows(path: Path) -> Iterator[Row]:
    """Read a YAML, TOML, Parquet, JSON or JSON Lines file. The last two may be gzipped."""
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        rows = (row.part(value) for value, row in read_document(path, "samples"))
    else:
        rows = (replace(row, path=path) for row in _data_rows(path))
    return _with_defaults(_unpack_samples(rows))


def _with_defaults(rows: Iterable[Row]) -> Iterator[Row]:
    """Give the fields of a row that holds only `defaults` to the rows after it."""
    defaults: Row | None = None
    for row in rows:
        if _given_fields(row) == {"defaults"}:
            defaults = row.part(row.get("defaults"))
        elif defaults:
            yield _filled_in(row, defaults)
        else:
            yield row


def _filled_in(row: Row, defaults: Row) -> Row:
    values = {**defaults.values, **row.values}
    for name in defaults.values:
        # A null is a table's padding, so it takes an empty text to do without a default.
        value = row.get(name, defaults.get(name))
        values[name] = None if value == "" else value
    return replace(row, values=values, lines={**defaults.lines, **row.lines}, reread=None)


def _given_fields(row: Row) -> set[str]:
    return {name for name, value in row.values.items() if value is not None}


def _unpack_samples(rows: Iterable[Row]) -> Iterator[Row]:
    """Unpack a JSON object that holds `samples`, and perhaps `defaults`, into separate rows."""
    for row in rows:
        samples = row.get("samples")
        if not isinstance(samples, list) or _given_fields(row) - {"defaults", "samples"}:
            yield row
            continue
        yield row.part({"defaults": row.get("defaults", {})})
        for number, value in enumerate(samples, 1):
            yield replace(row, where=f"{row.where}, sample {number}", reread=None).part(value)


def is_results_file(path: Path) -> bool:
    """Tell whether a run wrote this file. Raises `InputError` if it cannot be read."""
    first = next(read_rows(path), None)
    return first is not None and is_results_line(first.values)


def is_results_line(fields: Collection[str]) -> bool:
    """Recognise the header of a results file, or a verdict, which is first in a sorted file."""
    return "format_version" in fields or ("item" in fields and "check_hash" in fields)


def _data_rows(path: Path) -> Iterator[Row]:
    try:
        if path.suffix.lower() == ".parquet":
            yield from _parquet_rows(path)
        else:
            with _open_json(path) as file:
                yield from _json_rows(file, path)
    except (OSError, UnicodeError, EOFError, zlib.error) as error:
        raise read_error(path, error) from None


def _open_json(path: Path) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig")


def read_document(path: Path, key: str) -> Iterator[tuple[Any, Row]]:
    """Yield each entry of a YAML or TOML list, with an empty row that knows the entry's lines.

    The list may stand under `key`.
    """
    from .documents import MAX_CHARACTERS, entries

    for value, line, lines in entries(path, read_text(path, MAX_CHARACTERS + 1), key):
        yield value, Row({}, f"{path}, line {line}", path=path, lines=lines)


def _json_rows(file: IO[str], path: Path) -> Iterator[Row]:
    """Read JSON Lines, or one JSON document if the first line opens one."""
    for index, (number, start, line) in enumerate(_numbered_lines(file)):
        if index == 0 and (line.lstrip().startswith("[") or line.strip() == "{"):
            document = "\n" * (number - 1) + line + file.read(MAX_ROW_CHARACTERS + 1)
            value = _parse(document, path, 1)
            entries = value if isinstance(value, list) else [value]
            for position, entry in enumerate(entries, 1):
                yield make_row(entry, f"{path}, entry {position}")
            return
        reread = functools.partial(_reread_line, path.absolute(), number, start)
        yield replace(_line_row(line, path, number), reread=reread if file.seekable() else None)


def _numbered_lines(file: IO[str]) -> Iterator[tuple[int, int, str]]:
    """Yield the number, the offset and the text of each line that is not blank."""
    for number in itertools.count(1):
        start = file.tell() if file.seekable() else 0
        line = file.readline(MAX_ROW_CHARACTERS + 1)
        if not line:
            return
        if not line.isspace():
            yield number, start, line


def _line_row(line: str, path: Path, number: int) -> Row:
    return make_row(_parse(line.rstrip("\n"), path, number), f"{path}, line {number}")


def _reread_line(path: Path, number: int, start: int) -> Row:
    with _open_json(path) as file:
        file.seek(start)
        return _line_row(file.readline(MAX_ROW_CHARACTERS + 1), path, number)


def _parse(text: str, path: Path, first_line: int) -> Any:
    if len(text) > MAX_ROW_CHARACTERS:
        raise InputError(f"{path}, line {first_line}: one JSON value may not pass 512 MB")
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        where = f"{path}, line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{where}: this is not JSON ({error.msg})") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}, line {first_line}: {error}") from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and refuse a field that is given twice, as `json` would not."""
    value = dict(pairs)
    if len(value) < len(pairs):
        counts = Counter(name for name, _ in pairs)
        repeated = max(counts, key=lambda name: counts[name])
        raise ValueError(f"the field {clip(repr(repeated), lines=1, width=40)} is given twice")
    return value


def without_padding(value: Any) -> Any:
    """Drop the nulls with which Arrow gives each object all the fields of its column."""
    if isinstance(value, dict):
        return {name: without_padding(item) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_padding(item) for item in value]
    return value


def _reread_parquet_row(path: Path, position: int) -> Row:
    return next(_parquet_rows(path, position))


def _parquet_rows(path: Path, start: int = 1) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        position = 0
        for group in range(file.num_row_groups):
            size = file.metadata.row_group(group).num_rows
            if position + size < start:
                position += size
                continue
            for batch in file.iter_batches(batch_size=16, row_groups=[group]):
                for value in batch.to_pylist():
                    position += 1
                    if position >= start:
                        reread = functools.partial(_reread_parquet_row, path.absolute(), position)
                        row = make_row(without_padding(value), f"{path}, row {position}")
                        yield replace(row, reread=reread)
    except pyarrow.ArrowException as error:
        raise InputError(f"{path}: this is not a readable Parquet file ({error})") from None
