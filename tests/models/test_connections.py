import threading
from concurrent.futures import ThreadPoolExecutor

import httpx

from pytest_ifevalcode.models.connections import new_client
from pytest_ifevalcode.models.gateway import Gateway
from pytest_ifevalcode.models.wire import watch_requests
from tests.chat_server import ChatServer
from tests.models.support import PATIENCE


def test_a_pool_serves_one_call_at_a_time_and_is_then_used_again(monkeypatch):
    pools = []
    handle = httpx.HTTPTransport.handle_request

    def note_pool(pool, request):
        pools.append(pool)
        return handle(pool, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", note_pool)
    both_have_come = threading.Barrier(2, timeout=PATIENCE)
    client = new_client()

    def call(url):
        with watch_requests(PATIENCE):
            return client.post(url, json={}).extensions["network_stream"]

    with ChatServer(lambda body: str(both_have_come.wait())) as server:
        with ThreadPoolExecutor(2) as threads:
            connections = list(threads.map(call, [server.url] * 2))
        server.answer = lambda body: "code"
        assert call(server.url) in connections
    assert pools[0] is not pools[1]
    assert pools[2] in pools[:2]


def test_a_call_goes_through_the_environments_proxy(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with ChatServer(lambda body: "by proxy") as proxy, watch_requests(PATIENCE) as wire:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        new_client().post(server.url, json={"messages": []})
    assert "by proxy" in wire.text
    assert not server.requests


def test_other_clients_of_the_process_are_left_alone(server):
    Gateway()
    assert httpx.Client.send.__code__.co_filename.startswith(httpx.__path__[0])
    with watch_requests(PATIENCE) as wire:
        httpx.post(server.url, json={"messages": []})
    assert wire.response is None
