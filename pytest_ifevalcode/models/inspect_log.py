"""Finds the replies in a log of Inspect, the evaluation framework: JSON, or an .eval archive."""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.replies import Reply, SavedReply
from ..core.row import Row, make_row
from ..data.rows import MAX_ROW_CHARACTERS

_ATTACHMENT = "attachment://"
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error)


def is_log(row: Row) -> bool:
    return isinstance(row.get("eval"), dict) and row.get("version") is not None


def replies(log: Row, path: Path) -> Iterator[tuple[str, SavedReply]]:
    """Yield the replies of a JSON log, each with where it stands in the file."""
    samples = log.get("samples", [])
    if not isinstance(samples, list):
        raise log.error("the field 'samples' must be a list")
    for position, entry in enumerate(samples, 1):
        yield from _saved_replies_of(make_row(entry, f"{path}, entry {position} of 'samples'"))


def archived_replies(path: Path) -> Iterator[tuple[str, SavedReply]]:
    """Yield the replies in an .eval log, which is a zip file with a member for each sample."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    where = str(path)
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that Inspect logged again is there twice, and the last counts.
            members = {member.filename: member for member in archive.infolist()}
            for name, member in members.items():
                if name.startswith("samples/") and name.endswith(".json"):
                    where = f"{path}, {name}"
                    if member.file_size > MAX_ROW_CHARACTERS:
                        raise InputError(f"{where}: it has over {MAX_ROW_CHARACTERS:,} bytes")
                    yield from _saved_replies_of(make_row(json.loads(archive.read(member)), where))
    except (*_DAMAGE, zipfile.BadZipFile, ZstdError) as error:
        raise InputError(f"{where}: it cannot be read as a log of Inspect: {error}") from None


def _saved_replies_of(sample: Row) -> Iterator[tuple[str, SavedReply]]:
    epoch = sample.get("epoch", 1)
    if type(epoch) is not int or epoch < 1:
        raise sample.error(f"the field 'epoch' must be a whole number from 1, not {epoch!r}")
    try:
        reply = _reply(sample)
    except (AttributeError, LookupError, TypeError) as error:
        raise sample.error(f"its output is not as Inspect writes it ({error!r})") from None
    if reply is not None:
        yield sample.where, SavedReply(sample.identifier("id"), reply, epoch=epoch)


def _reply(sample: Row) -> Reply | None:
    output = sample.get("output", {})
    if sample.get("error") or output.get("error") or not output.get("choices"):
        return None
    choice = output["choices"][0]
    usage = output.get("usage") or {}
    stop = choice.get("stop_reason")
    output_tokens = usage.get("output_tokens") or 0
    if stop == "model_length" and not output_tokens:
        return None  # the prompt was too long, and the content is the provider's error message
    content = choice["message"]["content"]
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    texts = [_full_text(part["text"], sample) for part in content if part["type"] == "text"]
    return Reply(
        "\n".join(texts),
        truncated=stop in ("max_tokens", "model_length"),
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=output_tokens,
    )


def _full_text(text: str, sample: Row) -> str:
    """Put back a long text that Inspect has moved to the sample's attachments."""
    if not text.startswith(_ATTACHMENT):
        return text
    attached = sample.get("attachments", {}).get(text.removeprefix(_ATTACHMENT))
    if not isinstance(attached, str):
        raise sample.error(f"its reply is {text}, which the log does not hold")
    return attached
