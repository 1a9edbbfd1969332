"""Tells which of a repository's files are guidance: by their names, or as others bring them in."""

import functools
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from pathspec import GitIgnoreSpec

from ..core.errors import InputError
from ..core.objects import Objects
from ..core.snapshots import resolve_links
from ..core.workspaces import MANIFEST
from ..data.text import decode_text
from .guides import imports_in
from .readers import READERS
from .settings_files import SettingsFile, is_settings_file
from .work_tree import FileTree

_PROSE_SUFFIXES = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".org")
_DATA_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".toml", ".csv")
_BUILD_FILE = re.compile(r".*file|CMakeLists\.txt", re.IGNORECASE)
_SKILL = "SKILL.md"


def is_prose(path: str) -> bool:
    name = posixpath.basename(path)
    if MANIFEST.fullmatch(path) or _BUILD_FILE.fullmatch(name):
        return False
    return posixpath.splitext(name)[1].lower() in ("", *_PROSE_SUFFIXES)


def is_document(path: str) -> bool:
    """Whether the file is prose or plain data, and so neither source code nor a manifest."""
    is_data = path.lower().endswith(_DATA_SUFFIXES) and not MANIFEST.fullmatch(path)
    return is_data or is_prose(path)


class Finder:
    """Knows guidance by its name, which is one of the `READERS`' or matches a user's glob."""

    def __init__(self, globs: Sequence[str]) -> None:
        patterns = []
        for reader in READERS:
            patterns += reader.patterns
        patterns += [re.sub(r"^\./", "/", glob) for glob in globs]
        try:
            names = GitIgnoreSpec.from_lines(patterns)
        except ValueError as error:
            raise InputError(f"--ifevalcode-guidance-files: {error}") from None
        # A data set's commits share most of their paths.
        self.is_named = functools.cache(names.match_file)

    def named_in(self, tree: FileTree) -> set[str]:
        return {path for path in tree if self.is_named(path)}


def with_references(paths: Iterable[str], tree: FileTree) -> set[str]:
    """Add every file that these files bring in, however many steps away it is."""
    reached: set[str] = set()
    # A file is read as what its name says, which may be the name of a link to it.
    waiting = [(path, path) for path in paths]
    visited = set()
    while waiting:
        name, path = waiting.pop()
        if (name, path) in visited:
            continue
        visited.add((name, path))
        reached.add(path)
        if tree[path].kind == "link":
            for target in _targets(path, tree):
                is_one_file = target == resolve_links(path, tree)
                waiting.append((name if is_one_file else target, target))
            continue
        for reference in _references(name, path, tree):
            waiting += [(step, step) for step in _way_to(reference, tree)]
    return reached


def _references(name: str, path: str, tree: FileTree) -> Iterator[str]:
    if is_settings_file(name):
        yield from _named_by_settings(name, SettingsFile(name, _text(path, tree)), tree)
    elif is_prose(name):
        text = _text(path, tree)
        # Agents differ on whether a linked guide's imports start from the link or its target.
        for guide in {name, path}:
            # Today's source would give away the solutions of old tasks, and not fit their commits.
            yield from (path for path in imports_in(guide, text) if is_document(path))


def _named_by_settings(path: str, settings: SettingsFile, tree: FileTree) -> Iterator[str]:
    start = _starting_folder(path)
    patterns = [f"**/{name}" for name in settings.guide_names()]
    for guide in settings.guides():
        for folder in {start, posixpath.dirname(path)}:
            patterns.append(f"/{_join_path(folder, guide)}")
    yield from (path for path in _matching_paths(patterns, tree) if is_document(path))
    for name in settings.included_paths():
        yield _join_path(posixpath.dirname(path), name)
    for words in settings.commands():
        paths = [_join_path(start, word) for word in words]
        files = [file for file in paths if _way_to(file, tree) and not MANIFEST.fullmatch(file)]
        yield from files[:1]  # the script; any others are what it works on


def _starting_folder(settings_path: str) -> str:
    """Where an agent that reads this file was started: above its own hidden folder."""
    folder = posixpath.dirname(settings_path)
    return re.sub(r"(^|/)\.[^/]+(/.*)?$", "", folder)


def _matching_paths(patterns: Sequence[str], tree: FileTree) -> list[str]:
    if not patterns:
        return []
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
        return [path for path in tree if spec.match_file(path)]
    except ValueError:  # a text that is no path, under a key that happens to have such a name
        return []


def _targets(link: str, tree: FileTree) -> Iterator[str]:
    """The files that a link leads to, with any further links on the way."""
    target = resolve_links(link, tree)
    if target is None:
        raise InputError(f"{link} is guidance, and leads outside the repository")
    yield from _links_on(_join_path(posixpath.dirname(link), _text(link, tree)), tree)
    # A skill may link to the project that it is about, whose source is no guidance.
    is_in_a_skill = posixpath.join(posixpath.dirname(link), _SKILL) in tree
    only_prose = is_in_a_skill or not target
    prefix = f"{target}/" if target else ""
    for path in [target] if target in tree else tree:
        is_within = path == target or path.startswith(prefix)
        if is_within and (is_prose(path) or not only_prose):
            yield path


def _way_to(path: str, tree: FileTree) -> list[str]:
    """The file and the links that lead to it. Empty if there is no such file."""
    target = None if path.startswith("/") else resolve_links(path, tree)
    if target is None or target not in tree:
        return []
    return [*_links_on(path, tree), target]


def _links_on(path: str, tree: FileTree) -> Iterator[str]:
    while path not in ("", "/"):
        if path in tree and tree[path].kind == "link":
            yield path
        path = posixpath.dirname(path)


def _text(path: str, tree: FileTree) -> str:
    return decode_text(Objects().get(tree[path].content))


def _join_path(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
