import json
import sys
import zipfile
from importlib import import_module

import pytest

from pytest_ifevalcode.core.errors import Fault, InputError
from pytest_ifevalcode.core.replies import Reply, SavedReply
from tests.models.support import case, reply


@pytest.fixture
def replay(start, tmp_path):
    def replay(*rows, indent=None, **options):
        path = tmp_path / "saved.json"
        path.write_text("".join(json.dumps(row, indent=indent) + "\n" for row in rows))
        return start(model=f"replay:{path}", cleared=False, **options)

    return replay


def log(*samples):
    return {"version": 2, "status": "success", "eval": {"task": "t"}, "samples": samples}


def sample(id, content, stop="stop", **more):
    choice = {"message": {"role": "assistant", "content": content}, "stop_reason": stop}
    return {"id": id, "epoch": 1, "output": {"choices": [choice]}, **more}


def test_replay_needs_no_probes_and_no_cache(replay, tmp_path):
    broker = replay({"id": 1, "response": "code"}, {"id": 2, "response": ""})
    assert [reply(broker, id).text for id in (1, 2)] == ["code", ""]
    assert (broker.usage.replies, broker.usage.cached, broker.usage.calls) == (2, 0, 0)
    assert broker.description["model"] == "replay:saved.json"
    assert not (tmp_path / "cache").exists()


def test_a_missing_reply_is_a_fault_and_one_draw_serves_one_epoch(replay):
    broker = replay({"id": 1, "response": "code"})
    with pytest.raises(Fault, match=r"no reply for sample 2$"):
        reply(broker, 2)
    with pytest.raises(Fault, match="no reply for sample 1, epoch 2"):
        reply(broker, 1, epoch=2)


def test_the_closest_match_is_taken(replay):
    broker = replay(
        {"id": 1, "response": "shared", "turn": 1},
        {"id": 1, "response": "any", "turn": 2},
        {"id": 1, "response": "own", "turn": 2, "variant": "a"},
    )
    texts = [[each.reply.text for each in broker.exchanges(case(1, v), 1, 2)] for v in "ab"]
    assert texts == [["shared", "own"], ["shared", "any"]]


def test_a_second_reply_names_both_lines(replay):
    with pytest.raises(InputError, match=r"line 2: .*second reply.*sample 1.*line 1"):
        replay({"id": 1, "response": "a"}, {"id": 1, "response": "b", "epoch": 1})


@pytest.mark.parametrize("rows", [[], [{"id": 1}], [log()]])
def test_a_file_without_replies_is_refused(replay, rows):
    with pytest.raises(InputError, match="no replies"):
        replay(*rows)


@pytest.mark.parametrize(
    ("model", "message"),
    [("replay:", "replay:PATH"), ("replay:absent.jsonl", "absent"), ("replay:a.eval", "a.eval")],
)
def test_a_file_that_cannot_be_read_is_refused(start, model, message):
    with pytest.raises(InputError, match=message):
        start(model=model)


def test_a_results_file_may_repeat_a_reply_but_not_contradict_it(replay):
    first = SavedReply("1", Reply("co", truncated=True), "", 1, 2)
    assert reply(replay(saved=lambda path: [first, first]), epoch=2) == first.reply
    with pytest.raises(InputError, match="two replies for sample 1, epoch 2"):
        replay(saved=lambda path: [first, SavedReply("1", Reply("other"), "", 1, 2)])


@pytest.mark.parametrize("indent", [None, 2])
def test_an_inspect_log(replay, indent):
    parts = [{"type": "reasoning", "reasoning": "hm"}, {"type": "text", "text": "attachment://a"}]
    samples = [
        sample(0, "first"),
        sample(0, "second", epoch=2),
        sample(1, "co", "max_tokens"),
        sample(2, parts, attachments={"a": "attached"}),
        sample(3, "code", error={"message": "it crashed"}),
        sample(4, "", output={"choices": []}),
        sample(5, "The prompt is too long.", "model_length"),
    ]
    broker = replay(log(*samples), indent=indent)
    assert [reply(broker, 0, epoch).text for epoch in (1, 2)] == ["first", "second"]
    assert [reply(broker, id) for id in (1, 2)] == [Reply("co", truncated=True), Reply("attached")]
    for id in (3, 4, 5):
        with pytest.raises(Fault, match=f"no reply for sample {id}"):
            reply(broker, id)


@pytest.mark.parametrize(
    "bad",
    [sample(1, "again"), sample(2, "attachment://lost"), sample(2, 5), sample(2, "a", epoch=0), 7],
)
def test_a_bad_sample_in_an_inspect_log_is_named(replay, bad):
    with pytest.raises(InputError, match="entry 2 of 'samples'"):
        replay(log(sample(1, "code"), bad))


@pytest.fixture(params=["deflate", "zstd"])
def archive(request, tmp_path):
    """As Inspect writes one: earlier versions with Deflate, and later ones with Zstandard."""
    writer, method = zipfile, zipfile.ZIP_DEFLATED
    if request.param == "zstd":
        writer = zipfile if sys.version_info >= (3, 14) else import_module("backports.zstd.zipfile")
        method = writer.ZIP_ZSTANDARD

    def archive(*samples):
        with writer.ZipFile(tmp_path / "log.EVAL", "w", method) as file:
            file.writestr("header.json", json.dumps(log()))
            for each in samples:
                file.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
        return tmp_path / "log.EVAL"

    return archive


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_eval_log(start, archive):
    attached = sample("a/b", "attachment://a", attachments={"a": "attached"})
    path = archive(sample(1, "stale"), sample(1, "first"), sample(1, "second", epoch=2), attached)
    broker = start(model=f"replay:{path}", cleared=False)
    assert [reply(broker, 1, epoch).text for epoch in (1, 2)] == ["first", "second"]
    assert reply(broker, "a/b").text == "attached"


def test_a_damaged_eval_log_is_refused_or_read_right(start, archive):
    path = archive(sample(1, "code"))
    whole, refused = path.read_bytes(), 0
    for n in range(0, len(whole), 3):
        path.write_bytes(whole[:n] + bytes([whole[n] ^ 0xFF]) + whole[n + 1 :])
        try:
            assert reply(start(model=f"replay:{path}", cleared=False)).text == "code"
        except InputError as error:
            assert "log.EVAL" in str(error)
            refused += 1
    assert refused


def test_reference_solutions(start):
    cases = [case(1, solution="code"), case(2)]
    broker = start(model="reference", cases=cases, cleared=False)
    assert broker.exchanges(cases[0], 1, 1)[0].reply == Reply("code")
    with pytest.raises(Fault, match="sample 2 has no reference solution"):
        broker.exchanges(cases[1], 1, 1)
    with pytest.raises(InputError, match="no reference solutions"):
        start(model="reference", cases=cases[1:])
