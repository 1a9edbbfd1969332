"""What an agent is told of its model, so that it can be set up as its users would set it up."""

from dataclasses import dataclass
from typing import Literal

from ..models.catalog import listing

ApiProtocol = Literal["chat", "responses", "messages"]
_HOSTS_OF_CLAUDE = ("bedrock", "vertex_ai", "azure_ai")
_USUAL_OUTPUT_SIZE = 32_000


@dataclass(frozen=True)
class ModelFacts:
    name: str
    """As litellm names it, with its provider."""
    context_size: int | None = None

    @property
    def protocol(self) -> ApiProtocol:
        """The model's own. An agent that has the choice speaks it, so nothing is translated."""
        provider, _, name = self.name.partition("/")
        if provider == "anthropic" or provider.startswith("claude"):
            return "messages"
        if provider in _HOSTS_OF_CLAUDE and "claude" in name:
            return "messages"
        # Any other name after `openai/` is that of a server which may only know Chat Completions.
        if name.startswith("responses/") or listing(self.name).get("litellm_provider") == "openai":
            return "responses"
        return "chat"

    @property
    def output_size(self) -> int | None:
        """The longest answer to ask for. Agents keep that much of the context free."""
        listed_size: int | None = listing(self.name).get("max_output_tokens")
        if self.context_size is None:
            return listed_size
        if listed_size and listed_size <= self.context_size // 2:
            return listed_size
        return min(_USUAL_OUTPUT_SIZE, self.context_size // 4)

    @property
    def environment(self) -> dict[str, str]:
        """Return the facts as variables for the agent. An unknown fact is an empty one."""
        supports_reasoning = listing(self.name).get("supports_reasoning")
        return {
            "IFEVALCODE_MODEL": self.name,
            "IFEVALCODE_PROTOCOL": self.protocol,
            "IFEVALCODE_CONTEXT_SIZE": str(self.context_size or ""),
            "IFEVALCODE_OUTPUT_SIZE": str(self.output_size or ""),
            "IFEVALCODE_REASONS": "1" if supports_reasoning else "",
        }
