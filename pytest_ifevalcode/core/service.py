"""What answers a job's HTTP requests, which are its only way out of the sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    content_type: str = "application/json"
    seconds: float = 0
    """What the job is charged for it."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Service(Protocol):
    """A server that a job can call on its own loopback, at the port that `@{port}` stands for.

    The time that it takes is not charged to the job, unless a response says so.
    """

    def answer(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str]
    ) -> Response | None:
        """Called from several threads. The headers' names are in lower case. None ends the job."""
