"""Starts a setup with the packages that an earlier setup of its repository downloaded."""

import glob
import os
import subprocess

# Only what came from a registry. What was built may hold a later commit's code.
_CACHES = (
    ".npm/_cacache",
    ".cache/pip/http*",
    ".cache/uv/simple-*",
    ".cache/uv/wheels-*",
    ".cache/uv/archive-*",
    ".cache/pypoetry/artifacts",
    ".cache/yarn",
    ".yarn/berry/cache",
    ".local/share/pnpm/store",
    ".bun/install/cache",
    "go/pkg/mod/cache/download",
    ".cargo/registry/cache",
    ".cargo/registry/index",
    ".gradle/caches/modules-2",
)


def copy_downloads(earlier: str, home: str) -> bool:
    """Return whether there were any. They are copied, as a setup may write over its own."""
    folders = []
    for pattern in _CACHES:
        for path in glob.glob(f"{glob.escape(earlier)}/{pattern}"):
            if os.path.realpath(path) == path:  # a link could lead to another build
                folders.append(os.path.relpath(path, earlier))
    if folders:
        # Whatever fails to be copied is downloaded again.
        command = ["cp", "-a", "--reflink=auto", "--parents", "--", *folders, home]
        subprocess.run(command, cwd=earlier, capture_output=True)
    return bool(folders)
