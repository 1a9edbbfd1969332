"""Any agent runs on any model, and leaves the same transcript."""

import json
from dataclasses import replace

import pytest

from pytest_ifevalcode.agents.bridge import Bridge
from pytest_ifevalcode.core.steps import Step, ToolCall
from tests.chat_server import completion
from tests.models.support import chat
from tests.scripted_model import Call, Shell, offered_tools

from . import speakers
from .speakers import CHAT_ONLY, SCHEMA, TOOL, post

PATCH = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch"
TOOLS = [{"type": "function", "function": TOOL}]


@pytest.mark.parametrize("name", [CHAT_ONLY, "openai/responses/m", "anthropic/claude-m"])
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("agent", [speakers.chat, speakers.responses, speakers.messages])
def test_any_protocol_on_any_model(line_to, model, agent, stream, name):
    model.script = [Shell("echo é > a.py", "I'll write it."), Shell("pytest"), "Done."]
    line = line_to(name, price=(1e5, 2e5))
    bridge = Bridge(line, {})
    assert agent(bridge, stream) == "Done."

    def answer(text, command=None, *edits):
        arguments = json.dumps({"command": command}, ensure_ascii=False)
        calls = (ToolCall("bash", arguments, command, edits, f"ran {command}"),) * bool(command)
        return Step("assistant", text, calls, "", 10, 5, 2.0)

    def plain(step):
        calls = [
            replace(call, arguments=json.dumps(json.loads(call.arguments), ensure_ascii=False))
            for call in step.calls
        ]
        return replace(step, calls=tuple(calls), seconds=0)

    reply = bridge.reply()
    assert [*map(plain, reply.transcript)] == [
        Step("tools", json.dumps([TOOL])),
        Step("system", "Be good."),
        Step("user", "Fix it."),
        answer("I'll write it.", "echo é > a.py", "a.py"),
        answer("", "pytest"),
        answer("Done."),
    ]
    assert all(step.seconds > 0 for step in reply.transcript[3:])
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.cost) == ("Done.", 30, 15, 6)
    assert (line.budget.usage.calls, line.budget.usage.cost) == (3, 6)
    assert "ran pytest" in json.dumps(model.requests[-1])


def test_a_freeform_tool_goes_there_and_back(line_to, model):
    def patch(request):
        [field] = offered_tools(request)["apply_patch"]["properties"]
        return Call("apply_patch", {field: PATCH})

    model.script = [patch, "Done."]
    bridge = Bridge(line_to(CHAT_ONLY), {})
    grammar = {"type": "grammar", "syntax": "lark", "definition": "start: /.+/"}
    tools = [{"type": "custom", "name": "apply_patch", "description": "Edits.", "format": grammar}]
    items = [{"role": "user", "content": "Fix it."}]
    [call] = post(bridge, "/v1/responses", input=items, tools=tools)["output"]
    assert (call["type"], call["input"]) == ("custom_tool_call", PATCH)
    result = {"type": "custom_tool_call_output", "call_id": call["call_id"], "output": "Success."}
    post(bridge, "/v1/responses", input=[*items, call, result], tools=tools)
    [made] = bridge.reply().transcript[2].calls
    assert (made.command, made.edits, made.result) == (None, ("a.py",), "Success.")


def test_a_tool_in_a_namespace_keeps_it(line_to, model):
    model.script = [lambda request: Call(*offered_tools(request), {"command": "ls"})]
    space = {"type": "namespace", "name": "ours", "tools": [{"type": "function", **TOOL}]}
    items = [{"type": "additional_tools", "tools": [space]}, {"role": "user", "content": "Go."}]
    [call] = post(Bridge(line_to(CHAT_ONLY), {}), "/v1/responses", input=items)["output"]
    assert (call["namespace"], call["name"]) == ("ours", "bash")


