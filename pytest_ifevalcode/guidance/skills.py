"""Knows skills by their names, for the rules that ask whether one was loaded."""

import posixpath

from ..core.guidance import Guidance
from ..core.replies import Reply
from ..core.snapshots import Snapshot
from ..data.text import decode_text
from .guides import front_matter_field


def is_skill(path: str) -> bool:
    return posixpath.basename(path) == "SKILL.md"


def names_of(path: str, files: Snapshot) -> set[str]:
    """Return a skill's names in lower case: its folder's, and the one in its front matter."""
    folder = posixpath.basename(posixpath.dirname(path))
    declared = front_matter_field(decode_text(files.read(path)), "name")
    return {name.strip().lower() for name in (folder, declared) if name}


def skill_names(files: Snapshot) -> set[str]:
    names = set()
    for path in filter(is_skill, files.entries):
        names |= names_of(path, files)
    return names


def skills_loaded(guidance: Guidance | None, reply: Reply) -> list[str] | None:
    """Name the skills whose bodies have reached an agent's model. None if that is not known."""
    if reply.guidance_seen is None or reply.files is None:
        return None
    files = guidance.files if guidance else Snapshot()
    names = set()
    for path, reach in reply.guidance_seen.items():
        if reach == "text" and is_skill(path):
            names |= names_of(path, files)
    return sorted(names)
