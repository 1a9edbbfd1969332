"""What a whole run stores and says of its model."""

import json

import pytest

from tests.models.support import chat
from tests.project import RIGHT, read_lines, said, write_lines


@pytest.fixture
def run(project, server):
    project.samples(None, None)
    server.answer = lambda body: RIGHT
    return lambda **settings: project.run(
        **{"model": "openai/m", "api_base": server.url} | settings
    )


def test_litellms_warnings_are_not_shown_and_ours_are(run, project, server, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("LITELLM_MODE", "PRODUCTION")
    # Imported this early, litellm loses its own filters as it does between two items.
    project.write("conftest.py", "import litellm\n")
    server.answer = lambda body: chat(content=[{"type": "text", "text": RIGHT}])
    result = run(model="openai/gpt-5.2-chat-latest")
    result.assert_outcomes(passed=4, warnings=0)
    assert "retired since 2026-08-10" in said(result)


def test_no_file_holds_a_headers_value_and_an_older_baseline_compares(run, project):
    headers = {"Helicone-Auth": "Bearer gateway-0123"}
    param = f"extra_headers={json.dumps(headers)}"
    run(param=param, save="first.jsonl").assert_outcomes(passed=4)
    files = [path for path in project.path.rglob("*.json*") if path.is_file()]
    assert project.path / "first.jsonl" in files
    assert not [path for path in files if b"gateway-0123" in path.read_bytes()]

    header, *records = read_lines(project.path / "first.jsonl")
    header["model"]["parameters"]["extra_headers"] = headers
    write_lines(project.path / "older.jsonl", [header, *records])
    result = run(param=param, compare="older.jsonl")
    assert result.ret == 0
    assert "extra_headers" not in said(result)
