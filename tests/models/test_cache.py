import resource
import shutil
from pathlib import Path

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault, InputError
from pytest_ifevalcode.core.replies import Reply
from tests.models.support import Scripted, case, reply

SAMPLE = Path(__file__).parents[2] / "fixtures/formats/reply-cache-1"
SAMPLE_OPTIONS = {"api_base": "http://localhost:8000/v1", "revision": "r1"}
SAMPLE_REPLY = Reply("print('你好')", True, 10, 5, 0.25, ("temperature",))


def test_the_first_format_still_gives_a_hit(start, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "cache")
    assert reply(start(offline=True, **SAMPLE_OPTIONS)) == SAMPLE_REPLY


@pytest.mark.parametrize(
    "change",
    [
        {"model": "openai/other"},
        {"api_base": "http://localhost/v2"},
        {"api_base": "http://localhost/v1?deployment=b"},
        {"temperature": 0.5},
        {"max_tokens": 5},
        {"param": [("seed", 1)]},
        {"revision": "2"},
        {"refresh": True},
    ],
    ids=str,
)
def test_what_could_change_a_reply_is_a_miss(start, change):
    options = {"api_base": "http://localhost/v1"}
    reply(start(Scripted(), **options))
    assert reply(start(Scripted(lambda request: "new"), **options | change)).text == "new"
    assert reply(start(offline=True, **options | change | {"refresh": False})).text == "new"


@pytest.mark.parametrize(
    "change",
    [
        {"api_base": "http://me:new-secret@localhost/v1/?api_key=new-secret"},
        {"temperature": 0.0},
        {"max_connections": 1, "price": (1, 1)},
    ],
    ids=str,
)
def test_what_could_not_is_a_hit(start, change):
    options = {"api_base": "http://localhost/v1"}
    reply(start(Scripted(), **options))
    assert reply(start(offline=True, **options | change)).text == "code"


def test_epochs_and_prompts_have_their_own_entries(start):
    model = Scripted()
    for question, epoch in [("a", 1), ("a", 2), ("b", 1), ("a", 2)]:
        start(model).exchanges(case(question=question), epoch, 1)
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("openai/m", "OPENAI_API_BASE"),
        ("gpt-4o", "OPENAI_BASE_URL"),
        ("claude-sonnet-4-5", "ANTHROPIC_BASE_URL"),
        ("ollama_chat/m", "OLLAMA_API_BASE"),
        ("hosted_vllm/m", "HOSTED_VLLM_API_BASE"),
    ],
)
def test_an_endpoint_in_the_environment_is_in_the_key(start, monkeypatch, name, variable):
    model = Scripted()
    for address in ("http://localhost/a", "http://localhost/b", "http://localhost/a"):
        monkeypatch.setenv(variable, address)
        broker = start(model, model=name, api_base=None)
        reply(broker)
        assert broker.description["endpoint"] == address
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:10],
        lambda text: "[]",
        lambda text: '{"text": "code"}',
        lambda text: text.replace('"code"', "null"),
    ],
)
def test_a_damaged_entry_is_a_miss(start, tmp_path, damage):
    reply(start(Scripted()))
    [entry] = tmp_path.rglob("*.json")
    entry.write_text(damage(entry.read_text()))
    assert reply(start(Scripted(lambda request: "new"))).text == "new"


def test_offline_makes_a_miss_a_fault_and_needs_no_probes(start, server):
    with pytest.raises(Fault, match=r"sample 1 .*cached.*--ifevalcode-offline"):
        reply(start(offline=True, cleared=False))
    assert not server.requests


def test_refresh_and_offline_exclude_each_other(start):
    with pytest.raises(InputError, match="--ifevalcode-refresh"):
        start(refresh=True, offline=True)


def test_a_cache_that_cannot_be_written_is_refused_before_any_call(start, tmp_path):
    (tmp_path / "cache").write_text("a file")
    model = Scripted()
    broker = start(model)
    for id in range(2):
        with pytest.raises(FatalFault, match="cannot write to the cache"):
            reply(broker, id)
    assert not model.requests


def test_a_cache_with_no_room_is_refused_before_any_call(start):
    model, limits = Scripted(), resource.getrlimit(resource.RLIMIT_FSIZE)
    broker = start(model)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(FatalFault, match="cannot write to the cache"):
            reply(broker)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not model.requests


def test_reasoning_is_kept(start):
    thought = Reply("code", reasoning="hmm")
    reply(start(Scripted(lambda request: thought)))
    assert reply(start(offline=True)) == thought
