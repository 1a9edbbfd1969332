import functools
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.data import sources
from pytest_ifevalcode.models import direct
from pytest_ifevalcode.sandbox.toolchains import toolchain_home
from tests.agents.support import KEY, MEND, TINY_AGENT
from tests.background import served
from tests.project import Project, words_of
from tests.scripted_model import ScriptedModel


@pytest.fixture
def through_litellm():
    """Whether plain requests go through litellm too, as they do once anything has imported it."""
    return False


@pytest.fixture(autouse=True)
def litellm_as_if_alone(through_litellm):
    """What an earlier test has imported must not choose the way that a request goes."""
    with mock.patch.object(direct, "_is_litellm_imported", lambda: through_litellm):
        yield


@pytest.fixture
def kept_modules():
    kept = {"modules": {}, "finders": list(sys.meta_path)}
    yield kept
    sys.modules.update(kept["modules"])
    sys.meta_path[:] = kept["finders"]


@pytest.fixture
def pytester(kept_modules, pytester):
    """pytester forgets what a test imported, and a native module cannot be imported twice.

    It forgets finders too, and once litellm is imported, entry points are found by a new one.
    """
    yield pytester
    kept_modules.update(modules=dict(sys.modules), finders=list(sys.meta_path))


@pytest.fixture
def project(pytester, monkeypatch, capsys):
    # Other plugins that happen to be installed would only slow each start.
    others = ("hypothesispytest", "anyio", "huggingface_hub", "platformdirs")
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(f"-p no:{name}" for name in others))
    monkeypatch.delenv("CI", raising=False)
    return Project(pytester, capsys)


@pytest.fixture
def model(monkeypatch):
    """A model that has an agent mend the repository of tests/agents/support.py."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with ScriptedModel([MEND, "Done."]) as running:
        yield running


@pytest.fixture
def usual(model):
    """The settings for a run of the tiny agent on that model."""
    return TINY_AGENT | {
        "model": "openai/scripted",
        "api_base": model.url,
        "dataset": "evals/samples.yaml",
        "sandbox": "bubblewrap",
        "save": "run.jsonl",
    }


@pytest.fixture
def file_server(tmp_path, monkeypatch):
    """The address at which `tmp_path` is offered for download, into an empty cache."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with served(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sources, "data_home", lambda: tmp_path / "cache")
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture(params=[(), ("-n", "2")], ids=["serial", "xdist"])
def workers(request):
    return request.param


@pytest.fixture
def ifevalcode(project, capsys):
    """Runs the command in the project's folder. Gives its exit status and all that it said."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(each) for each in arguments])
        return status, words_of("\n".join(capsys.readouterr()))

    return run


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return toolchain_home()
