import httpx

from pytest_ifevalcode.models.connections import OwnConnections
from tests.chat_server import ChatServer


def test_a_pool_serves_one_call_at_a_time_and_is_then_used_again(monkeypatch):
    pools, handle = [], httpx.HTTPTransport.handle_request
    monkeypatch.setattr(
        httpx.HTTPTransport,
        "handle_request",
        lambda pool, request: pools.append(pool) or handle(pool, request),
    )
    transport = OwnConnections(verify=True)
    with ChatServer(lambda body: "code") as server:
        with (
            httpx.Client(transport=transport) as client,
            client.stream("POST", server.url, json={}) as unfinished,
        ):
            first = client.post(server.url, json={})
            second = client.post(server.url, json={})
            unfinished.read()
        third = httpx.Client(transport=transport).post(server.url, json={})
    assert pools[0] is not pools[1] is pools[2]
    assert pools[3] is pools[0]
    opened = [each.extensions["network_stream"] for each in (first, second, unfinished, third)]
    assert opened[0] is opened[1] is not opened[2] is opened[3]
