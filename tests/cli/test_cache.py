"""`ifevalcode cache`, on a cache folder of its own."""

import os
import time

import filelock

from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox.toolchains import environment_home, install, toolchain_home
from tests.repository import lay

LARGE = "head -c 3000000 /dev/urandom > large"
OLD, USED = (Toolchain(name, setup=LARGE) for name in ("old", "used"))


def test_only_what_is_unused_is_removed(project, ifevalcode, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.path / "cache"))
    install([OLD, USED], print)
    lay(environment_home(), {"a-1.json": "{}", "a-1/work/x": "x", "b-2/work/x": "being made"})
    reply = project.write(".ifevalcode-cache/replies/ab/ab.json", "{}")
    for path in project.path.rglob("*"):
        os.utime(path, (time.time() - 40.5 * 86400,) * 2)
    install([USED], print)

    status, text = ifevalcode("cache")
    assert status == 0
    assert f"toolchain {OLD.folder} 3 MB 40 days ago toolchain {USED.folder} 3 MB today" in text
    assert "environment a-1 0 MB 40 days ago" in text
    assert "Unused for 30 days: 3." in text

    with filelock.FileLock(environment_home() / "b.lock"):
        assert "Removed 2 unused, which frees 3 MB." in ifevalcode("cache", "--prune")[1]
    left = [*toolchain_home().iterdir(), *environment_home().iterdir()]
    assert [each.name for each in left if each.is_dir()] == [USED.folder, "b-2"]
    assert reply.exists()
    assert "Removed 2 unused" in ifevalcode("cache", "--prune", "--days=0")[1]
    assert ifevalcode("cache", "--days=-1")[0] == 4
