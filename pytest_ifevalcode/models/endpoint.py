"""Which server a model's name leads to, worked out without importing litellm."""

from __future__ import annotations

import os
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from ..config.settings import Settings
from ..core.errors import InputError
from .credentials import is_credential

# Providers whose variables do not start with their own name.
_OTHER_PREFIX = {
    "bedrock": "AWS_BEDROCK_RUNTIME",
    "custom_openai": "OPENAI",
    "friendliai": "FRIENDLI",
    "huggingface": "HF",
    "meta_llama": "LLAMA",
    "text-completion-openai": "OPENAI",
    "volcengine": "ARK",
}
_BARE_NAMES = {"claude": "anthropic", "gemini": "vertex_ai", "command": "cohere"}


def endpoints(settings: Settings, option: str = "api-base") -> list[str]:
    """The address that the user gave, or else those in the provider's environment variables."""
    if settings.model.api_base:
        if not re.match(r"https?://[^/]", settings.model.api_base) or not _parses(
            settings.model.api_base
        ):
            raise InputError(
                f"--ifevalcode-{option} must be an address such as http://localhost:8000/v1"
            )
        return [settings.model.api_base]
    found = []
    for name in _variables(settings.model.name):
        if address := os.environ.get(name):
            if not _parses(address):
                raise InputError(f"the environment variable {name} does not hold an address")
            found.append(address)
    return list(dict.fromkeys(found))


def shown(address: str) -> str:
    """Without credentials or query."""
    url = urlsplit(address)
    bare = url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="")
    return bare.geturl().rstrip("/")


def identity(address: str) -> str:
    """What tells one endpoint from another. A new key does not."""
    query = [each for each in parse_qsl(urlsplit(address).query) if not is_credential(each[0])]
    return shown(address) + (f"?{urlencode(sorted(query))}" if query else "")


def _variables(model: str) -> list[str]:
    provider, slash, _ = model.partition("/")
    if not slash:
        provider = _BARE_NAMES.get(model.partition("-")[0], "openai")
    name = provider.upper()
    # litellm reads OLLAMA_API_BASE for ollama_chat, and VERTEXAI_API_BASE for vertex_ai.
    short = re.sub(r"_(CHAT|AI|TEXT)$", "", name)
    prefixes = (name, short, name.replace("_", ""), _OTHER_PREFIX.get(provider, name))
    endings = ("BASE_URL", "API_BASE", "ENDPOINT", "URL")
    return [f"{prefix}_{ending}" for prefix in prefixes for ending in endings]


def _parses(address: str) -> bool:
    try:
        return urlsplit(address).port != 0
    except ValueError:
        return False
