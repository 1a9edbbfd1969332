"""An overflow of the context, and a call that the agent leaves behind, are no errors of the run."""

import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ifevalcode.agents.bridge import Bridge
from pytest_ifevalcode.core.errors import Fault
from tests.chat_server import Response, error
from tests.models.support import PATIENCE, in_turn
from tests.scripted_model import Shell

from .speakers import TOOL, events_of, post, streamed

TOOLS = [{"type": "function", "function": TOOL}]
TASK = [{"role": "user", "content": "Fix it."}]
OPENAIS = error(400, "Too many.", "context_length_exceeded")
CLAUDES = error(400, "prompt is too long: 200251 tokens > 200000 maximum")
GEMINIS = error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8).")
LLAMAS = Response({"error": {"message": "Too many.", "type": "exceed_context_size_error"}}, 400)


@pytest.mark.parametrize(
    ("name", "overflow"),
    [
        ("openai/m", OPENAIS),
        ("openai/m", LLAMAS),
        ("anthropic/claude-m", CLAUDES),
        ("gemini/gemini-2.5-flash", GEMINIS),
    ],
)
def test_the_agent_sees_an_overflow_in_its_own_protocol(line_to, model, name, overflow):
    model.answer = in_turn(overflow)
    bridge = Bridge(line_to(name), {})
    assert post(bridge)["error"]["code"] == "context_length_exceeded"
    assert post(bridge, "/v1/messages")["error"]["message"].startswith("prompt is too long")
    asked = json.dumps({"input": TASK, "stream": True}).encode()
    last_event = events_of(bridge.answer("POST", "/v1/responses", asked))[-1]
    assert last_event["type"] == "response.failed"
    assert last_event["response"]["error"]["code"] == "context_length_exceeded"
    assert (len(model.requests), bridge.reply().cut_off) == (3, "context")


def test_an_overflow_within_a_stream_passes_as_it_is(line_to, model):
    failed = {"status": "failed", "error": {"code": "context_length_exceeded", "message": "No."}}
    events = [{"type": "response.failed", "response": failed}]
    model.answer = in_turn(streamed(events))
    bridge = Bridge(line_to(), {})
    asked = json.dumps({"input": TASK, "stream": True}).encode()
    assert events_of(bridge.answer("POST", "/v1/responses", asked)) == events
    assert (len(model.requests), bridge.reply().cut_off) == (1, "context")


def test_an_agent_that_gives_up_is_cut_off_with_its_work_so_far(line_to, model):
    model.script = [Shell("cat big", "Reading."), OPENAIS]
    bridge = Bridge(line_to(), {})
    answer = post(bridge, tools=TOOLS)["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": answer["tool_calls"][0]["id"], "content": "huge"}
    post(bridge, messages=[*TASK, answer, result], tools=TOOLS)
    reply = bridge.reply()
    assert (reply.text, reply.cut_off, reply.truncated) == ("Reading.", "context", True)
    assert reply.transcript[-1].calls[0].result == "huge"


def test_an_agent_that_compacts_its_history_is_not_cut_off(line_to, model):
    model.script = [in_turn(Shell("ls"), OPENAIS, "A summary.", "Done.")]
    bridge = Bridge(line_to(), {})
    for tools in (TOOLS, TOOLS, [], TOOLS):
        post(bridge, tools=tools)
    reply = bridge.reply()
    assert (reply.text, reply.cut_off, reply.truncated) == ("Done.", "", False)


def test_an_agent_whose_summary_overflows_is_cut_off(line_to, model):
    model.script = [in_turn(Shell("ls"), OPENAIS)]
    bridge = Bridge(line_to(), {})
    for tools in (TOOLS, []):
        post(bridge, tools=tools)
    assert bridge.reply().cut_off == "context"


@pytest.mark.parametrize(
    ("first_answer", "slow_task", "is_judged"),
    [
        ("Done.", "Look around.", True),
        (Shell("ls"), "Look around.", True),
        (Shell("ls"), "Fix it.", False),
    ],
)
def test_only_the_agents_own_call_in_flight_is_an_error(
    line_to, model, first_answer, slow_task, is_judged
):
    bridge = Bridge(line_to(), {})
    model.script = [first_answer]
    post(bridge, tools=TOOLS)
    with slow_call(bridge, model, [{"role": "user", "content": slow_task}], TOOLS):
        if is_judged:
            assert not bridge.reply().truncated
        else:
            with pytest.raises(Fault, match="waiting"):
                bridge.reply()


HISTORY = [*TASK, {"role": "assistant", "content": "Reading."}, {"role": "user", "content": "Sum."}]
COMPACTED = [{"role": "user", "content": "A summary."}]
WORK = (TASK, TOOLS, Shell("ls"))
OVERFLOW = (TASK, TOOLS, OPENAIS)
SUMMARY = (HISTORY, [], "A summary.")


@pytest.mark.parametrize(
    ("before", "messages", "tools"),
    [
        pytest.param([OVERFLOW], TASK, TOOLS, id="shortened"),
        pytest.param([OVERFLOW], HISTORY, [], id="the-summary"),
        pytest.param([OVERFLOW, SUMMARY], COMPACTED, TOOLS, id="next"),
        pytest.param([OVERFLOW, SUMMARY, (COMPACTED, *WORK[1:])], COMPACTED, TOOLS, id="later"),
        pytest.param([OVERFLOW, (HISTORY, TOOLS, "A summary.")], COMPACTED, TOOLS, id="with-tools"),
        pytest.param([SUMMARY], COMPACTED, TOOLS, id="before-any-overflow"),
    ],
)
def test_a_call_abandoned_after_compacting_is_an_error(line_to, model, before, messages, tools):
    bridge = Bridge(line_to(), {})
    for earlier_messages, earlier_tools, answer in [WORK, *before]:
        model.script = [answer]
        post(bridge, messages=earlier_messages, tools=earlier_tools)
    with slow_call(bridge, model, messages, tools), pytest.raises(Fault, match="waiting"):
        bridge.reply()


@contextlib.contextmanager
def slow_call(bridge, model, messages, tools):
    """Keep one call in flight for as long as the block runs."""
    asked = threading.Event()
    release = threading.Event()

    def slowly(request):
        asked.set()
        release.wait(PATIENCE)
        return "Late."

    model.script = [slowly]
    with ThreadPoolExecutor() as pool:
        pool.submit(post, bridge, messages=messages, tools=tools)
        assert asked.wait(PATIENCE)
        try:
            yield
        finally:
            release.set()
