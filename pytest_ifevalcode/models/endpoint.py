"""Which server a model's name leads to, worked out without importing litellm."""

import os
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from ..config.settings import ModelSettings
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


def endpoints(model: ModelSettings, option: str = "api-base") -> list[str]:
    """Return the address that the user gave, or else those in the provider's variables."""
    if model.api_base:
        if not re.match(r"https?://[^/]", model.api_base) or not _parses(model.api_base):
            raise InputError(
                f"--ifevalcode-{option} must be an address such as http://localhost:8000/v1"
            )
        return [model.api_base]
    addresses = []
    for name in _variables(model.name):
        address = os.environ.get(name)
        if not address or address in addresses:
            continue
        if not _parses(address):
            raise InputError(f"the environment variable {name} does not hold an address")
        addresses.append(address)
    return addresses


def without_credentials(address: str) -> str:
    """Return the address as it may be shown and stored, without credentials or query."""
    url = urlsplit(address)
    bare = url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="")
    return bare.geturl().rstrip("/")


def identity(address: str) -> str:
    """Return what tells one server from another in the cache's key. A new API key does not."""
    fields = parse_qsl(urlsplit(address).query)
    query = [(name, value) for name, value in fields if not is_credential(name)]
    if not query:
        return without_credentials(address)
    return f"{without_credentials(address)}?{urlencode(sorted(query))}"


def _variables(model: str) -> list[str]:
    provider, slash, _ = model.partition("/")
    if not slash:
        provider = _BARE_NAMES.get(model.partition("-")[0], "openai")
    name = provider.upper()
    # litellm reads OLLAMA_API_BASE for ollama_chat, and VERTEXAI_API_BASE for vertex_ai.
    short = re.sub(r"_(CHAT|AI|TEXT)$", "", name)
    prefixes = (name, short, name.replace("_", ""), _OTHER_PREFIX.get(provider, name))
    variables = []
    for prefix in prefixes:
        for ending in ("BASE_URL", "API_BASE", "ENDPOINT", "URL"):
            variables.append(f"{prefix}_{ending}")
    return variables


def _parses(address: str) -> bool:
    try:
        return urlsplit(address).port != 0
    except ValueError:
        return False
