"""The smallest agent of each protocol. OpenAI's own client reads the two that it knows."""

import json

import httpx
import openai

from tests.chat_server import Response

KEY = "sk-real-0123456789abcdefghij"
CHAT_ONLY = "hosted_vllm/m"
"""A model that is never sent Responses or Messages, so that these are translated."""
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOL = {"name": "bash", "description": "Runs a command.", "parameters": SCHEMA}


def post(bridge, path="/v1/chat/completions", **body):
    """The response's JSON, or None if the bridge ends the agent."""
    body = {"model": "theirs", "messages": [{"role": "user", "content": "Fix it."}]} | body
    response = bridge.answer("POST", path, json.dumps(body).encode())
    return response and json.loads(response.body)


def streamed(events):
    """A server's response that streams these events."""
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return Response(body, headers={"Content-Type": "text/event-stream"})


def events_of(response):
    lines = response.body.decode().splitlines()
    return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]


def _client(bridge):
    def send(request):
        response = bridge.answer(request.method, request.url.path, request.read())
        headers = {"Content-Type": response.content_type}
        return httpx.Response(response.status, headers=headers, content=response.body)

    http = httpx.Client(transport=httpx.MockTransport(send))
    return openai.OpenAI(base_url="http://127.0.0.1/v1", api_key="x", http_client=http)


def chat(bridge, stream):
    messages = [{"role": "system", "content": "Be good."}, {"role": "user", "content": "Fix it."}]
    ask = {"model": "x", "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
    api = _client(bridge).chat.completions
    while True:
        if stream:
            with api.stream(**ask, stream_options={"include_usage": True}) as events:
                answer = events.get_final_completion()
        else:
            answer = api.create(**ask)
        assert answer.usage.completion_tokens == 5
        message = answer.choices[0].message
        if not message.tool_calls:
            return message.content
        [call] = message.tool_calls
        messages.append(message.model_dump())
        result = "ran " + json.loads(call.function.arguments)["command"]
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(bridge, stream):
    items = [{"role": "user", "content": [{"type": "input_text", "text": "Fix it."}]}]
    ask = {"model": "x", "instructions": "Be good.", "tools": [{"type": "function", **TOOL}]}
    api = _client(bridge).responses
    while True:
        if stream:
            with api.stream(**ask, input=items) as events:
                answer = events.get_final_response()
        else:
            answer = api.create(**ask, input=items)
        assert answer.usage.output_tokens == 5
        if not (calls := [item for item in answer.output if item.type == "function_call"]):
            return answer.output_text
        items += [item.model_dump(exclude_none=True, warnings=False) for item in answer.output]
        result = "ran " + json.loads(calls[0].arguments)["command"]
        items.append(
            {"type": "function_call_output", "call_id": calls[0].call_id, "output": result}
        )


def messages(bridge, stream):
    said = [{"role": "user", "content": [{"type": "text", "text": "Fix it."}]}]
    tool = {"name": "bash", "description": TOOL["description"], "input_schema": SCHEMA}
    ask = {"model": "x", "system": "Be good.", "max_tokens": 99, "tools": [tool], "stream": stream}
    while True:
        body = json.dumps(ask | {"messages": said}).encode()
        text = bridge.answer("POST", "/v1/messages?beta=true", body).body.decode()
        answer = _assembled(text) if stream else json.loads(text)
        assert answer["usage"]["output_tokens"] == 5
        last = answer["content"][-1]
        if answer["stop_reason"] != "tool_use":
            return last["text"]
        result = {"tool_use_id": last["id"], "content": "ran " + last["input"]["command"]}
        said.append({"role": "assistant", "content": answer["content"]})
        said.append({"role": "user", "content": [{"type": "tool_result", **result}]})


def _assembled(stream):
    events = [json.loads(line[6:]) for line in stream.splitlines() if line.startswith("data: ")]
    assert (events[0]["type"], events[-1]["type"]) == ("message_start", "message_stop")
    blocks = [event["content_block"] for event in events if "content_block" in event]
    for number, block in enumerate(blocks):
        deltas = [
            each["delta"] for each in events if "delta" in each and each.get("index") == number
        ]
        if block["type"] == "text":
            block["text"] = "".join(delta["text"] for delta in deltas)
        elif block["type"] == "tool_use":
            block["input"] = json.loads("".join(delta["partial_json"] for delta in deltas))
    return {"content": blocks, "usage": events[-2]["usage"], **events[-2]["delta"]}
