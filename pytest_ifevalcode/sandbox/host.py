"""The two backends whose supervisor is a process of this machine: bubblewrap, and no sandbox."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.jobs import Toolchain
from ..data.storage import write_atomically
from . import advice
from .connection import Pipes, sources_of, supervisor_command
from .inside.limits import STORE
from .messages import environment_of
from .setup_access import SetupAccess, ports_named_in
from .supervised import Supervised
from .toolchains import BASE, MOUNT, Notify, environment_home, install, label_of, toolchain_home

# The supervisor needs these to make a job's namespaces. The job then drops them all.
_SUPERVISOR_CAPABILITIES = ("SYS_ADMIN", "NET_ADMIN", "SETUID", "SETGID", "KILL", "SYS_PTRACE")
# And with these it writes in the job's workspace.
_FILE_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER")
# Rust's linker, wheels and npm's native addons count on every system to have these.
_SYSTEM_LIBRARIES = ("libgcc_s.so.1", "libstdc++.so.6", "libatomic.so.1", "libz.so.1")
_BASE = f"{MOUNT}/{BASE.folder}"


def open_bubblewrap(settings: SandboxSettings, notify: Notify, started: float) -> Supervised:
    """Return the place `bubblewrap`, once a job has shown that it works on this machine."""
    backend = Bubblewrap(notify, settings)
    place = Supervised.open(backend, settings, notify, started)
    try:
        place.prepare([])
    except Fault as fault:
        raise Fault(f"bubblewrap does not work: {fault}") from None
    try:
        place.probe()
    except Fault as fault:
        remedy = advice.for_bubblewrap(str(fault))
        raise Fault(f"bubblewrap does not work: {fault}\n{remedy}") from None
    return place


def open_unprotected(settings: SandboxSettings, notify: Notify, started: float) -> Supervised:
    """Return the place `none`."""
    backend = BareHost(notify, settings)
    return Supervised.open(backend, settings, notify, started)


class _ProcessPipes:
    """The pipes to a supervisor. It leaves when its input closes, as happens if we are killed."""

    def __init__(self, command: Sequence[str], mount: str) -> None:
        try:
            self._process = subprocess.Popen(
                command,
                env=environment_of([BASE], mount),
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise FatalFault(f"cannot start the sandbox: {error}") from None

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(line)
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
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class _HostBackend:
    """What both backends share. Their toolchains and builds are in the user's cache folder."""

    name: str
    disposable = False

    def __init__(self, notify: Notify, settings: SandboxSettings) -> None:
        self._notify = notify
        self._settings = settings
        self.remedy = f"To have the toolchains installed again, delete {toolchain_home().parent}."

    def keep(self, builder: Pipes, build: str) -> None:
        """Do nothing, since a build is made where it stays."""

    def holds(self, build: str) -> bool:
        return (environment_home() / build / "work").is_dir()

    def id_of(self, image: str) -> str:
        self._refuse(image)

    def variables_of(self, image: str) -> dict[str, str]:
        self._refuse(image)

    def _refuse(self, image: str) -> NoReturn:
        """Refuse an image. Any job in one first asks for its id or variables, so it stops here."""
        raise Fault(f"the image {image} needs Docker, and the sandbox is {self.name}")


