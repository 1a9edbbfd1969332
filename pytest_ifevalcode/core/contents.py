"""A file's bytes, marked where need be as those of a link or of a file with a certain mode.

Changes to files travel as `Mapping[str, bytes | None]`, where None is a deletion. Plain bytes say
nothing of the mode: the file keeps the one that it has, and a new file is executable if it starts
with `#!`. The subclasses of bytes in this module say what else the file is.
"""

from typing import ClassVar, Literal

Kind = Literal["file", "executable", "link"]
"""The three things that git can track at a path."""


class Marked(bytes):
    """Bytes that know their kind. They equal only the same bytes of the same kind."""

    kind: ClassVar[Kind]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and bytes.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return bytes.__hash__(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({bytes(self)!r})"


class NotExecutable(Marked):
    kind = "file"


class Executable(Marked):
    kind = "executable"


class Link(Marked):
    """A symbolic link. Its bytes are its target, which is never opened on the host."""

    kind = "link"


GIT_MODES: dict[Kind, str] = {"file": "100644", "executable": "100755", "link": "120000"}
_CLASSES: dict[Kind, type[Marked]] = {"file": NotExecutable, "executable": Executable, "link": Link}


def mark_as(content: bytes, kind: Kind | None) -> bytes:
    """Return the content marked as this kind, or as plain bytes for None."""
    if kind is None:
        return bytes(content)
    return _CLASSES[kind](content)


def mark_of(content: str | bytes | None) -> Kind | None:
    """Return the kind that the content is marked with, if it is marked."""
    return content.kind if isinstance(content, Marked) else None


def kind_when_written(content: bytes, replaced: Kind | None) -> Kind:
    """Return what a path holds once the content has taken the place of what was there."""
    if isinstance(content, Marked):
        return content.kind
    if replaced in ("file", "executable"):
        return replaced
    return "executable" if content.startswith(b"#!") else "file"
