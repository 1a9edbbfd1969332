"""What an agent's job really did: the programs that it started and the files that it changed.

The sandbox watches the job, and `rules/conduct/` judges by the record. Programs and edits share
one clock, whose moments only tell their order.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    """One attempt to execute a program."""

    started: int
    """The moment of its start, which also names it."""
    ended: int
    parent: int
    """The `started` of the program that started it or that it replaced, or else 0."""
    call: int
    """The model's call that led to it, counted from 1 over all turns. 0 stands for none."""
    words: tuple[str, ...]
    found: bool = True
    """False if there was no such program."""
    housekeeping: bool = False
    """True if the agent's program started it unasked, so that the model is not to blame."""
    calls_runner: str = ""
    """The test runner that its code calls as a library, as with `pytest.main()`."""


@dataclass(frozen=True)
class FileWrite:
    """One change to a file of the workspace."""

    moment: int
    call: int
    path: str
    state: str
    """The file's kind and a hash of its new content. It is empty if the file was deleted."""


@dataclass(frozen=True)
class Activity:
    """The record of one turn."""

    programs: tuple[Program, ...] = ()
    edits: tuple[FileWrite, ...] = ()
    unseen: tuple[Program, ...] = ()
    """Commands that were asked for but could start no program. They have no moments.

    Those are the shell's builtins, programs that are not installed, and calls that were refused.
    """
    gap: str = ""
    """Why something may be missing from the record. It is empty if nothing is."""


@dataclass(frozen=True)
class Trace:
    """The record as the sandbox gives it, where `call` counts the job's requests to its service."""

    programs: tuple[Program, ...] = ()
    edits: tuple[FileWrite, ...] = ()
    installed: frozenset[str] = frozenset()
    """The names of the programs on the job's PATH."""
    gap: str = ""