def test_reasoning_may_come_with_nothing_but_a_tool_call(line_to, model):
    call = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
    model.script = [chat("tool_calls", reasoning_content="Hm.", tool_calls=[call])]
    bridge = Bridge(line_to(), {})
    assert post(bridge, tools=TOOLS)["choices"][0]["message"]["tool_calls"] == [call]
    assert bridge.reply().transcript[-1].reasoning == "Hm."


def test_the_agent_learns_that_an_answer_was_cut(line_to, model):
    model.script = [completion("Half", "length")]
    bridge = Bridge(line_to(), {})
    assert post(bridge, "/v1/messages")["stop_reason"] == "max_tokens"
    assert (bridge.reply().truncated, bridge.reply().cut_off) == (True, "")


@pytest.mark.parametrize("arguments", ['{"command": "ls', '{"command": "ls"', "[1]"])
def test_malformed_arguments_are_the_models_slip_and_no_error(line_to, model, arguments):
    call = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": arguments}}
    model.script = [chat("tool_calls", tool_calls=[call]), "Done."]
    bridge = Bridge(line_to(), {})
    assert post(bridge, "/v1/messages")["content"][-1]["input"] == {}
    assert bridge.reply().transcript[-1].calls == (ToolCall("bash", arguments),)
    said = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "That is no JSON."},
    ]
    assert post(Bridge(line_to("anthropic/claude-m"), {}), messages=said, tools=TOOLS)


def test_half_a_character_in_an_output_does_not_stop_the_work(line_to, model):
    assert post(Bridge(line_to(), {}), messages=[{"role": "user", "content": "é\ud83d"}])
    assert model.requests[0]["messages"][0]["content"] == "é?"


def test_claude_is_sent_its_thinking_and_the_marks_for_its_cache(line_to, model):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "bash", "input": {}}
    mark = {"cache_control": {"type": "ephemeral"}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "ok", **mark}
    post(
        Bridge(line_to("anthropic/claude-sonnet-4-5"), {}),
        "/v1/messages",
        system=[{"type": "text", "text": "Be good.", **mark}],
        thinking={"type": "enabled", "budget_tokens": 2000},
        max_tokens=4000,
        tools=[{"name": "bash", "input_schema": SCHEMA}],
        messages=[
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": [thought, use]},
            {"role": "user", "content": [result]},
        ],
    )
    [sent] = model.requests
    assert sent["thinking"] == {"type": "enabled", "budget_tokens": 2000}
    assert sent["messages"][1]["content"][0] == thought
    assert sent["system"][0].items() >= mark.items()
    assert "cache_control" in json.dumps(sent["messages"][2])


def test_a_tool_that_claude_code_has_looked_up_is_offered(line_to, model):
    use = {"type": "tool_use", "id": "t", "name": "ToolSearch", "input": {}}
    found = [{"type": "tool_reference", "tool_name": "Grep"}]
    said = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": [use]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t", "content": found}],
        },
    ]
    tools = [{"name": "Grep", "input_schema": SCHEMA, "defer_loading": True}]
    post(Bridge(line_to(), {}), "/v1/messages", messages=said, tools=tools)
    [sent] = model.requests
    assert "Grep" in offered_tools(sent)
    assert "Grep" in sent["messages"][-1]["content"]


def test_counts_and_listings_cost_no_call(line_to, model):
    bridge = Bridge(line_to(), {})
    short = post(bridge, "/v1/messages/count_tokens?beta=true")["input_tokens"]
    assert post(bridge, "/v1/messages/count_tokens", system="word " * 100)["input_tokens"] > short
    listing = json.loads(bridge.answer("GET", "/v1/models", b"").body)
    assert [each["id"] for each in listing["data"]] == ["m"]
    assert bridge.answer("POST", "/v1/embeddings", b"{}").status == 404
    assert (model.requests, bridge.calls) == ([], 0)


def test_the_teams_system_prompt_joins_the_agents(line_to, model):
    speakers.chat(Bridge(line_to(), {}, system="Use tabs."), stream=False)
    assert model.requests[0]["messages"][0] == {
        "role": "system",
        "content": "Be good.\n\nUse tabs.",
    }
