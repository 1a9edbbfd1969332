"""The base toolchain, which every sandbox is made of, and installing on this machine."""

from __future__ import annotations

import dataclasses
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib import resources
from pathlib import Path

from ..core.errors import FatalFault
from ..core.jobs import Toolchain
from ..core.text import clip
from ..data.storage import replacing
from .advice import disk_is_full

Notify = Callable[[str], None]

# Where the toolchains are, as seen from inside a sandbox.
MOUNT = "/opt/ifevalcode"
# The size and name of each file. It is written last, so it also marks a finished install.
_MANIFEST = ".installed"
_LEAST_FREE_BYTES = 16 * 2**20
_ROOM_ON_HOST = "Free some space, or set XDG_CACHE_HOME to a folder on another disk."

BASE = Toolchain(
    "base",
    conda=(
        "python ==3.12.15",
        "pip",
        "bubblewrap ==0.11.1",
        # The C library, so that bubblewrap needs no file of the host's.
        "sysroot_{platform} ==2.39",
        "bash ==5.2.37",
        "bc ==1.07.1",
        "coreutils ==9.11",
        "diffutils ==3.12",
        "file ==5.48",
        "findutils ==4.10.0",
        "gawk ==5.4.1",
        "grep ==3.12",
        "gzip ==1.14",
        "iconv ==1.18",
        "inetutils ==2.7",  # for hostname
        "jq ==1.8.2",
        "patch ==2.8",
        "perl ==5.32.1",
        "procps-ng ==4.0.6",
        "sed ==4.10",
        "tar ==1.35",
        "tree ==2.3.2",
        "unzip ==6.0",
        "util-linux ==2.40.4",
        "vim ==9.2.0193",  # for xxd
        "which ==2.25",
        "xz-tools ==5.8.3",
        "zip ==3.0",
    ),
    files=(
        ("etc/passwd", "nobody:x:65534:65534::/tmp:/bin/bash\n"),
        ("etc/group", "nogroup:x:65534:\n"),
        ("etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"),
    ),
    setup="""
        ln -s *-conda-linux-gnu/sysroot sysroot
        rm -f sysroot/lib64/locale/locale-archive*
        ln -sf bash bin/sh
        # Each run checks every file, so those that no job needs go.
        find bin -lname vim -delete
        rm -rf bin/vim* share/{vim,man,doc,info} man sysroot/usr/{include,share}
        bin/python -m compileall -q -l lib/python3.12 lib/python3.12/*/ > /dev/null || true
    """,
    environment=(
        ("LANG", "C.UTF-8"),
        ("TZ", "UTC"),
        ("TZDIR", "@{base}/share/zoneinfo"),
        ("USER", "nobody"),
        # The same verdict on every run, whatever the number of cores.
        ("PYTHONHASHSEED", "0"),
        ("OMP_NUM_THREADS", "1"),
        ("OPENBLAS_NUM_THREADS", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("PYTHONNOUSERSITE", "1"),
    ),
)


def toolchain_home() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("ifevalcode") / "toolchains"


def environment_home() -> Path:
    return toolchain_home().parent / "environments"


def installer_source() -> str:
    return (resources.files(__package__) / "installer.py").read_text("utf-8")


def installer_input(toolchain: Toolchain, mirror: str) -> str:
    places = {"folder": toolchain.folder, "base": BASE.folder, "mount": MOUNT}
    return json.dumps(dataclasses.asdict(toolchain) | places | {"channel": mirror or "conda-forge"})


def install(toolchains: Iterable[Toolchain], notify: Notify, mirror: str = "") -> None:
    """Safe to call from many processes at once, and after an interrupted install."""
    if sys.platform != "linux":
        raise FatalFault(
            f"the toolchains run on Linux, and this is {platform.system()}: use Docker"
        )
    home = toolchain_home()
    for toolchain in toolchains:
        folder = home / toolchain.folder
        try:
            if (folder / _MANIFEST).exists():
                _require_whole(toolchain, folder)
                continue
            import filelock

            home.mkdir(parents=True, exist_ok=True)
            home.chmod(0o755)
            with filelock.FileLock(home / f"{toolchain.folder}.lock"):
                if not (folder / _MANIFEST).exists():
                    notify(f"installing the {toolchain.name} toolchain (first use only)")
                    _run_installer(toolchain, home, mirror)
                    _write_manifest(folder)
        except OSError as error:
            if disk_is_full(str(error)):
                raise install_fault(toolchain, str(error), _ROOM_ON_HOST) from None
            raise FatalFault(
                f"cannot install the {toolchain.name} toolchain: {error}. "
                "Set XDG_CACHE_HOME to a folder that you can write to."
            ) from None


def _run_installer(toolchain: Toolchain, home: Path, mirror: str) -> None:
    """The installer ends when its input closes, so it cannot write on once our lock has gone."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", installer_source(), str(home)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as installer:
        assert installer.stdin and installer.stdout
        print(installer_input(toolchain, mirror), file=installer.stdin, flush=True)
        log = installer.stdout.read()
        if status := installer.wait():
            killed = f"the installer was killed by signal {-status}" if status < 0 else ""
            # rattler does not always pass on the cause.
            full = shutil.disk_usage(home).free < _LEAST_FREE_BYTES
            raise install_fault(toolchain, log + killed, _ROOM_ON_HOST, full=full)


def _entry(folder: Path, name: str) -> str | None:
    try:
        return f"{os.lstat(f'{folder}/{name}').st_size} {name}"
    except OSError:
        return None


def _write_manifest(folder: Path) -> None:
    entries = [
        _entry(folder, os.path.join(parent, name).removeprefix(f"{folder}/"))
        for parent, _, names in os.walk(folder)
        if not parent.endswith("__pycache__")  # Python may write these again
        for name in names
    ]
    with replacing(folder / _MANIFEST) as manifest:
        manifest.writelines(f"{entry}\n" for entry in entries)


def _require_whole(toolchain: Toolchain, folder: Path) -> None:
    """A header or a module that has gone would look like the answer's own mistake."""
    for entry in (folder / _MANIFEST).read_text("utf-8", "replace").splitlines():
        name = entry.partition(" ")[2]
        if _entry(folder, name) != entry:
            # Its files are hard links to those in the package cache, which may share the damage.
            raise FatalFault(
                f"the {toolchain.name} toolchain is damaged: {name} is missing or has changed. To "
                f"have it installed again, delete {folder} and {folder.parent.parent / 'packages'}."
            )


def install_fault(toolchain: Toolchain, log: str, room: str, *, full: bool = False) -> FatalFault:
    """`room` says how to make room, should the disk be full."""
    advice = (
        f"The disk is full. {room}"
        if full or disk_is_full(log)
        else "It needs conda-forge, PyPI and npm; behind a proxy, set HTTPS_PROXY and "
        "SSL_CERT_FILE, or name a mirror with --ifevalcode-conda-mirror."
    )
    return FatalFault(f"cannot install the {toolchain.name} toolchain. {advice}\n{log_end(log)}")


def log_end(log: str) -> str:
    return clip("\n".join(log.strip().splitlines()[-8:]), width=400)
