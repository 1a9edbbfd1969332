import threading

import pytest

from pytest_ifevalcode.core.checks import Case
from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.models.broker import ProbesNeeded
from tests.background import in_thread, wait_until
from tests.models.support import PATIENCE, Scripted, case, plan, reply


class Held(Scripted):
    """Answers only once it is released."""

    def __init__(self):
        super().__init__(self._answer)
        self.called, self.release = threading.Event(), threading.Event()

    def _answer(self, request):
        self.called.set()
        assert self.release.wait(PATIENCE)
        return "code"


def test_each_sample_is_fetched_once_and_a_rerun_makes_no_call(start, server):
    cases = [case(id, question="the same") for id in range(200)]
    for calls in (200, 0):
        broker = start()
        broker.plan((each, 1, 1) for each in cases * 2)
        assert {broker.exchanges(each, 1, 1)[0].reply.text for each in cases} == {"code"}
        usage = broker.usage
        assert (usage.replies, usage.cached, usage.calls) == (200, 200 - calls, calls)
        assert (usage.input_tokens, usage.output_tokens) == (10 * calls, 5 * calls)
        assert broker.progress == (200, 200)
    assert len(server.requests) == 200


@pytest.mark.parametrize("model", ["openai/m", "hosted_vllm/m"])
def test_as_many_calls_as_connections_are_in_flight(start, server, model):
    together = threading.Barrier(64, timeout=PATIENCE)
    server.answer = lambda body: str(together.wait())
    broker = start(model=model, max_connections=64, max_attempts=1)
    plan(broker, 128)
    assert len({reply(broker, id).text for id in range(128)}) == server.peak == 64
    assert len(server.requests) == 128


def test_calls_follow_the_plan_and_finish_one_conversation_before_the_next(start):
    model = Scripted()
    broker = start(model, max_connections=1, cleared=False)
    broker.plan([(case("b"), 1, 2), (case("a"), 1, 1)])
    last = threading.Event()
    model.answer = lambda request: last.set() or "code" if request.case.id == "a" else "code"
    broker.clear_for_calls()
    assert last.wait(PATIENCE)
    assert [(each.case.id, each.turn) for each in model.requests] == [("b", 1), ("b", 2), ("a", 1)]


def test_a_reply_that_is_waited_for_goes_first(start):
    model = Held()
    broker = start(model, max_connections=1)
    plan(broker, 5)
    assert model.called.wait(PATIENCE)
    unplanned = in_thread(reply, broker, "late")
    wait_until(lambda: broker.progress == (0, 6))
    model.release.set()
    assert unplanned.result(PATIENCE).text == "code"
    assert model.requests[1].case.id == "late"


def test_later_turns_see_earlier_replies_without_their_reasoning(start):
    broker = start(Scripted(lambda request: f"<think>hm</think>turn {request.turn}"))
    first, second = broker.exchanges(case(), 1, 2)
    assert first.reply.text == "<think>hm</think>turn 1"
    assert (second.turn, second.messages[2]["content"]) == (2, "turn 1")
    assert broker.exchanges(case(), 1, 1) == [first]


def test_variants_share_a_request_that_is_in_flight(start):
    model = Held()
    broker = start(model)
    variants = [case(1, "a"), case(1, "b")]
    broker.plan((each, 1, 2) for each in variants)
    model.release.set()
    assert [len(broker.exchanges(each, 1, 2)) for each in variants] == [2, 2]
    assert sorted(request.turn for request in model.requests) == [1, 2, 2]
    assert (broker.usage.replies, broker.progress) == (3, (4, 4))


def test_a_fault_spoils_only_its_turn_and_later_ones(start):
    broker = start(Scripted(lambda request: "code" if request.turn == 1 else 1 / 0))
    for turn in (2, 3):
        with pytest.raises(Fault, match="ZeroDivisionError"):
            broker.exchanges(case(), 1, turn)
    assert reply(broker).text == "code"
    assert broker.progress == (3, 3)


def test_a_benchmark_that_cannot_build_a_prompt_is_a_fault(start):
    with pytest.raises(Fault, match="sample x: no prompt for turn 1: KeyError"):
        start(Scripted()).exchanges(Case("x", "python", (), {}), 1, 1)


def test_probes_are_asked_for_at_the_first_miss_and_before_any_call(start):
    reply(start(Scripted()), 0)
    model = Scripted()
    broker = start(model, cleared=False)
    assert reply(broker, 0).text == "code"
    plan(broker, 2)
    for id in (0, 1):
        with pytest.raises(ProbesNeeded):
            reply(broker, id)
    assert not model.requests
    broker.clear_for_calls()
    assert reply(broker, 1).text == "code"


def test_failed_probes_stop_every_call(start):
    model = Scripted()
    broker = start(model, cleared=False)
    plan(broker, 3)
    broker.stop(FatalFault("no compiler"))
    broker.clear_for_calls()
    for id in (0, 2, "unplanned"):
        with pytest.raises(FatalFault, match="no compiler"):
            reply(broker, id)
    assert not model.requests


def test_closing_wakes_callers_keeps_what_is_in_flight_and_starts_nothing(start):
    model = Held()
    broker = start(model, max_connections=1)
    plan(broker, 5)
    assert model.called.wait(PATIENCE)
    waiting = in_thread(reply, broker, 4)
    closing = in_thread(broker.close, PATIENCE)
    with pytest.raises(FatalFault, match="the run ended"):
        waiting.result(PATIENCE)
    model.release.set()
    closing.result(PATIENCE)
    assert len(model.requests) == 1
    assert reply(start(model, offline=True), 0).text == "code"


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: None,
        lambda request: {"text": "code"},
        lambda request: Reply(None),
        lambda request: Reply("code", input_tokens="3"),
        lambda request: Reply("code", cost=float("nan")),
        lambda request: pytest.fail("no"),
        lambda request: {}["key"],
    ],
)
def test_whatever_else_a_custom_model_does_is_a_fault_and_is_not_cached(start, answer):
    with pytest.raises(Fault, match="the model") as caught:
        reply(start(Scripted(answer)))
    assert not isinstance(caught.value, FatalFault)
    assert reply(start(Scripted())).text == "code"


def test_a_custom_model_can_stop_the_run(start):
    def refuse(request):
        raise FatalFault("no licence")

    model = Scripted(refuse)
    broker = start(model)
    for id in range(3):
        with pytest.raises(FatalFault, match="no licence"):
            reply(broker, id)
    assert len(model.requests) == 1
