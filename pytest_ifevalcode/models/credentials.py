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
from ..core.text import clip, printable

ECHOED = "the reply holds the key that was sent with the request, so it was neither judged nor kept"
_HIDDEN = "[redacted]"
_SECRET_VARIABLE = re.compile(r"(^|_)((API)?KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS)(_|$)", re.I)
# Narrower, since parameters such as prompt_cache_key and eos_token are harmless.
_CREDENTIAL = re.compile(
    r"(api|access|subscription|private).?key|secret|password|credential|authorization|cookie"
    r"|(auth|access|_ad|api|session|bearer|identity|hf).?token$|^(key|token|sig|code|auth)$",
    re.I,
)
_KEY_HEADER = re.compile(r"auth|key|token|secret|password|cookie", re.I)
_SCHEME = re.compile(r"^(Bearer|Basic|Token|Key|Api-Key) +", re.I)
_KEY_SHAPE = re.compile(r"(?<=Bearer )[\w.~+/=-]{8,}|\bsk-[\w*-]{8,}")


def is_credential(name: str) -> bool:
    """Whether a parameter, header or query field of this name holds one."""
    return bool(_CREDENTIAL.search(name))


def untidy_keys() -> list[str]:
    """The environment variables whose keys cannot go into a header as they are."""
    return sorted(
        name
        for name, value in os.environ.items()
        if is_credential(name) and not re.fullmatch(r"[!-~]*", value)
    )


def headers_in(parameters: Mapping[str, Any], inside: bool = False) -> Iterator[tuple[str, str]]:
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            yield from headers_in(value, inside or "header" in name.lower())
        elif inside:
            yield name, str(value)


class Redactor:
    """Knows the secrets in the environment, in the endpoints' addresses and in headers."""

    def __init__(self, addresses: Iterable[str]) -> None:
        sent: set[str] = set()
        for url in map(urlsplit, addresses):
            sent.update(value for name, value in parse_qsl(url.query) if is_credential(name))
            if url.username or url.password:
                user, password = unquote(url.username or ""), unquote(url.password or "")
                sent |= {password or user, base64.b64encode(f"{user}:{password}".encode()).decode()}
        found = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        self._sent = _spellings(sent)
        """The keys that go to the model's server."""
        self._secrets = self._sent | _spellings(found)
        """Whatever may be one."""

    def knowing(self, headers: Iterable[tuple[str, str]], all_secret: bool = False) -> Redactor:
        """One that also knows the keys in these headers, which are sent."""
        wider = copy.copy(self)
        for name, value in headers:
            spellings = _spellings([_SCHEME.sub("", value)])
            if _KEY_HEADER.search(name) or _SCHEME.match(value):
                wider._sent = wider._sent | spellings
            if all_secret or spellings <= wider._sent:
                wider._secrets = wider._secrets | spellings
        return wider

    def knowing_environment(self) -> Redactor:
        """For a model whose requests we cannot see, and which may send any API key."""
        keys = re.compile(r"API_?(KEY|TOKEN)|(AUTH|ACCESS|BEARER|HF)_TOKEN|SECRET_ACCESS", re.I)
        return self.knowing(each for each in os.environ.items() if keys.search(each[0]))

    def is_echoed_in(self, reply: Reply, rest: str = "") -> bool:
        """`rest` is whatever else the answer holds, such as tool calls."""
        texts = (reply.text, reply.reasoning, rest)
        return any(key in text for key in _telling(self._sent) for text in texts)

    def setting(self, text: str) -> str:
        """The user's own text, as it may be stored."""
        for secret in _telling(self._secrets):
            text = text.replace(secret, _HIDDEN)
        return text

    def without_secrets(self, text: str) -> str:
        """A server's text, with whatever may be a key taken out."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, _HIDDEN)
        return _KEY_SHAPE.sub(_HIDDEN, text)

    def error(self, text: str) -> str:
        """A server's text, made safe, short and printable."""
        return clip(printable(self.without_secrets(text)), lines=4, width=500)


def _spellings(secrets: Iterable[str]) -> set[str]:
    found = {each.strip() for each in secrets}
    found |= {quote(each, safe="", errors="replace") for each in found}
    return {each for each in found if len(each) >= 5}


def _telling(secrets: Iterable[str]) -> list[str]:
    """Longest first, and without stand-ins such as "password", which honest code may hold."""
    return [
        each
        for each in sorted(secrets, key=len, reverse=True)
        if len(each) >= 20 or (len(each) >= 8 and not (each.isalpha() or each.isdigit()))
    ]
