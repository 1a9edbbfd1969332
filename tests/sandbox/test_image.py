"""The Docker image grows by a layer for each toolchain, and is never built twice."""

import contextlib
import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import docker
import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox.runner import Runner

from .support import bash, printed


@pytest.fixture
def settings(docker_base_image):
    return Settings.of(sandbox="docker", docker_base_image=docker_base_image).sandbox


@pytest.fixture
def new_toolchain(settings):
    toolchain = Toolchain("tiny", setup=f"echo {secrets.token_hex(8)} > made")
    yield toolchain
    with contextlib.closing(docker.from_env()) as client:
        for image in client.api.images("ifevalcode"):
            if toolchain.folder in image["Labels"]["org.ifevalcode.toolchains"]:
                # Another worker may be running on it, or have built on it.
                with contextlib.suppress(docker.errors.APIError):
                    client.api.remove_image(image["Id"])


def test_a_toolchain_is_added_once_and_reaches_a_running_sandbox(settings, new_toolchain):
    notes = []

    def worker(sandbox):
        with sandbox:
            return printed(bash(sandbox, "cat @{tiny}/made", toolchains=[new_toolchain]))

    sandboxes = [Runner(settings, notes.append) for _ in range(2)]
    bash(sandboxes[0], "true")
    notes.clear()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(worker, sandboxes)) == [new_toolchain.setup.split()[1]] * 2
    (note,) = notes
    assert "tiny" in note


def test_a_failed_build_says_why(settings):
    broken = Toolchain("broken", setup="echo no such host; exit 6")
    with pytest.raises(FatalFault, match=r"(?s)install the broken .*HTTPS_PROXY.*no such host"):
        Runner(settings).prepare([broken])


@pytest.mark.filterwarnings("ignore:docker-credential")
@pytest.mark.parametrize(
    "config", [{"credsStore": "absent"}, {"credHelpers": {"registry.invalid": "absent"}}]
)
def test_a_missing_credential_helper_is_named(docker_base_image, config, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(FatalFault, match=r"(?s)docker-credential-absent.*config\.json"):
        Runner(Settings.of(sandbox="docker", docker_base_image="Bad::Name").sandbox).prepare([])


def test_a_bad_base_image_names_the_setting(docker_base_image):
    # The engine refuses this name without asking any registry.
    with pytest.raises(FatalFault, match=r"(?s)--ifevalcode-docker-base-image.*reference format"):
        Runner(Settings.of(sandbox="docker", docker_base_image="Bad::Name").sandbox).prepare([])
