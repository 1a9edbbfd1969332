"""What we use of other packages without their promise. Each test fails when its part moves."""

import urllib.request

import httpx
import pytest

from pytest_ifevalcode.models.catalog import bundled_models
from pytest_ifevalcode.models.gateway import WARNING_FILTERS, Gateway
from pytest_ifevalcode.plugin.collection import is_overridden
from tests.chat_server import ChatServer, Response, completion

pytestmark = pytest.mark.filterwarnings(*WARNING_FILTERS)

MESSAGES = [{"role": "user", "content": "Go."}]
CLAUDES_ANSWER = {
    "content": [{"type": "text", "text": "code"}],
    "model": "m",
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 1},
}


@pytest.fixture
def tmp_path(tmp_path):
    return tmp_path


def test_pytest_tells_whether_a_fixture_is_overridden(request):
    assert is_overridden("tmp_path", request.node)
    assert not is_overridden("capsys", request.node)
    assert not is_overridden("absent", request.node)


def test_litellm_tells_a_calls_cost_at_the_price_in_its_bundled_list():
    listed = bundled_models()["gpt-4o"]
    with ChatServer(lambda body: "code") as server:
        answer = Gateway().complete(
            model="openai/gpt-4o", messages=MESSAGES, api_base=server.url, api_key="made-up"
        )
    expected = 10 * listed["input_cost_per_token"] + 5 * listed["output_cost_per_token"]
    assert answer.cost == pytest.approx(expected)


@pytest.mark.parametrize(
    ("provider", "response"),
    [("openai", completion("code")), ("anthropic", Response(CLAUDES_ANSWER))],
)
def test_litellm_calls_through_the_pool_that_we_give_it(provider, response, monkeypatch):
    for name in urllib.request.getproxies():
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name}_proxy".upper(), raising=False)
    gateway, used = Gateway(), []
    import litellm

    handle = httpx.HTTPTransport.handle_request
    monkeypatch.setattr(
        httpx.HTTPTransport,
        "handle_request",
        lambda *given: used.append(given[0]) or handle(*given),
    )
    with ChatServer(lambda body: response) as server:
        gateway.complete(
            model=f"{provider}/m", messages=MESSAGES, api_base=server.url, api_key="made-up"
        )
        by_litellm = used.copy()
        ours = (
            litellm.client_session
            if provider == "openai"
            else httpx.Client(transport=litellm.sync_transport)
        )
        ours.post(server.url, json={})
    assert used == by_litellm * 2 != []
