"""Finds the TypeScript line behind a line of the JavaScript that was made of it."""

from __future__ import annotations

import json
import string
from collections.abc import Iterator

_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def source_line(source_map: bytes, line: int) -> int:
    """That of the line's first mapping, or else of the last one before it."""
    current = 1
    for number, group in enumerate(json.loads(source_map)["mappings"].split(";"), 1):
        for segment in filter(None, group.split(",")):
            current += sum(list(_numbers(segment))[2:3])
            if number == line:
                return current
        if number == line:
            break
    return current


def _numbers(segment: str) -> Iterator[int]:
    """Base64 VLQ: five bits a digit, a sixth for "more follows", and the sign in the lowest."""
    value = shift = 0
    for digit in map(_DIGITS.index, segment):
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0
