import pytest

from pytest_ifevalcode.core.errors import InputError
from tests.models.support import reply


def test_the_users_settings_win_over_the_benchmarks(start, server, tmp_path):
    (tmp_path / "system.txt").write_text("Be brief.\n")
    broker = start(
        system_prompt=tmp_path / "system.txt",
        temperature=0.5,
        param=[("reasoning_effort", "low")],
        revision="r2",
    )
    reply(broker)
    [sent] = server.requests
    assert [message["content"] for message in sent["messages"]] == ["Be brief.", "question 1"]
    assert (sent["temperature"], sent["max_tokens"], sent["reasoning_effort"]) == (0.5, 100, "low")
    assert broker.description == {
        "model": "openai/m",
        "endpoint": server.url,
        "parameters": {"temperature": 0.5, "reasoning_effort": "low"},
        "revision": "r2",
        "system_prompt": "Be brief.",
    }


def test_a_default_can_be_taken_away(start, server):
    reply(start(param=[("temperature", None), ("max_completion_tokens", 7)]))
    assert server.requests[0].keys() == {"model", "messages", "max_completion_tokens"}


def test_a_model_named_by_its_folder_is_described_without_it(start):
    assert start(model="openai//home/me/tuned").description["model"] == "openai/tuned"


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("n", 2, "--ifevalcode-epochs"),
        ("model", "other", "--ifevalcode-model"),
        ("base_url", "http://localhost", "--ifevalcode-api-base"),
        ("stream", True, "accounted for"),
        ("messages", [], "accounted for"),
        ("mock_response", "code", "accounted for"),
        ("extra_body", {"n": 2}, "--ifevalcode-epochs"),
        ("extra_query", {"key": "a1b2c3d4"}, "saved with the results"),
        ("extra_body", {"user_config": {"api_key": "a1b2c3d4"}}, "saved with the results"),
        ("extra_body", {"targets": [{"headers": {"X": "a1b2c3d4"}}]}, "saved with the results"),
    ],
)
def test_parameters_that_would_break_the_accounting_are_refused(start, name, value, advice):
    with pytest.raises(InputError, match=advice):
        start(param=[(name, value)])


@pytest.mark.parametrize("content", [None, b" \n", b"\xff"])
def test_a_bad_system_prompt_names_its_file(start, tmp_path, content):
    path = tmp_path / "system.txt"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"system\.txt"):
        start(system_prompt=path)


@pytest.mark.parametrize("address", ["localhost:8000", "http://", "http://[", "http://host:port"])
def test_an_api_base_must_be_an_address(start, address):
    with pytest.raises(InputError, match="--ifevalcode-api-base"):
        start(api_base=address)
