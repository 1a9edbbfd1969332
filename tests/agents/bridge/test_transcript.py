"""What the steps say of an agent's work."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.agents.bridge import Bridge
from pytest_ifevalcode.agents.bridge.actions import tool_call
from tests.models.support import chat, in_turn

from .speakers import TOOL, post

TOOLS = [{"type": "function", "function": TOOL}]
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** End Patch"
SCRIPT = f"""// Don't wait.
await tools.apply_patch({json.dumps(PATCH)});
await tools.exec_command({{"cmd": "echo \\"it's\\" > c.py", workdir: '/work'}});
text(await tools.exec_command({{cmd: `pytest -q`}}))"""
SCRIPTED = f"""apply_patch '{PATCH}'\necho "it's" > c.py\npytest -q"""
GUIDE = '# Rules\r\n\r\n- Say "please".\r\n-  Use   tabs.\r\n'


@pytest.mark.parametrize(
    ("name", "arguments", "command", "edits"),
    [
        ("Bash", {"command": "pytest -q"}, "pytest -q", ""),
        ("exec_command", {"cmd": "ls"}, "ls", ""),
        ("shell", {"command": ["bash", "-lc", "make test"]}, "make test", ""),
        ("shell", {"command": ["grep", "a b"]}, "grep 'a b'", ""),
        ("Write", {"file_path": "/work/a.py", "content": PATCH}, None, "/work/a.py"),
        ("edit", {"filePath": "a.py"}, None, "a.py"),
        ("apply_patch", {"patchText": PATCH}, None, "a.py b.py"),
        ("str_replace_editor", {"command": "create", "path": "a.py"}, None, "a.py"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, None, ""),
        ("exec", {"content": SCRIPT}, SCRIPTED, "a.py b.py c.py"),
        ("exec", {"content": "text('cmd')"}, None, ""),
        ("Read", {"file_path": "a.py"}, None, ""),
        ("TodoWrite", {"todos": []}, None, ""),
    ],
)
def test_tools(name, arguments, command, edits):
    call = tool_call(name, json.dumps(arguments))
    assert (call.command, " ".join(call.edits)) == (command, edits)


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        ("cat > a.py <<'EOF'\nif a > b: print(\"it's\")\nEOF\necho x >>b.py", "a.py b.py"),
        ("cd src && sed -i 's/a/b/' a.py b.py; sed -n 1p c.py", "a.py b.py"),
        ("sed -i -e s/a/b/ -e s/c/d/ a.py", "a.py"),
        ("perl -pi -e 's/a/b/' a.py", "a.py"),
        ("echo x | tee a.py >/dev/null 2>&1", "a.py"),
        ("cp a.py b.py\n# it's old\nrm -f c.py", "b.py c.py"),
        ("if true; then rm a.py; fi", "a.py"),
        (f"apply_patch <<'X'\n{PATCH}\nX", "a.py b.py"),
        ("git apply <<X\n--- a/a.py\n+++ b/a.py\nX", "a.py"),
        ("python -c \"open('a.py', 'w').write(open('b.py').read())\"", "a.py"),
        ("grep 'a > b' a.py && pytest 2>&1 | tail", ""),
        ("grep -n '>' a.py", ""),
    ],
)
def test_edits_by_shell(command, edits):
    assert " ".join(tool_call("bash", json.dumps({"command": command})).edits) == edits


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"'\"\\\n <>|&;(#", "<<E", "E", "sed -i", "rm", "cp", "a"])))
def test_any_command_is_kept_as_it_is(pieces):
    assert tool_call("bash", json.dumps({"command": "".join(pieces)})).command == "".join(pieces)


def calling(*identifiers):
    function = {"name": "bash", "arguments": "{}"}
    calls = [{"id": each, "type": "function", "function": function} for each in identifiers]
    return chat("tool_calls", tool_calls=calls)


def test_results_find_their_calls_though_ids_repeat_and_old_results_are_cleared(line_to, model):
    model.script = [in_turn(calling("a", "b"), calling("a"), "Done.")]
    bridge, said = Bridge(line_to(), {}), [{"role": "user", "content": "Go."}]
    for results in ({"b": "second", "a": "first"}, {"a": "third"}, {}):
        answer = post(bridge, messages=said, tools=TOOLS)["choices"][0]["message"]
        said = [
            each | {"content": "[cleared]"} if "tool_call_id" in each else each for each in said
        ]
        said.append(answer)
        said += [{"role": "tool", "tool_call_id": n, "content": v} for n, v in results.items()]
    steps = bridge.reply().transcript
    assert [call.result for step in steps for call in step.calls] == ["first", "second", "third"]


def test_a_title_is_no_part_of_the_work(line_to, model):
    model.script = [lambda request: "Done." if "tools" in request else "A title"]
    bridge = Bridge(line_to(), {})
    for tools in ([], TOOLS, []):
        post(bridge, tools=tools)
    assert (bridge.reply().text, bridge.calls) == ("Done.", 3)
    work = [step.text for step in bridge.reply().transcript if not step.aside]
    assert work[1:] == ["Fix it.", "Done."]


def test_all_is_work_for_an_agent_with_no_tools(line_to):
    bridge = Bridge(line_to(), {})
    post(bridge)
    assert [step.aside for step in bridge.reply().transcript] == [False, False]


def test_a_result_that_came_after_the_limit_is_kept(line_to, model):
    model.script = [calling("a")]
    bridge = Bridge(line_to(), {}, max_calls=1)
    answer = post(bridge, tools=TOOLS)["choices"][0]["message"]
    post(bridge, messages=[answer, {"role": "tool", "tool_call_id": "a", "content": GUIDE}])
    assert bridge.reply().transcript[-1].calls[0].result == GUIDE
