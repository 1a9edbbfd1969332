"""The list of an installed toolchain's files: it shows damage, last use, and twins to share."""

import contextlib
import filecmp
import os
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import FatalFault
from ..data.storage import replacing

MANIFEST = ".installed"
"""The size and name of each file. It is written last, so it also marks a finished install."""
_LEAST_DIGITS_TO_SHARE = 6


def _entry(folder: Path, name: str) -> str | None:
    try:
        return f"{os.lstat(f'{folder}/{name}').st_size} {name}"
    except OSError:
        return None


def _entries(folder: Path) -> list[str]:
    try:
        return (folder / MANIFEST).read_text("utf-8", "replace").splitlines()
    except OSError:
        return []


def write_manifest(folder: Path) -> None:
    """Mark a toolchain as installed, and hard-link its large files to others' equal ones."""
    entries = []
    for parent, _, names in os.walk(folder):
        if parent.endswith("__pycache__"):  # Python may write these again
            continue
        for name in names:
            path = os.path.join(parent, name).removeprefix(f"{folder}/")
            entries.append(str(_entry(folder, path)))
    for ours, theirs in _twins(folder, entries):
        with contextlib.suppress(OSError):  # not every file system has hard links
            if ours.lstat().st_mode == theirs.lstat().st_mode and filecmp.cmp(ours, theirs, False):
                link = folder / ".link"
                link.hardlink_to(theirs)
                link.replace(ours)
    with replacing(folder / MANIFEST) as manifest:
        manifest.writelines(f"{entry}\n" for entry in entries)


def _twins(folder: Path, entries: list[str]) -> Iterator[tuple[Path, Path]]:
    """Yield large files with the name and size of another toolchain's, as its C++ library."""
    large = {entry for entry in entries if entry.find(" ") >= _LEAST_DIGITS_TO_SHARE}
    large -= {entry for entry in large if entry.endswith(".py")}  # its bytecode holds its date
    for other in sorted(folder.parent.iterdir()):
        shared = large.intersection(_entries(other))
        large -= shared
        for entry in shared:
            name = entry.partition(" ")[2]
            yield folder / name, other / name


def is_whole(name: str, folder: Path) -> bool:
    """Tell whether a toolchain is installed. Damage raises, or an answer would get the blame."""
    if not os.path.exists(folder / MANIFEST):
        return False
    for entry in _entries(folder):
        file = entry.partition(" ")[2]
        if _entry(folder, file) != entry:
            raise FatalFault(
                f"the {name} toolchain is damaged: {file} is missing or has changed. To have it "
                f"installed again, delete {folder}."
            )
    with contextlib.suppress(OSError):  # the cache may be read-only
        os.utime(folder / MANIFEST)
    return True
