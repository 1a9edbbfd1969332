"""Gives a job its own copy of a build: the workspace, home folder and tools that a setup left.

There is one class for each sandbox.
"""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from .downloads import copy_downloads
from .isolation import NOBODY, Namespaces, Unprotected, Users, drop_capabilities, mount, unmount
from .limits import DISK_BYTES, REPOSITORY, STORE

_BIND = 0x1000
_READ_ONLY = 0x1
_REPLACED = "user.overlay.opaque"
_ABANDONED_AFTER_SECONDS = 2 * 86400
_CHOWN_OVERRIDE_AND_OWNER = 0b1011


class Folders(NamedTuple):
    work: str
    home: str
    tools: str
    temporary: str


def remove(*paths: str) -> None:
    """Remove files and folders, even those that a job has made read-only."""
    if subprocess.run(["rm", "-rf", "--", *paths], capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", "--", *paths], capture_output=True)
        subprocess.run(["rm", "-rf", "--", *paths], capture_output=True)


def _copy(source: str, target: str) -> None:
    result = subprocess.run(["cp", "-aT", "--reflink=auto", source, target], capture_output=True)
    if result.returncode:
        raise OSError(result.stderr[-300:].decode(errors="replace"))


class Copies(Unprotected):
    """No sandbox. What a setup installs holds its own path, so its jobs take turns there."""

    allowance = REPOSITORY
    shares_disk = True

    def __init__(self, store: str) -> None:
        super().__init__()
        self._store = store
        self.user = os.getuid()

    def give(self, path: str) -> None:
        if self.user != os.getuid():
            os.lchown(path, self.user, self.user)

    @contextlib.contextmanager
    def open_build(self, build: str, tools: str, *, setup: bool) -> Iterator[Folders]:
        """Give a setup its folders, and keep what it leaves in them as a build."""
        top = self._new_folder(f"{self._store}/{build}")
        with self._scratch() as scratch:
            if setup:
                _copy(tools, f"{top}/own-tools")
                tools = f"{top}/own-tools"
            work = self._new_folder(f"{top}/live/work")
            home = self._new_folder(f"{top}/live/home")
            yield Folders(work, home, tools, self._new_folder(f"{scratch}/tmp"))
        os.rename(work, f"{top}/work")
        os.rename(home, f"{top}/home")

    def borrow_downloads(self, build: str, home: str) -> bool:
        """Give a setup the packages that an earlier build downloaded, if there are any."""
        return copy_downloads(os.path.realpath(f"{self._store}/{build}") + "/home", home)

    def extend_build(self, build: str, tools: str, parent: str) -> AbstractContextManager[Folders]:
        """As `open_build`, but the folders start as those of the build `parent`."""
        raise OSError("a build holds its own path, so it cannot be copied")

    @contextlib.contextmanager
    def copy_of(self, build: str, tools: str, folder: str) -> Iterator[Folders]:
        """Give a job a copy of a build. `folder` is where an image keeps its own workspace."""
        top = f"{self._store}/{build}"
        with self._scratch() as scratch, open(f"{top}/turn", "wb") as turn:
            live = scratch
            if os.path.exists(f"{top}/own-tools"):
                fcntl.flock(turn, fcntl.LOCK_EX)
                live = self._new_folder(f"{top}/live")
                tools = f"{top}/own-tools"
            for name in ("work", "home"):
                _copy(f"{top}/{name}", f"{live}/{name}")
            yield Folders(f"{live}/work", f"{live}/home", tools, self._new_folder(f"{scratch}/tmp"))

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[str]:
        jobs = f"{self._store}/jobs"
        os.makedirs(jobs, exist_ok=True)
        for entry in list(os.scandir(jobs)):
            with contextlib.suppress(OSError):
                if entry.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                    remove(entry.path)
        scratch = tempfile.mkdtemp(dir=jobs)
        try:
            yield scratch
        finally:
            remove(scratch)

    def _new_folder(self, path: str) -> str:
        if os.path.lexists(path):
            remove(path)
        os.makedirs(path)
        self.give(path)
        return path

    def _give_folders(self, tools: str) -> None:
        """Give the job's user the tools' folders, so that a setup can add and replace files."""
        for parent, _, _ in os.walk(tools):
            self.give(parent)


class Layers(Copies, Namespaces):
    """In bubblewrap: what a job writes goes to a layer over the build, and is thrown away."""

    own_ipc = True

    def __init__(self) -> None:
        super().__init__(STORE)
        self.user = NOBODY

    @contextlib.contextmanager
    def open_build(self, build: str, tools: str, *, setup: bool) -> Iterator[Folders]:
        top = self._new_folder(f"{STORE}/{build}")
        with self._mounts() as (scratch, mounts):
            for name in ("work", "home"):
                _bind(mounts, self._new_folder(f"{top}/{name}"), f"/{name}")
            if setup:
                self._make_tools_writable(mounts, tools, top, scratch)
            yield Folders("/work", "/home", tools, "/tmp")
        _note_replaced(top)

    @contextlib.contextmanager
    def extend_build(self, build: str, tools: str, parent: str) -> Iterator[Folders]:
        top = self._new_folder(f"{STORE}/{build}")
        _mark_replaced(f"{STORE}/{parent}")
        _copy(f"{STORE}/{parent}", top)
        with self._mounts() as (scratch, mounts):
            for name in ("work", "home"):
                _bind(mounts, f"{top}/{name}", f"/{name}")
            self._make_tools_writable(mounts, tools, top, scratch)
            yield Folders("/work", "/home", tools, "/tmp")
        _note_replaced(top)

    def _make_tools_writable(
        self, mounts: contextlib.ExitStack, tools: str, top: str, scratch: str
    ) -> None:
        private_tools = f"{top}/own-tools"
        if os.path.exists(private_tools):
            _bind(mounts, private_tools, tools)
        elif not self._overlay(mounts, tools, f"{top}/added-tools", scratch, tools):
            _copy(tools, private_tools)
            _bind(mounts, private_tools, tools)
        self._give_folders(tools)

    @contextlib.contextmanager
    def copy_of(self, build: str, tools: str, folder: str) -> Iterator[Folders]:
        top = f"{STORE}/{build}"
        with self._mounts() as (scratch, mounts):
            lowers = {"/work": f"{top}/work", "/home": f"{top}/home"}
            if os.path.exists(f"{top}/own-tools"):
                lowers[tools] = f"{top}/own-tools"
            elif os.path.exists(f"{top}/added-tools"):
                lowers[tools] = f"{top}/added-tools:{tools}"
                _mark_replaced(top)
            for target, lower in lowers.items():
                upper = f"{scratch}/{os.path.basename(target)}"
                if not self._overlay(mounts, lower, upper, scratch, target):
                    _copy(lower, upper)
                    _bind(mounts, upper, target)
            yield Folders("/work", "/home", tools, "/tmp")

    @contextlib.contextmanager
    def _mounts(self) -> Iterator[tuple[str, contextlib.ExitStack]]:
        with self._scratch() as scratch, contextlib.ExitStack() as mounts:
            _bind(mounts, self._new_folder(f"{scratch}/tmp"), "/tmp")
            mount("tmpfs", "/dev/shm", "tmpfs", options=f"size={DISK_BYTES},mode=1777")
            mounts.callback(unmount, "/dev/shm")
            yield scratch, mounts

    def _overlay(
        self, mounts: contextlib.ExitStack, lower: str, upper: str, scratch: str, target: str
    ) -> bool:
        """Mount an overlay. Return False where the kernel or the file system cannot."""
        if not os.path.exists(upper):
            self._new_folder(upper)
        layers = f"lowerdir={lower},upperdir={upper}"
        # Unless it is volatile, unmounting waits until the whole disk has been synced.
        options = f"{layers},workdir={tempfile.mkdtemp(dir=scratch)},userxattr,volatile"
        try:
            os.setxattr(upper, "user.ifevalcode", b"")  # without these, it mounts but misbehaves
            os.removexattr(upper, "user.ifevalcode")
            mount("overlay", target, "overlay", options=options)
        except OSError:
            os.rmdir(upper)
            return False
        mounts.callback(unmount, target)
        return True

    def _hide(self) -> None:
        mount("tmpfs", STORE, "tmpfs", _READ_ONLY)


class LayersWithNetwork(Layers):
    """In bubblewrap, for a setup: it shares the machine's network, to reach the registries."""

    own_network = False


def _note_replaced(top: str) -> None:
    """List the tools' folders that a build replaced, as a CI's cache does not keep their marks."""
    folders = (parent for parent, _, _ in os.walk(f"{top}/added-tools"))
    with open(f"{top}/replaced.json", "w") as file:
        json.dump([folder for folder in folders if _REPLACED in os.listxattr(folder)], file)


def _mark_replaced(top: str) -> None:
    with open(f"{top}/replaced.json") as file:
        for replaced in json.load(file):
            os.setxattr(replaced, _REPLACED, b"y")


def _bind(mounts: contextlib.ExitStack, source: str, target: str) -> None:
    mount(source, target, "", _BIND)
    mounts.callback(unmount, target)


def _empty_temporary_folders() -> None:
    subprocess.run(["find", "/tmp", "/var/tmp", "-mindepth", "1", "-delete"], capture_output=True)


class Container(Copies, Users):
    """In Docker: a build is an image, and each job has a new container of it."""

    own_ipc = True

    def __init__(self) -> None:
        super().__init__("")
        self.user = NOBODY

    @contextlib.contextmanager
    def open_build(self, build: str, tools: str, *, setup: bool) -> Iterator[Folders]:
        # Java and ssh find the home folder here.
        subprocess.run(["sed", "-i", "/^nobody:/s#/nonexistent#/home#", "/etc/passwd"], check=True)
        if setup:
            self._give_folders(tools)
        yield Folders(self._new_folder("/work"), self._new_folder("/home"), tools, "/tmp")
        _empty_temporary_folders()

    def borrow_downloads(self, build: str, home: str) -> bool:
        earlier = os.path.realpath("/tmp") + home  # the engine has copied it there
        borrowed = copy_downloads(earlier, home)
        remove(earlier)
        if borrowed:  # Podman has made them root's
            subprocess.run(["chown", "-hR", f"{self.user}:{self.user}", home], check=True)
        return borrowed

    @contextlib.contextmanager
    def extend_build(self, build: str, tools: str, parent: str) -> Iterator[Folders]:
        if self.user:
            self._give_folders(tools)
        with self.copy_of(build, tools, "/work") as folders:
            yield folders
        _empty_temporary_folders()

    @contextlib.contextmanager
    def copy_of(self, build: str, tools: str, folder: str) -> Iterator[Folders]:
        yield Folders("/work", "/home", tools, "/tmp")

    def _open_scratch(self) -> None:
        os.makedirs("/tmp", exist_ok=True)
        os.chmod("/tmp", 0o1777)


class TheirContainer(Container):
    """In an image that brings its own workspace. Such images are made to be run as root."""

    def __init__(self) -> None:
        super().__init__()
        self.user = 0

    @contextlib.contextmanager
    def open_build(self, build: str, tools: str, *, setup: bool) -> Iterator[Folders]:
        with self.extend_build(build, tools, "") as folders:
            yield folders

    @contextlib.contextmanager
    def copy_of(self, build: str, tools: str, folder: str) -> Iterator[Folders]:
        os.makedirs(folder, exist_ok=True)
        yield Folders(os.path.realpath(folder), "/root", tools, "/tmp")

    def _take_user(self, *, warm: bool) -> None:
        if warm:  # a server, which may refuse to run as root
            super()._take_user(warm=warm)
        else:
            # With fewer capabilities than the supervisor, it cannot read or trace the supervisor.
            drop_capabilities(keep=_CHOWN_OVERRIDE_AND_OWNER)

    def kill_all(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
