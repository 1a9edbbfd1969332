"""Pythons beside the base one: how their libraries are installed, and the one for contest code."""

from collections.abc import Sequence

from ...core.jobs import Toolchain
from . import COMPILE

# From 3.12 on, recursion through functools.cache ends near depth 3,000, whatever the limit.
_CONTEST = "3.11.17"
_CONTEST_PYTHON = Toolchain(
    "contest-python",
    conda=(f"python =={_CONTEST}", "libstdcxx"),
    setup=COMPILE.format("lib/python3.11"),
)
CONTEST_PINS = ("gmpy2==2.3.2", "numpy==1.26.4", "scipy==1.11.4", "sortedcontainers==2.4.0")
# As on the contest sites, only the memory limit bounds the depth of recursion.
CONTEST_COMMAND = (
    "bash",
    "-c",
    'ulimit -Ss 1048576; exec @{contest-python}/bin/python "$@"',
    "bash",
)


def contest_toolchains(packages: Sequence[str], *, pinned: bool) -> list[Toolchain]:
    """List what contest code runs with: the user's `packages`, and `CONTEST_PINS` if `pinned`."""
    toolchains = [_CONTEST_PYTHON]
    if pinned:
        toolchains.append(libraries_toolchain("contest-libraries", _CONTEST, CONTEST_PINS))
    if packages:
        toolchains.append(
            libraries_toolchain("contest-packages", _CONTEST, packages, dependencies=True)
        )
    return toolchains


def libraries_toolchain(
    name: str, python: str, pins: Sequence[str], *, dependencies: bool = False
) -> Toolchain:
    """Define libraries for a version of Python, which is kept only as long as pip needs it."""
    folder = f"lib/python{python.rpartition('.')[0]}/site-packages"
    keep_only_the_libraries = f"mv {folder} .site\nrm -rf ./*\nmv .site site\n"
    return Toolchain(
        name,
        conda=(f"python =={python}", "pip"),
        pip=tuple(pins),
        files=(("pip.conf", f"[install]\nno-deps = {not dependencies}\n"),),
        setup=f"{COMPILE.format(folder)}\n{keep_only_the_libraries}",
        environment=(("PYTHONPATH", f"@{{{name}}}/site"),),
    )
