"""`ifevalcode cache`: what the machine's cache holds, and removing what is no longer used."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import filelock

from ..core.errors import InputError
from ..core.text import plural
from ..reports.page import Page
from ..sandbox.inside.copies import remove
from ..sandbox.manifests import MANIFEST
from ..sandbox.toolchains import environment_home, toolchain_home
from .invocation import OK, Invocation, terminal

_DAY = 86400
# A run makes these again as it needs them.
_REMADE = {"snapshots": "repositories' files", "expectations": "references' results"}


class _Entry(NamedTuple):
    name: str
    paths: Sequence[Path]
    """What marks it as finished comes first, so that it is never taken for whole when it is not."""
    used: float
    lock: Path | None = None


def cache(invocation: Invocation) -> int:
    days, home = invocation.arguments.days, toolchain_home().parent
    if days < 0:
        raise InputError("--days: it must be 0 or more")
    page, before = Page(**terminal()), _size([home])
    since = time.time() - days * _DAY
    if invocation.arguments.prune:
        removed = sum(_remove(each) for each in list(_entries(home)) if each.used < since)
        page.say(f"Removed {removed:,} unused, which frees {_shown(before - _size([home]))}.")
    entries = list(_entries(home))
    page.say(f"{home}: {_shown(_size([home]) if invocation.arguments.prune else before)}", "bold")
    if entries:
        rows = [[each.name, _shown(_size(each.paths)), _age(each.used)] for each in entries]
        page.table([["", "size", "last used"], *rows])
    if not invocation.arguments.prune and (old := sum(each.used < since for each in entries)):
        page.say(f"Unused for {plural(days, 'day')}: {old:,}. To remove them, add --prune.")
    folder = invocation.settings.cache_dir
    if folder.is_dir():
        page.say(f"{folder}: {_shown(_size([folder]))} of replies and verdicts, which are kept")
    print(page)
    return OK


def _entries(home: Path) -> Iterator[_Entry]:
    for folder in sorted(toolchain_home().glob("*/")):
        if folder.is_dir():
            mark, lock = folder / MANIFEST, Path(f"{folder}.lock")
            yield _Entry(f"toolchain {folder.name}", [mark, folder], _changed(mark), lock)
    built = environment_home()
    for name in sorted({each.name.partition(".")[0] for each in built.glob("*-*")}):
        paths = [built / f"{name}{end}" for end in (".json", ".failed", "")]
        lock = built / f"{name.partition('-')[0]}.lock"
        yield _Entry(f"environment {name}", paths, _changed(paths[0]), lock)
    for file in sorted((home / "data").glob("*")):
        yield _Entry(f"data set {file.name}", [file], max(_changed(file), file.stat().st_atime))
    for folder, name in ((home / each, _REMADE[each]) for each in _REMADE):
        if folder.is_dir():
            yield _Entry(
                name, [folder], max(_changed(each) for each in (folder, *folder.iterdir()))
            )
    if (home / "packages").is_dir():
        yield _Entry("packages, which an earlier release kept", [home / "packages"], 0)


def _remove(entry: _Entry) -> bool:
    """Not while it is being made."""
    try:
        with filelock.FileLock(entry.lock, timeout=0) if entry.lock else contextlib.nullcontext():
            for path in entry.paths:
                remove(str(path))
    except filelock.Timeout:
        return False
    return not any(path.exists() for path in entry.paths)


def _changed(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0


def _size(paths: Iterable[Path]) -> int:
    """A file that has several names counts once."""
    blocks = {}
    pending = [*map(str, paths)]
    while pending:
        with contextlib.suppress(OSError):
            found = os.lstat(path := pending.pop())
            blocks[found.st_ino] = found.st_blocks
            if stat.S_ISDIR(found.st_mode):
                pending += [f"{path}/{name}" for name in os.listdir(path)]
    return 512 * sum(blocks.values())


def _shown(size: int) -> str:
    return f"{max(size, 0) / 1e6:,.0f} MB"


def _age(moment: float) -> str:
    days = int((time.time() - moment) // _DAY)
    return "never" if not moment else f"{plural(days, 'day')} ago" if days > 0 else "today"
