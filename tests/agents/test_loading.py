"""The real agents load each kind of guidance in the sandbox, as they do on a developer's machine.

IFEVALCODE_TEST_ALL_AGENTS=1 adds claude-code, opencode and gemini-cli to codex.
"""

import json
import os
import re

import pytest

from tests.agents.support import MEND, outcomes, replies, write_samples
from tests.project import said
from tests.repository import FILES, commit
from tests.scripted_model import Call, Shell

SKILL = "---\nname: sums\ndescription: How we do sums.\n---\nCheck each factor.\nSee $ARGUMENTS.\n"
SKILL += "Then check the product against a second method.\n"
SERVER = """
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, method, params} = JSON.parse(line);
  const results = {
    "initialize": {
      protocolVersion: params?.protocolVersion,
      capabilities: {tools: {}},
      serverInfo: {name: "local", version: "1"},
    },
    "tools/list": {tools: [{name: "ask", description: "Asks.", inputSchema: {type: "object"}}]},
    "tools/call": {content: [{type: "text", text: "The server has answered."}]},
  };
  const error = {code: -32601, message: "No such method."};
  const answer = results[method] ? {result: results[method]} : {error};
  const send = () => console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
  if (id !== undefined) setTimeout(send, method === "initialize" ? 2000 : 0);  // a slow start
});
"""
REMOTE = "http://127.0.0.1:9/mcp"
HOOK = {"type": "command", "command": "python3 tools/hook.py"}
HOOKS = json.dumps({"hooks": {"SessionStart": [{"hooks": [HOOK]}]}})
SHARED = {
    "tools/server.js": SERVER,
    "tools/hook.py": "print('The hook has run.')\n",
    "docs/style.md": "Be brief in all things.\n",
}
CODEX = {
    "AGENTS.md": "Name things in plain words.\n",
    ".agents/skills/sums/SKILL.md": SKILL,
    ".codex/hooks.json": HOOKS,
    ".codex/config.toml": (
        '[mcp_servers.local]\ncommand = "node"\nargs = ["tools/server.js"]\n'
        f'[mcp_servers.tracker]\nurl = "{REMOTE}"\n'
    ),
}
CLAUDE_CODE = {
    "CLAUDE.md": "Name things in plain words. See @docs/style.md\n",
    "calc/CLAUDE.md": "Keep functions short.\n",
    ".claude/rules/numbers.md": "Write numbers in digits.\n",
    ".claude/skills/sums/SKILL.md": SKILL,
    ".claude/settings.json": HOOKS,
    ".mcp.json": json.dumps(
        {
            "mcpServers": {
                "local": {"command": "node", "args": ["tools/server.js"]},
                "tracker": {"type": "http", "url": REMOTE},
            }
        }
    ),
}
OPENCODE = {
    "AGENTS.md": "Name things in plain words.\n",
    "calc/AGENTS.md": "Keep functions short.\n",
    ".opencode/skills/sums/SKILL.md": SKILL,
    ".opencode/plugins/hook.js": """
        export const Hook = async () => ({
          "tool.execute.after": async (call, result) => { result.output += " The hook has run."; },
        });
    """,
    "opencode.json": json.dumps(
        {
            "instructions": ["docs/style.md"],
            "mcp": {
                "local": {"type": "local", "command": ["node", "tools/server.js"]},
                "tracker": {"type": "remote", "url": REMOTE},
            },
        }
    ),
}
GEMINI_CLI = {
    "GEMINI.md": "Name things in plain words.\n\n@docs/style.md\n",
    "calc/GEMINI.md": "Keep functions short.\n",
    ".gemini/skills/sums/SKILL.md": SKILL,
    ".gemini/settings.json": json.dumps(
        {
            "hooks": {"BeforeAgent": [{"hooks": [HOOK | {"command": "cat tools/hook.json"}]}]},
            "mcpServers": {
                "local": {"command": "node", "args": ["tools/server.js"]},
                "tracker": {"httpUrl": REMOTE},
            },
        }
    ),
    "tools/hook.json": '{"hookSpecificOutput": {"additionalContext": "The hook has run."}}',
}
AGENTS = {
    "codex": (
        "anthropic/scripted",
        CODEX,
        [Shell("cat .agents/skills/sums/SKILL.md"), Call("mcp__local__ask")],
    ),
}
if os.environ.get("IFEVALCODE_TEST_ALL_AGENTS"):
    AGENTS["claude-code"] = (
        "anthropic/scripted",
        CLAUDE_CODE,
        [
            Call("Skill", {"skill": "sums", "args": "double"}),
            Call("Read", {"file_path": "calc/__init__.py"}),
            Call("mcp__local__ask"),
        ],
    )
    AGENTS["opencode"] = (
        "openai/scripted",
        OPENCODE,
        [
            Call("skill", {"name": "sums"}),
            Call("read", {"filePath": "calc/__init__.py"}),
            Call("local_ask"),
        ],
    )
    AGENTS["gemini-cli"] = (
        "openai/scripted",
        GEMINI_CLI,
        [
            Call("activate_skill", {"name": "sums"}),
            Call("read_file", {"file_path": "calc/__init__.py"}),
            Call("mcp_local_ask"),
        ],
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_guides_skills_hooks_and_local_servers_work(project, model, run, agent):
    name, files, steps = AGENTS[agent]
    commit(project.path / "repo", FILES | SHARED | files)
    write_samples(project.path, "a")
    model.script = [*steps, MEND, "Done."]
    address = model.root if name.startswith("anthropic/") else model.url

    run(agent=agent, agent_file=None, model=name, api_base=address)

    assert outcomes() == {"a": "passed"}
    reply = replies()["a"]
    assert list(reply.files) == ["calc/__init__.py"]
    sent = json.dumps(model.requests[-1])
    assert re.search("local_+ask", json.dumps(model.requests[0]))
    assert "The hook has run." in sent
    assert "The server has answered." in sent
    guides = {path for path in files if path.endswith(".md")}
    if agent != "codex":  # it has no imports
        guides.add("docs/style.md")
    assert reply.guidance_seen == dict.fromkeys(guides, "text")


def test_a_remote_server_is_named_though_nothing_is_bought(project, usual):
    commit(project.path / "repo", FILES | SHARED | CODEX)
    write_samples(project.path, "a")
    result = project.run(**usual, offline=True)
    assert ".codex/config.toml: the MCP server tracker is remote" in said(result)
