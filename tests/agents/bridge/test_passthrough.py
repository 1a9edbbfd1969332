"""Where agent and model speak one protocol, nothing is lost or reordered in either direction."""

import copy
import json
import subprocess
import sys

import pytest

from pytest_ifevalcode.agents.bridge import Bridge
from pytest_ifevalcode.core.errors import FatalFault, Fault
from tests.chat_server import Response, completion, error
from tests.models.support import in_turn

from . import speakers
from .speakers import KEY, SCHEMA, TOOL, events_of, post, streamed

CODEX = {
    "model": "gpt-5.5",
    "instructions": "Be good.",
    "input": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go."}]},
        {"type": "reasoning", "summary": [], "encrypted_content": "c2VjcmV0"},
        {"type": "message", "role": "assistant", "phase": "commentary", "content": []},
        {"type": "custom_tool_call", "call_id": "c0", "name": "apply_patch", "input": "x"},
        {"type": "custom_tool_call_output", "call_id": "c0", "output": "Success."},
        {"type": "item_of_the_future", "value": 1},
    ],
    "tools": [
        {"type": "function", **TOOL, "strict": False},
        {"type": "custom", "name": "apply_patch", "format": {"type": "grammar"}},
    ],
    "store": False,
    "stream": True,
    "include": ["reasoning.encrypted_content"],
    "prompt_cache_key": "session",
    "text": {"verbosity": "low"},
    "field_of_the_future": {"a": [1]},
}
CODEX_ITEMS = [
    {"type": "reasoning", "summary": [{"text": "Hm."}], "encrypted_content": "bW9yZQ=="},
    {
        "type": "message",
        "role": "assistant",
        "phase": "commentary",
        "content": [{"text": "On it."}],
    },
    {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": '{"command": "ls"}'},
]
CODEX_USAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"cached_tokens": 900},
    "output_tokens": 5,
}
CODEX_EVENTS = [
    {"type": "response.event_of_the_future"},
    *({"type": "response.output_item.done", "item": item} for item in CODEX_ITEMS),
    {
        "type": "response.completed",
        "response": {"object": "response", "status": "completed", "usage": CODEX_USAGE},
    },
]

CLAUDE_CODE = {
    "model": "claude-sonnet-4-5",
    "system": [
        {"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}
    ],
    "messages": [
        {"role": "user", "content": "Go."},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "One.", "signature": "YQ=="},
                {"type": "text", "text": "First."},
                {"type": "tool_use", "id": "t0", "name": "bash", "input": {"url": "http://a/"}},
                {"type": "thinking", "thinking": "Two.", "signature": "Yg=="},
                {"type": "text", "text": "Second."},
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "t0", "content": "No.", "is_error": True},
                {"type": "document", "source": {"type": "text", "data": "http://a/ is down"}},
            ],
        },
    ],
    "tools": [{"name": "bash", "input_schema": SCHEMA, "defer_loading": True}],
    "max_tokens": 32000,
    "output_config": {"effort": "high"},
    "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
    "stream": True,
    "field_of_the_future": {"a": [1]},
}
CLAUDE_USAGE = {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 1}


def block(index, opening, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": opening},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


CLAUDE_EVENTS = [
    {"type": "message_start", "message": {"content": [], "usage": CLAUDE_USAGE}},
    {"type": "ping"},
    *block(0, {"type": "thinking"}, {"type": "thinking_delta", "thinking": "Hm."}),
    *block(1, {"type": "text", "text": "On "}, {"type": "text_delta", "text": "it."}),
    *block(
        2,
        {"type": "tool_use", "id": "t1", "name": "bash", "input": {}},
        {"type": "input_json_delta", "partial_json": '{"command"'},
        {"type": "input_json_delta", "partial_json": ': "ls"}'},
    ),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 5}},
    {"type": "message_stop"},
]

