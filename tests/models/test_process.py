"""What shows only in an interpreter of its own: imports, output, connections and the exit."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from tests.background import child_process
from tests.chat_server import completion
from tests.models.support import PATIENCE

SCRIPT = """
import gc, os, signal, sys
from pathlib import Path
from pytest_ifevalcode.engine.ask import open_broker
from pytest_ifevalcode.config.settings import Settings
from tests.models.support import Chat, reply

def only_loopback(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect") and "127.0.0.1" not in str(arguments):
        print("tried to reach", arguments)
        raise OSError

frozen = gc.get_freeze_count()
sys.addaudithook(only_loopback)
signal.signal(signal.SIGINT, signal.default_int_handler)
given = {"model": "openai/llama-3", "api_base": sys.argv[1], "cache_dir": Path("cache")}
settings = Settings.of(**given, param=[("top_k", 5)] if "FOR_VLLM" in os.environ else [])
broker = open_broker(settings, Chat(), ())
broker.clear_for_calls()
try:
    for id in sys.argv[2:]:
        print(reply(broker, id).text)
except KeyboardInterrupt:
    print("interrupted")
broker.close(grace=0.1)
assert gc.isenabled() and gc.get_freeze_count() == frozen
print("litellm" in sys.modules, "FROM_DOTENV" in os.environ)
"""


def test_a_run_is_quiet_and_ends_at_ctrl_c_and_a_cached_one_skips_litellm(server, tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    environment = {name: value for name, value in os.environ.items() if "LITELLM" not in name}
    environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    environment["FOR_VLLM"] = "1"  # its parameter takes litellm
    stuck = threading.Event()

    def answer(body):
        if len(server.requests) == 1:
            return completion("half", "abort")  # which litellm would log
        if len(server.requests) == 2:
            return "code"
        stuck.set()
        return completion("late", delay=600)

    def launch(*ids):
        return child_process(
            [sys.executable, "-c", SCRIPT, server.url, *ids],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    server.answer = answer
    with launch("1", "2") as run:
        assert stuck.wait(PATIENCE)
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=PATIENCE)[0] == "code\ninterrupted\nTrue False\n"
    assert run.returncode == 0
    with launch("1") as run:
        assert run.communicate(timeout=PATIENCE)[0] == "code\nFalse False\n"

    del environment["FOR_VLLM"]
    server.answer = lambda body: "plain"
    with launch("1") as run:
        assert run.communicate(timeout=PATIENCE)[0] == "plain\nFalse False\n"
