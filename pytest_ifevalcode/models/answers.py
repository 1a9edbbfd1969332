"""Reads a provider's successful response. It is a reply only if it is known to have ended well."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..core.replies import Reply
from .credentials import Redactor
from .failures import Rejected, Transient
from .wire import HttpExchange, as_list, dig

# Why a reply ended, in the words of all providers. Any other reason means that it was broken off.
_FINISHED = {
    "stop",
    "end_turn",
    "stop_sequence",
    "stop_word",
    "eos",
    "eos_token",
    "end",
    "normal",
    "complete",
    "completed",
    "finish",
    "finished",
    "tool_calls",
    "tool_use",
    "function_call",
    "pause_turn",
    "compaction",
}
_CUT = {
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
}
_REFUSED = {
    "content_filter",
    "content_filtered",
    "refusal",
    "guardrail_intervened",
    "sensitive",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "error_toxic",
}
# Gemini's, for a tool call that the model wrote badly. That is the model's slip, and no error.
_GARBLED = ("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls")
# A router may report these of the provider behind it, and yet say "stop" itself.
_BROKEN_UPSTREAM = {
    "error",
    "abort",
    "cancelled",
    "timeout",
    "network_error",
    "insufficient_system_resource",
    "malformed_response",
}
_MESSAGE = ("choices", 0, "message")
_REASON_PATHS: list[tuple[str | int, ...]] = [
    ("choices", 0, "finish_reason"),
    ("candidates", 0, "finishReason"),  # Gemini
    ("stopReason",),  # Bedrock
    ("stop_reason",),  # Anthropic
    ("done_reason",),  # Ollama
    ("finish_reason",),  # Cohere
    ("incomplete_details", "reason"),  # OpenAI's Responses
]


class ChatResponse:
    """One response, which the client and the bridge both read through this class."""

    def __init__(self, sent: dict[str, Any], translated: dict[str, Any]) -> None:
        """Take the body as the provider sent it, and as litellm read it. Either may be empty.

        The first is believed wherever its format is known.
        """
        self._sent = sent
        self._translated = translated
        self._message = dig(sent, *_MESSAGE) or dig(translated, *_MESSAGE)
        self._upstream_reason = str(dig(sent, "choices", 0, "native_finish_reason")).lower()

    def usage_reply(self, wire: HttpExchange, list_cost: Callable[[Reply], float | None]) -> Reply:
        """Return an empty reply with the call's tokens and cost. A stated cost beats the list's."""
        usage = self._usage()
        cost = dig(self._sent, "usage", "cost")
        if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
            cost = wire.stated_cost
        if cost is None and usage:
            cost = list_cost(usage)
        return replace(usage or Reply(""), cost=cost)

    def _usage(self) -> Reply | None:
        """Return an empty reply with the counts of tokens, or None if they are unknown."""
        usage = self._translated.get("usage") or self._sent.get("usage")
        input_tokens = dig(usage, "prompt_tokens")
        output_tokens = dig(usage, "completion_tokens")
        if not _is_count(input_tokens):
            return None
        if self.is_garbled:
            output_tokens = output_tokens or 0
        if not _is_count(output_tokens):
            return None
        # No reply is written, or cut off, in no tokens.
        if not output_tokens and (not input_tokens or self._has_output()):
            return None
        details = dig(usage, "prompt_tokens_details")
        cached = dig(details, "cached_tokens") or dig(usage, "prompt_cache_hit_tokens")
        cache_writes = dig(details, "cache_write_tokens") or dig(
            usage, "cache_creation_input_tokens"
        )
        return Reply(
            "",
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cached_tokens=min(cached, input_tokens) if _is_count(cached) else 0,
            cache_write_tokens=min(cache_writes, input_tokens) if _is_count(cache_writes) else 0,
        )

    @property
    def is_garbled(self) -> bool:
        """Whether the provider could not read the model's tool call."""
        return self._upstream_reason in _GARBLED or self._reason().endswith(_GARBLED)

    def reply(self, spent: Reply, redactor: Redactor) -> Reply:
        """Fill `spent` in with the model's words, or raise why there are none."""
        paid_for = None if spent == Reply("") else spent
        if self.is_garbled:
            text, reasoning = self._text_and_reasoning()
            return replace(spent, text=text, reasoning=reasoning)
        error = dig(self._sent, "choices", 0, "error") or dig(self._sent, "error", "message")
        if error:
            cause = redactor.error(str(dig(error, "message") or error))
            raise Transient(f"the provider broke off the reply: {cause}", paid_for=paid_for)
        if not self._message:
            raise Transient("the response holds no choices", paid_for=paid_for)
        reason = self._reason()
        if reason in _REFUSED:
            return spent
        if reason not in _FINISHED | _CUT:
            cause = redactor.error(reason)
            raise Transient(f"the provider broke off the reply ({cause})", paid_for=paid_for)
        text, reasoning = self._text_and_reasoning()
        has_content = text.strip() or dig(self._message, "refusal")
        has_content = has_content or dig(self._message, "tool_calls")
        # Only these formats come from servers that split the reasoning from the text themselves.
        was_parsed = "choices" in self._sent or "done" in self._sent
        if was_parsed and reasoning.strip() and not has_content and reason in _FINISHED:
            raise Rejected(
                "the reply ended with all its text in reasoning_content and none in content; "
                "check that the server's reasoning parser and chat template suit the model",
                paid_for=paid_for,
            )
        return replace(spent, text=text, reasoning=reasoning, truncated=reason in _CUT)

    def _has_output(self) -> bool:
        return any(self._text_and_reasoning()) or self._reason() in _CUT

    def _reason(self) -> str:
        """Return why the reply ended, in lower case."""
        sent = self._sent
        if self._upstream_reason in _BROKEN_UPSTREAM:
            return self._upstream_reason
        if sent.get("done") is False:  # Ollama
            return "not done"
        reasons = [dig(sent, *path) for path in _REASON_PATHS]
        if sent.get("object") == "response":
            reasons.append(sent.get("status"))
        reasons.append(dig(self._translated, "choices", 0, "finish_reason"))
        for reason in reasons:
            if reason:
                return str(reason).lower()
        return "stop"

    def _text_and_reasoning(self) -> tuple[str, str]:
        """Prefer the provider's own body, as litellm cuts a leading <think> block off."""
        message = self._message
        content = dig(message, "content")
        reasoning = dig(message, "reasoning_content") or dig(message, "reasoning")
        if "done" in self._sent:  # Ollama
            message = self._sent.get("message", self._sent)
            content = dig(message, "content") or dig(message, "response")
            reasoning = dig(message, "thinking")
        if not isinstance(content, str | list | None):
            raise Transient("the response's content is not text")
        thoughts = []
        for part in as_list(content):
            if _is_thought(part):
                thoughts.append(dig(part, "thinking") or dig(part, "text"))
        return _text(content), _text(reasoning) or _text(thoughts)


def _is_count(number: Any) -> bool:
    return isinstance(number, int) and number >= 0


def _is_thought(part: Any) -> bool:
    return dig(part, "type") in ("thinking", "reasoning")


def _text(content: Any) -> str:
    """Return the text of a string, a text part, or a list of these."""
    if isinstance(content, list):
        return "".join(_text(part) for part in content)
    if isinstance(content, dict):
        return "" if _is_thought(content) else _text(content.get("text"))
    return content if isinstance(content, str) else ""
