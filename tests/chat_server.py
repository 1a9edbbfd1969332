"""An OpenAI-style chat server on loopback, whose every response the test decides."""

from __future__ import annotations

import contextlib
import json
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Response:
    body: Any = ""
    """Text is sent as it is, and anything else as JSON."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0
    padding: int = 0
    """How many newlines come before the body, one each tenth of a second."""


def completion(
    text: str | None,
    finish: str = "stop",
    tokens: tuple[int, int] | None = (10, 5),
    delay: float = 0,
) -> Response:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}}
    body: dict[str, Any] = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "choices": [{**choice, "finish_reason": finish}],
    }
    if tokens:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        body["usage"] = dict(zip(names, (*tokens, sum(tokens)), strict=True))
    return Response(body, delay=delay)


def error(
    status: int, message: str, code: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    return Response({"error": {"message": message, "code": code}}, status, headers or {})


class ChatServer:
    """`answer` gets each request's body, on that connection's thread, and may block."""

    def __init__(self, answer: Callable[[dict[str, Any]], str | Response]) -> None:
        self.answer = answer
        self.requests: list[dict[str, Any]] = []
        self.headers: list[dict[str, str]] = []
        """Those of each request, with names in lower case."""
        self.paths: list[str] = []
        self.pages: dict[str, Any] = {}
        """The JSON that a GET of each path gives."""
        self.peak = 0
        """The most requests that were being answered at one time."""
        self.active = 0
        """Those that are being answered now."""
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self._server.paths = self.paths
        self._server.pages = self.pages
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> ChatServer:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, body: dict[str, Any], headers: dict[str, str]) -> Response:
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.active += 1
            self.peak = max(self.peak, self.active)
        try:
            answer = self.answer(body)
            response = completion(answer) if isinstance(answer, str) else answer
            self._closed.wait(response.delay)
            return response
        finally:
            with self._lock:
                self.active -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    respond: Callable[[dict[str, Any], dict[str, str]], Response]
    paths: list[str]
    pages: dict[str, Any]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # tests interrupt and kill their clients
            super().handle()

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path)
        self._send(Response(page) if page else error(404, "no such page"))

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        if len(sent := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        request = json.loads(sent)
        self.server.paths.append(self.path)
        self._send(self.server.respond(request, {k.lower(): v for k, v in self.headers.items()}))

    def _send(self, response: Response) -> None:
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(response.padding + len(body.encode())))
        self.end_headers()
        for _ in range(response.padding):
            self.wfile.write(b"\n")
            time.sleep(0.1)
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