OPENCODE = {
    "model": "b",
    "messages": [
        {"role": "developer", "content": [{"type": "text", "text": "Be good."}]},
        {"role": "user", "content": "Go.", "name": "me"},
        {"role": "assistant", "content": "So.", "reasoning_details": [{"data": "c2VjcmV0"}]},
        {"role": "user", "content": "Go on."},
    ],
    "tools": [{"type": "function", "function": TOOL}],
    "stream": True,
    "stream_options": {"include_usage": True},
    "field_of_the_future": {"a": [1]},
}
CHAT_USAGE = {
    "prompt_tokens": 1000,
    "prompt_tokens_details": {"cached_tokens": 900},
    "completion_tokens": 5,
}


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


CHAT_EVENTS = [
    chunk(role="assistant", reasoning="Hm.", reasoning_details=[{"data": "bW9yZQ=="}]),
    chunk(content="On "),
    chunk(content="it."),
    chunk(tool_calls=[{"index": 0, "id": "c1", "function": {"name": "bash", "arguments": ""}}]),
    chunk(tool_calls=[{"index": 0, "function": {"arguments": '{"command"'}}]),
    chunk(tool_calls=[{"index": 0, "function": {"arguments": ': "ls"}'}}]),
    chunk("tool_calls"),
    {"choices": [], "usage": CHAT_USAGE},
]

conversations = pytest.mark.parametrize(
    ("name", "path", "asked", "events"),
    [
        pytest.param("openai/gpt-5.5", "/v1/responses", CODEX, CODEX_EVENTS, id="responses"),
        pytest.param(
            "anthropic/claude-sonnet-4-5",
            "/v1/messages?beta=true",
            CLAUDE_CODE,
            CLAUDE_EVENTS,
            id="messages",
        ),
        pytest.param("openai/b", "/v1/chat/completions", OPENCODE, CHAT_EVENTS, id="chat"),
    ],
)


def send(bridge, path, asked, headers=None):
    return bridge.answer("POST", path, json.dumps(asked).encode(), headers)


@conversations
def test_request_and_answer_pass_unchanged(line_to, model, name, path, asked, events):
    model.answer = in_turn(streamed(events))
    bridge = Bridge(line_to(name, price=(10, 100, 1)), {})
    response = send(bridge, path, asked)
    assert json.dumps(model.requests) == json.dumps([asked])
    assert model.paths == [path]
    assert response.body.decode() == streamed(events).body
    assert response.content_type == "text/event-stream"
    reply = bridge.reply()
    step = reply.transcript[-1]
    assert (step.text, step.reasoning, step.calls[0].command) == ("On it.", "Hm.", "ls")
    for spent in (step, reply):
        assert (spent.input_tokens, spent.cached_tokens, spent.output_tokens) == (1000, 900, 5)
        assert spent.cost == pytest.approx((100 * 10 + 900 * 1 + 5 * 100) / 1e6)


@conversations
def test_a_stream_that_breaks_off_is_retried_out_of_sight(
    line_to, model, name, path, asked, events
):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}
    whole = streamed(events)
    model.answer = in_turn(streamed(events[:3]), streamed([*events[:3], overloaded]), whole)
    assert send(Bridge(line_to(name), {}), path, asked).body.decode() == whole.body
    assert len(model.requests) == 3


@conversations
def test_no_error_brings_the_key_to_the_agent(line_to, model, name, path, asked, events):
    words = json.dumps({"error": {"message": f"Bad request with {KEY}"}})
    model.answer = in_turn(Response(words.replace("sk-", "\\u0073k-"), 400))
    bridge = Bridge(line_to(name), {})
    response = send(bridge, path, asked)
    assert response.status == 400
    assert json.loads(response.body) == {"error": {"message": "Bad request with [redacted]"}}
    with pytest.raises(Fault, match="HTTP 400: Bad request"):
        bridge.reply()


def test_a_key_that_is_streamed_in_pieces_does_not_reach_the_agent(line_to, model):
    model.answer = in_turn(streamed([chunk(content=KEY[:9]), chunk("stop", content=KEY[9:])]))
    bridge = Bridge(line_to(), {})
    assert send(bridge, "/v1/chat/completions", OPENCODE) is None
    with pytest.raises(Fault, match="holds the key"):
        bridge.reply()


