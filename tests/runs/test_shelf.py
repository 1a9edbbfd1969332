import os
import pickle
import tracemalloc

from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.core.steps import Step, ToolCall


def long_reply(number):
    call = ToolCall("bash", result=f"{number} é \ud800 " * 3000)
    steps = (Step("user", "Mend it."), Step("assistant", "", (call,)))
    return Reply("Done.", cost=0.5, files={"a": b"\0", "gone": None}, transcript=steps)


def test_a_shelved_reply_is_the_same_to_all_who_use_it():
    reply = long_reply(1)
    shelved = reply.with_transcript_on_disk()
    assert shelved == reply != long_reply(2).with_transcript_on_disk()
    assert len(shelved.transcript) == 2
    assert shelved.transcript[-1] == reply.transcript[-1]
    assert shelved.with_transcript_on_disk().transcript is shelved.transcript
    for whole in (shelved.with_transcript_in_memory(), pickle.loads(pickle.dumps(shelved))):
        assert whole == reply
        assert type(whole.transcript) is tuple


def test_shelved_replies_take_little_memory():
    tracemalloc.start()
    try:
        replies = [long_reply(number).with_transcript_on_disk() for number in range(100)]
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1_000_000
    assert replies == [long_reply(number) for number in range(100)]


def test_a_reply_stays_whole_when_the_disk_is_full(monkeypatch):
    monkeypatch.setattr(os, "pwrite", lambda descriptor, content, start: 1)
    assert long_reply(1).with_transcript_on_disk() == long_reply(1)
