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
# None is staged if conda has brought them all.
_MOVE_WHEELS_IN = """
    mkdir -p .staging
    staged=$(find .staging -name "${PWD##*/}" -print -quit)
    [ -z "$staged" ] || cp -a --remove-destination --keep-directory-symlink "$staged/." .
    rm -rf .staging
"""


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
        records,
        folder,
        cache_dir=packages,
        execute_link_scripts=False,
        show_progress=False,
        alternative_target_prefix=seen_as,
    )
    shutil.rmtree(packages, ignore_errors=True)


class _Steps:
    """Runs the programs of an install, with no sandbox of its own around them."""

    def __init__(self, folder: Path, base: Path) -> None:
        self.on_disk = folder
        self.base_path = f"{base}/bin:/usr/bin:/bin"
        self.path = f"{folder}/bin:{self.base_path}"
        self._folder = folder

    def pip_install(self, packages: list[str], *options: str) -> None:
        pip = ["python", "-I", "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
        if not (self.on_disk / "bin/python").exists():
            pip += ["--target", "site"]
        if packages:
            self._run_online([*pip, *options, "--", *packages])

    def npm_install(self, packages: list[str], *options: str) -> None:
        npm = ["node", "bin/npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit"]
        if packages:
            self._run_online([*npm, *options, *packages])

    def run_script(self, script: str, path: str) -> None:
        """Compilers get none of the user's settings."""
        environment = {"PATH": path, "HOME": str(self._folder), "LANG": "C.UTF-8"}
        if script:
            self._run_offline(["bash", "-ec", script], environment)

    def _run_offline(self, command: list[str], environment: dict[str, str]) -> None:
        subprocess.run(command, cwd=self._folder, env=environment, check=True)

    def _run_online(self, command: list[str]) -> None:
        """pip and npm keep the user's settings for their registries."""
        environment = os.environ | {"PATH": self.path}
        environment.pop("PYTHONPATH", None)
        subprocess.run(command, cwd=self._folder, env=environment, check=True)


class _StepsInBubblewrap(_Steps):
    """Runs them in bubblewrap, where they can write only to `draft/folder` and `draft/tmp`."""

    def __init__(self, toolchain: dict[str, Any], draft: Path) -> None:
        mount = Path(toolchain["mount"])
        super().__init__(mount / toolchain["folder"], mount / toolchain["base"])
        self.on_disk = draft / "folder"
        self._temporary = draft / "tmp"
        self._sandbox = toolchain["sandbox"]
        self.on_disk.mkdir()
        self._temporary.mkdir()
        self._temporary.chmod(0o1777)
        (self._temporary / "certificates.pem").write_text(self._sandbox["certificates"])

    def _run_offline(self, command: list[str], environment: dict[str, str]) -> None:
        self._run(command, environment, [], "--unshare-net")

    def _run_online(self, command: list[str]) -> None:
        environment = {"PATH": self.path, "HOME": "/tmp", "LANG": "C.UTF-8"}
        for name, value in self._sandbox["environment"].items():
            environment.setdefault(name, value.replace("@{certificates}", "/tmp/certificates.pem"))
        self._run(command, environment, self._sandbox["ports"])

    def _run(
        self, command: list[str], environment: dict[str, str], ports: list[int], *options: str
    ) -> None:
        folder = str(self._folder)
        bubblewrap = [*self._sandbox["bubblewrap"], *options]
        bubblewrap += ["--bind", str(self.on_disk), folder, "--bind", str(self._temporary), "/tmp"]
        bubblewrap += self._sandbox["program"]
        step = {"command": command, "folder": folder, "environment": environment, "ports": ports}
        step["secrets"] = self._sandbox["secrets"]
        lines = f"{json.dumps(self._sandbox['modules'])}\n{json.dumps(step)}\n"
        status = subprocess.run(bubblewrap, input=lines.encode(), cwd="/", env={}).returncode
        if status:
            raise subprocess.CalledProcessError(status, command)


def install(toolchain: dict[str, Any], home: Path) -> None:
    os.umask(0o022)  # jobs may run as another user
    folder = home / toolchain["folder"]
    base = home / toolchain["base"]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if toolchain["sandbox"]:
        _install_in_bubblewrap(toolchain, folder, base)
        return
    _unpack(toolchain, folder)
    if toolchain["is_trusted"]:
        _finish_trusted(toolchain, _Steps(folder, base))
    else:
        _finish_untrusted(toolchain, _Steps(folder, base))


def _install_in_bubblewrap(toolchain: dict[str, Any], folder: Path, base: Path) -> None:
    # Until it is finished, nobody else can enter it, or take it for an installed toolchain.
    draft = folder / ".draft"
    draft.mkdir(0o700)
    try:
        steps = _StepsInBubblewrap(toolchain, draft)
        _unpack(toolchain, steps.on_disk)
        # With -R, these two programs follow no link.
        if os.geteuid() == 0:
            subprocess.run([base / "bin/chown", "-R", "65534:65534", steps.on_disk], check=True)
        _finish_untrusted(toolchain, steps)
        if os.geteuid() == 0:
            subprocess.run([base / "bin/chown", "-R", "0:0", steps.on_disk], check=True)
        subprocess.run([base / "bin/chmod", "-R", "u+rwX,go-w,a-s", steps.on_disk], check=True)
        for path in steps.on_disk.iterdir():
            if path.name != toolchain["file_list"]:
                path.rename(folder / path.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _unpack(toolchain: dict[str, Any], folder: Path) -> None:
    seen_as = f"{toolchain['mount']}/{toolchain['folder']}"
    if toolchain["conda"]:
        asyncio.run(_install_conda(toolchain["conda"], toolchain["channel"], folder, seen_as))


def _finish_trusted(toolchain: dict[str, Any], steps: _Steps) -> None:
    for name, text in toolchain["files"]:
        (steps.on_disk / name).parent.mkdir(parents=True, exist_ok=True)
        (steps.on_disk / name).write_text(text, encoding="utf-8")
    # The toolchain's setup compiles the part that is used, on every core.
    steps.pip_install(toolchain["pip"], "--no-compile")
    steps.npm_install(toolchain["npm"])
    steps.run_script(toolchain["setup"], steps.path)


def _finish_untrusted(toolchain: dict[str, Any], steps: _Steps) -> None:
    """Run no code of PyPI's or npm's, as in a Docker build it could change the other toolchains."""
    steps.run_script(toolchain["setup"], steps.path)
    steps.npm_install(toolchain["npm"], "--git=false", "--script-shell=false")
    if toolchain["pip"]:
        # A wheel can replace any program in the folder, so wheels move in after its last use.
        steps.pip_install(toolchain["pip"], "--only-binary=:all:", "--root=.staging")
        steps.run_script(_MOVE_WHEELS_IN + toolchain["relocation"], steps.base_path)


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
