"""The host's end of a job's port: it hands each request to the job's service."""

import base64
import threading
import time
from collections.abc import Callable
from typing import Any

from ..core.errors import Fault
from ..core.service import Service


class ServiceRelay:
    """`Connection` makes one for each job that has a service."""

    def __init__(self, service: Service, send: Callable[[object], None]) -> None:
        self._service = service
        self._send = send
        self._lock = threading.Lock()
        self._open = True
        self._calls = 0
        self._answered = time.monotonic()
        self._error: Exception | None = None

    def take(self, message: dict[str, Any]) -> None:
        """Act on a message from the supervisor, which is a call or says that the job has ended."""
        if message["relay"] == "call":
            with self._lock:
                self._calls += 1
            threading.Thread(target=self._answer, args=(message,), daemon=True).start()
            return
        with self._lock:  # a later answer would be taken for the next job
            self._open = False
            self._send({"relay": "closed"})
        if self._error:
            raise Fault(f"an internal error ended the job: {self._error!r}")

    def busy_within(self, seconds: float) -> bool:
        """Whether the job may have spent some of the last seconds waiting for us."""
        return bool(self._calls) or time.monotonic() - self._answered < seconds

    def _answer(self, call: dict[str, Any]) -> None:
        message: dict[str, Any] = {"relay": "end"}
        try:
            body = base64.b64decode(call["body"])
            response = self._service.answer(call["method"], call["path"], body, call["headers"])
            if response:
                message = {
                    "relay": "answer",
                    "number": call["number"],
                    "seconds": response.seconds,
                    "status": response.status,
                    "content_type": response.content_type,
                    "headers": dict(response.headers),
                    "body": base64.b64encode(response.body).decode(),
                }
        except Exception as error:
            self._error = error
        with self._lock:
            self._calls -= 1
            self._answered = time.monotonic()
            if self._open:
                self._send(message)
