"""A benchmark and a model that do no more than the broker's tests need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.checks import Case
from pytest_ifevalcode.core.replies import Prompt, Reply, Request, SavedReply
from pytest_ifevalcode.core.row import Row
from pytest_ifevalcode.models.broker import Broker
from pytest_ifevalcode.samples.benchmark import Benchmark
from tests.chat_server import completion

PATIENCE = 60
"""Seconds after which a wait that should have ended fails the test, rather than hang it."""


class Chat(Benchmark):
    name = "chat"

    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterable[Case]:
        return ()

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        messages = [
            {"role": "system", "content": "Write code."},
            {"role": "user", "content": case.data["question"]},
        ]
        for reply in replies:
            messages.append({"role": "assistant", "content": reply})
            messages.append({"role": "user", "content": f"again {case.variant}"})
        return Prompt(messages, {"temperature": 0, "max_tokens": 100})

    def judge(self, *_: Any) -> Any:
        raise NotImplementedError

    def reference(self, case: Case, turn: int) -> str | None:
        return case.data.get("solution")

    def saved_replies(self, row: Row, settings: Settings) -> Iterable[SavedReply]:
        if row.get("response") is not None:
            place = {name: row.get(name) for name in ("variant", "turn", "epoch")}
            yield SavedReply(row.identifier("id"), Reply(row.text("response")), **place)


class Scripted:
    def __init__(self, answer: Callable[[Request], Any] = lambda request: "code") -> None:
        self.answer = answer
        self.requests: list[Request] = []

    def complete(self, request: Request) -> Any:
        self.requests.append(request)
        return self.answer(request)


def case(id: object = 1, variant: str = "", **data: str) -> Case:
    return Case(str(id), "python", (), {"question": f"question {id}", **data}, variant)


def reply(broker: Broker, id: object = 1, epoch: int = 1) -> Reply:
    return broker.exchanges(case(id), epoch, 1)[0].reply


def plan(broker: Broker, count: int) -> None:
    broker.plan((case(id), 1, 1) for id in range(count))


def in_turn(*responses):
    """Gives each response once, and the last from then on."""
    left = list(responses)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]


def chat(finish="stop", choice=None, **message):
    """A chat completion whose message, and choice, have these fields."""
    response = completion(None, finish)
    [first] = response.body["choices"]
    first.update(choice or {})
    first["message"].update(message)
    return response
