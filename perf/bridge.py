"""What the port and the bridge add to an agent's call: `python -m perf.bridge [SANDBOX]`."""

from __future__ import annotations

import json
import os
import statistics
import sys
import time
from typing import Any

import httpx

from pytest_ifevalcode.agents.bridge import Bridge, ModelConnection
from pytest_ifevalcode.config.settings import SandboxSettings, Settings
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.models.credentials import Redactor
from pytest_ifevalcode.sandbox.runner import Runner
from tests.scripted_model import ScriptedModel, Shell

CALLS = 60
_CLIENT = f"""
import http.client, json, sys, time
line, body = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1])), sys.stdin.buffer.read()
for _ in range({CALLS}):
    started = time.perf_counter()
    line.request("POST", sys.argv[2], body)
    assert b"pytest" in line.getresponse().read()
    print(time.perf_counter() - started)
"""


def requests() -> dict[str, dict[str, Any]]:
    """Each is some 100 kB: 15 tools, a long system prompt, and 20 commands with their output."""
    system = "Be careful. " * 1500
    output = "a line of output\n" * 180
    about = "It does it. " * 80
    schema = {"type": "object", "properties": {"command": {"type": "string"}}}
    tools = [{"name": name, "description": about} for name in ["bash", *"abcdefghijklmn"]]
    functions = [tool | {"parameters": schema} for tool in tools]
    task = {"role": "user", "content": "Fix it."}
    chat: list[Any] = [{"role": "system", "content": system}, task]
    items: list[Any] = [task]
    blocks: list[Any] = [task]
    for number in range(20):
        name = f"call_{number}"
        function = {"name": "bash", "arguments": '{"command": "ls"}'}
        call = {"id": name, "type": "function", "function": function}
        chat.append({"role": "assistant", "content": None, "tool_calls": [call]})
        chat.append({"role": "tool", "tool_call_id": name, "content": output})
        items.append({"type": "function_call", "call_id": name, **function})
        items.append({"type": "function_call_output", "call_id": name, "output": output})
        use = {"type": "tool_use", "id": name, "name": "bash", "input": {"command": "ls"}}
        result = {"type": "tool_result", "tool_use_id": name, "content": output}
        blocks += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    return {
        "/v1/chat/completions": {
            "messages": chat,
            "tools": [{"type": "function", "function": function} for function in functions],
        },
        "/v1/responses": {
            "instructions": system,
            "input": items,
            "tools": [{"type": "function", **function} for function in functions],
        },
        "/v1/messages": {
            "system": system,
            "messages": blocks,
            "tools": [tool | {"input_schema": schema} for tool in tools],
        },
    }


def direct(url: str, body: dict[str, Any]) -> float:
    content = json.dumps(body).encode()
    seconds = []
    with httpx.Client() as client:
        for _ in range(CALLS):
            started = time.perf_counter()
            client.post(f"{url}/chat/completions", content=content).raise_for_status()
            seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main(sandbox: str = "bubblewrap") -> None:
    os.environ["OPENAI_API_KEY"] = "none"
    image = os.environ.get("IFEVALCODE_TEST_BASE_IMAGE", SandboxSettings.docker_base_image)
    with ScriptedModel([Shell("pytest")]) as model:
        settings = Settings.of(
            model="openai/m", api_base=model.url, sandbox=sandbox, docker_base_image=image
        )
        line = ModelConnection(settings.model, settings.calls, Redactor([]))
        floor = direct(model.url, requests()["/v1/chat/completions"])
        print(f"straight to the model: {floor * 1000:.1f} ms")
        with Runner(settings.sandbox) as runner:
            for path, body in requests().items():
                job = Job(
                    ["python", "-c", _CLIENT, "@{port}", path],
                    stdin=json.dumps(body | {"model": "m", "stream": True}),
                    service=Bridge(line, {}),
                )
                outcome = runner.run(job)
                if outcome.exit_code:
                    sys.exit(f"{path} did not work: {outcome}")
                seconds = [float(word) for word in outcome.stdout.split()]
                print(f"{path}: {(statistics.median(seconds) - floor) * 1000:.1f} ms added")


if __name__ == "__main__":
    main(*sys.argv[1:])
