"""One hash of the whole judge, so that a verdict is out of date once the judge has changed."""

import functools
import importlib.metadata
import platform
from pathlib import Path

from .hashing import digest

_PACKAGE = Path(__file__).parent.parent
# These only read verdicts or write samples. Any other folder counts, a new one too.
_NOT_JUDGING = ("cli", "drafting", "export", "repos/mining", "reports", "stats")
_OTHER_NAMES = {"arm64": "aarch64", "amd64": "x86_64"}


def architecture() -> str:
    """Return this machine's architecture, by the name that Linux gives it."""
    machine = platform.machine().lower()
    return _OTHER_NAMES.get(machine, machine)


def judge_hash() -> str:
    """Return the part of every verifier's fingerprint that stands for the judge."""
    return digest(source_hash(), architecture())


@functools.cache
def source_hash() -> str:
    """Hash our files, which hold the toolchains' pins, and the versions of the grammars."""
    contents = {}
    for path in _PACKAGE.rglob("*"):
        relative = path.relative_to(_PACKAGE)
        if _can_judge(relative) and path.is_file():
            contents[relative.as_posix()] = path.read_bytes()
    return digest(contents, grammar_versions())


def _can_judge(path: Path) -> bool:
    if any(part.startswith((".", "__pycache__")) for part in path.parts):
        return False
    return not any(path.as_posix().startswith(f"{folder}/") for folder in _NOT_JUDGING)


def grammar_versions() -> dict[str, str]:
    versions = {}
    for requirement in importlib.metadata.requires("pytest-ifevalcode") or ():
        if requirement.startswith("tree-sitter-"):
            name = requirement.partition("==")[0]
            versions[name] = importlib.metadata.version(name)
    return versions
