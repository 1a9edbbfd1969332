"""Fixtures for the whole suite. Sandboxes, compilers and servers are all real."""

import contextlib
import gc
import os
import signal
from pathlib import Path

import platformdirs
import pytest

from pytest_ifevalcode.config.settings import SandboxSettings, Settings
from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.sandbox.runner import Runner

# pytester moves HOME, and the toolchains should be installed only once.
os.environ["XDG_CACHE_HOME"] = str(platformdirs.user_cache_path())
# A shell starts a background job with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

OUTSIDE_DATA = Path(__file__).parent.parent / "shared" / "data"
# A test that reaches one of these through another fixture is slow too.
SLOW_FIXTURES = {"open_sandbox", "runner_of", "empty_cache", "pytester", "browser"}
# They are slow with no such fixture. In a new file, use `pytest.mark.slow`.
SLOW_FILES = (
    "tests/sandbox/",
    "tests/test_api.py",
    "tests/benchmarks/test_hub.py",
    "tests/models/test_process.py",
    "tests/stats/test_simulation.py",
    "tests/rules/test_hostile.py",
)


def _markers(item):
    fixtures = set(item.fixturenames)
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    needs = set()
    if "docker_base_image" in fixtures or "docker" in parameters:
        needs.add("docker")
    if "shared_data" in fixtures:
        needs.add("outside_data")
    slow = needs or fixtures & SLOW_FIXTURES or item.nodeid.startswith(SLOW_FILES)
    return needs | {"slow"} if slow else needs


def pytest_itemcollected(item):
    for marker in _markers(item):
        item.add_marker(marker)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    lacks_data = item.get_closest_marker("outside_data") and not OUTSIDE_DATA.is_dir()
    if report.skipped and os.environ.get("CI") and not (lacks_data or hasattr(report, "wasxfail")):
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Keep the collector off what earlier tests imported. A run inside a test calls it twice."""
    if item.get_closest_marker("slow"):
        gc.collect()
        gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    if not OUTSIDE_DATA.is_dir():
        pytest.skip("it needs outside data; docs/architecture.md names the sources")
    return OUTSIDE_DATA


@pytest.fixture(scope="session")
def docker_base_image():
    from pytest_ifevalcode.sandbox.container import Docker

    image = os.environ.get("IFEVALCODE_TEST_BASE_IMAGE", SandboxSettings.docker_base_image)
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
            key = Settings.of(**settings).sandbox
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
