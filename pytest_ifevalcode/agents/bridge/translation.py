"""Carries an agent's calls to a model of another protocol, in the chat form, through litellm."""

import copy
import re
import time
import uuid
from collections.abc import Mapping
from typing import Any

from ...core.replies import Reply
from ...models.client import Client
from ...models.failures import TooLong
from ...models.wire import dig, json_object
from . import vetting
from .calls import AgentCall, Answered
from .protocols.common import Json, objects

# Where litellm keeps what a model must be sent again: Claude's thinking, Gemini's thought
# signatures, OpenRouter's details and OpenAI's encrypted reasoning.
_MESSAGE_STATE = ("thinking_blocks", "reasoning_details", "reasoning_items")
_PROVIDER_STATE = ("thought_signatures",)
_CALL_STATE = ("provider_specific_fields", "extra_content")
_ID_FOR_ANY_PROTOCOL = re.compile(r"[A-Za-z0-9_-]{1,64}")
_CACHE_MARK = {"type": "ephemeral"}
_MEDIUM_EFFORT_TOKENS = 5_000
_HIGH_EFFORT_TOKENS = 10_000


class Translator:
    """Translates one turn's calls, for a model that does not speak the agent's protocol.

    No protocol has room for another's signatures, and agents drop the fields that they do not
    know. So what the model must see again is kept here, and put back into later requests.
    """

    def __init__(self, client: Client, model: str, parameters: Mapping[str, Any]) -> None:
        self._client = client
        self._parameters = parameters
        self._is_claude = "claude" in model.lower() or model.startswith("anthropic/")
        self._refused: set[str] = set()
        self._states: dict[str, Json] = {}
        """What each answer held beside its words, by `_answer_key`."""
        self._calls: dict[str, Json] = {}
        """Each tool call's own id and signature, by the id that the agent was given."""

    def attempt(self, call: AgentCall) -> Answered:
        """Ask the model once. Raises what `Caller` needs to decide on another try."""
        tool_fields = vetting.tools(call.chat)
        messages = [self._restore_state(message) for message in call.messages]
        messages = _with_one_system_message(messages)
        preferences = vetting.preferences(call.chat)
        if self._is_claude:
            _mark_for_cache(messages, call.tools)
            _choose_thinking_or_effort(preferences)
        else:
            _remove_cache_marks([*messages, *tool_fields.get("tools", ())])
            _thinking_as_effort(preferences)
        try:
            completion = self._client.converse(
                messages, {**tool_fields, **self._parameters}, preferences, self._refused
            )
        except TooLong as fault:
            raise call.overflow(str(fault)) from None
        message = self._for_agent(completion.reply, completion.message)
        chat_answer = _chat_answer(completion.reply, message, str(call.request.get("model", "")))
        response = call.response(call.dialect.answer_from_chat(chat_answer, call.request))
        tool_calls = message.get("tool_calls", [])
        return Answered(completion.reply, tool_calls, response, completion.is_garbled)

    def _for_agent(self, reply: Reply, models_message: Json) -> Json:
        """The message that the agent gets. The rest of the model's message is remembered."""
        calls = vetting.tool_calls(models_message)
        for call, original in zip(calls, objects(models_message.get("tool_calls")), strict=True):
            call_state = {"id": call["id"], **_pick(original, _CALL_STATE)}
            if call["id"] in self._calls or not _ID_FOR_ANY_PROTOCOL.fullmatch(call["id"]):
                call["id"] = f"call_{uuid.uuid4().hex}"
            self._calls[call["id"]] = call_state
        message: Json = {"role": "assistant", "content": reply.text}
        if calls:
            message["content"] = reply.text or None
            message["tool_calls"] = calls
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        thoughts = vetting.signed_thoughts(models_message)
        if thoughts:
            message["thinking_blocks"] = thoughts
        self._states[_answer_key(message)] = _state_of(models_message)
        return message

    def _restore_state(self, agents_message: Json) -> Json:
        """A message of the agent's request, with what the model had sent in it."""
        message = copy.deepcopy(agents_message)
        if message.get("tool_call_id") in self._calls:
            message["tool_call_id"] = self._calls[message["tool_call_id"]]["id"]
        if message["role"] != "assistant":
            return message
        message.update(self._states.get(_answer_key(message), {}))
        for call in message.get("tool_calls", ()):
            call.update(self._calls.get(call["id"], {}))
            # Arguments that are no JSON object were the model's slip, which it has been told of.
            if not json_object(call["function"]["arguments"]):
                call["function"]["arguments"] = "{}"
        return message


