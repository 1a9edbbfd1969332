"""Tells whether one file's text leads to another file, as an import or a path does."""

import posixpath
import re

from .declarations import JAVASCRIPT

_SCRIPTS = (".py", *JAVASCRIPT)
_COMPILED = (".go", ".rs", ".java", ".kt", ".scala", ".cs", ".swift", ".c", ".cc", ".cpp", ".h")
_CODE = (*_SCRIPTS, *_COMPILED, ".cxx", ".hpp", ".rb", ".php", ".ex", ".exs", ".sh", ".bash")
_IMPORT = re.compile(
    r"^[ \t]*from [\w.]+ import (?:\([^)]{0,5000}\)|.*)|^[ \t]*import [\w., ]+(?:#.*)?\r?$"
    r"""|\b(?:from|import|require|import_module)[ (]+["'][^"'\n]+["']""",
    re.MULTILINE,
)
_PATH_STRING = re.compile(r"""["'`][^\s"'`]{1,300}["'`]""")
_COMMENT = re.compile(r"\s*(//|/\*|\*|# )")
_STANDS_FOR_FOLDER = {"__init__", "index", "mod"}
_IMPORT_ROOTS = {"", "src", "lib"}


def is_code(path: str) -> bool:
    return path.endswith(_CODE)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def refers_to(path: str, text: str, target: str) -> bool:
    """Whether the code in `path` names `target`, and its folder too unless that is at hand."""
    if target.endswith("_test.go"):
        return False
    if target.endswith(".go") and posixpath.dirname(path) == posixpath.dirname(target):
        return True
    folder, stem = _place_of(target)
    if not stem or stem not in text:
        return False
    statements = [words(statement) for statement in _statements(path, text, target)]
    if not any(words(stem) <= statement for statement in statements):
        return False
    if is_in_import_root(target) or path.startswith(f"{folder}/"):
        return True
    parent = posixpath.basename(folder)
    return any(words(parent) <= statement for statement in statements)


def is_in_import_root(path: str) -> bool:
    folder, _ = _place_of(path)
    return posixpath.basename(folder) in _IMPORT_ROOTS


def names_folder(text: str, folder: str) -> bool:
    """Whether a string in the code names the folder, as one that lists it does."""
    name = words(posixpath.basename(folder))
    return bool(name) and any(name <= words(string) for string in _PATH_STRING.findall(text))


def names_data_folder(text: str, target: str) -> bool:
    """Whether `target` is data, and a string in the code names its folder."""
    return not is_code(target) and names_folder(text, posixpath.dirname(target))


def lists_folder_of(text: str, target: str) -> bool:
    """Whether a string ends at the folder of `target`, or has a glob for one above it."""
    folders = [re.escape(name) for name in target.split("/")[:-1]]
    if not folders:
        return False
    ends_there = rf"""{folders[-1]}/?["'`]"""
    has_glob = rf"(?:{'|'.join(folders)})/\*"
    return bool(re.search(rf"""["'`/](?:{ends_there}|{has_glob})""", text))


def spells_out(text: str, target: str) -> bool:
    """Whether a text has the name of `target`, or the end of its path or of its dotted name."""
    folder, stem = _place_of(target)
    if stem not in text:
        return False
    parent = posixpath.basename(folder)
    names = [f"{parent}/{stem}", f"{parent}.{stem}"] if parent else [f"./{stem}", target]
    return any(re.search(rf"(?<!\w){re.escape(name)}\b", text) for name in names)


def leads_through(path: str, text: str, target: str, folder: str) -> bool:
    """Whether the code in `path` names this folder on its way to `target`."""
    wanted = words(posixpath.basename(folder))
    if is_code(target):  # the path of data may be joined from several strings
        wanted |= words(module_name(target))
    return any(wanted <= words(statement) for statement in _statements(path, text, target))


def shadows(path: str, other: str) -> bool:
    """Whether one import may mean either script, as with `a/__init__.py` and `a.py`."""
    for suffixes in (".py", JAVASCRIPT):
        if path.endswith(suffixes) and other.endswith(suffixes):
            return _place_of(path) == _place_of(other)
    return False


def module_name(path: str) -> str:
    _, stem = _place_of(path)
    return stem


def _place_of(target: str) -> tuple[str, str]:
    """Return the folder of a file and its name, as an import sees them."""
    folder, name = posixpath.split(target)
    stem = posixpath.splitext(name)[0]
    if target.endswith(".go") or stem in _STANDS_FOR_FOLDER:
        return posixpath.split(folder)
    return folder, stem


def _statements(path: str, text: str, target: str) -> list[str]:
    if not is_code(target):
        return _PATH_STRING.findall(text)
    if path.endswith(_SCRIPTS):
        return _IMPORT.findall(text)
    return [line for line in text.split("\n") if not _COMMENT.match(line)]
