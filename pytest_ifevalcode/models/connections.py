"""The HTTP client for all calls to a model. It is imported late, as httpx is slow to import."""

from __future__ import annotations

import contextlib
import functools
import os
import ssl
import time
from collections.abc import Iterator
from typing import Any

import httpx

from .wire import HttpExchange, current_wire, json_object

# A request with one of these asks for a completion. Others fetch a token or a model's details.
_PROMPT_FIELDS = {"messages", "prompt", "input", "inputs", "contents", "message"}


def new_client() -> httpx.Client:
    transport = OwnConnections()
    transport.prepare()
    return httpx.Client(transport=transport, follow_redirects=True, trust_env=False)


class OwnConnections(httpx.BaseTransport):
    """Lends each call a pool of connections to itself, and shows the call to its `HttpExchange`.

    In a shared pool, httpcore may close a connection that it has just handed to another thread,
    whose call is then lost and paid for twice. Closing this transport does nothing, as litellm
    closes the clients that it discards while others still use it.
    """

    def __init__(self) -> None:
        self._idle: list[httpx.Client] = []

    def prepare(self) -> None:
        """Load the certificates now, which is slow, and not within the first call's time."""
        with contextlib.suppress(Exception):  # that call meets the error again, and reports it
            self._idle.append(self._new_pool())

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if current_wire() is None:  # which may be a stream that the user's own code asked for
            return self._shared_pool.send(request, stream=True)
        try:
            pool = self._idle.pop()
        except IndexError:
            pool = self._new_pool()
        try:
            response = pool.send(request, stream=True)
            watch(response)
        finally:
            self._idle.append(pool)
        headers = response.headers.copy()
        for name in ("content-encoding", "content-length", "transfer-encoding"):
            headers.pop(name, None)  # the body has been decoded
        return httpx.Response(
            response.status_code,
            headers=headers,
            stream=httpx.ByteStream(response.content),
            extensions=response.extensions,
        )

    @functools.cached_property
    def _shared_pool(self) -> httpx.Client:
        return self._new_pool()

    @functools.cached_property
    def _tls(self) -> ssl.SSLContext:
        """Set up TLS by the variables that litellm documents. httpx reads SSL_CERT_FILE itself."""
        setting = os.environ.get("SSL_VERIFY", "")
        context = httpx.create_ssl_context(verify=setting.lower() != "false")
        if os.path.isfile(setting):
            context.load_verify_locations(setting)
        if os.environ.get("SSL_CERTIFICATE"):
            context.load_cert_chain(os.environ["SSL_CERTIFICATE"])
        if os.environ.get("SSL_SECURITY_LEVEL"):
            context.set_ciphers(os.environ["SSL_SECURITY_LEVEL"])
        return context

    def _new_pool(self) -> httpx.Client:
        """Make a client, since a bare transport would ignore the environment's proxies."""
        return httpx.Client(verify=self._tls)


def watch(response: httpx.Response) -> None:
    """Read a response into the thread's `HttpExchange`, if any. It can be an httpx event hook."""
    wire = current_wire()
    if wire is None:
        return
    wire.sent_headers += response.request.headers.items()
    response.stream = _BoundedBody(response.stream, wire)
    try:
        response.read()
    finally:
        response.close()
    if _PROMPT_FIELDS & json_object(response.request.read()).keys():
        wire.response = response


class _BoundedBody(httpx.SyncByteStream):
    """Hangs up on a body that trickles past the call's deadline."""

    def __init__(self, stream: Any, wire: HttpExchange) -> None:
        self._stream = stream
        self._deadline = wire.deadline

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._deadline:
                raise httpx.ReadTimeout("timed out")
            yield chunk

    def close(self) -> None:
        self._stream.close()
