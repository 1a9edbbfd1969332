"""The archives in a task's folder. The same files always give the same bytes.

Files travel in archives since a plain copy would lose modes and links, and since the git repository
that holds a team's tasks would obey a `.gitignore` among them.
"""

import functools
import importlib.metadata
import io
import os
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from ... import __version__
from ...core.jobs import Toolchain
from ...core.judge import grammar_versions
from ...core.objects import Objects
from ...core.snapshots import Snapshot
from ...sandbox.toolchains import MOUNT

_PACKAGE = Path(__file__).parent.parent.parent
_JUDGES_FOLDERS = ("core", "data", "export", "languages", "repos", "sandbox")
_JUDGES_LIBRARIES = (
    "cachetools",
    "certifi",
    "msgspec",
    "packaging",
    "platformdirs",
    "pyyaml",
    "tree-sitter",
)
# A file date that is older than any build, and not too old for a wheel.
_YEAR_2000 = 946_684_800
_MAIN = """\
import sys

sys.path.append({site!r})

from pytest_ifevalcode.export.harbor.judge import main

sys.exit(main(*sys.argv))
"""
_METADATA = f"""\
Metadata-Version: 2.4
Name: pytest-ifevalcode
Version: {__version__}
License-Expression: Apache-2.0
"""


def write_files(path: Path, snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """Write these files of the snapshot as a tar file, and return the paths that it lacks."""
    lacking = []
    objects = Objects()
    with tarfile.open(path, "x") as archive:
        for name in paths:
            entry = snapshot.entries.get(name)
            if entry is None:
                lacking.append(name)
                continue
            content = objects.get(entry.content)
            member = tarfile.TarInfo(name)
            member.mtime = _YEAR_2000
            member.mode = 0o644 if entry.kind == "file" else 0o755
            if entry.kind == "link":
                member.type = tarfile.SYMTYPE
                member.linkname = os.fsdecode(content)
            else:
                member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return lacking


@functools.cache
def judges_toolchain() -> Toolchain:
    """Return the libraries that the judge imports, at the versions that this machine has."""
    names = {*_JUDGES_LIBRARIES, *grammar_versions()}
    pins = [f"{name}=={importlib.metadata.version(name)}" for name in sorted(names)]
    return Toolchain("judge", pip=tuple(pins))


@functools.cache
def judge_program() -> bytes:
    """Return our judge as one Python program, so that a task needs nothing else of ours."""
    site = f"{MOUNT}/{judges_toolchain().folder}/site"
    files = {
        "__main__.py": _MAIN.format(site=site).encode(),
        f"pytest_ifevalcode-{__version__}.dist-info/METADATA": _METADATA.encode(),
    }
    sources = [_PACKAGE / "__init__.py"]
    for folder in _JUDGES_FOLDERS:
        sources += sorted((_PACKAGE / folder).rglob("*"))
    for source in sources:
        if source.is_file() and "__pycache__" not in source.parts:
            files[source.relative_to(_PACKAGE.parent).as_posix()] = source.read_bytes()
    program = io.BytesIO()
    with zipfile.ZipFile(program, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return program.getvalue()
