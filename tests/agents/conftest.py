import pytest

from tests.agents.support import KEY, MEND, TINY_AGENT
from tests.scripted_model import ScriptedModel


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with ScriptedModel([MEND, "Done."]) as running:
        yield running


@pytest.fixture
def usual(model):
    return TINY_AGENT | {
        "model": "openai/scripted",
        "api_base": model.url,
        "dataset": "evals/samples.yaml",
        "sandbox": "bubblewrap",
        "save": "run.jsonl",
    }


@pytest.fixture
def run(project, usual):
    def run(*arguments, **settings):
        (project.path / "run.jsonl").unlink(missing_ok=True)
        return project.run_here(*arguments, **usual | settings)

    return run
