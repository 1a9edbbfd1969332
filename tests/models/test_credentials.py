import traceback

import pytest

from pytest_ifevalcode.core.errors import Fault, InputError
from tests.chat_server import error
from tests.models.support import Scripted, chat, in_turn, reply

KEY = "made-up-key-0123456789"


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def told(broker):
    with pytest.raises(Fault) as caught:
        reply(broker)
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("model", ["openai/m", "hosted_vllm/m"])
@pytest.mark.parametrize("field", ["content", "reasoning_content"])
def test_a_reply_that_echoes_the_key_is_an_error(
    start, server, monkeypatch, tmp_path, model, field
):
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", KEY)
    server.answer = lambda body: chat(
        **{"content": "x", field: server.headers[-1]["authorization"]}
    )
    broker = start(model=model)
    message = told(broker)
    assert "holds the key" in message
    assert KEY not in message
    assert not list(tmp_path.rglob("*.json"))
    assert broker.usage.output_tokens == 5


def test_a_custom_models_reply_that_echoes_a_key_is_an_error(start):
    assert "holds the key" in told(start(Scripted(lambda request: f"key = '{KEY}'")))


@pytest.mark.parametrize("custom", [False, True])
@pytest.mark.parametrize("value", ["created_at", "created_at_descending_2"])
def test_a_variable_that_only_sounds_secret_leaves_a_reply_alone(
    start, server, monkeypatch, custom, value
):
    monkeypatch.setenv("SORT_KEY", value)
    server.answer = answer = lambda _: f"row['{value}']"
    assert reply(start(Scripted(answer) if custom else None)).text == f"row['{value}']"


@pytest.mark.parametrize("name", ["Helicone-Auth", "X-Anything"])
@pytest.mark.parametrize("value", ["Bearer gateway-0123", "gateway-0123", KEY])
def test_a_headers_value_is_sent_and_never_stored(start, server, tmp_path, name, value):
    server.answer = in_turn("code", error(400, f"{value.split()[-1]} is no good"))
    broker = start(param=[("extra_headers", {name: value})])
    reply(broker, "first")
    assert server.headers[0][name.lower()] == value
    assert broker.description["parameters"] == {"extra_headers": {name: "[redacted]"}}
    assert "[redacted] is no good" in told(broker)
    [entry] = tmp_path.rglob("*.json")
    assert value not in entry.read_text()


@pytest.mark.parametrize("provider", ["openai", "hosted_vllm"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", " ", "\u200b"])
def test_a_key_that_cannot_be_sent_is_named(start, server, monkeypatch, provider, ending):
    monkeypatch.setenv(variable := f"{provider.upper()}_API_KEY", KEY + ending)
    message = told(start(model=f"{provider}/m"))
    assert variable in message
    assert "holds a line break" in message
    assert KEY not in message


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_key_echoed_in_an_error_is_not_shown(start, server, status):
    server.answer = lambda body: error(status, f"{KEY} is no good \x1b[2J")
    message = told(start(max_attempts=1))
    assert "[redacted] is no good \\x1b" in message
    assert KEY not in message


def test_a_key_in_a_custom_models_error_is_not_shown(start):
    assert "KeyError: '[redacted]'" in told(start(Scripted(lambda request: {}[KEY])))


def test_credentials_in_the_address_are_not_shown(start, server):
    server.answer = lambda body: error(401, f"hunter22 {server.headers[-1]['authorization']}")
    broker = start(api_base=server.url.replace("//", "//me:hunter22@"))
    assert "[redacted] Basic [redacted]" in told(broker)
    assert broker.description["endpoint"] == server.url
    assert start(api_base=f"{server.url}?key=hunter22").description["endpoint"] == server.url


def test_a_stand_in_key_leaves_code_alone(start, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "password")
    server.answer = lambda body: "def check(password): ..."
    assert reply(start()).text == "def check(password): ..."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", "hunter22"),
        ("aws_secret_access_key", "hunter22"),
        ("extra_headers", {"Authorization": "hunter22"}),
        ("user", KEY),
    ],
)
def test_credentials_are_refused_as_parameters(start, name, value):
    with pytest.raises(InputError, match="environment variable") as caught:
        start(param=[(name, value)])
    assert "hunter22" not in str(caught.value)
    assert KEY not in str(caught.value)


def test_parameters_that_only_sound_secret_are_taken(start):
    parameters = {"prompt_cache_key": "a", "eos_token": "b", "max_completion_tokens": 1}
    assert start(param=list(parameters.items())).description["parameters"] == parameters
