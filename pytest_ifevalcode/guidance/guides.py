"""Reads guides, which are the guidance that is written in prose."""

import posixpath
import re
from collections.abc import Iterator

import yaml

from ..core.snapshots import Snapshot, resolve_links
from ..data.rows import decode_text

# In the order in which they are preferred.
TOP_GUIDES = (
    "AGENTS.override.md",
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
)
# Rules that an agent loads by itself, whatever their names are.
_SCOPED_GUIDE = re.compile(r"(^|/)(\.claude/rules|\.cursor/rules|\.github/instructions)/.*\.mdc?$")
FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_CODE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
IMPORT = re.compile(r"(?<![\w@/.])@((?:\\ |[^\s#@])+)")


def is_guide(path: str) -> bool:
    """Whether the file has a name under which some agent loads it as a guide, at any depth."""
    names = [posixpath.basename(guide) for guide in TOP_GUIDES]
    return posixpath.basename(path) in names or bool(_SCOPED_GUIDE.search(path))


def front_matter_field(text: str, name: str) -> str:
    """Return a field such as a skill's description. It is empty if it cannot be read as text."""
    match = FRONT_MATTER.match(text)
    try:
        fields = yaml.safe_load(match[1]) if match else None
    except (ValueError, yaml.YAMLError, RecursionError):
        return ""
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def imports_in(guide: str, text: str) -> Iterator[str]:
    """The paths that a guide's `@path` imports may mean. Not all of them need exist."""
    folders = [posixpath.dirname(guide)]
    if guide.endswith(".mdc"):  # Cursor's start from the root
        folders.append("")
    for written in IMPORT.findall(_CODE.sub(" ", text)):
        name = written.replace("\\ ", " ").rstrip(".,;:!?)]*_\"'")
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
    waiting = [top] if top else []
    texts: dict[str, str] = {}
    visited = set()
    while waiting:
        path = waiting.pop(0)
        target = resolve_links(path, files.entries)
        if target is None or target in visited or target not in files.entries:
            continue
        visited.add(target)
        texts[path] = decode_text(files.read(target))
        waiting += imports_in(target, texts[path])
    return texts
