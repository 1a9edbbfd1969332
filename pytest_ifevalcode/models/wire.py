"""What a call sent and got over HTTP, which litellm's own account of it leaves out or alters."""

from __future__ import annotations

import contextlib
import functools
import json
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

# A request with one of these asks for a completion. Others fetch a token or a model's details.
_PROMPT_FIELDS = {"messages", "prompt", "input", "inputs", "contents", "message"}


@dataclass
class Wire:
    deadline: float
    sent_headers: list[tuple[str, str]] = field(default_factory=list)
    response: Any = None
    """httpx's, to the request for a completion."""

    @property
    def is_error(self) -> bool:
        return self.response is not None and not self.response.is_success

    @property
    def text(self) -> str:
        with contextlib.suppress(RuntimeError):  # httpx's, for a body that was never read
            return "" if self.response is None else str(self.response.text)
        return ""


_current: ContextVar[Wire | None] = ContextVar("wire", default=None)


@contextlib.contextmanager
def tapped(seconds: float) -> Iterator[Wire]:
    """Watch this thread's requests, and hang up on a response that trickles past `seconds`."""
    token = _current.set(wire := Wire(time.monotonic() + seconds))
    try:
        yield wire
    finally:
        _current.reset(token)


@functools.cache
def install_tap() -> None:
    """litellm makes clients of its own and takes no hooks for them, so the class is wrapped.

    Outside `tapped`, requests pass straight through.
    """
    import httpx

    class Bounded(httpx.SyncByteStream):
        def __init__(self, stream: Any, deadline: float) -> None:
            self._stream, self._deadline = stream, deadline

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                if time.monotonic() > self._deadline:
                    raise httpx.ReadTimeout("timed out")
                yield chunk

        def close(self) -> None:
            self._stream.close()

    untapped = httpx.Client.send

    @functools.wraps(untapped)
    def send(client: Any, request: Any, *, stream: bool = False, **options: Any) -> Any:
        if (wire := _current.get()) is None:
            return untapped(client, request, stream=stream, **options)
        response = untapped(client, request, stream=True, **options)
        wire.sent_headers += request.headers.items()
        response.stream = Bounded(response.stream, wire.deadline)
        if not stream:
            with contextlib.closing(response):
                response.read()
        if _PROMPT_FIELDS & json_object(request.read()).keys():
            wire.response = response
        return response

    httpx.Client.send = send  # type: ignore[method-assign, assignment]


def json_object(text: Any) -> dict[str, Any]:
    """Empty if the text is anything else. Google sends some objects in a list of one."""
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


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
