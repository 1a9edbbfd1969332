"""Guesses from a command's words which files it writes, for where no record of edits is at hand."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from .launching import Words

ANY_FILE = "*"
"""What an editor writes, if only the running shell knows the name."""

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
_DIFFED = re.compile(r"^\+\+\+ (?:b/)?(\S+)", re.M)
_WRITTEN_IN_PYTHON = re.compile(
    r"""(?:open|Path)\(['"]([^'"\n]{1,300})['"]"""
    r"""(?:, ?(?:mode=)?['"][wa]b?['"]|\)\.write_(?:text|bytes)\()"""
)
_WRITTEN_IN_JAVASCRIPT = re.compile(r"""writeFileSync\(['"]([^'"\n]{1,300})['"]""")
_IN_PLACE = re.compile(r"-[a-zE0]*i|--in-")


def patched_files(patch: str) -> list[str]:
    """Return the files that a unified diff, or a patch in codex's form, changes."""
    paths = _PATCHED.findall(patch) or _DIFFED.findall(patch)
    return [path.strip() for path in paths]


def written_in_code(source: str) -> list[str]:
    """Return the files that a few lines of Python or JavaScript plainly write."""
    return _WRITTEN_IN_PYTHON.findall(source) + _WRITTEN_IN_JAVASCRIPT.findall(source)


def written_by(words: Words, document: str) -> list[str]:
    """Return the files that a well-known program writes or deletes. `document` is its input."""
    program, *rest = words
    if program == "git" and rest:
        program = f"git {rest.pop(0)}"
    options = [word for word in rest if word.startswith("-")]
    operands = [word for word in rest if word and not word.startswith("-")]
    if program in ("tee", "rm", "mv", "git rm", "git mv"):
        return operands
    if program == "cp":
        return operands[-1:]
    if program in ("git checkout", "git restore") and "--staged" not in options:
        return operands
    if program in ("sed", "perl") and any(_IN_PLACE.match(option) for option in options):
        scripts = max(1, options.count("-e"))
        files = operands[scripts:]
        if not files or re.search(r"\$|\{\}", " ".join(files)):
            return [ANY_FILE]
        return files
    if program in ("apply_patch", "patch", "git apply"):
        if {"--check", "--stat", "--dry-run"}.intersection(options):
            return []
        return patched_files("\n".join([*rest, document])) or [ANY_FILE]
    return []


def may_name(raw_path: str, files: Iterable[str], folder: str) -> bool:
    """Tell whether a path or a glob that the model wrote stands for one of the workspace's files.

    A relative path may start from any folder. `folder` is where the workspace lies.
    """
    if not is_inside(raw_path, folder):
        return False
    path = posixpath.normpath(raw_path) + "/"
    if path.startswith("/"):
        _, _, from_workspace = path.partition(f"{folder.rstrip('/')}/")
        pattern = f"/{from_workspace}"
    else:
        pattern = "*/" + re.sub(r"^(\.\.?/)+", "", path)
    # Brackets are more often part of a name, as in `[id].tsx`, than of a glob.
    pattern = pattern.replace("[", "[[]")
    return any(fnmatchcase(f"/{file}/", f"{pattern}*") for file in files)


def is_inside(raw_path: str, folder: str) -> bool:
    path = posixpath.normpath(raw_path) + "/"
    return not path.startswith("/") or f"{folder.rstrip('/')}/" in path
