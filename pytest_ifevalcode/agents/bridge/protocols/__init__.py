"""The protocols that agents speak, one module each.

Chat Completions is the common form. The transcript is read from it, and a request that crosses
protocols is handed to litellm in it. `gemini` is no `Dialect`: it is never passed through, so the
service turns it into Chat Completions as it arrives.
"""

from typing import Protocol

from . import chat, messages, responses
from .common import Json


class Dialect(Protocol):
    """What the bridge needs of each protocol's module."""

    NAME: str
    OPTIONAL: tuple[str, ...]
    """The fields that an agent can do without, should the model refuse them."""
    OVERFLOW_MARKS: tuple[str, ...]
    """By one of these words, an agent knows an error for an overflow of the context."""

    def confine(self, request: Json) -> None:
        """Take out what would reach outside. Raises `ValueError` if that leaves no sense."""

    def add_system(self, request: Json, text: str) -> None:
        """Add the team's system prompt to the agent's."""

    def set_parameter(self, request: Json, name: str, value: object) -> None:
        """Set one of the user's parameters, which go by litellm's names."""

    def request_as_chat(self, request: Json) -> Json:
        """Translate the request into Chat Completions."""

    def answer_as_chat(self, answer: Json) -> Json:
        """A whole answer as a chat completion. It is empty if this is no such answer."""

    def answer_from_chat(self, completion: Json, request: Json) -> Json:
        """A chat completion as a whole answer to the request."""

    def assemble(self, events: list[Json]) -> Json:
        """The whole answer that a stream's events make, or an object with an `error`."""

    def stream(self, answer: Json, request: Json) -> bytes:
        """A whole answer as a stream of events."""

    def overflow(self, message: str, request: Json) -> tuple[int, bytes]:
        """The status and body by which this protocol's own provider reports an overflow."""


BY_PATH: dict[str, Dialect] = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": messages,
}
