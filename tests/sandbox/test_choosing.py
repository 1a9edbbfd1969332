"""`auto` takes bubblewrap where it works, else Docker, else it refuses and explains."""

import subprocess
import sys

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import FatalFault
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


def test_the_docker_backend_needs_no_module_of_unix():
    program = (
        "import sys, pytest_ifevalcode.sandbox.runner, docker\n"
        "sys.modules.update(fcntl=None, resource=None)\n"
        "import pytest_ifevalcode.sandbox.container"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
