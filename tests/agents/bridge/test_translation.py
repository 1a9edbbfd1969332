"""Across protocols, a model gets back the reasoning and the signatures that it sent."""

import json

import pytest

from pytest_ifevalcode.agents.bridge import Bridge
from pytest_ifevalcode.models.wire import dig
from tests.chat_server import Response
from tests.models.support import chat, in_turn
from tests.scripted_model import Shell

from . import speakers
from .speakers import TOOL, post

GEMINI = "gemini/gemini-3-pro-preview"
SIGNATURE = "c2ln+bmVk/" * 20


def claude(reason, *content):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    return Response(message | {"content": content, "stop_reason": reason, "usage": usage})


def gemini(*parts, reason="STOP"):
    usage = {"promptTokenCount": 10, "totalTokenCount": 10}
    candidate = {"finishReason": reason}
    if parts:
        candidate["content"] = {"role": "model", "parts": parts}
        usage |= {"candidatesTokenCount": 5, "totalTokenCount": 15}
    return Response({"candidates": [candidate], "usageMetadata": usage})


@pytest.mark.parametrize("agent", [speakers.responses, speakers.chat])
def test_claude_gets_its_thinking_back_with_marks_for_its_cache(line_to, model, agent):
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE},
        {"type": "redacted_thinking", "data": "aGlkZGVu"},
        {"type": "text", "text": "On it."},
        {"type": "tool_use", "id": "toolu_1", "name": "bash", "input": {"command": "ls"}},
    ]
    done = claude("end_turn", {"type": "text", "text": "Done."})
    model.answer = in_turn(claude("tool_use", *content), done)
    bridge = Bridge(line_to("anthropic/claude-sonnet-4-5"), {"reasoning_effort": "low"})
    assert agent(bridge, stream=True) == "Done."
    sent = model.requests[1]
    task, answer, result = sent["messages"]
    assert answer["content"] == content
    assert sent["thinking"]["type"] == "enabled"
    for marked in (sent["system"], task["content"], result["content"]):
        assert marked[-1]["cache_control"] == {"type": "ephemeral"}
    reply = bridge.reply()
    assert (reply.input_tokens, reply.cached_tokens) == (200, 180)
    assert reply.cost == pytest.approx(2 * (10 * 3 + 90 * 0.3 + 5 * 15) / 1e6)


@pytest.mark.parametrize("agent", [speakers.messages, speakers.responses, speakers.chat])
def test_gemini_gets_its_thought_signatures_back(line_to, model, agent):
    call = {"functionCall": {"name": "bash", "args": {"command": "ls"}}}
    model.answer = in_turn(
        gemini(call | {"thoughtSignature": SIGNATURE}), gemini({"text": "Done."})
    )
    bridge = Bridge(line_to(GEMINI), {})
    assert agent(bridge, stream=True) == "Done."
    _, answer, result = model.requests[1]["contents"]
    assert [part["thoughtSignature"] for part in answer["parts"]] == [SIGNATURE]
    assert "ran ls" in json.dumps(result)
    assert bridge.reply().transcript[-2].calls[0].result == "ran ls"


def test_gemini_cli_is_served_in_its_own_protocol(line_to, model):
    path = "/v1beta/models/theirs:{}?alt=sse"
    call = {"functionCall": {"name": "bash", "args": {"command": "ls"}}}
    model.answer = in_turn(
        gemini(call | {"thoughtSignature": SIGNATURE}), gemini({"text": "Done."})
    )
    bridge = Bridge(line_to(GEMINI), {}, system="Use tabs.")
    attached = {"fileData": {"fileUri": f"{model.root}/secret"}}
    contents = [{"role": "user", "parts": [{"text": "Fix it."}, attached]}]
    function = {"name": "bash", "parametersJsonSchema": {"type": "object"}}
    tools = [{"functionDeclarations": [function]}, {"googleSearch": {}}]
    request = {"systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools": tools}

    body = json.dumps(request | {"contents": contents}).encode()
    stream = bridge.answer("POST", path.format("streamGenerateContent"), body).body
    said = json.loads(stream.removeprefix(b"data:"))["candidates"][0]["content"]
    result = {"id": said["parts"][0]["functionCall"]["id"], "response": {"output": "ran ls"}}
    contents += [said, {"role": "user", "parts": [{"functionResponse": result}]}]
    answer = post(bridge, path.format("generateContent"), contents=contents, **request)

    assert answer["candidates"][0]["content"]["parts"] == [{"text": "Done."}]
    assert answer["usageMetadata"]["totalTokenCount"] == 15
    sent = json.dumps(model.requests[1])
    assert all(text in sent for text in (SIGNATURE, "Be brief.", "Use tabs.", "ran ls"))
    assert "secret" not in sent and "googleSearch" not in sent
    assert bridge.reply().transcript[-2].calls[0].result == "ran ls"
    assert post(bridge, path.format("countTokens"))["totalTokens"] > 0
    assert bridge.answer("POST", path.format("generateContent"), b"[").status == 400


@pytest.mark.parametrize("name", ["openrouter/a/b", "openai/m"])
def test_a_router_gets_its_reasoning_details_back(line_to, model, name):
    details = [{"type": "reasoning.encrypted", "data": SIGNATURE, "index": 0}]
    function = {"name": "bash", "arguments": '{"command": "ls"}'}
    signature = {"google": {"thought_signature": SIGNATURE}}
    call = {"id": "bash:0", "type": "function", "function": function, "extra_content": signature}
    model.answer = in_turn(
        chat("tool_calls", tool_calls=[call], reasoning_details=details), "Done."
    )
    assert speakers.messages(Bridge(line_to(name), {}), stream=True) == "Done."
    *_, answer, result = model.requests[1]["messages"]
    assert (answer["reasoning_details"], answer["tool_calls"]) == (details, [call])
    assert result["tool_call_id"] == "bash:0"


def test_openai_gets_its_encrypted_reasoning_back(line_to, model):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}

    def answer(request):
        response = follow_script(request)
        response.body["output"].insert(0, thought)
        return response

    follow_script = model.answer
    model.script = [Shell("ls"), "Done."]
    model.answer = answer
    assert speakers.messages(Bridge(line_to("openai/responses/m"), {}), stream=False) == "Done."
    assert SIGNATURE in json.dumps(model.requests[1]["input"])


@pytest.mark.parametrize(
    ("name", "garbled", "sound"),
    [
        (GEMINI, gemini(reason="MALFORMED_FUNCTION_CALL"), gemini({"text": "Done."})),
        (
            "openrouter/a/b",
            chat("error", choice={"native_finish_reason": "MALFORMED_FUNCTION_CALL"}),
            "Done.",
        ),
    ],
)
@pytest.mark.parametrize("path", ["/v1/messages", "/v1/chat/completions"])
def test_a_call_that_gemini_garbles_is_no_error(line_to, model, name, garbled, sound, path):
    tools = [{"type": "function", "function": TOOL}]
    model.answer = in_turn(garbled, sound, garbled)
    bridge = Bridge(line_to(name), {})
    assert "Done." in json.dumps(post(bridge, path, tools=tools))
    last = post(bridge, path, tools=tools)
    assert "error" not in last
    assert dig(last, "choices", 0, "finish_reason") != "error"
    assert (bridge.calls, bridge.reply().cut_off) == (5, "")
