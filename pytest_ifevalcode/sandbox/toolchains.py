"""The base toolchain, which every sandbox is made of, and installing on this machine."""

import contextlib
import dataclasses
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from ..core.errors import FatalFault
from ..core.jobs import Toolchain
from ..core.text import clip
from .advice import disk_is_full
from .file_lists import FILE_LIST, is_whole, write_file_list

Notify = Callable[[str], None]
# Describes to installer.py the sandbox for the programs of a toolchain that is not trusted.
Confine = Callable[[Toolchain], dict[str, Any]]

# Where the toolchains are, as seen from inside a sandbox.
MOUNT = "/opt/ifevalcode"
# The name of every toolchain that is made of a sample's or a rule's `tools`.
TOOLS = "tools"
_AT_ONCE = 6
_LEAST_FREE_BYTES = 16 * 2**20
_HOW_TO_MAKE_ROOM = "Free some space, or set XDG_CACHE_HOME to a folder on another disk."
# A script names its Python by a full path, and each sandbox has the folder in another place.
RELOCATE_SCRIPTS = r"""
    for script in $(find bin -maxdepth 1 -type f -size -8k); do
        if head -n 3 "$script" | grep -qI "/${PWD##*/}/bin/python" && ! grep -q __future__ "$script"
        then
            sed -i -e "1,3{/^'''exec'/d;/^' '''/d}" -e '1c#!/bin/sh\
"exec" "${0%/*}/python" "$0" "$@"' "$script"
        fi
    done
"""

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
        rm -rf bin/vim* share/{vim,man,doc,info,locale} man sysroot/usr/{include,share}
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


def installer_input(toolchain: Toolchain, mirror: str, confine: Confine | None = None) -> str:
    described = dataclasses.asdict(toolchain)
    described |= {"folder": toolchain.folder, "base": BASE.folder, "mount": MOUNT}
    described["channel"] = mirror or "conda-forge"
    described["is_trusted"] = toolchain.name != TOOLS
    described["relocation"] = RELOCATE_SCRIPTS
    described["file_list"] = FILE_LIST
    described["sandbox"] = None
    if confine and not described["is_trusted"]:
        described["sandbox"] = confine(toolchain)
    return json.dumps(described)


def install(
    toolchains: Iterable[Toolchain],
    notify: Notify,
    mirror: str = "",
    confine: Confine | None = None,
) -> None:
    """Install what is missing. It is safe from many processes at once, and after an interrupt."""
    if sys.platform != "linux":
        raise FatalFault(
            f"the toolchains run on Linux, and this is {platform.system()}: use Docker"
        )
    home = toolchain_home()
    missing = []
    for toolchain in dict.fromkeys(toolchains):
        if not is_whole(toolchain.name, home / toolchain.folder):
            missing.append(toolchain)
    # The base comes first, since the others are built with its programs.
    base = [toolchain for toolchain in missing if toolchain == BASE]
    non_base = [toolchain for toolchain in missing if toolchain != BASE]
    for group in (base, non_base):
        try:
            if group:
                _install_together(group, home, notify, mirror, confine)
        except OSError as error:
            if disk_is_full(str(error)):
                raise install_fault(group[0], str(error), _HOW_TO_MAKE_ROOM) from None
            raise FatalFault(
                f"cannot install the {group[0].name} toolchain: {error}. "
                "Set XDG_CACHE_HOME to a folder that you can write to."
            ) from None


def _install_together(
    group: list[Toolchain], home: Path, notify: Notify, mirror: str, confine: Confine | None
) -> None:
    import filelock

    home.mkdir(parents=True, exist_ok=True)
    home.chmod(0o755)
    with contextlib.ExitStack() as stack:
        # The locks are taken in one order, or two processes could deadlock.
        for folder in sorted(toolchain.folder for toolchain in group):
            stack.enter_context(filelock.FileLock(home / f"{folder}.lock"))
        missing = [toolchain for toolchain in group if not _is_installed(toolchain, home)]
        if missing:
            noun = "toolchains" if len(missing) > 1 else "toolchain"
            notify(f"installing the {_names(missing)} {noun} (first use only)")
        running: dict[Toolchain, _Installer] = {}
        unfinished = list(missing)
        while unfinished:
            for toolchain in unfinished[:_AT_ONCE]:
                if toolchain not in running:
                    described = installer_input(toolchain, mirror, confine)
                    running[toolchain] = stack.enter_context(_Installer(toolchain, home, described))
            time.sleep(0.05)
            finished = [toolchain for toolchain in running if running[toolchain].has_succeeded()]
            for toolchain in finished:
                write_file_list(home / toolchain.folder)
                del running[toolchain]
                unfinished.remove(toolchain)
                if unfinished:
                    done = len(missing) - len(unfinished)
                    notify(f"{done} of {len(missing)} installed; waiting for {_names(unfinished)}")


def _is_installed(toolchain: Toolchain, home: Path) -> bool:
    return (home / toolchain.folder / FILE_LIST).exists()


def label_of(toolchain: Toolchain) -> str:
    """Name a toolchain in a message. All of a team's have one name, so their packages are used."""
    if toolchain.name != TOOLS:
        return toolchain.name
    specs = [*toolchain.pip, *toolchain.npm] or toolchain.conda
    packages = [re.split(r"(?<=.)[^\w./-]", spec)[0] for spec in specs if spec != "pip"]
    return "+".join(packages) or TOOLS


def _names(toolchains: Iterable[Toolchain]) -> str:
    return ", ".join(label_of(toolchain) for toolchain in toolchains)


class _Installer(subprocess.Popen[str]):
    """Runs installer.py, which ends when its input closes, so it cannot outlive our lock."""

    def __init__(self, toolchain: Toolchain, home: Path, described: str) -> None:
        self._toolchain = toolchain
        self._home = home
        self._log = open(os.memfd_create("log"), encoding="utf-8", errors="replace")  # noqa: SIM115
        super().__init__(
            [sys.executable, "-P", "-c", installer_source(), str(home)],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )
        print(described, file=self.stdin, flush=True)

    def has_succeeded(self) -> bool:
        """Return False while the installer runs, and raise if it has failed."""
        status = self.poll()
        if status:
            self._log.seek(0)
            killed = f"the installer was killed by signal {-status}" if status < 0 else ""
            # rattler does not always pass on the cause.
            full = shutil.disk_usage(self._home).free < _LEAST_FREE_BYTES
            log = self._log.read() + killed
            raise install_fault(self._toolchain, log, _HOW_TO_MAKE_ROOM, full=full)
        return status == 0

    def __exit__(self, *exception: Any) -> None:
        with self._log:
            super().__exit__(*exception)


def install_fault(toolchain: Toolchain, log: str, room: str, *, full: bool = False) -> FatalFault:
    """Explain a failed install. `room` says how to make room, should the disk be full."""
    if full or disk_is_full(log):
        advice = f"The disk is full. {room}"
    else:
        advice = (
            "It needs conda-forge, PyPI and npm; behind a proxy, set HTTPS_PROXY and "
            "SSL_CERT_FILE, or name mirrors with --ifevalcode-conda-mirror, PIP_INDEX_URL and "
            "NPM_CONFIG_REGISTRY."
        )
    return FatalFault(f"cannot install the {toolchain.name} toolchain. {advice}\n{log_end(log)}")


def log_end(log: str) -> str:
    return clip("\n".join(log.strip().splitlines()[-8:]), width=400)
