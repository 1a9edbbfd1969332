"""Where named data sets come from: the package itself, the Hugging Face Hub, or a URL."""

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
from .storage import write_atomically

PINNED_AT = datetime(2026, 12, 29, tzinfo=UTC)
_SILENT_SECONDS = 60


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
    with write_atomically(copy) as output:
        output.write(Path(path).read_text("utf-8"))


def _copy_split(name: str, config: str | None, split: str, revision: str, copy: Path) -> None:
    import datasets

    loaded = datasets.load_dataset(name, config, revision=revision, split=split)
    with write_atomically(copy) as output:
        for batch in loaded.iter(batch_size=8):
            for values in zip(*batch.values(), strict=True):
                fields = without_padding(dict(zip(batch, values, strict=True)))
                output.write(json.dumps(fields, default=str) + "\n")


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
        # Check the text before keeping it, as a proxy's own page may come with the status 200.
        if not _holds_samples(copy, response.text):
            raise ValueError("it is not a list of samples")
        with write_atomically(copy) as file:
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
