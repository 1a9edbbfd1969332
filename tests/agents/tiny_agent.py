#!/usr/bin/env python
"""The least of coding agents: it reads AGENTS.md, and runs the commands that its model asks for."""

import json
import os
import subprocess
import urllib.request
from pathlib import Path

COMMAND = {"type": "string", "description": "What to run."}
PARAMETERS = {"type": "object", "properties": {"command": COMMAND}}
BASH = {"name": "bash", "description": "Runs a command.", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": BASH}]


def ask(messages):
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "another", "messages": messages, "tools": TOOLS}).encode(),
        {
            "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def work():
    messages = [
        {"role": "system", "content": each.read_text()} for each in Path().glob("AGENTS.md")
    ]
    messages.append({"role": "user", "content": os.environ["IFEVALCODE_PROMPT"]})
    while calls := (answer := ask(messages)).get("tool_calls"):
        messages.append(answer)
        for call in calls:
            command = json.loads(call["function"]["arguments"])["command"]
            said = subprocess.getoutput(command)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": said})


if __name__ == "__main__":
    work()