def test_an_agent_that_recovers_from_the_providers_error_is_judged(line_to, model):
    model.answer = in_turn(error(400, "Unreadable image."), "Done.")
    bridge = Bridge(line_to(), {})
    assert post(bridge)["error"]["message"] == "Unreadable image."
    post(bridge)
    assert (bridge.reply().text, bridge.reply().cut_off) == ("Done.", "")


def test_an_agent_that_keeps_meeting_an_error_is_ended(line_to, model):
    model.answer = in_turn(error(400, "Unreadable image."))
    bridge = Bridge(line_to(), {})
    assert [bool(post(bridge)) for _ in range(4)] == [True, True, True, False]
    with pytest.raises(Fault, match="Unreadable image"):
        bridge.reply("service")


def test_the_protocols_headers_pass_and_no_others(line_to, model):
    answer = streamed(CLAUDE_EVENTS)
    model.answer = in_turn(
        Response(answer.body, headers={"request-id": "r1", "anthropic-organization-id": "ours"})
    )
    passing = {"anthropic-beta": "a-2026,b-2026", "anthropic-version": "2027-01-01", "x-app": "cli"}
    others = dict.fromkeys(
        ["x-api-key", "authorization", "anthropic-workspace-id", "x-portkey-provider"], "theirs"
    )
    unsendable = {"user-agent": "theirs\r\nhost: é"}
    bridge = Bridge(line_to("anthropic/claude-m"), {})
    response = send(bridge, "/v1/messages?key=theirs", CLAUDE_CODE, passing | others | unsendable)
    assert model.headers[0].items() >= (passing | {"x-api-key": KEY}).items()
    assert "theirs" not in str([model.headers, model.paths])
    assert response.headers == {"request-id": "r1"}


def test_usage_is_counted_though_the_agent_did_not_ask_for_it(line_to, model):
    model.answer = in_turn(streamed(CHAT_EVENTS))
    asked = copy.deepcopy(OPENCODE)
    del asked["stream_options"]
    bridge = Bridge(line_to(), {})
    response = send(bridge, "/v1/chat/completions", asked)
    assert model.requests[0]["stream_options"] == {"include_usage": True}
    assert events_of(response) == CHAT_EVENTS[:-1]
    assert bridge.reply().input_tokens == 1000


def test_the_listed_price_counts_reads_and_writes_of_the_cache(line_to, model):
    usage = CLAUDE_USAGE | {"cache_creation_input_tokens": 200, "output_tokens": 10}
    content = [{"type": "text", "text": "Done."}]
    model.answer = in_turn(
        Response({"content": content, "stop_reason": "end_turn", "usage": usage})
    )
    bridge = Bridge(line_to("anthropic/claude-sonnet-4-5"), {})
    post(bridge, "/v1/messages")
    reply = bridge.reply()
    assert (reply.input_tokens, reply.cached_tokens, reply.cache_write_tokens) == (1200, 900, 200)
    assert reply.cost == pytest.approx((100 * 3 + 900 * 0.3 + 200 * 3.75 + 10 * 15) / 1e6)


def test_the_users_parameters_take_each_protocols_names(line_to, model):
    parameters = {"max_tokens": 7, "reasoning_effort": "low", "extra_headers": {"X-Team": "a"}}
    model.answer = in_turn(streamed(CODEX_EVENTS), streamed(CLAUDE_EVENTS))
    send(Bridge(line_to("openai/gpt-5.5"), parameters), "/v1/responses", CODEX)
    send(Bridge(line_to("anthropic/claude-sonnet-4-6"), parameters), "/v1/messages", CLAUDE_CODE)
    assert model.requests == [
        CODEX | {"max_output_tokens": 7, "reasoning": {"effort": "low"}},
        CLAUDE_CODE
        | {"model": "claude-sonnet-4-6", "max_tokens": 7, "output_config": {"effort": "low"}},
    ]
    assert [headers["x-team"] for headers in model.headers] == ["a", "a"]


