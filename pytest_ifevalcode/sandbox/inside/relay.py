"""Takes HTTP requests on a job's own loopback, and carries them over the line to the host."""

import base64
import contextlib
import json
import os
import queue
import socket
import threading
from collections.abc import Mapping, Sequence
from typing import IO, Any

MAX_BODY_BYTES = 32 * 2**20
_MAX_CONNECTIONS = 64
_MAX_CALLS = 8
"""At one time. Others wait, so a job cannot fill the memory outside its limit."""
_PORT = "@{port}"


class Relay:
    """Serves a job's HTTP requests on its loopback, by passing them out of the sandbox.

    Made before the job's first process is forked. Its threads end before the next fork.
    """

    def __init__(self) -> None:
        self._ours, self._theirs = socket.socketpair()
        self._listener: socket.socket | None = None
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._calls: dict[int, queue.SimpleQueue[dict[str, Any] | None]] = {}
        self._call_slots = threading.Semaphore(_MAX_CALLS)
        self._lock = threading.Lock()
        self._unread = bytearray()
        self._closing = self._closed = False
        self.requests = 0
        """How many requests have gone to the host."""
        self.charged = 0.0
        """The seconds that the host's answers have cost the job."""
        self.ended = False
        """The host wants the job ended."""

    @property
    def waiting(self) -> bool:
        """The host has a whole request, and has not yet answered it."""
        return bool(self._calls)

    def listen(
        self, command: Sequence[str], environment: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """Called in the job's network namespace. Gives both back with the port filled in."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            socket.send_fds(self._theirs, [b"."], [listener.fileno()])
            port = str(listener.getsockname()[1])
        variables = {name: value.replace(_PORT, port) for name, value in environment.items()}
        return [word.replace(_PORT, port) for word in command], variables

    def start(self) -> None:
        self._theirs.close()
        with self._ours:
            _, descriptors, _, _ = socket.recv_fds(self._ours, 1, 1)
        if descriptors:  # or the job could not start, and says why itself
            self._listener = socket.socket(fileno=descriptors[0])
            self._acceptor.start()

    def read_from_host(self) -> None:
        """Take what the host has sent. Raises `EOFError` if it has gone."""
        chunk = os.read(0, 2**20)
        if not chunk:
            raise EOFError
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        for line in lines:
            message = json.loads(line)
            if message["relay"] == "closed":
                self._closed = True
            elif message["relay"] == "end":
                self.ended = True
            else:
                call = self._calls.get(message["number"])
                if call:
                    self.charged += message["seconds"]
                    call.put(message)

    def close(self) -> None:
        """Call once the job's processes have ended. It leaves the line clear for the next job."""
        with self._lock:
            self._closing = True
            for call in self._calls.values():
                call.put(None)
        if self._listener:
            with self._listener:
                self._listener.shutdown(socket.SHUT_RDWR)
                self._acceptor.join()
        for connection, thread in list(self._connections.items()):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            thread.join()
        _send({"relay": "closing"})
        while not self._closed:
            self.read_from_host()

    def _accept(self) -> None:
        assert self._listener
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                if len(self._connections) >= _MAX_CONNECTIONS:
                    connection.close()
                    continue
                thread = threading.Thread(target=self._serve, args=(connection,), daemon=True)
                self._connections[connection] = thread
                thread.start()

    def _serve(self, connection: socket.socket) -> None:
        from http.server import BaseHTTPRequestHandler  # slow, and most jobs have no use for it

        exchange = self._exchange

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                exchange(self)

            do_GET = do_HEAD = do_POST

            def log_message(self, format: str, *args: Any) -> None:
                pass

        with connection, contextlib.suppress(OSError):
            Handler(connection, ("", 0), None)  # type: ignore[arg-type]
        del self._connections[connection]

    def _exchange(self, handler: Any) -> None:
        with self._call_slots:
            try:
                body = _body(handler.headers, handler.rfile)
            except OverflowError:
                handler.send_error(413, f"a request may have {MAX_BODY_BYTES} bytes")
                return
            except ValueError:
                handler.send_error(400, "the body is not of the length that it states")
                return
            headers = {}
            for name in handler.headers:
                headers[name.lower()] = ",".join(handler.headers.get_all(name))
            answer = self._call(handler.command, handler.path, headers, body)
        content = base64.b64decode(answer["body"])
        handler.send_response(answer["status"])
        handler.send_header("Content-Type", answer["content_type"])
        handler.send_header("Content-Length", str(len(content)))
        for name, value in answer["headers"].items():
            handler.send_header(name, value)
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(content)

    def _call(self, method: str, path: str, headers: dict[str, str], body: bytes) -> dict[str, Any]:
        encoded_body = base64.b64encode(body).decode()
        request = {"method": method, "path": path, "headers": headers, "body": encoded_body}
        with self._lock:
            if self._closing:
                raise ConnectionAbortedError
            number = self.requests
            self.requests += 1
            call = self._calls[number] = queue.SimpleQueue()
            _send({"relay": "call", "number": number, **request})
        answer = call.get()
        with self._lock:
            del self._calls[number]
        if answer is None:
            raise ConnectionAbortedError
        return answer


def _send(message: dict[str, Any]) -> None:
    with open(1, "wb", closefd=False) as line:
        line.write(json.dumps(message).encode() + b"\n")


def _body(headers: Mapping[str, str], stream: IO[bytes]) -> bytes:
    body = bytearray()

    def take(size: int) -> None:
        if len(body) + size > MAX_BODY_BYTES:
            raise OverflowError
        if size < 0:
            raise ValueError
        part = stream.read(size)
        if len(part) < size:
            raise ValueError
        body.extend(part)

    if headers.get("Transfer-Encoding", "").lower() != "chunked":
        take(int(headers.get("Content-Length", 0)))
        return bytes(body)
    while True:
        size = int(stream.readline(80).partition(b";")[0], 16)
        if not size:
            break
        take(size)
        stream.readline(2)
    stream.readline(2)
    return bytes(body)
