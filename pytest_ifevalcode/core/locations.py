"""Where a failure is: the lines that a verdict points at."""

from __future__ import annotations

from dataclasses import dataclass

_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Location:
    file: str
    """One of the verdict's `program_files`, or a path in the repository."""
    line: int
    """Counted from 1, in the file as it was judged."""
    text: str = ""
    """That line, for a reader who does not have the file."""
    note: str = ""
    """What is wrong there, if the verdict has several findings."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}".rstrip()

    @classmethod
    def from_source(cls, file: str, line: int, source: str, note: str = "") -> Location:
        """Make one that quotes the line from `source`, which is the whole file."""
        text = "".join(source.split("\n")[line - 1 : line]) if line > 0 else ""
        return cls(file, line, text.strip()[:_LONGEST_QUOTE], note)
