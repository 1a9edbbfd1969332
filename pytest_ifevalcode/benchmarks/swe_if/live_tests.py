"""LiveCodeBench's tests: how they are held, decoded without trust, and compared with a result."""

import base64
import functools
import hashlib
import json
import math
import pickletools
import re
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.errors import Fault, InputError
from ...core.hashing import Deferred
from ...core.row import Row

MAX_DECODED_BYTES = 512 * 2**20
_TEXT = {"UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"}
_HARMLESS = {"PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT", "STOP"}
TOLERANCE = 1e-6
_DECIMAL = re.compile(r"[-+]?\d+\.\d+(?:[eE][-+]?\d+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


class ContestTest(NamedTuple):
    input: str
    output: str
    functional: bool


def defer_field(row: Row, field: str) -> Deferred:
    """Hold the field as text. Where the row can be read again, only its hash is kept."""
    # `load` must not refer to the row, or the row would stay in memory.
    read_again = row.reread
    where = row.where
    expected = _hash(_text(row, field))
    if read_again is None:
        return Deferred(expected, functools.partial(_text, row, field))

    def load() -> str:
        try:
            text = _text(read_again(), field)
        except (InputError, OSError, ValueError, EOFError, StopIteration, zlib.error):
            text = ""
        if _hash(text) != expected:
            raise Fault(f"{where}: the file has changed or gone since its samples were collected")
        return text

    return Deferred(expected, load)


def _text(row: Row, field: str) -> str:
    value = row.get(field, "")
    return value if isinstance(value, str) else json.dumps(value)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def decode(text: str) -> list[ContestTest]:
    """Read JSON, or base64 of zlib of a pickle of JSON. Raises ValueError with the cause."""
    try:
        if text.strip() and not text.lstrip().startswith(("[", "{")):
            text = _pickled_text(_decompress(base64.b64decode(text)))
        entries = json.loads(text) if text.strip() else []
    except (zlib.error, RecursionError) as error:
        raise ValueError(error) from None
    if not isinstance(entries, list):
        raise ValueError("they are not a list")
    return [_test(entry, number) for number, entry in enumerate(entries, 1)]


def _decompress(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(packed, MAX_DECODED_BYTES + 1)
    if len(inflated) > MAX_DECODED_BYTES:
        raise ValueError(f"decoded, they may not pass {MAX_DECODED_BYTES >> 20} MB")
    if not inflater.eof:
        raise ValueError("they are cut short")
    return inflated


def _pickled_text(packed: bytes) -> str:
    """Return the one text in a pickle. The pickle is never loaded, as that could run code."""
    texts = []
    for opcode, argument, _ in pickletools.genops(packed):
        if opcode.name in _TEXT:
            texts.append(str(argument))
        elif opcode.name not in _HARMLESS:
            raise ValueError(f"the pickle is refused: it holds {opcode.name}, and not just text")
    if len(texts) != 1:
        raise ValueError("the pickle is refused: it does not hold one text")
    return texts[0]


def _test(entry: object, number: int) -> ContestTest:
    fields = entry if isinstance(entry, dict) else {}
    test_input = fields.get("input")
    expected = fields.get("output")
    kind = str(fields.get("testtype")).strip().lower()
    if not isinstance(test_input, str) or not isinstance(expected, str):
        raise ValueError(f"test {number} must have an input and an output, as text")
    if kind not in ("stdin", "functional"):
        raise ValueError(f"the testtype of test {number} must be stdin or functional")
    return ContestTest(test_input.replace("\r\n", "\n"), expected, kind == "functional")


def same_output(got: str, expected: str) -> bool:
    """Compare line by line and word by word. Only a word with a decimal point has a tolerance."""
    return _same_items(_same_line, got.strip().split("\n"), expected.strip().split("\n"))


def _same_line(got: str, expected: str) -> bool:
    return got == expected or _same_items(_same_word, got.split(), expected.split())


def _same_word(got: str, expected: str) -> bool:
    if got != expected and _DECIMAL.fullmatch(expected) and _NUMBER.fullmatch(got):
        return _close(float(got), float(expected))
    return got == expected


def same_value(got: object, expected: object) -> bool:
    """Compare two JSON values as `==` does, with a tolerance where a float is expected."""
    if got == expected:
        return True
    if isinstance(expected, float) and isinstance(got, int | float):
        return abs(got) < 1e300 and _close(got, expected)
    if isinstance(expected, list) and isinstance(got, list):
        return _same_items(same_value, got, expected)
    if isinstance(expected, dict) and isinstance(got, dict):
        same_keys = got.keys() == expected.keys()
        return same_keys and all(same_value(got[key], expected[key]) for key in got)
    return False


def _same_items(same: Callable[[Any, Any], bool], got: list[Any], expected: list[Any]) -> bool:
    pairs = zip(got, expected, strict=True)
    return len(got) == len(expected) and all(same(*pair) for pair in pairs)


def _close(got: float, expected: float) -> bool:
    return math.isfinite(got) and math.isclose(got, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
