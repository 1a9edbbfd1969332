"""Hashes that are the same on every machine."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .contents import Marked


@dataclass(frozen=True)
class Deferred:
    """A verifier's text that is too big to hold. It is loaded when its item runs."""

    digest: str
    load: Callable[[], str]

    def load_into_memory(self) -> Deferred:
        """Return a copy with its text in memory, so that it can be sent to another machine."""
        return Deferred(self.digest, functools.partial(str, self.load()))


def digest(*values: Any) -> str:
    """A hash of JSON values that is the same on every machine."""
    text = json.dumps(values, sort_keys=True, default=_stand_in)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _stand_in(value: object) -> str:
    if isinstance(value, Deferred):
        return value.digest
    if isinstance(value, Marked):
        return f"{value.kind} {hashlib.sha256(value).hexdigest()}"
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    raise TypeError(f"{type(value).__name__} is not a JSON value")
