"""Reads a user's text files the same way, however they were saved."""

from pathlib import Path

from ..core.errors import InputError


def decode_text(content: bytes | None) -> str:
    """Return a file's content as text, with no BOM and no CRLF. A missing file is empty."""
    text = (content or b"").decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n")


def read_text(path: Path, max_characters: int = -1) -> str:
    """Read a user's file, with no BOM and no CRLF. Raises `InputError`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(max_characters)
    except (OSError, UnicodeError) as error:
        raise read_error(path, error) from None


def read_error(path: Path, error: Exception) -> InputError:
    if isinstance(error, UnicodeError):
        return InputError(f"{path}: it is not UTF-8 text; save it as UTF-8 ({error})")
    return InputError(f"{path}: {getattr(error, 'strerror', None) or error}")
