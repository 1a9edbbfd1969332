"""What answers a job's HTTP requests, which are its only way out of the sandbox."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    content_type: str = "application/json"
    seconds: float = 0
    """What the job is charged for it."""


class Service(Protocol):
    """It listens on the job's own loopback, at the port that `@{port}` stands for.

    The time that it takes is not charged to the job, unless a response says so.
    """

    def answer(self, method: str, path: str, body: bytes) -> Response | None:
        """Called from several threads, and never given a header. None ends the job."""
