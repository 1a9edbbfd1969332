"""Keeps keys out of whatever is shown or stored."""

from __future__ import annotations

import base64
import copy
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from ..core.replies import Reply
from ..core.text import clip, escape_controls

Header = tuple[str, str]

_HIDDEN = "[redacted]"
# A plain secret has only letters or only digits.
_SHORTEST_PLAIN_SECRET = 20
_SHORTEST_MIXED_SECRET = 8
# Variables whose values are hidden wherever they appear.
_SECRET_VARIABLE = re.compile(r"(^|_)((API)?KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS)(_|$)", re.I)
# Variables that a team's own model may send as its key.
_KEY_VARIABLE = re.compile(r"API_?(KEY|TOKEN)|(AUTH|ACCESS|BEARER|HF)_TOKEN|SECRET_ACCESS", re.I)
# The names of credentials. It is narrow, as prompt_cache_key, eos_token and the like are harmless.
_CREDENTIAL = re.compile(
    r"(api|access|subscription|private).?key|secret|password|credential|authorization|cookie"
    r"|(auth|access|_ad|api|session|bearer|identity|hf).?token$|^(key|token|sig|code|auth)$",
    re.I,
)
_KEY_HEADER = re.compile(r"auth|key|token|secret|password|cookie", re.I)
_SCHEME = re.compile(r"^(Bearer|Basic|Token|Key|Api-Key) +", re.I)
# What looks like a key, though we were never told of it.
_KEY_SHAPE = re.compile(r"(?<=Bearer )[\w.~+/=-]{8,}|\bsk-[\w*-]{8,}")


def is_credential(name: str) -> bool:
    """Whether a parameter, header or query field of this name holds one."""
    return bool(_CREDENTIAL.search(name))


def untidy_keys() -> list[str]:
    """Return the environment variables whose keys cannot go into a header as they are."""
    names = []
    for name, value in os.environ.items():
        if is_credential(name) and not re.fullmatch(r"[!-~]*", value):
            names.append(name)
    return sorted(names)


def headers_in(parameters: Mapping[str, Any], *, are_headers: bool = False) -> Iterator[Header]:
    """Yield the headers that a user's parameters set, at any depth."""
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            yield from headers_in(value, are_headers=are_headers or "header" in name.lower())
        elif are_headers:
            yield name, str(value)


class Redactor:
    """Knows the secrets in the environment, in the endpoints' addresses and in headers."""

    def __init__(self, addresses: Iterable[str]) -> None:
        sent: set[str] = set()
        for address in addresses:
            url = urlsplit(address)
            sent.update(value for name, value in parse_qsl(url.query) if is_credential(name))
            if url.username or url.password:
                user = unquote(url.username or "")
                password = unquote(url.password or "")
                sent.add(password or user)
                sent.add(base64.b64encode(f"{user}:{password}".encode()).decode())
        in_environment = {
            value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)
        }
        self._sent = _spellings(sent)
        """The keys that go to the model's server."""
        self._secrets = self._sent | _spellings(in_environment)
        """Every value that may be a key."""

    def with_header_keys(self, headers: Iterable[Header], *, all_secret: bool = False) -> Redactor:
        """Return a redactor that also knows the keys in these headers of a request."""
        redactor = copy.copy(self)
        for name, value in headers:
            spellings = _spellings([_SCHEME.sub("", value)])
            if _KEY_HEADER.search(name) or _SCHEME.match(value):
                redactor._sent = redactor._sent | spellings
            if all_secret or spellings <= redactor._sent:
                redactor._secrets = redactor._secrets | spellings
        return redactor

    def knowing_environment(self) -> Redactor:
        """Return a redactor for a user's own model, which may send any API key unseen."""
        keys = {name: value for name, value in os.environ.items() if _KEY_VARIABLE.search(name)}
        return self.with_header_keys(keys.items())

    def is_echoed_in(self, reply: Reply, rest: str = "") -> bool:
        """Whether the reply, or the `rest` of the answer, holds a key that was sent."""
        for key in _distinctive(self._sent):
            if key in reply.text or key in reply.reasoning or key in rest:
                return True
        return False

    def setting(self, text: str) -> str:
        """Return the user's own text, as it may be stored."""
        for secret in _distinctive(self._secrets):
            text = text.replace(secret, _HIDDEN)
        return text

    def without_secrets(self, text: str) -> str:
        """Return a server's text, with whatever may be a key taken out."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, _HIDDEN)
        return _KEY_SHAPE.sub(_HIDDEN, text)

    def error(self, text: str) -> str:
        """Return a server's text, made safe, short and printable."""
        return clip(escape_controls(self.without_secrets(text)), lines=4, width=500)


def _spellings(secrets: Iterable[str]) -> set[str]:
    """Return each secret as it is, and as an address would hold it."""
    spellings = set()
    for secret in secrets:
        spellings.add(secret.strip())
        spellings.add(quote(secret.strip(), safe="", errors="replace"))
    return {spelling for spelling in spellings if len(spelling) >= 5}


def _distinctive(secrets: Iterable[str]) -> list[str]:
    """Leave out stand-ins such as "password", which honest code may hold. The longest is first."""
    distinctive_secrets = []
    for secret in sorted(secrets, key=len, reverse=True):
        is_mixed = not secret.isalpha() and not secret.isdigit()
        shortest = _SHORTEST_MIXED_SECRET if is_mixed else _SHORTEST_PLAIN_SECRET
        if len(secret) >= shortest:
            distinctive_secrets.append(secret)
    return distinctive_secrets
