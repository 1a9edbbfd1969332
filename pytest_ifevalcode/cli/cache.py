"""`ifevalcode cache`: what the machine's cache holds, and removing what is no longer used."""

import contextlib
import os
import stat
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import filelock

from ..config.settings import Settings
from ..core.errors import ExitStatus
from ..core.text import plural
from ..reports.page import Page
from ..sandbox.file_lists import FILE_LIST
from ..sandbox.inside.copies import remove
from ..sandbox.toolchains import environment_home, toolchain_home
from .options import with_settings
from .terminal import terminal

_SECONDS_IN_A_DAY = 86400
# A run fills these folders again as it needs them.
_REMADE_FOLDERS = {"snapshots": "repositories' files", "expectations": "references' results"}


class _Removable(NamedTuple):
    name: str
    paths: Sequence[Path]
    """What marks it as finished comes first, so that a half-removed one is not taken for whole."""
    last_used: float
    lock: Path | None = None


@click.command()
@click.option("--prune", is_flag=True, help="remove what has not been used")
@click.option(
    "--days", type=click.IntRange(min=0), default=30, metavar="N", help="for how long; default: 30"
)
@with_settings("cache_dir")
def cache(settings: Settings, prune: bool, days: int) -> int:
    """Show what the cache holds, or remove the unused."""
    page = Page(**terminal())
    home = toolchain_home().parent
    size = _size([home])
    since = time.time() - days * _SECONDS_IN_A_DAY
    unused = [entry for entry in _entries(home) if entry.last_used < since]
    if prune:
        removed = sum(_remove(entry) for entry in unused)
        size_before = size
        size = _size([home])
        page.say(f"Removed {removed:,} unused, which frees {_megabytes(size_before - size)}.")

    page.say(f"{home}: {_megabytes(size)}", "bold")
    rows = []
    for entry in _entries(home):
        rows.append([entry.name, _megabytes(_size(entry.paths)), _age(entry.last_used)])
    if rows:
        page.table([["", "size", "last used"], *rows])
    if unused and not prune:
        page.say(f"Unused for {plural(days, 'day')}: {len(unused):,}. To remove them, add --prune.")
    folder = settings.cache.folder
    if folder.is_dir():
        page.say(f"{folder}: {_megabytes(_size([folder]))} of replies and verdicts, which are kept")
    print(page)
    return ExitStatus.OK


def _entries(home: Path) -> list[_Removable]:
    entries = []
    for folder in sorted(toolchain_home().glob("*/")):
        if folder.is_dir():
            mark = folder / FILE_LIST
            lock = Path(f"{folder}.lock")
            entries.append(
                _Removable(f"toolchain {folder.name}", [mark, folder], _mtime(mark), lock)
            )

    builds = environment_home()
    for name in sorted({path.name.partition(".")[0] for path in builds.glob("*-*")}):
        mark = builds / f"{name}.json"
        paths = [mark, builds / f"{name}.failed", builds / name]
        lock = builds / f"{name.partition('-')[0]}.lock"
        entries.append(_Removable(f"environment {name}", paths, _mtime(mark), lock))

    for file in sorted((home / "data").glob("*")):
        last_used = max(_mtime(file), file.stat().st_atime)
        entries.append(_Removable(f"data set {file.name}", [file], last_used))

    for folder_name, name in _REMADE_FOLDERS.items():
        folder = home / folder_name
        if folder.is_dir():
            last_used = max(_mtime(path) for path in (folder, *folder.iterdir()))
            entries.append(_Removable(name, [folder], last_used))
    return entries


def _remove(entry: _Removable) -> bool:
    """Remove an entry of the cache, unless another process is still making it."""
    try:
        with filelock.FileLock(entry.lock, timeout=0) if entry.lock else contextlib.nullcontext():
            for path in entry.paths:
                remove(str(path))
    except filelock.Timeout:
        return False
    return not any(path.exists() for path in entry.paths)


def _mtime(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0


def _size(paths: Iterable[Path]) -> int:
    """Measure the disk space in bytes. A file that has several names counts once."""
    blocks_by_inode = {}
    pending = [str(path) for path in paths]
    while pending:
        path = pending.pop()
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            blocks_by_inode[status.st_ino] = status.st_blocks
            if stat.S_ISDIR(status.st_mode):
                pending += [f"{path}/{name}" for name in os.listdir(path)]
    return 512 * sum(blocks_by_inode.values())


def _megabytes(size: int) -> str:
    return f"{max(size, 0) / 1e6:,.0f} MB"


def _age(moment: float) -> str:
    if not moment:
        return "never"
    days = int((time.time() - moment) // _SECONDS_IN_A_DAY)
    return f"{plural(days, 'day')} ago" if days > 0 else "today"
