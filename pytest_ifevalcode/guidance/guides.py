"""Reads guides, which are the guidance that is written in prose."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

import yaml

from ..core.snapshots import Snapshot, resolve_links
from ..data.text import decode_text
from .readers import READERS
from .settings_files import is_settings_file

TOP_GUIDES: list[str] = []
"""In the order in which they are preferred."""
_RULE_FOLDERS: list[str] = []
for _reader in READERS:
    TOP_GUIDES += [path for path in _reader.top_files if not is_settings_file(path)]
    _RULE_FOLDERS += _reader.rule_folders
_GUIDE_NAMES = {posixpath.basename(path) for path in TOP_GUIDES}
FRONT_MATTER = re.compile(r"\A---\n(?P<fields>.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
# A fenced block or a code span, in which an @ imports nothing.
_CODE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
# `@docs/style.md`, but not an e-mail address. A backslash escapes a space.
IMPORT = re.compile(r"(?<![\w@/.])@((?:\\ |[^\s#@])+)")


def is_guide(path: str) -> bool:
    """Whether the file has a name under which some agent loads it as a guide, at any depth."""
    if posixpath.basename(path) in _GUIDE_NAMES:
        return True
    is_in_rule_folder = any(f"/{folder}/" in f"/{path}" for folder in _RULE_FOLDERS)
    return is_in_rule_folder and path.endswith((".md", ".mdc"))


def front_matter_field(text: str, name: str) -> str:
    """Return a field such as a skill's description. It is empty if it cannot be read as text."""
    match = FRONT_MATTER.match(text)
    try:
        fields = yaml.safe_load(match["fields"]) if match else None
    except (ValueError, yaml.YAMLError, RecursionError):
        return ""
    field = fields.get(name) if isinstance(fields, dict) else None
    return field if isinstance(field, str) else ""


def imports_in(guide: str, text: str) -> Iterator[str]:
    """The paths that a guide's `@path` imports may mean. Not all of them need exist."""
    folders = [posixpath.dirname(guide)]
    if guide.endswith(".mdc"):  # Cursor's start from the root
        folders.append("")
    for raw_name in IMPORT.findall(_CODE.sub(" ", text)):
        name = raw_name.replace("\\ ", " ").rstrip(".,;:!?)]*_\"'")
        for folder in folders:
            yield posixpath.normpath(posixpath.join(folder, name))


def top_guide(files: Snapshot) -> str | None:
    """The path of the guide that holds for the whole repository, if there is one."""
    for path in TOP_GUIDES:
        if decode_text(files.read(path)).strip():
            return path
    return None


def top_guide_with_imports(files: Snapshot) -> dict[str, str]:
    """The texts that a chat model is shown, by their paths."""
    top = top_guide(files)
    if top is None:
        return {}
    return {path: text for path, _, text in with_imports(files, [top])}


def with_imports(
    files: Snapshot, guides: Sequence[str], skip: Callable[[str], bool] | None = None
) -> Iterator[tuple[str, str, str]]:
    """Yield the guides and all that they import, each once: its path, its real path, its text."""
    waiting = list(guides)
    visited = set()
    while waiting:
        path = waiting.pop(0)
        target = resolve_links(path, files.entries)
        if target is None or target in visited or target not in files.entries:
            continue
        if skip and skip(target):
            continue
        visited.add(target)
        text = decode_text(files.read(target))
        yield path, target, text
        waiting += imports_in(target, text)
