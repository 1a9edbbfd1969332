"""The two backends whose agent is a process of this machine: bubblewrap, and no sandbox."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Iterator, Sequence

from ..core.errors import FatalFault
from ..core.jobs import Toolchain
from ..data.storage import replacing
from .connection import Link, agent_command
from .inside.limits import STORE
from .toolchains import BASE, MOUNT, Notify, environment_home, install, toolchain_home

# For the agent, which makes each job's namespaces and then drops them all.
_AGENT_CAPABILITIES = ("SYS_ADMIN", "NET_ADMIN", "SETUID", "SETGID", "KILL", "SYS_PTRACE")
# And with these it writes in the job's workspace.
_FILE_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER")
# Rust's linker, wheels and npm's native addons count on every system to have these.
_SYSTEM_LIBRARIES = ("libgcc_s.so.1", "libstdc++.so.6", "libatomic.so.1", "libz.so.1")
_BASE = f"{MOUNT}/{BASE.folder}"


class _Process:
    """The agent leaves when its input closes, which also happens when we are killed."""

    def __init__(self, command: Sequence[str], environment: dict[str, str]) -> None:
        try:
            self._process = subprocess.Popen(
                command,
                env=environment,
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise FatalFault(f"cannot start the sandbox: {error}") from None

    def send(self, data: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def receive(self) -> Iterator[bytes]:
        assert self._process.stdout
        with self._process.stdout as output:
            yield from iter(lambda: os.read(output.fileno(), 2**20), b"")

    def close(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, 9)
            self._process.wait()


class _HostToolchains:
    """Both backends use the toolchains in the user's cache folder."""

    disposable = False

    def __init__(self, notify: Notify, mirror: str) -> None:
        self._notify, self._mirror = notify, mirror
        self.remedy = f"To have the toolchains installed again, delete {toolchain_home().parent}."

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        install(toolchains, self._notify, self._mirror)
        return False

    def keep(self, builder: Link, build: str) -> None:
        """It was made in its place."""

    def holds(self, build: str) -> bool:
        return (environment_home() / build / "work").is_dir()


class NoSandbox(_HostToolchains):
    name = "none"

    def __init__(self, notify: Notify, mirror: str) -> None:
        super().__init__(notify, mirror)
        self.mount = self.lineage = str(toolchain_home())

    def start(self, environment: dict[str, str]) -> Link:
        return _Process(agent_command(self.mount, "Unprotected"), environment)

    def start_builder(self, environment: dict[str, str]) -> Link:
        return _Process(agent_command(self.mount, "Copies", str(environment_home())), environment)

    def start_in(
        self, build: str, toolchains: Sequence[Toolchain], environment: dict[str, str]
    ) -> Link:
        return self.start_builder(environment)


class Bubblewrap(_HostToolchains):
    name = lineage = "bubblewrap"
    mount = MOUNT

    def start(self, environment: dict[str, str]) -> Link:
        own = ["--unshare-net", "--symlink", f"{_BASE}/etc", "/etc"]
        own += ["--symlink", f"{_BASE}/sysroot/lib64", "/usr/lib64"]
        return _bubblewrap(own, "Namespaces", environment)

    def start_builder(self, environment: dict[str, str]) -> Link:
        own = _for_workspaces(hosts="/etc/hosts")
        own += ["--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf"]
        return _bubblewrap(own, "LayersWithNetwork", environment)

    def start_in(
        self, build: str, toolchains: Sequence[Toolchain], environment: dict[str, str]
    ) -> Link:
        own = _for_workspaces(hosts=str(toolchain_home() / BASE.folder / "etc/hosts"))
        return _bubblewrap([*own, "--unshare-net"], "Layers", environment)


def _for_workspaces(hosts: str) -> list[str]:
    # Java and ssh find the home folder here.
    if not (users := environment_home() / "passwd").exists():
        with replacing(users) as file:
            file.write("nobody:x:65534:65534::/home:/bin/bash\n")
        users.chmod(0o644)
    own = ["--bind", str(environment_home()), STORE, "--dir", "/home", "--dir", "/etc"]
    own += ["--ro-bind", str(users), "/etc/passwd", "--ro-bind-try", hosts, "/etc/hosts"]
    own += ["--symlink", f"{_BASE}/etc/group", "/etc/group", "--dir", "/usr/lib64"]
    own += ["--dir", "/var", "--symlink", "/tmp", "/var/tmp"]
    for library in _SYSTEM_LIBRARIES:
        own += ["--symlink", f"{_BASE}/lib/{library}", f"/usr/lib64/{library}"]
    return own + [word for each in _FILE_CAPABILITIES for word in ("--cap-add", f"CAP_{each}")]


def _bubblewrap(own: Sequence[str], isolation: str, environment: dict[str, str]) -> Link:
    home = toolchain_home()
    command = [str(home / BASE.folder / "bin/bwrap"), "--as-pid-1", "--hostname", "sandbox"]
    command += [f"--unshare-{kind}" for kind in ("pid", "ipc", "uts", "cgroup-try")]
    # Root stays root for the agent, which then runs jobs as a user who really is another one.
    if os.geteuid() != 0:
        command += ["--unshare-user", "--uid", "65534", "--gid", "65534"]
    command += ["--cap-drop", "ALL"]
    for capability in _AGENT_CAPABILITIES:
        command += ["--cap-add", f"CAP_{capability}"]
    for folder in ("/opt", "/usr", "/work", "/tmp"):
        command += ["--dir", folder]
    command += ["--ro-bind", str(home), MOUNT, "--proc", "/proc", "--dev", "/dev"]
    for link in ("/bin", "/usr/bin"):
        command += ["--symlink", f"{_BASE}/bin", link]
    for link in ("/lib", "/lib64", "/usr/lib"):
        command += ["--symlink", f"{_BASE}/sysroot/lib64", link]
    command += [*own, "--remount-ro", "/dev", "--remount-ro", "/"]
    return _Process([*command, *agent_command(MOUNT, isolation)], environment)
