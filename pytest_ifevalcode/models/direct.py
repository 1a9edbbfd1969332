"""The servers that can be called without litellm, and the protocols that each of them speaks."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..config.settings import ModelSettings
from .catalog import listing
from .endpoint import endpoints

CHAT = "chat"
RESPONSES = "responses"
MESSAGES = "messages"
PATHS = {CHAT: "/chat/completions", RESPONSES: "/responses", MESSAGES: "/messages"}

# By litellm's name for each provider: its usual address, and the protocols that it may speak.
# Each takes its key from NAME_API_KEY.
_PROVIDERS = {
    "anthropic": ("https://api.anthropic.com", (MESSAGES,)),
    "openai": ("https://api.openai.com/v1", (CHAT, RESPONSES)),
    "azure": ("", (RESPONSES,)),
    "litellm_proxy": ("", (CHAT, RESPONSES, MESSAGES)),
    "openrouter": ("https://openrouter.ai/api/v1", (CHAT,)),
    "deepseek": ("https://api.deepseek.com", (CHAT,)),
    "groq": ("https://api.groq.com/openai/v1", (CHAT,)),
    "mistral": ("https://api.mistral.ai/v1", (CHAT,)),
    "xai": ("https://api.x.ai/v1", (CHAT,)),
    "hosted_vllm": ("", (CHAT,)),
    "lm_studio": ("", (CHAT,)),
    "llamafile": ("", (CHAT,)),
}


@dataclass(frozen=True)
class Server:
    """Where the bridge sends a request that needs no translation."""

    model: str
    """The model's name, as this server knows it."""
    address: str
    headers: dict[str, str]
    """These hold the key."""
    protocols: tuple[str, ...]
    is_official: bool
    """Whether it is the provider's own. Any other may lack a part of a protocol."""

    def url(self, protocol: str, query: str = "") -> str:
        return self.beside(PATHS[protocol], query)

    def beside(self, path: str, query: str = "") -> str:
        """The address of any of the server's paths, such as `/models`."""
        url = urlsplit(self.address)
        queries = "&".join(part for part in (url.query, query) if part)
        return url._replace(path=url.path.rstrip("/") + path, query=queries).geturl()


def native_protocols(model: str) -> tuple[str, ...]:
    """The protocols in which an agent's requests may reach this model untranslated."""
    provider, name = _split(model)
    if provider not in _PROVIDERS:
        return ()
    only_responses = name.startswith("responses/") or listing(model).get("mode") == "responses"
    if provider in ("openai", "azure") and only_responses:
        return (RESPONSES,)
    return _PROVIDERS[provider][1]


def direct_server(model: ModelSettings) -> Server | None:
    """Return None if only litellm knows how to reach the model, or how to find its key."""
    protocols = native_protocols(model.name)
    if not protocols:
        return None
    provider, name = _split(model.name)
    official = _PROVIDERS[provider][0]
    given = endpoints(model)
    address = given[0] if given else official
    is_official = urlsplit(address).netloc == urlsplit(official).netloc
    headers = _key_headers(provider)
    needs_key = is_official or provider == "azure"
    if not address or (needs_key and not headers):
        return None
    if provider == "openai":
        headers |= _account_headers()
    return Server(
        model=name.removeprefix("responses/"),
        address=_base(provider, address),
        headers=headers,
        protocols=protocols,
        is_official=is_official,
    )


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
