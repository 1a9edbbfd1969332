"""A Python package on this machine has no version to pin, so it is pinned by its content."""

import dataclasses
import functools
import hashlib
import os
import re
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.jobs import Toolchain

_URL = re.compile(r"\bfile:\S+")
_ARCHIVES = (".whl", ".zip", ".tar.gz")
_BUILT = ("build", "dist", "node_modules")
# A run writes these, and the package may be the very project that it runs in.
_REPORTS = (".jsonl", ".html", ".md", ".xml", ".log")


def with_content_hash(toolchain: Toolchain) -> Toolchain:
    """Return the toolchain with a hash that changes whenever a local package in `pip` does."""
    requirements = []
    setup = toolchain.setup
    for requirement in toolchain.pip:
        path = path_in(requirement)
        if path:
            setup += f"\n# {content_hash(Path(path))}"
        if path and not _URL.search(requirement):  # pip runs in another folder
            requirement = path + requirement.removeprefix(_without_extras(requirement))
        requirements.append(requirement)
    return dataclasses.replace(toolchain, pip=tuple(requirements), setup=setup)


def path_in(requirement: str) -> str:
    """Return the absolute path that a requirement names, or "" if it is not a local package."""
    location = _without_extras(requirement)
    url = _URL.search(location)
    if url:
        return urllib.parse.unquote(urllib.parse.urlsplit(url[0]).path)
    if ":" not in location and (re.search(r"^[.~]|/", location) or location.endswith(_ARCHIVES)):
        return os.path.abspath(os.path.expanduser(location))
    return ""


def moved_under(root: Path, requirement: str) -> str:
    """Return a pinned requirement as it is where `root` holds a copy of its absolute path."""
    if _URL.search(requirement):
        return re.sub(r"\bfile:(//[^/]*)?", root.as_uri(), requirement, count=1)
    return f"{root}{requirement}" if path_in(requirement) else requirement


def files_to_build(path: Path) -> list[Path]:
    """List a package's sources, and any README that its metadata may name."""
    if not path.is_dir():
        return [path]
    return [*_sources(path, in_package=False), *path.glob("*.md")]


def _without_extras(requirement: str) -> str:
    return re.sub(r"\[[^/]*\]$", "", requirement)


@functools.cache
def content_hash(path: Path) -> str:
    """Hash a package. Every trial asks, so it is cached; whoever starts a run clears the cache."""
    hashes = []
    try:
        files = _sources(path, in_package=False) if path.is_dir() else [path]
        for file in files:
            name = file.relative_to(path).as_posix()
            hashes.append((name, hashlib.sha256(file.read_bytes()).hexdigest()))
    except OSError as error:
        raise FatalFault(f"cannot read the Python package {path}: {error}") from None
    return digest(hashes)


def _sources(folder: Path, *, in_package: bool) -> Iterator[Path]:
    """Yield a package's files, without what pip, Python and we ourselves leave there."""
    for path in sorted(folder.iterdir()):
        name = path.name
        if name.startswith(".") or name.endswith((".egg-info", "__pycache__")):
            continue
        if path.is_file() and (in_package or path.suffix not in _REPORTS):
            yield path
        elif path.is_dir():
            inside = in_package or (path / "__init__.py").exists()
            if inside or not (name in _BUILT or (path / "pyvenv.cfg").exists()):
                yield from _sources(path, in_package=inside)
