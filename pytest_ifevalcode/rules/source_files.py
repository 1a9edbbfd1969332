"""Hashes the source files of a team's own rule or judge.

The hash tells whether two results files were judged by the same code. It cannot tell what that code
reads while it runs, so it is never a reason to reuse a verdict (see `Verifier.calls_teams_code`).
"""

import ast
import functools
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path

from ..core.hashing import digest
from ..languages.python.trees import tree_of

_OUR_PACKAGE = __name__.partition(".")[0]


def hash_source(function: Callable[..., object]) -> str:
    """Hash the file that defines the function, and the team's files that it imports, at any depth.

    No path goes in, so the hash is the same on every machine.
    """
    defining_file = _file_of(function)
    if defining_file is None:
        return ""
    sources = {}
    waiting = [defining_file]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            sources[path] = path.read_bytes()
            waiting += _imported_files(path, sources[path])
    return digest(sorted(digest(source) for source in sources.values()))


def is_ours(function: Callable[..., object]) -> bool:
    """Whether the function is defined in this package."""
    file = _file_of(function)
    return file is not None and file.is_relative_to(Path(__file__).resolve().parents[1])


def _file_of(function: Callable[..., object]) -> Path | None:
    """Return None for a function that was not defined in a file, as in a notebook."""
    if isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    if not inspect.isroutine(function):
        function = type(function).__call__
    try:
        path = Path(inspect.getfile(function))
    except TypeError:
        return None
    return path.resolve() if path.suffix == ".py" and path.is_file() else None


def _imported_files(path: Path, source: bytes) -> Iterator[Path]:
    import_path = _teams_import_path(path)
    for level, name in _imports(source):
        if name.partition(".")[0] == _OUR_PACKAGE:
            continue
        folders = path.parents[level - 1 : level] if level else import_path
        for folder in folders:
            module = folder.joinpath(*name.split("."))
            for file in (Path(f"{module}.py"), module / "__init__.py"):
                if file.is_file():
                    yield file


def _imports(source: bytes) -> Iterator[tuple[int, str]]:
    """Yield each name that may be an imported module, after its number of leading dots."""
    for node in ast.walk(tree_of(source)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield 0, alias.name
        elif isinstance(node, ast.ImportFrom):
            parent = node.module or ""
            yield node.level, parent
            for alias in node.names:
                yield node.level, f"{parent}.{alias.name}"


def _teams_import_path(importer: Path) -> list[Path]:
    """Return the importer's folder and `sys.path`, without Python's and the installed packages."""
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    folders = []
    for entry in [str(importer.parent), *sys.path]:
        folder = Path(entry).resolve()
        is_installed = "site-packages" in folder.parts or "dist-packages" in folder.parts
        if not is_installed and not folder.is_relative_to(standard_library):
            folders.append(folder)
    return folders
