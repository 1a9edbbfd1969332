"""Data sets that their authors publish as one JSON or JSON Lines file."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.row import Row
from ..core.text import clip
from .rows import read_rows
from .sources import data_home
from .storage import replacing

_SILENT_SECONDS = 60


def downloaded_rows(url: str, *, instead: str = "") -> Iterator[Row]:
    """The file is fetched once. `instead` names the bundled samples of its kind, if any."""
    name = url.rpartition("/")[2]
    copy = data_home() / f"{digest(url)[:12]}-{name}"
    if not copy.exists():
        import httpx

        try:
            response = httpx.get(url, follow_redirects=True, timeout=_SILENT_SECONDS)
            # Checked before it is kept: a proxy's own page may come with the status 200.
            if not _holds_samples(name, response.raise_for_status().text):
                raise ValueError("it is not a list of samples")
            with replacing(copy) as file:
                file.write(response.text)
        except (httpx.HTTPError, OSError, ValueError) as error:
            cause = clip(f"{type(error).__name__}: {error}".partition("\n")[0], width=300)
            bundled = instead and f"the bundled samples, --ifevalcode-dataset={instead}, or "
            raise FatalFault(
                f"cannot get {url}: {cause}\n"
                f"Without it, use {bundled}a copy of the file, --ifevalcode-dataset=PATH."
            ) from None
    for number, row in enumerate(read_rows(copy), 1):
        yield dataclasses.replace(row, place=f"{name}, entry {number}")


def _holds_samples(name: str, text: str) -> bool:
    if name.endswith(".jsonl"):  # one line alone is more likely a server's complaint
        return len([json.loads(line) for line in text.split("\n") if line.strip()]) > 1
    return isinstance(entries := json.loads(text), list) and bool(entries)
