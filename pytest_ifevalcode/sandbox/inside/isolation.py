"""Keeps one job from the next, and from the supervisor. There is one class for each sandbox."""

import contextlib
import ctypes
import fcntl
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from collections.abc import Iterator

from .limits import BLOCK, DISK_BYTES, SCRATCH_FOLDERS
from .syscalls import no_user_namespaces_program, seccomp_program

NOBODY = 65534
COMPILER_USER = 65533

# The flags of unshare.
_NEW_MOUNTS = 1 << 17
_NEW_IPC = 1 << 27
_NEW_USER = 1 << 28
_NEW_PIDS = 1 << 29
_NEW_NETWORK = 1 << 30
# The operations of prctl.
_SET_DUMPABLE = 4
_SET_SECCOMP = 22
_SET_CHILD_SUBREAPER = 36
# The flags of mount.
_NO_SUID_OR_DEVICES = 0x6
_NO_PROGRAMS = 0x8
_READ_ONLY_WITH_DEVICES = 0x102B  # remount, bind, noexec, nosuid, ro
# Other numbers of the kernel's.
_SECCOMP_FILTER = 2
_PIDFD_OPEN = 434
_DETACH = 2
_CAPABILITIES_VERSION_3 = 0x20080522
_SET_INTERFACE_FLAGS = 0x8914
_UP_AND_RUNNING = 0x41
_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: object) -> int:
    """Call a function of the C library, and raise `OSError` if it fails."""
    result: int = getattr(_libc, name)(*arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def pidfd_open(pid: int) -> int:
    """Stand in for os.pidfd_open, which conda-forge's Python lacks."""
    return call("syscall", _PIDFD_OPEN, pid, 0)


def mount(source: str, target: str, kind: str, flags: int = 0, options: str = "") -> None:
    names = [os.fsencode(name) for name in (source, target, kind)]
    call("mount", *names, flags | _NO_SUID_OR_DEVICES, os.fsencode(options))


def unmount(target: str) -> None:
    call("umount2", os.fsencode(target), _DETACH)


def drop_capabilities(keep: int = 0) -> None:
    header = struct.pack("Ii", _CAPABILITIES_VERSION_3, 0)
    call("capset", header, struct.pack("II16x", keep, keep))


def _limit(kind: int, limit: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    limit = limit if ceiling < 0 else min(ceiling, limit)
    resource.setrlimit(kind, (limit, limit))


def _write(path: str, text: str) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(text.encode())


def _become(user: int) -> None:
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    call("prctl", _SET_DUMPABLE, 1, 0, 0, 0)  # or its own /proc files stay root's


def _switch_on_loopback() -> None:
    request = struct.pack("16sh22x", b"lo", _UP_AND_RUNNING)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, request)


def filter_system_calls(program: bytes) -> None:
    steps = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    call("prctl", _SET_SECCOMP, _SECCOMP_FILTER, header)


def exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _continue_in_child() -> None:
    """Fork. The parent reaps orphans, then leaves with the child's exit code."""
    call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = os.fork()
    if child:
        os.closerange(0, 256)
        while True:
            pid, status = os.wait()
            if pid == child:
                os._exit(exit_code(status))


class Unprotected:
    """No sandbox: only a scratch folder, and the limits."""

    allowance = BLOCK
    shares_disk = True
    """Whether a job writes to the machine's disk, and not to a file system of its own."""
    own_ipc = False
    """Whether each job has an IPC namespace of its own."""

    def __init__(self) -> None:
        # Orphans come to the supervisor, so no process escapes the watchdog by losing its parent.
        call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[tuple[str, str]]:
        """Give one job an empty working folder and an empty temporary one."""
        top = tempfile.mkdtemp(prefix="ifevalcode-")
        try:
            os.mkdir(f"{top}/work")
            os.mkdir(f"{top}/tmp")
            yield f"{top}/work", f"{top}/tmp"
        finally:
            shutil.rmtree(top, ignore_errors=True)

    def give(self, path: str) -> None:
        """Hand a file to the job's user."""

    def share_network(self) -> None:
        """Put the next processes on one new loopback, as a job and its servers must be."""

    def stop_sharing_network(self) -> None:
        """Undo `share_network`."""

    def enter(self, *, warm: bool) -> None:
        """Confine the job's first process. `Child` calls it before anything of the job's runs.

        A `warm` process is a compiler or a server, which outlasts a job or runs beside it.
        """
        self._confine(warm=warm)
        os.setsid()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _limit(resource.RLIMIT_NOFILE, self.allowance.open_files)
        _limit(resource.RLIMIT_FSIZE, self.allowance.file_bytes)
        _, stack_ceiling = resource.getrlimit(resource.RLIMIT_STACK)
        resource.setrlimit(resource.RLIMIT_STACK, (8 * 2**20, stack_ceiling))

    def _confine(self, *, warm: bool) -> None:
        _continue_in_child()  # or orphans that have ended would count as processes

    def kill_all(self) -> None:
        """End the job's processes at one stroke, where killing them in turn could lose a race."""


class Namespaces(Unprotected):
    """In bubblewrap: each job gets new namespaces and new file systems."""

    own_network = True
    shares_disk = False

    def __init__(self) -> None:
        super().__init__()
        call("unshare", _NEW_MOUNTS)
        # Or a plain user's job could take the terminals from the next. bwrap would disable them.
        call("mount", None, b"/dev/pts", None, _READ_ONLY_WITH_DEVICES, None)
        filter_system_calls(seccomp_program(os.uname().machine, own_ipc=self.own_ipc))

    def share_network(self) -> None:
        call("unshare", _NEW_NETWORK)
        _switch_on_loopback()
        self.own_network = False

    def stop_sharing_network(self) -> None:
        self.own_network = True

    @contextlib.contextmanager
    def scratch(self) -> Iterator[tuple[str, str]]:
        options = f"size={DISK_BYTES},nr_inodes=65536,mode=1777"
        for folder in SCRATCH_FOLDERS:
            mount("tmpfs", folder, "tmpfs", options=options)
        yield "/work", "/tmp"
        for folder in SCRATCH_FOLDERS:
            unmount(folder)

    def _hide(self) -> None:
        """Cover what only the supervisor may see."""

    def _confine(self, *, warm: bool) -> None:
        namespaces = _NEW_MOUNTS | _NEW_PIDS
        if self.own_network:
            namespaces |= _NEW_NETWORK
        if self.own_ipc:
            namespaces |= _NEW_IPC
        call("unshare", namespaces)
        _continue_in_child()  # as process 1, whose end is the end of all that the job started
        mount("proc", "/proc", "proc", _NO_PROGRAMS)
        self._hide()
        if self.own_network:
            _switch_on_loopback()
        _continue_in_child()
        if os.getuid() == 0:
            _become(NOBODY)
        # In a user namespace of its own, the job's processes are counted apart from others',
        # and it can be refused further namespaces, in which it could mount more disk.
        call("unshare", _NEW_USER)
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", f"{NOBODY} {NOBODY} 1")
        _write("/proc/self/gid_map", f"{NOBODY} {NOBODY} 1")
        _write("/proc/sys/user/max_user_namespaces", "0")
        drop_capabilities()
        _limit(resource.RLIMIT_NPROC, self.allowance.process_ceiling)


class Users(Unprotected):
    """In Docker, which forbids new namespaces: jobs run as another user, and are swept up after."""

    shares_disk = False

    def __init__(self) -> None:
        super().__init__()
        self._open_scratch()
        machine = os.uname().machine
        filter_system_calls(seccomp_program(machine, own_ipc=self.own_ipc))
        filter_system_calls(no_user_namespaces_program(machine))

    def _open_scratch(self) -> None:
        for folder in SCRATCH_FOLDERS:
            os.chmod(folder, 0o1777)  # the engine gives a tmpfs the mode of the folder under it

    @contextlib.contextmanager
    def scratch(self) -> Iterator[tuple[str, str]]:
        yield "/work", "/tmp"
        subprocess.run(["find", *SCRATCH_FOLDERS, "-mindepth", "1", "-delete"], check=True)

    def _confine(self, *, warm: bool) -> None:
        super()._confine(warm=warm)
        if not warm:  # when the container runs short of memory, the kernel then picks the job
            _write("/proc/self/oom_score_adj", "1000")
        self._take_user(warm=warm)

    def _take_user(self, *, warm: bool) -> None:
        _become(COMPILER_USER if warm else NOBODY)

    def kill_all(self) -> None:
        # The supervisor is process 1, which a job cannot signal even while they share a user.
        os.setresuid(NOBODY, NOBODY, 0)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(-1, signal.SIGKILL)
        os.setresuid(0, 0, 0)
