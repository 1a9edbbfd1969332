"""The protocols that agents speak. To add one, write its module and list it below.

Chat Completions is the common form. The transcript is read from it, and a request that crosses
protocols is handed to litellm in it.
"""

from typing import Protocol

from . import chat, gemini, messages, responses
from .common import Json, Route


class Dialect(Protocol):
    """What the bridge needs of a protocol's module to serve an agent that speaks it."""

    NAME: str
    ROUTES: list[Route]

    def confine(self, request: Json) -> None:
        """Take out what would reach outside. Raises `ValueError` if that leaves no sense."""

    def add_system(self, request: Json, text: str) -> None:
        """Add the team's system prompt to the agent's."""

    def request_as_chat(self, request: Json) -> Json:
        """Translate the request into Chat Completions."""

    def answer_from_chat(self, completion: Json, request: Json) -> Json:
        """Translate a chat completion into a whole answer to the request."""

    def stream(self, answer: Json, request: Json) -> bytes:
        """Write a whole answer as a stream of events."""

    def overflow(self, message: str, request: Json) -> tuple[int, bytes]:
        """Return the status and body by which an agent learns that its context has overflowed."""


class NativeDialect(Dialect, Protocol):
    """What it needs besides to pass a call on untranslated, to a server that speaks it too."""

    OPTIONAL: tuple[str, ...]
    """The fields that an agent can do without, should the model refuse them."""
    OVERFLOW_MARKS: tuple[str, ...]
    """By one of these words, an agent knows an error for an overflow of the context."""

    def set_parameter(self, request: Json, name: str, value: object) -> None:
        """Set one of the user's parameters, which go by litellm's names."""

    def answer_as_chat(self, answer: Json) -> Json:
        """Translate a whole answer into a chat completion, or into {} if it is no such answer."""

    def assemble(self, events: list[Json]) -> Json:
        """Return the whole answer that a stream's events make, or an object with an `error`."""


NATIVE_DIALECTS: list[NativeDialect] = [chat, responses, messages]
DIALECTS: list[Dialect] = [*NATIVE_DIALECTS, gemini]
