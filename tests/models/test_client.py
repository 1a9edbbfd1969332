import email.utils
import socket
import time

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.models.caller import MAX_FAILURES_IN_A_ROW
from pytest_ifevalcode.models.failures import retry_after
from tests.background import wait_until
from tests.chat_server import Response, completion, error
from tests.models.support import case, in_turn, plan, reply

# litellm reaches these two through different HTTP clients, and we have a third.
every_client = pytest.mark.parametrize(
    ("model", "through_litellm"),
    [("openai/m", True), ("hosted_vllm/m", True), ("openai/m", False)],
)


@every_client
@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (completion("code"), Reply("code", False, 10, 5)),
        (completion("x = '<think>a</think>'"), Reply("x = '<think>a</think>'", False, 10, 5)),
        (completion("co", "length"), Reply("co", True, 10, 5)),
        (completion(None, "length"), Reply("", True, 10, 5)),
        (completion(None), Reply("", False, 10, 5)),
        (completion("co", "content_filter"), Reply("", False, 10, 5)),
        (completion("code", tokens=None), Reply("code")),
        (error(400, "Rejected.", "content_policy_violation"), Reply("", cost=0)),
    ],
)
def test_replies_from_a_server_that_needs_no_key(start, server, model, response, expected):
    server.answer = in_turn(response)
    assert reply(start(model=model)) == expected
    assert len(server.requests) == 1


@every_client
@pytest.mark.parametrize(
    "response",
    [
        error(500, "oops"),
        error(503, "busy"),
        error(408, "slow"),
        error(429, "slow down"),
        error(429, "You exceeded your current quota. Please retry.", "RESOURCE_EXHAUSTED"),
        completion("half", "error"),
        completion("half", "abort"),
        Response({"choices": []}),
        Response({"choices": [{}]}),
        Response({}),
        Response({"error": {"message": "upstream failed"}}),
        Response("<html>Welcome</html>", headers={"Content-Type": "text/html"}),
    ],
    ids=lambda response: f"{response.status} {response.body}"[:60],
)
def test_what_may_pass_is_retried_and_never_a_reply(start, server, capfd, model, response):
    server.answer = in_turn(*[response] * 4, "code")
    with pytest.raises(Fault, match="no reply after 3 attempts") as caught:
        reply(start(model=model, max_attempts=3))
    assert not isinstance(caught.value, FatalFault)
    assert len(server.requests) == 3
    assert reply(start(model=model)).text == "code"
    assert capfd.readouterr() == ("", "")


@every_client
@pytest.mark.parametrize(
    "response",
    [
        error(401, "bad key"),
        error(402, "pay up"),
        error(403, "not yours"),
        error(404, "no such thing"),
        error(429, "all gone", "insufficient_quota"),
        error(429, "come back tomorrow", headers={"Retry-After": "86400"}),
        error(400, "Your credit balance is too low"),
        error(400, "x is not a valid model ID"),
        error(400, "Unsupported parameter: 'max_tokens'"),
    ],
    ids=lambda response: response.body["error"]["message"],
)
def test_what_would_hit_every_call_stops_them_all(start, server, model, response):
    server.answer = in_turn(response)
    broker = start(model=model, max_connections=1)
    plan(broker, 5)
    for id in range(5):
        with pytest.raises(FatalFault, match=response.body["error"]["message"]):
            reply(broker, id)
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", ["openai/m", "anthropic/m"])
def test_a_missing_key_is_fatal(start, server, monkeypatch, model):
    prefix = model.partition("/")[0].upper()
    monkeypatch.setenv(f"{prefix}_BASE_URL", server.url)
    with pytest.raises(FatalFault, match=f"{prefix}_API_KEY"):
        reply(start(model=model, api_base=None))
    assert not server.requests


def test_an_unknown_provider_is_fatal(start):
    with pytest.raises(FatalFault, match="PROVIDER/MODEL"):
        reply(start(model="nobody/m"))


@every_client
def test_an_endpoint_that_never_answered_is_fatal(start, model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        broker = start(model=model, api_base=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(FatalFault, match="never answered in 3 attempts"):
            reply(broker)


def test_a_timeout_is_fatal_only_if_nothing_was_ever_answered(start, server):
    late = completion("late", delay=600)
    server.answer = in_turn(late, "code", late)
    options = {"request_timeout": 1, "max_attempts": 1}
    with pytest.raises(FatalFault, match="never answered"):
        reply(start(**options))
    broker = start(**options)
    reply(broker, 1)
    with pytest.raises(Fault, match=r"^no reply after 1 attempt: .*timed out"):
        reply(broker, 2)


@pytest.mark.parametrize("response", [error(500, "oops"), error(400, "no")])
def test_many_failed_requests_in_a_row_stop_the_calls(start, server, response):
    almost = [response] * (MAX_FAILURES_IN_A_ROW - 1)
    server.answer = in_turn(*almost, "code", response)
    broker = start(max_connections=1, max_attempts=1, cleared=False)
    plan(broker, 50)
    broker.clear_for_calls()
    wait_until(lambda: broker.progress == (50, 50))
    with pytest.raises(FatalFault, match="in a row"):
        reply(broker, 49)
    assert len(server.requests) == 2 * MAX_FAILURES_IN_A_ROW


def test_a_prompt_that_is_too_long_is_a_fault_of_its_own(start, server):
    server.answer = in_turn(error(400, "max_tokens is too large: maximum context length is 9"))
    broker = start()
    for id in range(20):
        with pytest.raises(Fault, match="context length") as caught:
            reply(broker, id)
        assert not isinstance(caught.value, FatalFault)
    assert len(server.requests) == 20


@pytest.mark.parametrize(("model", "requests"), [("openai/m", 3), ("openai/o3", 2)])
def test_a_refused_temperature_is_dropped_and_recorded(start, server, model, requests):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    server.answer = lambda body: refusal if "temperature" in body else "code"
    for _ in ("fetched", "cached"):
        broker = start(model=model, max_attempts=1)
        assert [reply(broker, id).dropped_parameters for id in (1, 2)] == [("temperature",)] * 2
        assert broker.usage.dropped_parameters == ["temperature"]
    assert len(server.requests) == requests


def test_an_error_that_echoes_the_request_refuses_no_parameter(start, server):
    server.answer = lambda body: error(422, f"invalid input: {body}")
    with pytest.raises(Fault, match=r"^HTTP 422"):
        reply(start())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": email.utils.formatdate(1030, usegmt=True)}, 30),
        ({"retry-after": email.utils.formatdate(900, usegmt=True)}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "-1"}, None),
        ({}, None),
    ],
)
def test_the_forms_of_retry_after(monkeypatch, headers, seconds):
    monkeypatch.setattr(time, "time", lambda: 1000)
    assert retry_after(headers) == seconds


def test_retry_after_is_honoured(start, server):
    opens = []

    def answer(body):
        if not opens:
            opens.append(time.monotonic() + 0.2)
        if time.monotonic() < opens[0]:
            return error(429, "slow down", headers={"retry-after-ms": "200"})
        return "code"

    server.answer = answer
    assert start(max_attempts=2).exchanges(case(), 1, 1)[0].reply.text == "code"
