"""The list of an installed toolchain's files. It shows damage, last use, and files to share."""

import contextlib
import filecmp
import os
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import FatalFault
from ..data.storage import write_atomically

FILE_LIST = ".installed"
"""The size and name of each file. It is written last, so it also marks a finished install."""
_LEAST_BYTES_TO_SHARE = 100_000


def _entry(folder: Path, name: str) -> str | None:
    try:
        return f"{os.lstat(f'{folder}/{name}').st_size} {name}"
    except OSError:
        return None


def _entries(folder: Path) -> list[str]:
    try:
        return (folder / FILE_LIST).read_text("utf-8", "replace").splitlines()
    except OSError:
        return []


def write_file_list(folder: Path) -> None:
    """Mark a toolchain as installed, and hard-link its large files to others' equal ones."""
    entries = []
    for parent, _, names in os.walk(folder):
        if parent.endswith("__pycache__"):  # Python may write these again
            continue
        for name in names:
            path = os.path.join(parent, name).removeprefix(f"{folder}/")
            entries.append(str(_entry(folder, path)))
    for ours, theirs in _likely_duplicates(folder, entries):
        with contextlib.suppress(OSError):  # not every file system has hard links
            same_mode = ours.lstat().st_mode == theirs.lstat().st_mode
            if same_mode and filecmp.cmp(ours, theirs, shallow=False):
                link = folder / ".link"
                link.hardlink_to(theirs)
                link.replace(ours)
    with write_atomically(folder / FILE_LIST) as file_list:
        file_list.writelines(f"{entry}\n" for entry in entries)


def _likely_duplicates(folder: Path, entries: list[str]) -> Iterator[tuple[Path, Path]]:
    """Yield large files with the name and size of another toolchain's, as its C++ library."""
    large = set()
    for entry in entries:
        size, _, name = entry.partition(" ")
        # A Python file is left alone, since its bytecode holds its date.
        if name and int(size) >= _LEAST_BYTES_TO_SHARE and not name.endswith(".py"):
            large.add(entry)
    for sibling in sorted(folder.parent.iterdir()):
        shared = large.intersection(_entries(sibling))
        large -= shared
        for entry in shared:
            name = entry.partition(" ")[2]
            # A link in a sample's `tools` could lead to a file that is still open to change.
            if (sibling / name).resolve() == sibling.resolve() / name:
                yield folder / name, sibling / name


def is_whole(name: str, folder: Path) -> bool:
    """Tell whether a toolchain is installed. Damage raises, or an answer would get the blame."""
    if not os.path.exists(folder / FILE_LIST):
        return False
    for entry in _entries(folder):
        file = entry.partition(" ")[2]
        if _entry(folder, file) != entry:
            raise FatalFault(
                f"the {name} toolchain is damaged: {file} is missing or has changed. To have it "
                f"installed again, delete {folder}."
            )
    with contextlib.suppress(OSError):  # the cache may be read-only
        os.utime(folder / FILE_LIST)
    return True
