"""Hashes that are the same on every machine."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Deferred:
    """A part of a check's spec that is too big to hold. It is loaded when its item runs."""

    digest: str
    load: Callable[[], Any]


def digest(*values: Any) -> str:
    """A hash of JSON values that is the same on every machine."""
    text = json.dumps(values, sort_keys=True, default=lambda deferred: deferred.digest)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
