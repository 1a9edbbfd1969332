"""Builds each request from the benchmark's prompt and the user's settings."""

import json
from collections.abc import Sequence
from typing import Any

from ..config.settings import ModelSettings
from ..core.checks import Case
from ..core.errors import Fault, InputError
from ..core.replies import Exchange, Request, without_header_values
from ..data.text import read_text
from ..languages.reasoning import without_reasoning
from ..samples.benchmark import Benchmark, prompt_of
from .credentials import Redactor, is_credential

_OWN_OPTION = {
    "model": "model",
    "custom_llm_provider": "model",
    "api_base": "api-base",
    "base_url": "api-base",
    "n": "epochs",
    "timeout": "request-timeout",
    "request_timeout": "request-timeout",
    "max_retries": "max-attempts",
    "num_retries": "max-attempts",
}
# With these, a reply would not be one counted answer from the named model to the recorded request.
_UNACCOUNTABLE = {"messages", "stream", "fallbacks", "model_list", "drop_params", "acompletion"}


class Prompter:
    """Builds the request of each turn for the broker."""

    def __init__(self, model: ModelSettings, benchmark: Benchmark, redactor: Redactor) -> None:
        self._benchmark = benchmark
        self.for_agent = False
        self.system = None
        if model.system_prompt:
            self.system = read_text(model.system_prompt).strip()
            if not self.system:
                raise InputError(f"{model.system_prompt}: the system prompt is empty")
        common_parameters = {"temperature": model.temperature, "max_tokens": model.max_tokens}
        self.parameters: dict[str, Any] = dict(model.param) | without_nulls(common_parameters)
        """The parameters that the user gave. A null takes away the benchmark's default."""
        for name, value in self.parameters.items():
            check_parameter(name, value, redactor)

    def request(self, case: Case, epoch: int, earlier: Sequence[Exchange]) -> Request:
        turn = len(earlier) + 1
        try:
            replies = [without_reasoning(exchange.reply.text) for exchange in earlier]
            prompt = prompt_of(self._benchmark, case, replies, for_agent=self.for_agent)
            messages = list(prompt.messages)
            defaults = dict(prompt.parameters)
            json.dumps([messages, defaults], sort_keys=True)  # as the cache key will
        except Fault:
            raise
        except Exception as error:  # adapters may be a third party's, and this runs on our threads
            raise Fault(f"sample {case.id}: no prompt for turn {turn}: {error!r}") from error
        if self.system:
            conversation = [message for message in messages if message.get("role") != "system"]
            messages = [{"role": "system", "content": self.system}, *conversation]
        if "max_completion_tokens" in self.parameters:  # providers refuse the two together
            defaults.pop("max_tokens", None)
        if self.for_agent:
            defaults = {}  # an agent has defaults of its own, which suit its work better
        parameters = without_nulls(defaults | self.parameters)
        earlier_replies = [exchange.reply for exchange in earlier]
        return Request(case, turn, epoch, messages, parameters, earlier=earlier_replies)


def without_nulls(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def _holds_key(name: str, value: Any, *, in_a_list: bool = False) -> bool:
    """Whether a credential lies at any depth of a value that goes to the server as it is."""
    if isinstance(value, list):
        return any(_holds_key(name, item, in_a_list=True) for item in value)
    if not isinstance(value, dict):
        return False
    if "header" in name.lower():
        return in_a_list  # headers are hidden when they are stored, but not those in a list
    for inner_name, inner_value in value.items():
        # Outside a query, a bare "key" or "code" is more likely a label or a schema's field.
        is_unambiguous = "query" in name or len(inner_name) > 5
        if isinstance(inner_value, str) and is_credential(inner_name) and is_unambiguous:
            return True
        if _holds_key(inner_name, inner_value, in_a_list=in_a_list):
            return True
    return False


def check_parameter(name: str, value: Any, redactor: Redactor, option: str = "param") -> None:
    """Raise `InputError` for a parameter that holds a key, or that we must set ourselves."""
    refusal = f"--ifevalcode-{option}: {name} cannot be set here"
    stored_value = without_header_values({name: value})[name]
    text = json.dumps(stored_value)
    if is_credential(name) or _holds_key(name, value) or redactor.setting(text) != text:
        raise InputError(
            f"{refusal}, as parameters are saved with the results; put credentials in the "
            "provider's environment variable, such as OPENAI_API_KEY"
        )
    if name in _OWN_OPTION:
        raise InputError(f"{refusal}; use --ifevalcode-{_OWN_OPTION[name]}")
    if name in _UNACCOUNTABLE or name.startswith("mock_"):
        raise InputError(f"{refusal}, as replies could then not be accounted for")
    if name in ("extra_body", "extra_headers", "headers") and isinstance(value, dict):
        for inner_name, inner_value in stored_value.items():
            check_parameter(inner_name, inner_value, redactor, option)
