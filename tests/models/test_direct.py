"""A plain request goes without litellm, and must be the one that litellm would have sent."""

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.models import direct
from pytest_ifevalcode.models.gateway import WARNING_FILTERS
from tests.models.support import case

PARAMETERS = [
    ("seed", 7),
    ("top_p", 0.5),
    ("stop", ["END"]),
    ("presence_penalty", 1),
    ("frequency_penalty", 1),
    ("response_format", {"type": "json_object"}),
]
pytestmark = pytest.mark.filterwarnings(*WARNING_FILTERS)


@pytest.mark.parametrize(
    "model",
    ["openai/m", "gpt-4.1", "hosted_vllm/a/b", "lm_studio/m", "llamafile/m", "litellm_proxy/m"],
)
def test_both_ways_send_the_same_and_give_the_same(start, server, monkeypatch, model):
    provider = model.partition("/")[0] if "/" in model else "openai"
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "made-up")
    options = {"model": model, "param": PARAMETERS, "refresh": True}
    ours = start(**options).exchanges(case(), 1, 2)[-1].reply
    monkeypatch.setattr(direct, "_is_litellm_imported", lambda: True)
    litellms = start(**options).exchanges(case(), 1, 2)[-1].reply

    assert "httpx" in server.headers[0]["user-agent"]
    assert "httpx" not in server.headers[2]["user-agent"]
    assert server.requests[:2] == server.requests[2:]
    assert len(set(server.paths)) == 1
    assert {headers["authorization"] for headers in server.headers} == {"Bearer made-up"}
    assert (ours.text, ours.input_tokens) == (litellms.text, litellms.input_tokens)
    assert ours.cost == pytest.approx(litellms.cost)


@pytest.mark.parametrize(
    ("options", "variables", "is_direct"),
    [
        ({"model": "openai/gpt-4.1"}, {}, True),
        ({"model": "openai/m"}, {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}, True),
        ({"model": "openai/m"}, {"OPENAI_URL": "http://127.0.0.1:1/v1"}, False),
        ({"model": "openai/m"}, {"USE_LITELLM_PROXY": "True"}, False),
        ({"model": "openai/m", "param": [("reasoning_effort", "low")]}, {}, False),
        ({"model": "openai/o3"}, {}, False),
        ({"model": "openai/responses/m"}, {}, False),
        ({"model": "mistral/m"}, {"MISTRAL_API_KEY": "made-up"}, False),
    ],
)
def test_litellm_keeps_what_it_might_alter(monkeypatch, options, variables, is_direct):
    for name, value in {"OPENAI_API_KEY": "made-up", **variables}.items():
        monkeypatch.setenv(name, value)
    assert bool(direct.plain_server(Settings.of(**options).model)) == is_direct


@pytest.mark.parametrize(
    "message",
    [
        {"role": "developer", "content": "Write code."},
        {"role": "user", "content": [{"type": "text", "text": "Write code."}]},
        {"role": "user", "content": "Write code.", "cache_control": {"type": "ephemeral"}},
    ],
)
def test_a_message_with_more_than_text_is_not_plain(message):
    assert not direct.is_plain([message], {})
