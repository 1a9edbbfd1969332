"""Builds each request from the benchmark's prompt and the user's settings."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..config.settings import Settings
from ..core.checks import Case
from ..core.errors import Fault, InputError
from ..core.replies import Exchange, Request, without_header_values
from ..data.rows import read_text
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
    def __init__(self, settings: Settings, benchmark: Benchmark, redactor: Redactor) -> None:
        self._benchmark = benchmark
        self.for_agent = False
        self.system = None
        if settings.model.system_prompt:
            self.system = read_text(settings.model.system_prompt).strip()
            if not self.system:
                raise InputError(f"{settings.model.system_prompt}: the system prompt is empty")
        named = {"temperature": settings.model.temperature, "max_tokens": settings.model.max_tokens}
        self.parameters: dict[str, Any] = dict(settings.model.param) | _without_nulls(named)
        """The user's own. A null takes away the benchmark's default."""
        for name, value in self.parameters.items():
            check_parameter(name, value, redactor)

    def request(self, case: Case, epoch: int, earlier: Sequence[Exchange]) -> Request:
        turn = len(earlier) + 1
        try:
            replies = [without_reasoning(exchange.reply.text) for exchange in earlier]
            prompt = prompt_of(self._benchmark, case, replies, for_agent=self.for_agent)
            messages, defaults = list(prompt.messages), dict(prompt.parameters)
            json.dumps([messages, defaults], sort_keys=True)  # as the cache key will
        except Exception as error:  # adapters may be a third party's, and this runs on our threads
            raise Fault(f"sample {case.id}: no prompt for turn {turn}: {error!r}") from error
        if self.system:
            others = [message for message in messages if message.get("role") != "system"]
            messages = [{"role": "system", "content": self.system}, *others]
        if "max_completion_tokens" in self.parameters:  # providers refuse the two together
            defaults.pop("max_tokens", None)
        # An agent has defaults of its own, which suit its work better.
        parameters = _without_nulls(({} if self.for_agent else defaults) | self.parameters)
        before = [exchange.reply for exchange in earlier]
        return Request(case, turn, epoch, messages, parameters, earlier=before)


def _without_nulls(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def _holds_key(name: str, value: Any, is_listed: bool = False) -> bool:
    """At any depth of what goes to the server as it is. Headers in a list would not be hidden."""
    if isinstance(value, list):
        return any(_holds_key(name, each, is_listed=True) for each in value)
    if not isinstance(value, dict):
        return False
    if "header" in name.lower():
        return is_listed
    # Outside a query, a bare "key" or "code" is more likely a label or a schema's field.
    return any(
        (isinstance(each, str) and is_credential(inner) and ("query" in name or len(inner) > 5))
        or _holds_key(inner, each, is_listed)
        for inner, each in value.items()
    )


def check_parameter(name: str, value: Any, redactor: Redactor, option: str = "param") -> None:
    refusal = f"--ifevalcode-{option}: {name} cannot be set here"
    text = json.dumps(without_header_values({name: value})[name])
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
        for inner, each in without_header_values({name: value})[name].items():
            check_parameter(inner, each, redactor, option)
