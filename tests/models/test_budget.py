import contextlib

import pytest

from pytest_ifevalcode.config.options import OPTIONS
from pytest_ifevalcode.core.errors import FatalFault, InputError
from tests.chat_server import completion
from tests.models.support import in_turn, plan, reply


def obtained(broker, count):
    plan(broker, count)
    replies = []
    for id in range(count):
        with contextlib.suppress(FatalFault):
            replies.append(reply(broker, id))
    return len(replies)


@pytest.mark.parametrize(
    ("options", "cost"),
    [
        ({}, None),
        ({"price": (2, 4)}, pytest.approx(40e-6)),
        ({"model": "openai/gpt-4o"}, pytest.approx(75e-6)),
    ],
)
def test_an_unknown_cost_is_not_zero(start, options, cost):
    broker = start(**options)
    assert reply(broker).cost == broker.usage.cost == cost


@pytest.mark.parametrize(
    "limit",
    [
        {"max_total_tokens": 70},
        {"max_cost": 70e-6, "price": (1, 1)},
        {"max_cost": 350e-6, "model": "openai/gpt-4o"},
    ],
    ids=str,
)
def test_a_limit_stops_new_calls_and_keeps_what_was_paid_for(start, server, limit):
    broker = start(**limit)
    assert obtained(broker, 40) == len(server.requests) == 5
    with pytest.raises(FatalFault, match=r"--ifevalcode-max-.* was reached"):
        reply(broker, "more")
    assert obtained(start(**limit), 40) == len(server.requests) == 10


def test_a_limit_reached_by_the_last_reply_is_no_fault(start):
    assert obtained(start(max_total_tokens=30), 2) == 2


def test_replies_that_were_broken_off_count_against_a_limit(start, server):
    server.answer = lambda body: completion("half", "error")
    with pytest.raises(FatalFault, match="was reached"):
        reply(start(max_total_tokens=30))
    assert len(server.requests) == 2


@pytest.mark.parametrize("model", ["openai/m", "hosted_vllm/gpt-4o"])
def test_a_cost_limit_needs_a_price(start, model):
    with pytest.raises(InputError, match="--ifevalcode-price"):
        start(model=model, max_cost=1)


@pytest.mark.parametrize(
    "limit",
    [{"max_total_tokens": 99}, {"max_cost": 1, "price": (1, 1)}, {"max_cost": 1}],
    ids=str,
)
def test_a_limit_cannot_be_kept_without_usage(start, server, limit):
    server.answer = lambda body: completion("code", tokens=None)
    broker = start(model="openai/gpt-4o", **limit)
    assert obtained(broker, 20) == len(server.requests) == 1
    with pytest.raises(FatalFault, match="no usage"):
        reply(broker, "more")


def test_the_form_of_a_price():
    parse = OPTIONS["price"].parse
    assert parse("1.25, 10") == (1.25, 10)
    for text in ("1", "1,2,3,4,5", "1,-2", "a,b"):
        with pytest.raises(ValueError):
            parse(text)


@pytest.mark.parametrize(
    ("model", "price", "cached_rate", "written_rate"),
    [
        ("openai/m", (10, 50, 2, 20), 2, 20),
        ("openai/m", (10, 50, 2), 2, 12.5),
        ("openai/m", (10, 50), 1, 12.5),
        ("openai/gpt-4o", (10, 50), 5, 10),
    ],
)
def test_cached_input_has_its_own_rates(start, server, model, price, cached_rate, written_rate):
    response = completion("code", tokens=(1000, 10))
    details = {"cached_tokens": 700, "cache_write_tokens": 200}
    response.body["usage"]["prompt_tokens_details"] = details
    server.answer = in_turn(response)
    expected = (100 * 10 + 700 * cached_rate + 200 * written_rate + 10 * 50) / 1e6
    for _ in ("fetched", "cached"):
        got = reply(start(model=model, price=price))
        assert (got.cached_tokens, got.cache_write_tokens) == (700, 200)
        assert got.cost == pytest.approx(expected)
    assert len(server.requests) == 1
