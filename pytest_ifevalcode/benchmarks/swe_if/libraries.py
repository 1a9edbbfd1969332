"""The Pythons of Big and Live, and their libraries, which are installed only when imported."""

from __future__ import annotations

import functools
import re
import tomllib
from collections.abc import Collection, Sequence
from importlib import resources

from ...core.jobs import Toolchain
from ...languages.python import COMPILE
from ...languages.python.older import CONTEST_PINS, contest_toolchains, site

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
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


@functools.cache
def _groups() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((resources.files(__package__) / "libraries.toml").read_text("utf-8"))


def _imports(source: str) -> set[str]:
    by_name = "import_module(" in source or "__import__(" in source
    return set(_QUOTED.findall(source) if by_name else ()) | {
        re.split(r"[.\s]", each.strip())[0]
        for origin, listed in _IMPORT.findall(source)
        for each in (origin or listed).split(",")
    }


def pinned_imports(source: str) -> set[str]:
    """The modules of Big's pinned list that the source imports."""
    return _imports(source) & {each for group in _groups().values() for each in group["modules"]}


@functools.cache
def _pinned(group: str) -> Toolchain:
    return site(f"big-{group}", _BIG, _groups()[group]["pins"])


def big_toolchains(modules: Collection[str], packages: Sequence[str]) -> list[Toolchain]:
    """`packages` are the user's own. They come last, so that they displace no pinned version."""
    wanted = {
        each
        for name, group in _groups().items()
        if not set(modules).isdisjoint(group["modules"])
        for each in (name, *group["needs"])
    }
    return [
        _BIG_PYTHON,
        *(_pinned(name) for name in _groups() if name in wanted),
        *([_CORPORA] if "text" in wanted else []),
        *([site("big-packages", _BIG, packages, dependencies=True)] if packages else []),
    ]


def live_toolchains(code: str, packages: Sequence[str]) -> list[Toolchain]:
    pinned = not _imports(code).isdisjoint(pin.partition("==")[0] for pin in CONTEST_PINS)
    return contest_toolchains(packages, pinned=pinned)