def _answer_key(message: Json) -> str:
    """What an answer is known by when the agent sends it back."""
    first_call_id = dig(message, "tool_calls", 0, "id")
    return str(first_call_id or vetting.text_of(message["content"]).strip())


def _state_of(message: Json) -> Json:
    provider_fields = message.get("provider_specific_fields")
    state = _pick(provider_fields, _MESSAGE_STATE) | _pick(message, _MESSAGE_STATE)
    signatures = _pick(provider_fields, _PROVIDER_STATE)
    if signatures:
        state["provider_specific_fields"] = signatures
    if "thinking_blocks" in state:
        state["thinking_blocks"] = vetting.signed_thoughts(state)
    return {name: value for name, value in state.items() if value}


def _pick(fields: Any, names: tuple[str, ...]) -> Json:
    return {name: fields[name] for name in names if dig(fields, name)}


def _with_one_system_message(messages: list[Json]) -> list[Json]:
    """Return the messages with at most one system message.

    Some servers take one system message only, and only as the first.
    """
    opening = []
    for message in messages:
        if message["role"] != "system":
            break
        opening.append(message["content"])
    if len(opening) < 2 or not all(isinstance(content, str) for content in opening):
        return messages
    return [{"role": "system", "content": "\n\n".join(opening)}, *messages[len(opening) :]]


def _mark_for_cache(messages: list[Json], tools: list[Json]) -> None:
    """Add cache marks, or Claude charges in full for the whole conversation at each call.

    Claude takes four at most, so none is added if the agent sets its own. One goes where this
    request ends, one where the last one did, and one after the system prompt.
    """
    if any("cache_control" in holder for holder in _mark_holders([*messages, *tools])):
        return
    positions = [len(messages) - 1]
    answers = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    if answers and answers[-1] > 0:
        positions.append(answers[-1] - 1)
    if messages[0]["role"] == "system":
        positions.append(0)
    for position in positions:
        message = messages[position]
        if message["role"] == "tool":
            message["cache_control"] = _CACHE_MARK
        elif message["content"]:
            if isinstance(message["content"], str):
                message["content"] = [{"type": "text", "text": message["content"]}]
            message["content"][-1]["cache_control"] = _CACHE_MARK


def _remove_cache_marks(messages_and_tools: list[Json]) -> None:
    """Remove Anthropic's `cache_control` marks.

    Other servers refuse the marks, and litellm would buy a stored cache from Gemini for them.
    """
    for holder in _mark_holders(messages_and_tools):
        holder.pop("cache_control", None)
    for message in messages_and_tools:
        parts = objects(message.get("content"))
        if parts and all(part["type"] == "text" for part in parts):
            message["content"] = vetting.text_of(parts)


def _mark_holders(messages_and_tools: list[Json]) -> list[Json]:
    holders = list(messages_and_tools)
    for message in messages_and_tools:
        holders += objects(message.get("content"))
    return holders


def _choose_thinking_or_effort(preferences: Json) -> None:
    """Keep only one of the two settings, as litellm turns an effort into Claude's `thinking`."""
    if "thinking" not in preferences or "reasoning_effort" not in preferences:
        return
    if preferences["thinking"].get("type") == "adaptive":
        del preferences["thinking"]
    else:
        del preferences["reasoning_effort"]


def _thinking_as_effort(preferences: Json) -> None:
    """Replace `thinking`, which only Claude takes, with an effort that litellm translates."""
    thinking = preferences.pop("thinking", {})
    if preferences.get("reasoning_effort") == "max":
        preferences["reasoning_effort"] = "high"
    if thinking.get("type") not in ("enabled", "adaptive") or "reasoning_effort" in preferences:
        return
    budget = thinking.get("budget_tokens", _MEDIUM_EFFORT_TOKENS)
    if budget >= _HIGH_EFFORT_TOKENS:
        preferences["reasoning_effort"] = "high"
    elif budget >= _MEDIUM_EFFORT_TOKENS:
        preferences["reasoning_effort"] = "medium"
    else:
        preferences["reasoning_effort"] = "low"


def _chat_answer(reply: Reply, message: Json, model: str) -> Json:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    if reply.truncated:
        reason = "length"
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
        },
    }
