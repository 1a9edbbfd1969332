"""Installing on the host. Nothing is downloaded, except from a mirror on loopback."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.sandbox.toolchains import BASE, install, label_of
from pytest_ifevalcode.sandbox.tools import tools_toolchain

from .support import long_sleep, running, wait_until

pytestmark = pytest.mark.usefixtures("empty_cache")

TINY = Toolchain("tiny", files=(("lib/given.h", "given"),), setup="cp lib/given.h made")


def installs(toolchain):
    """How many times it had to be installed."""
    notes = []
    install([toolchain], notes.append)
    return len(notes)


def test_a_toolchain_is_installed_once(empty_cache):
    assert [installs(TINY), installs(TINY)] == [1, 0]
    assert (empty_cache / TINY.folder / "made").read_text() == "given"


@pytest.mark.parametrize(
    ("tools", "label"),
    [
        (["pip:ruff==0.14.0"], "ruff"),
        (["pip:black[d] >=25", "npm:@biomejs/biome@2.0.0"], "black+@biomejs/biome"),
        (["python=3.12", "go 1.25"], "go+python"),
        ([], "tools"),
    ],
)
def test_a_teams_toolchain_is_announced_by_its_packages(tools, label):
    assert label_of(tools_toolchain(tools)) == label


def test_jobs_can_read_it_whatever_the_umask(empty_cache):
    before = os.umask(0o077)
    try:
        installs(TINY)
    finally:
        os.umask(before)
    folder = empty_cache / TINY.folder
    assert all(path.stat().st_mode & 0o004 for path in (empty_cache, folder, folder / "made"))


def test_concurrent_installs_make_one(empty_cache):
    slow = Toolchain("slow", setup="echo once >> ../runs; sleep 0.3")
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(installs, [slow] * 4)) == 1
    assert (empty_cache / "runs").read_text() == "once\n"


def test_toolchains_are_installed_side_by_side_and_share_their_twins(empty_cache):
    meet = "touch ../{}; timeout 60 sh -c 'until [ -e ../{} ]; do sleep 0.05; done'\n"
    make = "seq 50000 > same; (echo {}; seq 50000) > other"
    pair = [Toolchain(a, setup=meet.format(a, b) + make.format(a)) for a, b in ("ab", "ba")]
    notes = []
    install(pair, notes.append)
    assert "a, b" in notes[0]
    assert notes[1].startswith("1 of 2 installed")
    one, other = (empty_cache / each.folder for each in pair)
    assert (one / "same").samefile(other / "same")
    assert [(each / "other").read_text()[0] for each in (one, other)] == ["a", "b"]


@pytest.mark.parametrize("signal", [2, 9], ids=["Ctrl-C", "kill -9"])
def test_an_interrupted_install_stops_and_is_done_again(empty_cache, signal):
    sleep = long_sleep()
    script = f"if mkdir ../tried; then touch half; {sleep}; fi; touch whole"
    toolchain = Toolchain("slow", setup=script)
    program = (
        "import signal; signal.signal(2, signal.default_int_handler)\n"
        "from pytest_ifevalcode.sandbox.toolchains import Toolchain, install\n"
        f"install([{toolchain!r}], print)"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as first:
        wait_until(lambda: running(sleep))
        first.send_signal(signal)
        wait_until(lambda: not running(sleep))
    assert installs(toolchain) == 1
    assert sorted(os.listdir(empty_cache / toolchain.folder)) == [".installed", "whole"]


def test_a_failed_install_says_why_and_is_tried_again():
    flaky = Toolchain("flaky", setup="if mkdir ../tried; then echo no such host; exit 6; fi")
    with pytest.raises(FatalFault, match=r"(?s)install the flaky .*HTTPS_PROXY.*no such host"):
        installs(flaky)
    assert installs(flaky) == 1


def test_a_full_disk_is_not_blamed_on_a_proxy():
    with pytest.raises(FatalFault, match=r"The disk is full.*XDG_CACHE_HOME") as raised:
        installs(Toolchain("large", setup="echo text > /dev/full"))
    assert "PROXY" not in str(raised.value)


def test_conda_packages_come_from_the_mirror(empty_cache, registry):
    (empty_cache / BASE.folder).mkdir(parents=True)
    (empty_cache / BASE.folder / ".installed").touch()
    toolchain = Toolchain("mirrored", conda=("greeting",))
    mirror = registry.add_conda("greeting", {"hello": "from the mirror"})
    Runner(Settings.of(sandbox="none", conda_mirror=mirror).sandbox).prepare([toolchain])
    assert "from the mirror" in (empty_cache / toolchain.folder / "hello").read_text()
    assert len(list(empty_cache.parent.rglob("hello"))) == 1  # the package is not kept


def test_an_installer_that_is_killed_says_so():
    with pytest.raises(FatalFault, match="killed by signal 9"):
        installs(Toolchain("killed", setup="kill -9 $PPID"))


def test_a_crash_in_pythons_shutdown_does_not_spoil_an_install(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import atexit, os; atexit.register(os.abort)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert installs(TINY) == 1


def test_a_cache_folder_that_cannot_be_written_says_what_to_set(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(FatalFault, match="XDG_CACHE_HOME"):
        installs(TINY)


@pytest.mark.parametrize(
    "damage", [os.remove, lambda path: os.truncate(path, 0)], ids=["rm", "cut"]
)
def test_a_damaged_toolchain_says_how_to_mend_it(empty_cache, damage):
    installs(TINY)
    folder = empty_cache / TINY.folder
    damage(folder / "lib/given.h")
    with pytest.raises(FatalFault, match=r"tiny toolchain is damaged: lib/given\.h") as raised:
        installs(TINY)
    assert f"delete {folder}" in str(raised.value)
    shutil.rmtree(folder)
    assert installs(TINY) == 1


def test_a_cache_that_was_moved_is_whole(empty_cache, tmp_path, monkeypatch):
    installs(TINY)
    shutil.copytree(tmp_path / "cache", tmp_path / "restored", copy_function=shutil.copy)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "restored"))
    assert installs(TINY) == 0
