"""Data sets that their authors publish as one JSON file."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.row import Row
from ..core.text import clip
from .rows import read_rows
from .sources import data_home
from .storage import replacing

_SILENT_SECONDS = 60


def downloaded_rows(url: str, *, instead: str) -> Iterator[Row]:
    """The entries of a JSON list, which is fetched once."""
    name = url.rpartition("/")[2]
    copy = data_home() / f"{digest(url)[:12]}-{name}"
    if not copy.exists():
        import httpx

        try:
            response = httpx.get(url, follow_redirects=True, timeout=_SILENT_SECONDS)
            # Checked before it is kept: a proxy's own page may come with the status 200.
            if not isinstance(entries := response.raise_for_status().json(), list) or not entries:
                raise ValueError("it is not a list of samples")
            with replacing(copy) as file:
                file.write(response.text)
        except (httpx.HTTPError, OSError, ValueError) as error:
            cause = clip(f"{type(error).__name__}: {error}".partition("\n")[0], width=300)
            raise FatalFault(
                f"cannot get {url}: {cause}\n"
                f"Without it, use the bundled samples, --ifevalcode-dataset={instead}, or a "
                "copy of the file, --ifevalcode-dataset=PATH."
            ) from None
    for number, row in enumerate(read_rows(copy), 1):
        yield dataclasses.replace(row, place=f"{name}, entry {number}")
