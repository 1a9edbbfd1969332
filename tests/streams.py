"""A model's whole answer as the events that a provider streams, in each of the three protocols."""

import json


def _events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def chat(body):
    (choice,) = body["choices"]
    delta = dict(choice["message"])
    if "tool_calls" in delta:
        delta["tool_calls"] = [{"index": 0, **call} for call in delta["tool_calls"]]
    head = {"id": body["id"], "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    chunks = [
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        {"choices": [], "usage": body["usage"]},
    ]
    return "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def responses(body):
    begun = body | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(body["output"]):
        empty, deltas = _output_item(item)
        events.append({"type": "response.output_item.added", "output_index": index, "item": empty})
        events += [delta | {"output_index": index, "item_id": item["id"]} for delta in deltas]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": body})
    return _events(event | {"sequence_number": number} for number, event in enumerate(events))


def _output_item(item):
    """Return the item as it starts, and the events that fill it."""
    if item["type"] == "message":
        delta = {"type": "response.output_text.delta", "content_index": 0}
        part = item["content"][0]
        opening = delta | {"type": "response.content_part.added", "part": part | {"text": ""}}
        return item | {"content": []}, [opening, delta | {"delta": part["text"]}]
    if item["type"] == "reasoning":
        delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
        return item | {"summary": []}, [delta | {"delta": item["summary"][0]["text"]}]
    if item["type"] == "custom_tool_call":
        delta = {"type": "response.custom_tool_call_input.delta", "delta": item["input"]}
        return item | {"input": ""}, [delta]
    delta = {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
    return item | {"arguments": ""}, [delta]


def messages(body):
    events = [{"type": "message_start", "message": body | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(body["content"]):
        empty, deltas = _content_block(block)
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        for delta in deltas:
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    events.append({"type": "message_delta", "delta": stop, "usage": body["usage"]})
    events.append({"type": "message_stop"})
    return _events(events)


def _content_block(block):
    """Return the block as it starts, and the deltas that fill it."""
    if block["type"] == "text":
        return block | {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        thought = {"type": "thinking_delta", "thinking": block["thinking"]}
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return block | {"thinking": "", "signature": ""}, [thought, signature]
    arguments = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return block | {"input": {}}, [arguments]
