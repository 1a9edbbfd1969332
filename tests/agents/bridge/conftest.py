import pytest

from pytest_ifevalcode.agents.bridge import ModelConnection
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.models.credentials import Redactor
from tests.agents.bridge.speakers import KEY
from tests.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel(["Done."]) as running:
        yield running


@pytest.fixture
def line_to(model, monkeypatch):
    """Opens lines whose calls can only go to `model`."""
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)

    def line_to(name="openai/m", **options):
        address = model.root if name.startswith("anthropic/") else model.url
        settings = Settings.of(model=name, api_base=address, **options)
        return ModelConnection(settings.model, settings.calls, Redactor([address]))

    return line_to
