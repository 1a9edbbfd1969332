"""Where named data sets come from: the package itself, or the Hugging Face Hub."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.row import Row
from ..core.text import clip
from .rows import read_rows, without_padding
from .storage import replacing


def bundled_rows(name: str) -> Iterator[Row]:
    return read_rows(Path(__file__).parent.parent / "starter" / name)


def data_home() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("ifevalcode") / "data"


def hub_rows(
    name: str, *, config: str | None = None, revision: str | None = None, instead: str
) -> Iterator[Row]:
    """The train split. It is kept as JSON Lines, as importing `datasets` takes seconds."""
    copy = data_home() / f"{name.rpartition('/')[2]}-{digest(name, config, revision)[:12]}.jsonl"
    if not copy.exists():
        try:
            import datasets

            loaded = datasets.load_dataset(name, config, revision=revision, split="train")
            with replacing(copy) as file:
                for batch in loaded.iter(batch_size=8):
                    for values in zip(*batch.values(), strict=True):
                        fields = without_padding(dict(zip(batch, values, strict=True)))
                        file.write(json.dumps(fields, default=str) + "\n")
        except Exception as error:  # `datasets` passes on those of many libraries
            raise FatalFault(
                f"cannot get {name} from the Hugging Face Hub: {clip(str(error), 2, 300)}\n"
                f"Without the Hub, use the bundled samples, --ifevalcode-dataset={instead}, or a "
                "JSONL, JSON or Parquet file, --ifevalcode-dataset=PATH."
            ) from None
    for number, row in enumerate(read_rows(copy), 1):
        yield dataclasses.replace(row, place=f"{name}, row {number}")
