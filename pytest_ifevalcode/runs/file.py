"""Saves and opens results files."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import FatalFault, InputError
from ..core.replies import SavedReply
from ..core.row import Row
from ..data.rows import is_results_file, read_rows
from ..data.storage import write_atomically
from .lines import from_lines, to_lines
from .run import Run


def write_run(path: Path, run: Run) -> Path:
    """Save a run, and return where. An incomplete run goes beside a file that is worth keeping."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: results can only be saved to a regular file")
        if path.suffix.lower() in (".gz", ".parquet"):  # it would be read back as that format
            path = path.with_name(f"{path.name}.jsonl")
        while not _is_whole(run) and _worth_keeping(path):
            path = path.with_name(f"{path.stem}.incomplete.jsonl")
        with write_atomically(path) as file:
            file.writelines(json.dumps(line) + "\n" for line in to_lines(run))
    except OSError as error:
        raise FatalFault(f"cannot save the results in {path}: {error.strerror or error}") from None
    return path


def read_run(path: Path) -> Run:
    """Open a results file of any format version. One that was cut short is an unfinished run."""
    if not is_results_file(path):
        raise InputError(f"{path}: this is not a results file; --ifevalcode-save writes one")
    rows, cut_short = _whole_rows(path)
    headers = [row for row in rows if "format_version" in row.values]
    if not headers:
        raise rows[0].error("the first line, which has 'format_version', is missing")
    if len(headers) > 1:
        raise headers[1].error("a second run starts here; a results file holds only one")
    run = from_lines(headers[0], [row for row in rows if row is not headers[0]])
    if cut_short:
        run.unfinished.append("the file was cut short")
    run.path = path
    return run


def saved_replies(path: Path) -> Iterable[SavedReply] | None:
    """Read the replies of a results file, for `replay:`. Return None for any other file."""
    try:
        if not is_results_file(path):
            return None
    except InputError:  # whoever reads it next will say what is wrong
        return None
    replies = []
    for (sample, variant, epoch), turns in read_run(path).conversations().items():
        for turn, exchange in turns.items():
            replies.append(SavedReply(sample, exchange.reply, variant, turn, epoch))
    return replies


def _worth_keeping(path: Path) -> bool:
    if not path.exists() or path.stat().st_size == 0:
        return False
    try:
        return _is_whole(read_run(path))
    except InputError:
        return True


def _is_whole(run: Run) -> bool:
    return run.complete and bool(run.records)


def _whole_rows(path: Path) -> tuple[list[Row], bool]:
    """Read the rows, and tell whether half a line follows them."""
    rows: list[Row] = []
    try:
        for row in read_rows(path):
            rows.append(row)
    except InputError:
        *ended_lines, half_line = path.read_bytes().split(b"\n")
        filled_lines = [line for line in ended_lines if line.strip()]
        if not half_line.strip() or len(rows) != len(filled_lines):
            raise
        return rows, True
    return rows, False
