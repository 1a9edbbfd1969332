import os
import re

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.engine.ask import open_broker
from pytest_ifevalcode.models import caller
from tests.chat_server import ChatServer
from tests.models.support import Chat


@pytest.fixture(autouse=True)
def _no_keys_and_short_delays(monkeypatch):
    for name in list(os.environ):
        if re.match(
            "(OPENAI|ANTHROPIC|HOSTED_VLLM|OPENROUTER|AZURE|GEMINI|GOOGLE|AWS|OLLAMA)_", name
        ):
            monkeypatch.delenv(name)
    monkeypatch.setattr(caller, "FIRST_DELAY", 0.001)


@pytest.fixture
def server():
    with ChatServer(lambda body: "code") as running:
        yield running


@pytest.fixture
def start(tmp_path, server):
    """Opens brokers that share one cache, and whose calls can only go to `server`."""
    opened = []

    def start(custom=None, /, *, cleared=True, cases=(), saved=lambda path: None, **options):
        defaults = {"model": "openai/m", "api_base": server.url, "cache_dir": tmp_path / "cache"}
        broker = open_broker(Settings.of(**defaults | options), Chat(), cases, custom, saved)
        opened.append(broker)
        if cleared:
            broker.clear_for_calls()
        return broker

    yield start
    for broker in opened:
        broker.close(grace=0)
