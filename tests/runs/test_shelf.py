import dataclasses
import os
import pickle
import tracemalloc

from pytest_ifevalcode.core.replies import Reply


def long_reply(number):
    text = f"{number} é \ud800 " * 3000
    return Reply(text, reasoning="short", cost=0.5, files={"a": b"\0" * 50_000, "gone": None})


def test_a_shelved_reply_is_the_same_to_all_who_use_it():
    reply = long_reply(1)
    shelved = reply.shelved()
    assert shelved == reply != long_reply(2).shelved()
    assert dataclasses.asdict(shelved) == dataclasses.asdict(reply)
    assert dataclasses.replace(shelved, cost=1) == dataclasses.replace(reply, cost=1)
    assert vars(pickle.loads(pickle.dumps(shelved))) == vars(reply)


def test_shelved_replies_take_little_memory():
    tracemalloc.start()
    try:
        replies = [long_reply(number).shelved() for number in range(100)]
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1_000_000
    assert replies == [long_reply(number) for number in range(100)]


def test_a_reply_stays_whole_when_the_disk_is_full(monkeypatch):
    monkeypatch.setattr(os, "pwrite", lambda descriptor, content, start: 1)
    assert long_reply(1).shelved() == long_reply(1)
