"""The Pythons of Big and Live, and their libraries, which are installed only when imported."""

import functools
import re
import tomllib
from collections.abc import Collection, Sequence
from importlib import resources

from ...core.jobs import Toolchain
from ...languages.python import COMPILE
from ...languages.python.older import CONTEST_PINS, contest_toolchains, libraries_toolchain

_BIG = "3.10.22"
_BIG_PYTHON = Toolchain(
    "big-python",
    # Tests call unzip, and import turtle.
    conda=(f"python =={_BIG}", "libstdcxx", "unzip ==6.0", "xorg-libx11"),
    setup=COMPILE.format("lib/python3.10"),
    environment=(
        ("LD_LIBRARY_PATH", "@{big-python}/lib"),
        ("MPLBACKEND", "Agg"),
        ("TF_CPP_MIN_LOG_LEVEL", "3"),
        # This old an OpenBLAS picks faulty routines on some newer processors.
        ("OPENBLAS_CORETYPE", "Nehalem"),
    ),
)
_CORPORA = Toolchain(
    "big-corpora",
    conda=("nltk_data ==2022.05.27",),
    setup="""
        mkdir .kept
        cd lib/nltk_data
        cp -r --parents corpora/{stopwords,words,wordnet,omw-1.4}* sentiment/vader_lexicon* \\
            tokenizers/punkt* taggers/averaged_perceptron_tagger* ../../.kept
        cd ../..
        rm -rf ./*
        mv .kept data
    """,
    environment=(("NLTK_DATA", "@{big-corpora}/data"),),
)
_QUOTED = re.compile(r"""['"](\w+)['"]""")
# `from a ...` or `import a, b.c`, at the start of a line or after a semicolon or a colon.
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(?P<origin>\w+)|import[ \t]+(?P<listed>[\w., \t]+))", re.M
)


@functools.cache
def _groups() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((resources.files(__package__) / "libraries.toml").read_text("utf-8"))


def _imports(source: str) -> set[str]:
    """Find the top-level modules that the source may import, even if it does not parse."""
    modules = set()
    if "import_module(" in source or "__import__(" in source:
        modules.update(_QUOTED.findall(source))
    for statement in _IMPORT.finditer(source):
        for name in (statement["origin"] or statement["listed"]).split(","):
            modules.add(re.split(r"[.\s]", name.strip())[0])
    return modules


def pinned_imports(source: str) -> set[str]:
    """Return the modules of Big's pinned list that the source imports."""
    pinned = set()
    for group in _groups().values():
        pinned.update(group["modules"])
    return _imports(source) & pinned


@functools.cache
def _pinned_toolchain(group: str) -> Toolchain:
    return libraries_toolchain(f"big-{group}", _BIG, _groups()[group]["pins"])


def big_toolchains(modules: Collection[str], packages: Sequence[str]) -> list[Toolchain]:
    """Return the pinned toolchains for these modules, followed by the user's own `packages`."""
    needed_groups = set()
    for name, group in _groups().items():
        if set(modules).intersection(group["modules"]):
            needed_groups.add(name)
            needed_groups.update(group["needs"])
    toolchains = [_BIG_PYTHON]
    toolchains += [_pinned_toolchain(name) for name in _groups() if name in needed_groups]
    if "text" in needed_groups:
        toolchains.append(_CORPORA)
    if packages:
        toolchains.append(libraries_toolchain("big-packages", _BIG, packages, dependencies=True))
    return toolchains


def live_toolchains(code: str, packages: Sequence[str]) -> list[Toolchain]:
    pinned = {pin.partition("==")[0] for pin in CONTEST_PINS}
    return contest_toolchains(packages, pinned=bool(_imports(code) & pinned))
