import contextlib
import functools
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.sandbox import builds, host
from pytest_ifevalcode.sandbox.messages import toolchains_for
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.sandbox.supervised import Supervised
from pytest_ifevalcode.sandbox.toolchains import BASE, install, toolchain_home
from tests.background import served
from tests.sandbox.registry import Registry

PLAIN_USER = 54321
# bubblewrap is set up differently for root, so root also tries it as a plain user.
PROTECTED = ["bubblewrap", *(["plain-user"] if os.geteuid() == 0 else []), "docker"]
MEMORY = 128
EXCHANGE = Supervised._exchange  # noqa: SLF001


@contextlib.contextmanager
def environments_in(folder):
    with (
        mock.patch.object(host, "environment_home", lambda: folder),
        mock.patch.object(builds, "environment_home", lambda: folder),
    ):
        yield folder


class PlainUsersRunner(Runner):
    """Starts bubblewrap as a user who is not root, and who owns the toolchains' folders."""

    def __init__(self, settings, home):
        super().__init__(settings)
        self._home = home

    def run(self, job):
        with environments_in(self._home / "environments"), self._as_plain_user():
            if job.workspace:
                install(toolchains := toolchains_for(job), print)
                for toolchain in toolchains:
                    lend(toolchain, self._home)
            return super().run(job)

    def ask(self, job):
        with self._as_plain_user():
            return super().ask(job)

    def prepare(self, toolchains):
        with self._as_plain_user():
            return super().prepare(toolchains)

    def _as_plain_user(self):
        def exchange(*arguments, **keywords):
            user = {"user": PLAIN_USER, "group": PLAIN_USER, "extra_groups": []}
            with (
                mock.patch.object(host, "toolchain_home", lambda: self._home),
                mock.patch("os.geteuid", lambda: PLAIN_USER),
                mock.patch("subprocess.Popen", functools.partial(subprocess.Popen, **user)),
            ):
                return EXCHANGE(*arguments, **keywords)

        return mock.patch.object(Supervised, "_exchange", exchange)


def lend(toolchain, home):
    source, target = toolchain_home() / toolchain.folder, home / toolchain.folder
    if not target.exists():
        copy = os.link if source.stat().st_dev == home.stat().st_dev else shutil.copy
        shutil.copytree(source, target, symlinks=True, copy_function=copy)
        for folder, _, _ in os.walk(target):
            os.chown(folder, PLAIN_USER, PLAIN_USER)


@pytest.fixture(scope="session")
def plain_users_toolchains():
    install([BASE], print)
    # Beside the real ones they are links. Elsewhere they may be a copy of 400 MB.
    cache = toolchain_home().parent
    reachable = all(each.stat().st_mode & stat.S_IXOTH for each in (cache, *cache.parents))
    with tempfile.TemporaryDirectory(dir=cache if reachable else None) as home:
        lend(BASE, Path(home))
        os.mkdir(f"{home}/environments")
        for folder in (home, f"{home}/environments"):
            os.chown(folder, PLAIN_USER, PLAIN_USER)
        yield Path(home)


@pytest.fixture(scope="session")
def runner_of(request):
    """A new sandbox of one kind, in which each job sets its own time limit."""

    def runner_of(kind):
        if kind == "plain-user":
            home = request.getfixturevalue("plain_users_toolchains")
            return PlainUsersRunner(Settings.of(sandbox="bubblewrap", memory=MEMORY).sandbox, home)
        image = request.getfixturevalue("docker_base_image") if kind == "docker" else ""
        return Runner(Settings.of(sandbox=kind, memory=MEMORY, docker_base_image=image).sandbox)

    return runner_of


@pytest.fixture(scope="session")
def shared_runner_of(runner_of):
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda kind: stack.enter_context(runner_of(kind)))


@pytest.fixture(params=PROTECTED)
def protected_kind(request):
    return request.param


@pytest.fixture
def protected(shared_runner_of, protected_kind):
    return shared_runner_of(protected_kind)


@pytest.fixture(params=[*PROTECTED, "none"])
def limited(shared_runner_of, request):
    """Limits hold even with no sandbox."""
    return shared_runner_of(request.param)


@pytest.fixture(scope="session")
def new_environments(tmp_path_factory):
    """Within it, no setup has been run before."""
    return lambda: environments_in(tmp_path_factory.mktemp("environments"))


@pytest.fixture
def registry(monkeypatch):
    """Its port is part of a build's name, so no build of an earlier run is used."""
    for name in list(os.environ):
        if name.upper().endswith(("INDEX_URL", "_INDEX", "_REGISTRY", "_PROXY")):
            monkeypatch.delenv(name)
    with served(Registry()) as registry:
        monkeypatch.setenv("PIP_INDEX_URL", f"{registry.url}/simple")
        monkeypatch.setenv("npm_config_registry", registry.url)
        yield registry
