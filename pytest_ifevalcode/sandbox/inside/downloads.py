"""Starts a setup with the packages that an earlier setup of its repository downloaded."""

import glob
import os
import subprocess

# Only what came from a registry. What was built may hold a later commit's code.
_CACHES = (
    ".npm/_cacache",
    ".cache/pip/http*",
    ".cache/uv/simple-*",
    ".cache/uv/wheels-*/pypi",
    ".cache/uv/wheels-*/index",
    ".cache/pypoetry/artifacts",
    ".cache/yarn/v*/npm-*-integrity",
    ".yarn/berry/cache/*-npm-*.zip",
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
    for pattern in (*_CACHES, *_unpacked_downloads(earlier)):
        for path in glob.glob(f"{glob.escape(earlier)}/{pattern}"):
            if os.path.realpath(path) == path:  # a link could lead to another build
                folders.append(os.path.relpath(path, earlier))
    if folders:
        # Whatever fails to be copied is downloaded again.
        command = ["cp", "-a", "--reflink=auto", "--parents", "--", *folders, home]
        subprocess.run(command, cwd=earlier, capture_output=True)
    return bool(folders)


def _unpacked_downloads(home: str) -> set[str]:
    """uv unpacks the wheels that it builds beside those it downloads. Only links tell which."""
    patterns = set()
    for links in (".cache/uv/wheels-*/pypi/*/*", ".cache/uv/wheels-*/index/*/*/*"):
        for link in filter(os.path.islink, glob.glob(f"{glob.escape(home)}/{links}")):
            archive = os.path.basename(os.readlink(link))
            patterns.add(f".cache/uv/archive-*/{glob.escape(archive)}")
    return patterns
