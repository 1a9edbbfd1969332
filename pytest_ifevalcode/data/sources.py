"""Where named data sets come from: the package itself, or the Hugging Face Hub."""

import dataclasses
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.row import Row
from ..core.text import clip
from .rows import read_rows, without_padding
from .storage import replacing

PINNED_AT = datetime(2026, 12, 29, tzinfo=UTC)


def bundled_rows(name: str) -> Iterator[Row]:
    return read_rows(Path(__file__).parent.parent / "starter" / name)


def data_home() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("ifevalcode") / "data"


def hub_rows(
    name: str,
    *,
    config: str | None = None,
    split: str = "train",
    file: str = "",
    revision: str = "",
    instead: str,
) -> Iterator[Row]:
    """Read one split, or one JSON Lines `file`, of a data set on the Hub.

    With no `revision`, it is the last commit before `PINNED_AT`, which is the same for everyone.
    The rows are kept as JSON Lines, as importing `datasets` takes seconds.
    """
    pin = revision or f"{file} {PINNED_AT}"
    copy = data_home() / f"{name.rpartition('/')[2]}-{digest(name, config, pin)[:12]}.jsonl"
    if not copy.exists():
        try:
            revision = revision or _last_commit_before(name, PINNED_AT)
            if file:
                _copy_file(name, file, revision, copy)
            else:
                _copy_split(name, config, split, revision, copy)
        except Exception as error:  # `datasets` passes on those of many libraries
            raise FatalFault(
                f"cannot get {name} from the Hugging Face Hub: "
                f"{clip(str(error), lines=2, width=300)}\n"
                f"Without the Hub, use the bundled samples, --ifevalcode-dataset={instead}, or a "
                "JSONL, JSON or Parquet file, --ifevalcode-dataset=PATH."
            ) from None
    for number, row in enumerate(read_rows(copy), 1):
        yield dataclasses.replace(row, where=f"{name}, row {number}")


def _last_commit_before(name: str, moment: datetime) -> str:
    import huggingface_hub

    for commit in huggingface_hub.list_repo_commits(name, repo_type="dataset"):  # newest first
        if commit.created_at < moment:
            return str(commit.commit_id)
    raise LookupError(f"it has no commit from before {moment:%Y-%m-%d}")


def _copy_file(name: str, file: str, revision: str, copy: Path) -> None:
    import huggingface_hub

    path = huggingface_hub.hf_hub_download(name, file, repo_type="dataset", revision=revision)
    with replacing(copy) as output:
        output.write(Path(path).read_text("utf-8"))


def _copy_split(name: str, config: str | None, split: str, revision: str, copy: Path) -> None:
    import datasets

    loaded = datasets.load_dataset(name, config, revision=revision, split=split)
    with replacing(copy) as output:
        for batch in loaded.iter(batch_size=8):
            for values in zip(*batch.values(), strict=True):
                fields = without_padding(dict(zip(batch, values, strict=True)))
                output.write(json.dumps(fields, default=str) + "\n")
