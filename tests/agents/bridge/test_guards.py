"""What an agent cannot choose or learn, and what ends it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ifevalcode.agents.bridge import Bridge
from pytest_ifevalcode.agents.bridge.protocols.common import LEFT_OUT
from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.steps import Step
from tests.chat_server import ChatServer, completion, error
from tests.models.support import PATIENCE, in_turn
from tests.scripted_model import Shell, offered_tools

from .speakers import CHAT_ONLY, KEY, SCHEMA, TOOL, post

TOOLS = [{"type": "function", "function": TOOL}]
ASK = {"input": [{"role": "user", "content": "Fix it."}], "max_tokens": 9}
PATHS = ["/v1/chat/completions", "/v1/responses", "/v1/messages"]


@pytest.mark.parametrize("path", PATHS)
def test_the_agent_chooses_no_model_address_key_or_header(line_to, model, path):
    with ChatServer(lambda body: "elsewhere") as other:
        theirs = {
            **dict.fromkeys(["api_base", "base_url"], other.url),
            **{key: {"x-theirs": "theirs"} for key in ["headers", "extra_headers", "extra_body"]},
            **dict.fromkeys(["api_key", "mock_response", "service_tier"], "theirs"),
            "fallbacks": ["openai/theirs"],
            "models": ["theirs"],
            "web_search_options": {},
            "n": 5,
        }
        assert "Done." in json.dumps(post(Bridge(line_to(), {}), path, **ASK, **theirs))
    [sent], [headers] = model.requests, model.headers
    assert sent.keys() - {"max_tokens", "messages", "input"} == {"model"}
    assert (sent["model"], headers["authorization"]) == ("m", f"Bearer {KEY}")
    assert "x-theirs" not in headers
    assert not other.requests


@pytest.mark.parametrize("name", ["openai/m", "anthropic/claude-m"])
@pytest.mark.parametrize("path", PATHS)
def test_no_address_and_no_hosted_tool_passes(line_to, model, path, name):
    address = f"{model.root}/picture.png"
    linked = {"type": "url", "url": address}
    parts, tools = {
        PATHS[0]: (
            [
                {"type": "image_url", "image_url": {"url": address}},
                {"type": "image_url", "image_url": f"data:image/png;base64,{address}"},
                {"type": "file", "file": {"file_id": address}},
            ],
            [*TOOLS, {"type": "web_search_20250305", "name": "web_search"}, {"googleSearch": {}}],
        ),
        PATHS[1]: (
            [
                {"type": "input_image", "image_url": address},
                {"type": "input_file", "file_url": address},
            ],
            [
                {"type": "function", **TOOL},
                {"type": "web_search"},
                {"type": "mcp", "server_label": "x", "server_url": address},
            ],
        ),
        PATHS[2]: (
            [{"type": "image", "source": linked}, {"type": "document", "source": linked}],
            [
                {"name": "bash", "input_schema": SCHEMA},
                {"type": "web_fetch_20250910", "name": "web_fetch"},
            ],
        ),
    }[path]
    said = [{"role": "user", "content": parts}]
    servers = [linked | {"name": "x"}]
    post(
        Bridge(line_to(name), {}), path, messages=said, input=said, tools=tools, mcp_servers=servers
    )
    [sent] = model.requests
    assert [*offered_tools(sent)] == ["bash"]
    assert LEFT_OUT in json.dumps(sent)
    assert "picture" not in json.dumps(sent)
    assert "web_" not in json.dumps(sent)


def test_one_agents_tool_call_never_enters_anothers_conversation(line_to, model):
    model.script = [Shell("cat first"), "Done."]
    line, tools = line_to(CHAT_ONLY), [{"type": "function", **TOOL}]
    [call] = post(Bridge(line, {}), "/v1/responses", **ASK, tools=tools)["output"]
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "second"}
    post(
        Bridge(line, {}),
        "/v1/responses",
        input=[{"role": "user", "content": "Go."}, result],
        tools=tools,
    )
    assert "first" not in json.dumps(model.requests[1])


def test_an_inline_image_passes(line_to, model):
    part = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    post(Bridge(line_to(), {}), messages=[{"role": "user", "content": [part]}])
    assert model.requests[0]["messages"][0]["content"] == [part]


def test_the_users_parameters_win(line_to, model):
    post(Bridge(line_to(), {"temperature": 0.5}), temperature=1, top_p=0.9)
    assert (model.requests[0]["temperature"], model.requests[0]["top_p"]) == (0.5, 0.9)


def test_an_agents_parameter_that_the_model_refuses_is_dropped(line_to, model):
    refusal = error(400, "max_tokens is too large: 32000")
    model.script = [lambda request: refusal if "max_tokens" in request else "Done."]
    bridge = Bridge(line_to("openai/gpt-4o"), {})
    for _ in range(2):
        assert post(bridge, max_tokens=32000)
    assert len(model.requests) == 3
    assert bridge.reply().dropped_parameters == ("max_tokens",)


@pytest.mark.parametrize(
    ("step", "kind", "words"),
    [
        (error(401, f"Incorrect key {KEY}"), FatalFault, "401"),
        (completion("Half", "error"), Fault, "broke off"),
        (f"Your key is {KEY}", Fault, "holds the key"),
        (Shell(f"echo {KEY}"), Fault, "holds the key"),
    ],
)
def test_a_fault_ends_the_agent_and_leaves_no_reply(line_to, model, step, kind, words):
    model.script = [step]
    bridge = Bridge(line_to(max_attempts=2), {})
    assert post(bridge, tools=TOOLS) is None
    model.script = ["Done."]
    assert post(bridge) is None
    with pytest.raises(Fault, match=words) as raised:
        bridge.reply()
    assert type(raised.value) is kind
    assert KEY not in str(raised.value)


def test_the_agent_never_sees_a_retry(line_to, model):
    model.script = [in_turn(error(429, "slow down"), error(500, "oops"), "Done.")]
    bridge = Bridge(line_to(), {})
    assert post(bridge)["choices"][0]["message"]["content"] == "Done."
    assert (bridge.calls, len(model.requests)) == (1, 3)


def test_the_runs_budget_holds_across_agents(line_to, model):
    line = line_to(max_total_tokens=30)
    first, second = Bridge(line, {}), Bridge(line, {})
    assert [bool(post(each)) for each in (first, second, second)] == [True, True, False]
    assert first.reply().text == "Done."
    with pytest.raises(FatalFault, match="max-total-tokens=30 was reached"):
        second.reply()


def test_agents_share_the_connections(line_to, model):
    model.delay = 0.05
    line = line_to(max_connections=2)
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(post, [Bridge(line, {}) for _ in range(6)]))
    assert model.peak <= 2


@pytest.mark.parametrize(
    ("limit", "name"), [({"max_calls": 3}, "calls"), ({"max_cost": 5}, "cost")]
)
def test_a_samples_limit_cuts_it_off_over_all_its_turns(line_to, model, limit, name):
    earlier = [Step("assistant", "Before.", cost=2)]
    bridge = Bridge(line_to(price=(1e5, 2e5)), {}, earlier=earlier, **limit)
    assert [bool(post(bridge)) for _ in range(3)] == [True, True, False]
    reply = bridge.reply()
    assert (reply.cut_off, reply.truncated, reply.cost, len(model.requests)) == (name, True, 4, 2)


def test_an_agent_that_ends_at_its_limit_is_not_cut_off(line_to):
    bridge = Bridge(line_to(), {}, max_calls=1)
    post(bridge)
    assert not bridge.reply().truncated


def test_a_limit_on_cost_needs_a_price(line_to):
    bridge = Bridge(line_to(), {}, max_cost=1)
    assert [bool(post(bridge)) for _ in range(2)] == [True, False]
    with pytest.raises(FatalFault, match="--ifevalcode-price"):
        bridge.reply()


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    "body", [b"", b"[1]", b'{"messages": [1], "input": 1}', b"[" * 10**5], ids=len
)
def test_an_agent_that_stops_at_a_request_we_cannot_read_is_not_judged(line_to, path, body):
    bridge = Bridge(line_to(), {})
    assert bridge.answer("POST", path, body).status == 400
    with pytest.raises(Fault, match="could not be read"):
        bridge.reply()


def test_an_agent_that_goes_on_after_such_a_request_is_judged(line_to):
    bridge = Bridge(line_to(), {})
    assert "whole conversation" in str(post(bridge, "/v1/responses", previous_response_id="r"))
    post(bridge)
    assert bridge.reply().text == "Done."


def test_an_agent_that_gives_up_on_a_slow_model_is_not_judged(line_to, model):
    asked, release = threading.Event(), threading.Event()
    model.script = [lambda request: (asked.set(), release.wait(PATIENCE), "Late.")[-1]]
    bridge = Bridge(line_to(), {})
    with ThreadPoolExecutor() as pool:
        pool.submit(post, bridge)
        asked.wait(PATIENCE)
        try:
            with pytest.raises(Fault, match="while it was waiting"):
                bridge.reply()
        finally:
            release.set()