class BareHost(_HostBackend):
    """Runs jobs as the user, with limits and no protection."""

    name = "none"

    def __init__(self, notify: Notify, settings: SandboxSettings) -> None:
        super().__init__(notify, settings)
        self.mount = str(toolchain_home())
        self.lineage = self.mount

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        install(toolchains, self._notify, self._settings.conda_mirror)
        return False

    def start(self) -> Pipes:
        return _ProcessPipes(supervisor_command(self.mount, "Unprotected"), self.mount)

    def start_builder(
        self, image: str | None, parent: str, downloads: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        return self.start_in_build(image, parent, toolchains)

    def start_in_build(
        self, image: str | None, build: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        command = supervisor_command(self.mount, "Copies", str(environment_home()))
        return _ProcessPipes(command, self.mount)


class Bubblewrap(_HostBackend):
    """Runs jobs in Linux namespaces, on a root folder that is made of our toolchains."""

    name = "bubblewrap"
    lineage = "bubblewrap"
    mount = MOUNT

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        install(toolchains, self._notify, self._settings.conda_mirror, self._confine)
        return False

    def start(self) -> Pipes:
        options = ["--unshare-net", "--symlink", f"{_BASE}/etc", "/etc"]
        return _start_bubblewrap(options, "Namespaces")

    def start_builder(
        self, image: str | None, parent: str, downloads: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        options = _workspace_options(hosts="/etc/hosts")
        options += ["--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf"]
        return _start_bubblewrap(options, "LayersWithNetwork")

    def start_in_build(
        self, image: str | None, build: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        options = _workspace_options(hosts=str(toolchain_home() / BASE.folder / "etc/hosts"))
        options += ["--unshare-net"]
        return _start_bubblewrap(options, "Layers")

    def _confine(self, toolchain: Toolchain) -> dict[str, Any]:
        """Describe the sandbox that `tools` are installed in. pip and npm get what a setup gets."""
        needs_registry = toolchain.pip or toolchain.npm
        access = SetupAccess(self._settings.setup_env if needs_registry else ())
        withheld = access.withheld_for(python=toolchain.pip, node=toolchain.npm)
        if withheld:  # without it, another registry would be asked
            name = withheld[0]
            raise FatalFault(
                f"cannot install {label_of(toolchain)}: {name} holds a password. To let pip and "
                f"npm see it, and each sample's setup, give --ifevalcode-setup-env={name}."
            )
        ports = []
        if self._settings.setup_port:
            ports = [*self._settings.setup_port, *ports_named_in(access.environment)]
        return {
            "bubblewrap": _bubblewrap_for_an_install(),
            "program": supervisor_command(MOUNT),
            "modules": sources_of("install_step"),
            "environment": access.environment,
            "certificates": access.certificates,
            "secrets": access.secrets,
            "ports": ports,
        }


def _workspace_options(hosts: str) -> list[str]:
    # Java and ssh find the home folder here.
    passwd = environment_home() / "passwd"
    if not passwd.exists():
        with write_atomically(passwd) as file:
            file.write("nobody:x:65534:65534::/home:/bin/bash\n")
        passwd.chmod(0o644)
    options = ["--bind", str(environment_home()), STORE, "--dir", "/home", "--dir", "/etc"]
    options += ["--ro-bind", str(passwd), "/etc/passwd", "--ro-bind-try", hosts, "/etc/hosts"]
    options += ["--symlink", f"{_BASE}/etc/group", "/etc/group"]
    options += ["--dir", "/var", "--symlink", "/tmp", "/var/tmp"]
    processors = "/sys/devices/system/cpu"  # MongoDB's allocator cannot start without their number
    options += ["--dir", processors, "--ro-bind-try"]
    options += [f"{processors}/possible", f"{processors}/possible"]
    for capability in _FILE_CAPABILITIES:
        options += ["--cap-add", f"CAP_{capability}"]
    return options


def _start_bubblewrap(options: Sequence[str], isolation: str) -> Pipes:
    command = _bubblewrap(_SUPERVISOR_CAPABILITIES)
    command += ["--ro-bind", str(toolchain_home()), MOUNT, *options]
    command += ["--remount-ro", "/dev", "--remount-ro", "/"]
    command += supervisor_command(MOUNT, isolation)
    return _ProcessPipes(command, MOUNT)


def _bubblewrap_for_an_install() -> list[str]:
    command = _bubblewrap(["SETUID", "SETGID"] if os.geteuid() == 0 else [])
    command += ["--dir", MOUNT, "--ro-bind", str(toolchain_home() / BASE.folder), _BASE]
    command += ["--perms", "1777", "--tmpfs", "/dev/shm", "--dir", "/etc"]
    for file in ("/etc/passwd", "/etc/group"):
        command += ["--symlink", _BASE + file, file]
    for file in ("/etc/hosts", "/etc/resolv.conf"):
        command += ["--ro-bind-try", file, file]
    return command


def _bubblewrap(capabilities: Sequence[str]) -> list[str]:
    """Return the start of every bwrap command. The base toolchain has yet to be mounted."""
    bwrap = toolchain_home() / BASE.folder / "bin/bwrap"
    command = [str(bwrap), "--as-pid-1", "--hostname", "sandbox"]
    command += ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    # Root stays root for the supervisor, which then runs jobs as a user who really is another one.
    if os.geteuid() != 0:
        command += ["--unshare-user", "--uid", "65534", "--gid", "65534"]
    command += ["--cap-drop", "ALL"]
    for capability in capabilities:
        command += ["--cap-add", f"CAP_{capability}"]
    for folder in ("/opt", "/usr", "/usr/lib64", "/work", "/tmp"):
        command += ["--dir", folder]
    command += ["--proc", "/proc", "--dev", "/dev"]
    for link in ("/bin", "/usr/bin"):
        command += ["--symlink", f"{_BASE}/bin", link]
    for link in ("/lib", "/lib64", "/usr/lib"):
        command += ["--symlink", f"{_BASE}/sysroot/lib64", link]
    for library in _SYSTEM_LIBRARIES:
        command += ["--symlink", f"{_BASE}/lib/{library}", f"/usr/lib64/{library}"]
    return command
