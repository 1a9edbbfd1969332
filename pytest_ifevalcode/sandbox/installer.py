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

    path = f"{folder}/bin:{base}/bin:/usr/bin:/bin"
    if toolchain["is_trusted"]:
        # The toolchain's setup compiles the part that is used, on every core.
        _pip_install(toolchain["pip"], folder, path, "--no-compile")
        _npm_install(toolchain["npm"], folder, path)
        _run_script(toolchain["setup"], folder, path)
        return

    # A sample or a rule named these packages, and no sandbox is around us, so none of their code
    # may run. A wheel can replace any program in the folder, so wheels move in after its last use.
    _run_script(toolchain["setup"], folder, path)
    _npm_install(toolchain["npm"], folder, path, "--git=false", "--script-shell=false")
    if toolchain["pip"]:
        staging = folder / ".staging"
        _pip_install(toolchain["pip"], folder, path, "--only-binary=:all:", f"--root={staging}")
        staged = next(staging.rglob(folder.name), None)
        if staged:  # or conda had brought them all
            shutil.copytree(staged, folder, dirs_exist_ok=True)
            shutil.rmtree(staging)
        _run_script(toolchain["relocation"], folder, f"{base}/bin:/usr/bin:/bin")


def _pip_install(packages: list[str], folder: Path, path: str, *options: str) -> None:
    pip = ["python", "-I", "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    if not (folder / "bin/python").exists():
        pip += ["--target", "site"]
    if packages:
        _run_as_the_user([*pip, *options, "--", *packages], folder, path)


def _npm_install(packages: list[str], folder: Path, path: str, *options: str) -> None:
    npm = ["node", "bin/npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit"]
    if packages:
        _run_as_the_user([*npm, *options, *packages], folder, path)


def _run_as_the_user(command: list[str], folder: Path, path: str) -> None:
    """pip and npm keep the user's settings for their registries."""
    environment = os.environ | {"PATH": path}
    environment.pop("PYTHONPATH", None)
    subprocess.run(command, cwd=folder, env=environment, check=True)


def _run_script(script: str, folder: Path, path: str) -> None:
    """Compilers get none of the user's settings."""
    environment = {"PATH": path, "HOME": str(folder), "LANG": "C.UTF-8"}
    if script:
        subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True)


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
