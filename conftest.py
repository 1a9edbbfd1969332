"""Fixtures for the whole suite. Sandboxes, compilers and servers are all real."""

import contextlib
import os
from pathlib import Path

import platformdirs
import pytest

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.settings import Settings
from pytest_ifevalcode.sandbox.runner import Runner

# pytester moves HOME, and the toolchains should be installed only once.
os.environ["XDG_CACHE_HOME"] = str(platformdirs.user_cache_path())


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent: it holds other people's data, which we do not ship")
    return folder


@pytest.fixture(scope="session")
def docker_base_image():
    from pytest_ifevalcode.sandbox.container import Docker

    image = os.environ.get("IFEVALCODE_TEST_BASE_IMAGE", Settings.docker_base_image)
    try:
        Docker(image, 0, print)
    except Fault:
        pytest.skip("no Docker engine answers; .ci/run starts one")
    return image


@pytest.fixture(scope="session", params=["bubblewrap", "docker"])
def sandbox_settings(request):
    """Keywords for Settings, once for each real sandbox."""
    if request.param == "bubblewrap":
        return {"sandbox": "bubblewrap"}
    return {"sandbox": "docker", "docker_base_image": request.getfixturevalue("docker_base_image")}


@pytest.fixture(scope="session")
def open_sandbox():
    """One running sandbox for each set of settings, so that compilers stay warm between tests."""
    runners = {}
    with contextlib.ExitStack() as stack:

        def open_sandbox(**settings):
            key = Settings(**settings)
            if key not in runners:
                runners[key] = stack.enter_context(Runner(key))
            return runners[key]

        yield open_sandbox


@pytest.fixture(scope="session")
def sandbox(open_sandbox):
    return open_sandbox(timeout=3)


@pytest.fixture(scope="session")
def each_sandbox(open_sandbox, sandbox_settings):
    return open_sandbox(timeout=3, **sandbox_settings)
