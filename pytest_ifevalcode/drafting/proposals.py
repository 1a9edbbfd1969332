"""What may become of a statement."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .statements import Statement


@dataclass(frozen=True)
class Drafted:
    statement: Statement
    rule: str
    parameters: dict[str, Any]

    @classmethod
    def graded(cls, statement: Statement, text: str) -> Drafted:
        return cls(statement, "graded", {"text": text})


@dataclass(frozen=True)
class LeftOut:
    statement: Statement
    why: str


Proposal = Drafted | LeftOut
