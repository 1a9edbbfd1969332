"""What a call sent and got over HTTP, which litellm's own account of it leaves out or alters."""

import contextlib
import functools
import json
import math
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class HttpExchange:
    """One call as it passed over the wire. Our transport fills it in, in `connections.py`."""

    deadline: float
    sent_headers: list[tuple[str, str]] = field(default_factory=list)
    response: Any = None
    """httpx's, to the request for a completion."""
    error: Exception | None = None
    """What httpx or litellm raised."""

    @property
    def is_error(self) -> bool:
        return self.response is not None and not self.response.is_success

    @property
    def text(self) -> str:
        with contextlib.suppress(RuntimeError):  # httpx's, for a body that was never read
            return "" if self.response is None else str(self.response.text)
        return ""

    @functools.cached_property
    def body(self) -> dict[str, Any]:
        """The response's JSON object, which is empty for a stream. Read it once the call ends."""
        return json_object(self.text)

    @property
    def stated_cost(self) -> float | None:
        """What a litellm proxy says that the call cost. For a stream, it says 0 too early."""
        try:
            cost = float(self.response.headers["x-litellm-response-cost"])
        except (AttributeError, KeyError, ValueError):
            return None
        return cost if 0 < cost < math.inf else None


_current: ContextVar[HttpExchange | None] = ContextVar("wire", default=None)


@contextlib.contextmanager
def watch_requests(seconds: float) -> Iterator[HttpExchange]:
    """Watch this thread's requests, and hang up on a response that trickles past `seconds`."""
    wire = HttpExchange(time.monotonic() + seconds)
    token = _current.set(wire)
    try:
        yield wire
    finally:
        _current.reset(token)


def current_wire() -> HttpExchange | None:
    """Return the exchange that `watch_requests` has opened in this thread, if any."""
    return _current.get()


def json_object(text: Any) -> dict[str, Any]:
    """Parse a JSON object, or else return {}. Google sends some objects in a list of one."""
    try:
        value = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return {}
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, dict) else {}


def dig(value: Any, *path: Any) -> Any:
    """What lies at the path in a JSON value of any shape, or None."""
    for step in path:
        try:
            value = value[step] if isinstance(value, dict | list) else None
        except (LookupError, TypeError):
            return None
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
