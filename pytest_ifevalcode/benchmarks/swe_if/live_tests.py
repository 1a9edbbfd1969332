"""LiveCodeBench's tests: held until they are needed, then decoded without trusting them."""

from __future__ import annotations

import base64
import functools
import hashlib
import json
import pickletools
import zlib
from typing import NamedTuple

from ...core.errors import Fault, InputError
from ...core.hashing import Deferred
from ...core.row import Row

MAX_DECODED_BYTES = 512 * 2**20
_TEXT = {"UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"}
_HARMLESS = {"PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT", "STOP"}


class Test(NamedTuple):
    input: str
    output: str
    functional: bool


def deferred(row: Row, field: str) -> Deferred:
    """The field as text. Where the row can be read again, only its hash is kept."""
    again, place, expected = row.again, row.place, _hash(_text(row, field))
    if again is None:
        return Deferred(expected, functools.partial(_text, row, field))

    def load() -> str:
        try:
            text = _text(again(), field)
        except (InputError, OSError, ValueError, EOFError, StopIteration, zlib.error):
            text = ""
        if _hash(text) != expected:
            raise Fault(f"{place}: the file has changed or gone since its samples were collected")
        return text

    return Deferred(expected, load)


def _text(row: Row, field: str) -> str:
    value = row.get(field, "")
    return value if isinstance(value, str) else json.dumps(value)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def decode(text: str) -> list[Test]:
    """From JSON, or base64 of zlib of a pickle of JSON. Raises ValueError with the cause."""
    try:
        if text.strip() and not text.lstrip().startswith(("[", "{")):
            text = _pickled_text(_inflated(base64.b64decode(text)))
        entries = json.loads(text) if text.strip() else []
    except (zlib.error, RecursionError) as error:
        raise ValueError(error) from None
    if not isinstance(entries, list):
        raise ValueError("they are not a list")
    return [_test(entry, number) for number, entry in enumerate(entries, 1)]


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, MAX_DECODED_BYTES + 1)
    if len(inflated) > MAX_DECODED_BYTES:
        raise ValueError(f"decoded, they may not pass {MAX_DECODED_BYTES >> 20} MB")
    if not inflater.eof:
        raise ValueError("they are cut short")
    return inflated


def _pickled_text(data: bytes) -> str:
    """The pickle is only read, never loaded."""
    texts = []
    for opcode, argument, _ in pickletools.genops(data):
        if opcode.name in _TEXT:
            texts.append(str(argument))
        elif opcode.name not in _HARMLESS:
            raise ValueError(f"the pickle is refused: it holds {opcode.name}, and not just text")
    if len(texts) != 1:
        raise ValueError("the pickle is refused: it does not hold one text")
    return texts[0]


def _test(entry: object, number: int) -> Test:
    fields = entry if isinstance(entry, dict) else {}
    given, expected = fields.get("input"), fields.get("output")
    kind = str(fields.get("testtype")).strip().lower()
    if not isinstance(given, str) or not isinstance(expected, str):
        raise ValueError(f"test {number} must have an input and an output, as text")
    if kind not in ("stdin", "functional"):
        raise ValueError(f"the testtype of test {number} must be stdin or functional")
    return Test(given.replace("\r\n", "\n"), expected, kind == "functional")
