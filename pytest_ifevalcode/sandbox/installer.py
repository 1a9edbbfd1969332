"""Installs one toolchain, described on stdin, under the folder that is named as the argument.

It runs as a program of its own, on the host or in a Docker build, and needs only py-rattler.
"""

from __future__ import annotations

import asyncio
import datetime
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

# Holds the packages that the pinned ones depend on, too.
NOTHING_NEWER_THAN = datetime.datetime(2026, 12, 25, tzinfo=datetime.timezone.utc)  # noqa: UP017


async def _install_conda(specs: list[str], channel: str, folder: Path, seen_as: str) -> None:
    import rattler

    subdir = str(rattler.Subdir.current())
    records = await rattler.solve(
        [channel],
        [spec.format(platform=subdir) for spec in specs],
        virtual_packages=rattler.VirtualPackage.detect(),
        exclude_newer=NOTHING_NEWER_THAN,
        timestamp_policy="allow-missing",
    )
    # Inside the folder, so that an interrupted install leaves nothing elsewhere.
    packages = folder / ".packages"
    await rattler.install(
        records, folder, cache_dir=packages, show_progress=False, alternative_target_prefix=seen_as
    )
    shutil.rmtree(packages, ignore_errors=True)


def install(toolchain: dict[str, Any], home: Path) -> None:
    os.umask(0o022)  # jobs may run as another user
    folder = home / toolchain["folder"]
    base = home / toolchain["base"]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    seen_as = f"{toolchain['mount']}/{folder.name}"
    if toolchain["conda"]:
        asyncio.run(_install_conda(toolchain["conda"], toolchain["channel"], folder, seen_as))
    for name, text in toolchain["files"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

    # pip and npm keep the user's settings for their registries; compilers get none.
    path = {"PATH": f"{folder}/bin:{base}/bin:/usr/bin:/bin"}
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | path
    if toolchain["pip"]:
        has_python = (folder / "bin/python").exists()
        pip = ["python", "-I", "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
        target = [] if has_python else ["--target", "site"]
        # The toolchain's setup compiles the part that is used, on every core.
        command = [*pip, *target, "--no-compile", "--", *toolchain["pip"]]
        subprocess.run(command, cwd=folder, env=inherited, check=True)
    if toolchain["npm"]:
        npm = ["node", "bin/npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit"]
        subprocess.run([*npm, *toolchain["npm"]], cwd=folder, env=inherited, check=True)
    if toolchain["setup"]:
        clean = path | {"HOME": str(folder), "LANG": "C.UTF-8"}
        subprocess.run(["bash", "-ec", toolchain["setup"]], cwd=folder, env=clean, check=True)


def _exit_with_caller(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    described = json.loads(sys.stdin.readline())
    if stat.S_ISFIFO(os.fstat(0).st_mode):  # in a Docker build it is a file
        threading.Thread(target=_exit_with_caller, args=[os.dup(0)], daemon=True).start()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    trouble = ""
    try:
        install(described, Path(sys.argv[1]))
    except subprocess.CalledProcessError as error:
        trouble = f"{error.cmd[0]} ended with status {error.returncode}"
    except Exception as error:
        trouble = f"{type(error).__name__}: {error}"
    print(trouble, flush=True)
    # rattler's threads can crash a Python that shuts down in order (pyo3-async-runtimes, #40).
    os._exit(bool(trouble))
