"""Data sets that their authors publish as one JSON or JSON Lines file."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.row import Row
from ..core.text import clip
from .rows import read_rows
from .sources import data_home
from .storage import replacing

_SILENT_SECONDS = 60


def downloaded_rows(url: str, *, instead: str = "") -> Iterator[Row]:
    """Yield the file's rows, fetching it once. `instead` names bundled samples to suggest."""
    name = url.rpartition("/")[2]
    copy = data_home() / f"{digest(url)[:12]}-{name}"
    if not copy.exists():
        _download(url, copy, instead)
    for number, row in enumerate(read_rows(copy), 1):
        yield dataclasses.replace(row, where=f"{name}, entry {number}")


def _download(url: str, copy: Path, instead: str) -> None:
    import httpx

    try:
        response = httpx.get(url, follow_redirects=True, timeout=_SILENT_SECONDS)
        response.raise_for_status()
        # It is checked before it is kept, as a proxy's own page may come with the status 200.
        if not _holds_samples(copy, response.text):
            raise ValueError("it is not a list of samples")
        with replacing(copy) as file:
            file.write(response.text)
    except (httpx.HTTPError, OSError, ValueError) as error:
        first_line = str(error).partition("\n")[0]
        cause = clip(f"{type(error).__name__}: {first_line}", width=300)
        bundled = f"the bundled samples, --ifevalcode-dataset={instead}, or " if instead else ""
        raise FatalFault(
            f"cannot get {url}: {cause}\n"
            f"Without it, use {bundled}a copy of the file, --ifevalcode-dataset=PATH."
        ) from None


def _holds_samples(copy: Path, text: str) -> bool:
    if copy.suffix == ".jsonl":
        rows = [json.loads(line) for line in text.split("\n") if line.strip()]
        return len(rows) > 1  # one line alone is more likely a server's complaint
    entries = json.loads(text)
    return isinstance(entries, list) and len(entries) > 0