def test_an_older_claude_gets_the_users_effort_as_a_budget(line_to, model):
    bridge = Bridge(line_to("anthropic/claude-sonnet-4-5"), {"reasoning_effort": "medium"})
    post(bridge, "/v1/messages")
    assert model.requests[0]["thinking"] == {"type": "enabled", "budget_tokens": 2048}
    assert "output_config" not in model.requests[0]


def test_a_parameter_of_the_users_that_is_refused_stops_the_run(line_to, model):
    model.answer = in_turn(error(400, "Unsupported parameter: 'seed'"))
    bridge = Bridge(line_to(), {"seed": 1})
    assert post(bridge) is None
    with pytest.raises(FatalFault, match="refuses the parameter seed"):
        bridge.reply()


def test_nothing_that_is_stored_in_the_account_can_be_named(line_to, model):
    bridge = Bridge(line_to(), {})
    for item in ({"type": "item_reference", "id": "msg_1"}, {"id": "msg_1"}):
        asked = CODEX | {"input": [*CODEX["input"], item]}
        assert send(bridge, "/v1/responses", asked).status == 400
    assert send(bridge, "/v1/responses", CODEX | {"conversation": "conv_1"}).status == 400
    hosted = [{"type": "file_search", "vector_store_ids": ["stored"]}]
    items = [
        {"type": "additional_tools", "tools": [{"type": "namespace", "tools": hosted}]},
        {"role": "user", "content": [{"type": "input_file", "file_id": "stored"}]},
        {"type": "function_call_output", "output": [{"type": "input_image", "file_id": "stored"}]},
    ]
    model.answer = in_turn(streamed(CODEX_EVENTS))
    asked = {"input": items, "tools": hosted, "prompt": {"id": "stored"}}
    send(bridge, "/v1/responses", CODEX | asked | {"tool_choice": {"type": "file_search"}})
    [sent] = model.requests
    assert "stored" not in json.dumps(sent)
    assert "file_search" not in json.dumps(sent)


@pytest.mark.parametrize(
    ("refusal", "tries"),
    [
        (error(404, "File Not Found"), 1),
        (error(400, "'type' of tool must be 'function'"), 2),
        (error(500, "Unexpected message role."), 6),
        (completion("An answer in Chat Completions"), 2),
    ],
)
def test_codex_works_on_a_server_that_speaks_only_chat(line_to, model, refusal, tries):
    model.answer = lambda request: refusal if "input" in request else "Done."
    line = line_to()
    for _ in range(2):
        bridge = Bridge(line, {})
        assert [speakers.responses(bridge, stream) for stream in (True, False)] == ["Done."] * 2
        assert bridge.reply().text == "Done."
    assert model.paths.count("/v1/responses") == tries


def test_a_call_that_passes_through_needs_no_litellm(model):
    script = f"""
import sys
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.agents.bridge import Bridge, ModelConnection
from pytest_ifevalcode.models.credentials import Redactor
settings = Settings.of(model="openai/gpt-4o", api_base="{model.url}")
line = ModelConnection(settings.model, settings.calls, Redactor([]))
line.warm_up()
bridge = Bridge(line, {{}})
bridge.answer("POST", "/v1/chat/completions", b'{{"messages": [{{"role": "user"}}]}}')
print(bridge.reply().text, bridge.reply().cost > 0, "litellm" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "Done. True False\n"


def test_the_context_size_is_listed_given_or_asked_of_the_server(line_to, model):
    assert line_to("openai/gpt-4o").context_size() == 128_000
    assert line_to("ollama_chat/m", param=[("num_ctx", 9000)]).context_size() == 9000
    assert line_to().context_size() is None
    model.pages["/v1/models"] = {"data": [{"id": "m", "max_model_len": 4096}]}
    assert line_to().context_size() == 4096
    model.pages["/v1/models"] = {"data": [{"id": "m.gguf", "owned_by": "llamacpp"}]}
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 2048}}
    assert line_to().context_size() == 2048
