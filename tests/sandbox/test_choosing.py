"""`auto` takes bubblewrap where it works, else Docker, else it refuses and explains."""

import subprocess
import sys

import pytest

from pytest_ifevalcode.config.settings import SandboxSettings, Settings
from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.jobs import Outcome
from pytest_ifevalcode.sandbox import places
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.sandbox.toolchains import BASE

from .support import bash, printed

REFUSAL = "bwrap: setting up uid map: Permission denied"


@pytest.fixture
def no_user_namespaces(empty_cache):
    """A bwrap that says what the real one does on Ubuntu 24.04."""
    refusing_bwrap(empty_cache, REFUSAL)


def refusing_bwrap(cache, complaint):
    program = cache / BASE.folder / "bin/bwrap"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\necho '{complaint}' >&2; exit 1\n")
    program.chmod(0o755)
    (cache / BASE.folder / ".installed").touch()


@pytest.fixture
def no_engine(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


def refusal(**settings):
    with pytest.raises(FatalFault) as raised, Runner(Settings.of(**settings).sandbox) as sandbox:
        bash(sandbox, "true")
    return str(raised.value)


def test_bubblewrap_comes_first(no_engine):
    with Runner(Settings.of().sandbox) as sandbox:
        assert printed(bash(sandbox, "uname -n")) == "sandbox"
        assert sandbox.name == "bubblewrap"


def test_docker_comes_next(docker_base_image, shared_runner_of, request):
    shared_runner_of("docker").prepare([])  # under the real cache folder's lock
    request.getfixturevalue("no_user_namespaces")
    notes = []
    with Runner(Settings.of(docker_base_image=docker_base_image).sandbox, notes.append) as sandbox:
        assert printed(bash(sandbox, "uname -n")) == "sandbox"
        assert sandbox.name == "docker"
    assert len(notes) == 1
    assert notes[0].startswith("using Docker") and REFUSAL in notes[0]


def test_with_neither_it_refuses_and_explains(no_user_namespaces, no_engine):
    message = refusal()
    for part in (REFUSAL, "apparmor_restrict", "DOCKER_HOST", "--ifevalcode-sandbox=none"):
        assert part in message


def test_a_named_sandbox_is_never_replaced(no_engine, request):
    assert "bubblewrap" not in refusal(sandbox="docker")
    request.getfixturevalue("no_user_namespaces")
    assert "Docker" not in refusal(sandbox="bubblewrap")


def test_other_systems_are_told_to_use_docker(no_engine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    message = refusal()
    assert "run on Linux" in message and "Start an engine" in message
    assert "namespaces" not in message and "sandbox=none" not in message


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("bwrap: Creating new namespace failed: Operation not permitted", "--privileged"),
        ("bwrap: No permissions to create new namespace", "max_user_namespaces"),
        ("bwrap: execvp python: No such file or directory", "doctor"),
    ],
)
def test_ubuntu_is_not_blamed_for_other_refusals(empty_cache, complaint, advice):
    refusing_bwrap(empty_cache, complaint)
    message = refusal(sandbox="bubblewrap")
    assert complaint in message and advice in message
    assert "Ubuntu" not in message


class Echo:
    """A place that is no backend, as a cluster would be."""

    name = "echo"

    def __init__(self, settings, notify, started):
        self.prepared = []

    def prepare(self, toolchains):
        self.prepared += toolchains

    def run(self, job):
        return Outcome(0, " ".join(job.command).encode())

    def close(self):
        pass

    abandon = close


def test_a_new_place_takes_one_line_in_the_table(monkeypatch):
    monkeypatch.setattr(places, "Echo", Echo, raising=False)
    monkeypatch.setitem(places.PLACES, "echo", "places:Echo")
    with Runner(SandboxSettings(kind="echo")) as sandbox:
        assert printed(bash(sandbox, "true")) == "bash -c true"
        assert sandbox.name == "echo"
        assert sandbox.prepare([]).prepared == [BASE]
        sandbox.abandon()
        with pytest.raises(FatalFault, match="closed"):
            bash(sandbox, "true")


@pytest.mark.parametrize("name", places.PLACES)
def test_users_can_ask_for_every_place(name):
    assert Settings.of(sandbox=name).sandbox.kind == name


def test_the_docker_backend_needs_no_module_of_unix():
    program = (
        "import sys, pytest_ifevalcode.sandbox.runner, docker\n"
        "sys.modules.update(fcntl=None, resource=None)\n"
        "import pytest_ifevalcode.sandbox.container"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
