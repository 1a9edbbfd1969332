"""Keeps HTTP connections between calls. It is imported late, as httpx is slow to import."""

from __future__ import annotations

import ssl
from collections.abc import Callable, Iterator
from typing import Any

import httpx


class OwnConnections(httpx.BaseTransport):
    """Lends each call a pool to itself.

    In a shared pool, httpcore may close a connection that it has just handed to another thread,
    whose call is then lost and paid for twice. Closing this transport does nothing, as litellm
    closes the clients that it discards while others still use it.
    """

    def __init__(self, verify: ssl.SSLContext | str | bool) -> None:
        self._verify = verify
        self._idle: list[httpx.HTTPTransport] = []

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            pool = self._idle.pop()
        except IndexError:
            pool = httpx.HTTPTransport(verify=self._verify)
        response = pool.handle_request(request)
        response.stream = _Body(response.stream, lambda: self._idle.append(pool))
        return response


class _Body(httpx.SyncByteStream):
    def __init__(self, stream: Any, after_closing: Callable[[], None]) -> None:
        self._stream, self._after_closing = stream, after_closing

    def __iter__(self) -> Iterator[bytes]:
        yield from self._stream

    def close(self) -> None:
        self._stream.close()
        self._after_closing()
