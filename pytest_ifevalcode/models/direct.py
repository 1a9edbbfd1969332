"""The servers that can be called without litellm, and the protocols that each of them speaks."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ..config.settings import ModelSettings
from .catalog import listing
from .endpoint import endpoints

CHAT = "chat"
RESPONSES = "responses"
MESSAGES = "messages"
PATHS = {CHAT: "/chat/completions", RESPONSES: "/responses", MESSAGES: "/messages"}


class _Provider(NamedTuple):
    address: str
    """It is empty if every user has a server of their own."""
    protocols: tuple[str, ...]


# By litellm's name for each provider. Each takes its key from NAME_API_KEY.
_PROVIDERS = {
    "anthropic": _Provider("https://api.anthropic.com", (MESSAGES,)),
    "openai": _Provider("https://api.openai.com/v1", (CHAT, RESPONSES)),
    "azure": _Provider("", (RESPONSES,)),
    "litellm_proxy": _Provider("", (CHAT, RESPONSES, MESSAGES)),
    "openrouter": _Provider("https://openrouter.ai/api/v1", (CHAT,)),
    "deepseek": _Provider("https://api.deepseek.com", (CHAT,)),
    "groq": _Provider("https://api.groq.com/openai/v1", (CHAT,)),
    "mistral": _Provider("https://api.mistral.ai/v1", (CHAT,)),
    "xai": _Provider("https://api.x.ai/v1", (CHAT,)),
    "hosted_vllm": _Provider("", (CHAT,)),
    "lm_studio": _Provider("", (CHAT,)),
    "llamafile": _Provider("", (CHAT,)),
}
# To these providers, litellm passes text and these parameters on as they are.
_PLAIN_PROVIDERS = ("openai", "litellm_proxy", "hosted_vllm", "lm_studio", "llamafile")
_PLAIN_ROLES = ("system", "user", "assistant")
_PLAIN_PARAMETERS = {
    "frequency_penalty",
    "max_completion_tokens",
    "max_tokens",
    "presence_penalty",
    "response_format",
    "seed",
    "stop",
    "temperature",
    "top_p",
}
# With one of these variables, litellm sends another request, or sends it elsewhere.
_REROUTING_VARIABLES = ("USE_LITELLM_PROXY", "OPENAI_CUSTOM_HEADERS")


@dataclass(frozen=True)
class DirectServer:
    """Where the bridge or the client sends a request that needs no translation."""

    model: str
    """The model's name, as this server knows it."""
    address: str
    headers: dict[str, str]
    """These hold the key."""
    protocols: tuple[str, ...]
    is_official: bool
    """Whether it is the provider's own. Any other may lack a part of a protocol."""

    def url(self, protocol: str, query: str = "") -> str:
        return self.url_of_path(PATHS[protocol], query)

    def url_of_path(self, path: str, query: str = "") -> str:
        """The address of any of the server's paths, such as `/models`."""
        url = urlsplit(self.address)
        queries = "&".join(part for part in (url.query, query) if part)
        return url._replace(path=url.path.rstrip("/") + path, query=queries).geturl()


def _native_protocols(model: str) -> tuple[str, ...]:
    """The protocols in which an agent's requests may reach this model untranslated."""
    provider, name = _split(model)
    if provider not in _PROVIDERS:
        return ()
    only_responses = name.startswith("responses/") or listing(model).get("mode") == "responses"
    if provider in ("openai", "azure") and only_responses:
        return (RESPONSES,)
    return _PROVIDERS[provider].protocols


def direct_server(model: ModelSettings) -> DirectServer | None:
    """Return None if only litellm knows how to reach the model, or how to find its key."""
    protocols = _native_protocols(model.name)
    if not protocols:
        return None
    provider, name = _split(model.name)
    official = _PROVIDERS[provider].address
    addresses = endpoints(model)
    address = addresses[0] if addresses else official
    is_official = urlsplit(address).netloc == urlsplit(official).netloc
    headers = _key_headers(provider)
    needs_key = is_official or provider == "azure"
    if not address or (needs_key and not headers):
        return None
    if provider == "openai":
        headers |= _account_headers()
    return DirectServer(
        model=name.removeprefix("responses/"),
        address=_base(provider, address),
        headers=headers,
        protocols=protocols,
        is_official=is_official,
    )


def plain_server(model: ModelSettings) -> DirectServer | None:
    """Return the server of a chat model if litellm would only pass its requests on.

    Such a model is called without litellm, whose import takes seconds and 200 MB.
    """
    provider, _ = _split(model.name)
    if provider not in _PLAIN_PROVIDERS or not is_plain([], dict(model.param)):
        return None
    if provider == "openai" and listing(model.name).get("supports_reasoning"):
        return None  # litellm knows which parameters each of these takes
    if _is_litellm_imported() or any(name in os.environ for name in _REROUTING_VARIABLES):
        return None
    if not model.api_base and not _is_set_up_as_usual(model, provider):
        return None
    server = direct_server(model)
    return server if server and CHAT in server.protocols else None


def is_plain(messages: Iterable[Mapping[str, Any]], parameters: Mapping[str, Any]) -> bool:
    """Whether a request can go to a `plain_server` as it is."""
    for message in messages:
        if message.keys() != {"role", "content"} or message["role"] not in _PLAIN_ROLES:
            return False
        if not isinstance(message["content"], str):
            return False
    return _PLAIN_PARAMETERS.issuperset(parameters)


def _is_litellm_imported() -> bool:
    """A conftest.py that imports litellm may have given it callbacks, a key or a client."""
    return "litellm" in sys.modules


def _is_set_up_as_usual(model: ModelSettings, provider: str) -> bool:
    """Tell whether a key is set, and no unusual variable, which only litellm would understand."""
    if not _key_headers(provider):
        return False
    usual = {os.environ.get(f"{provider.upper()}_API_BASE")}
    if provider == "openai":
        usual.add(os.environ.get("OPENAI_BASE_URL"))
    return usual.issuperset(endpoints(model))


def _split(model: str) -> tuple[str, str]:
    """The provider and the rest of the name. litellm takes some names with no provider."""
    provider, slash, name = model.partition("/")
    if slash:
        return provider, name
    return listing(model).get("litellm_provider", ""), model


def _base(provider: str, address: str) -> str:
    """The address to which a protocol's path is added."""
    url = urlsplit(address)
    path = url.path.rstrip("/")
    for ending in PATHS.values():
        path = path.removesuffix(ending)
    if provider == "anthropic":
        path = path.removesuffix("/v1") + "/v1"
    elif provider == "azure":
        path = path.partition("/openai")[0] + "/openai/v1"
    return url._replace(path=path).geturl()


def _key_headers(provider: str) -> dict[str, str]:
    key = os.environ.get(f"{provider.upper()}_API_KEY")
    if provider == "anthropic":
        # Anthropic takes an OAuth token only as a bearer's.
        if key and not key.startswith("sk-ant-oat"):
            return {"x-api-key": key}
        key = key or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    if not key:
        return {}
    if provider == "azure":
        return {"api-key": key}
    return {"authorization": f"Bearer {key}"}


def _account_headers() -> dict[str, str]:
    """Which of the user's accounts OpenAI bills, by the variables that its own library reads."""
    organization = os.environ.get("OPENAI_ORGANIZATION") or os.environ.get("OPENAI_ORG_ID")
    headers = {}
    if organization:
        headers["openai-organization"] = organization
    if os.environ.get("OPENAI_PROJECT_ID"):
        headers["openai-project"] = os.environ["OPENAI_PROJECT_ID"]
    return headers
