"""Takes a Python package that is a path on the controller to a worker, to be installed there."""

import functools
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from ...core.errors import FatalFault
from ...core.jobs import Toolchain
from ...core.objects import Objects
from ...core.snapshots import Snapshot
from ..local_packages import files_to_build, moved_under, path_in


@functools.cache
def bundle_of(toolchain: Toolchain) -> Snapshot:
    """In the controller, gather the files of the toolchain's local packages, if it has any."""
    files = {}
    for requirement in toolchain.pip:
        path = path_in(requirement)
        if not path:
            continue
        try:
            for file in files_to_build(Path(path)):
                files[file.as_posix().lstrip("/")] = file.read_bytes()
        except OSError as error:
            raise FatalFault(f"cannot read the Python package {path}: {error}") from None
    return Snapshot().with_files(files)


def with_bundle(toolchain: Toolchain, bundle: Snapshot) -> Toolchain:
    """On a worker, write the files down, and return a toolchain that installs those."""
    root = Path(Objects().folder, "packages", toolchain.folder)
    root.parent.mkdir(parents=True, exist_ok=True)
    if not root.exists():
        with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
            draft = Path(scratch, "draft")
            for path in bundle.paths:
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_bytes(bundle.read(path) or b"")
            try:
                os.rename(draft, root)
            except OSError:
                if not root.exists():  # or else another job has been quicker
                    raise
    return replace(toolchain, pip=tuple(moved_under(root, spec) for spec in toolchain.pip))
