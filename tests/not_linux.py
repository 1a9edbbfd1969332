"""A pytest plugin that takes from its process what a Mac's Python lacks. Give it with `-p`."""

import errno
import importlib
import os
import pathlib
import pkgutil
import platform
import re
import socket
import sys
import sysconfig
import types

import distributed  # noqa: F401 (its psutil is built for this system, and must find it as it is)

import pytest_ifevalcode

LINUX_ONLY = {
    "os": r"memfd_create|pidfd_open|sched_[gs]et.*|eventfd.*|timerfd.*|.*xattr|splice|unshare|setns"
    r"|copy_file_range|posix_fa.*|[gs]etres[ug]id|getrandom|pipe2|fdatasync|waitid|P_PIDFD"
    r"|O_(PATH|TMPFILE|NOATIME|DIRECT)",
    "select": r"epoll|EPOLL.*",
    "signal": r"pidfd_send_signal|sigtimedwait|sigwaitinfo|SIG(RT.*|PWR|STKFLT|POLL|CLD)",
    "socket": r"AF_(NETLINK|PACKET|VSOCK)|SO_(PEERCRED|PASSCRED)|SOCK_CLOEXEC|TCP_KEEPIDLE",
    "resource": r"prlimit|RUSAGE_THREAD",
    "fcntl": r"F_[GS]ETPIPE_SZ|F_.*SEAL.*|FICLONE.*",
    "time": r"CLOCK_(BOOTTIME|TAI)|pthread_getcpuclockid",
}
LINUX_FILES = ("/proc/", "/sys/", "/dev/shm/", "/etc/os-release/")
# These are only ever sent to a sandbox.
NOT_THE_CONTROLLERS = re.compile(r"\.(inside|drivers|probes|starter)\b")


def refuse_linux(event, arguments):
    is_reading = event in ("open", "os.listdir", "os.scandir")
    if is_reading and f"{arguments[0]}/".startswith(LINUX_FILES):
        raise FileNotFoundError(errno.ENOENT, "it is hidden", arguments[0])
    if event == "subprocess.Popen" and arguments[0] not in ("git", sys.executable):
        raise FileNotFoundError(errno.ENOENT, "it is hidden", arguments[0])
    if event == "ctypes.dlsym" and arguments[1] in ("prctl", "unshare", "capset", "syscall"):
        raise AttributeError(arguments[1])
    if event in ("socket.bind", "socket.connect"):
        connection, address = arguments
        if connection.family == socket.AF_UNIX:
            assert not os.fsencode(address).startswith(b"\0"), "an abstract socket"
        else:
            assert address[0] in ("127.0.0.1", "::1"), "the tests' servers are all on loopback"


def stat(path, real_stat=pathlib.Path.stat, **options):
    """Python reports no event for this."""
    refuse_linux("open", [path])
    return real_stat(path, **options)


for module_name, pattern in LINUX_ONLY.items():
    module = importlib.import_module(module_name)
    for name in filter(re.compile(pattern).fullmatch, dir(module)):
        delattr(module, name)
for module_name in ("selectors", "shutil", "tempfile"):  # they chose their means at import
    importlib.reload(importlib.import_module(module_name))
sysconfig.get_config_vars()  # it reads a file that is named after the platform
sys.modules["_scproxy"] = types.SimpleNamespace(_get_proxies=dict, _get_proxy_settings=dict)
sys.modules["trio"] = None  # httpcore would import it, and it would look for kqueue
sys.platform = "darwin"
platform.system = lambda: "Darwin"
pathlib.Path.stat = stat
sys.addaudithook(refuse_linux)

for found in pkgutil.walk_packages(pytest_ifevalcode.__path__, "pytest_ifevalcode."):
    if not NOT_THE_CONTROLLERS.search(found.name):
        importlib.import_module(found.name)
