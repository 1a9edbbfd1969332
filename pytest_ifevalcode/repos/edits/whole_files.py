"""Writes the fenced blocks that are whole files, and notes those that are parts or examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .blocks import ReplyBlock
from .errors import EditError
from .excerpts import (
    COMMENT,
    SAYS_QUOTED,
    SAYS_WHOLE,
    bare_lines,
    is_plainly_a_part,
    is_quotation,
    is_start_or_end,
    is_whole,
    share_kept,
)
from .labels import FileLabel, path_in
from .text import nonblank, strip_trailing_blanks
from .working_copy import WorkingCopy, safe_path

_OUTPUT_TAGS = ("console", "output", "pycon", "shell-session", "text", "plaintext", "log")
_SHELL_TAGS = ("sh", "bash", "shell", "zsh")
_SUFFIXES_BY_TAG = {
    "python": (".py", ".pyi"),
    "py": (".py", ".pyi"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"),
    "js": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"),
    **dict.fromkeys(_SHELL_TAGS, (".sh", ".bash", ".zsh", ".env", "rc")),
}
_EDITING_COMMAND = re.compile(
    r"\s*(?:\$ )?(?:rm|mv|cp|ln|chmod|touch|patch|sed -i|git (?:rm|mv|apply)|(?:cat|echo).* >>?)\s"
)
_SAYS_EXAMPLE = re.compile(
    r"\b(?:for example|e\.g\.|usage|prints|outputs?|produces|generates)\b",
    re.IGNORECASE,
)

_LONGEST_SENTENCE = 1000
_STEPS_TO_COMPARE_A_LINE = 4

_ONLY_A_PART = "it is only a part of {}, with nothing to say where it goes"


class _Section(NamedTuple):
    path: str
    lines: list[str]


@dataclass(frozen=True)
class _Candidate:
    """A block that may be the new content of one of `paths`."""

    block: ReplyBlock
    paths: Sequence[str]
    is_under_its_path: bool = False

    @property
    def sentence(self) -> str:
        """The last line of prose, and the one before it if that is only the path."""
        lines = nonblank(self.block.prose)
        last_lines = lines[-2:] if self.is_under_its_path else lines[-1:]
        return " ".join(last_lines)[-_LONGEST_SENTENCE:]

    def cuts_the_file(self, old: Sequence[str]) -> bool:
        """Whether what seems a quotation is the whole file, with its start or its end deleted."""
        if SAYS_QUOTED.search(self.sentence):
            return False
        if not self.is_under_its_path and not SAYS_WHOLE.search(self.sentence):
            return False
        return is_start_or_end(old, self.block.lines)


class WholeFiles:
    """Applies the blocks of a reply that give a file in full.

    A block right under its path is that file, as the prompt says, unless it is plainly a part.
    One that is only near a file's name must look like the whole file, and waits for `finish`,
    so that any plainer edit of that file counts over it.
    """

    def __init__(self, files: WorkingCopy) -> None:
        self._files = files
        self._waiting: list[_Candidate] = []
        self._earlier_paths: Sequence[str] = ()
        self._parts: list[str] = []

    @property
    def waiting_paths(self) -> list[str]:
        return [candidate.paths[0] for candidate in self._waiting]

    def add(self, block: ReplyBlock, label: FileLabel) -> None:
        if label.path:
            self._earlier_paths = [label.path]
            self._add_under_path(block, label.path)
            return
        sections = self._sections(block)
        for path, lines in sections:
            self._add_near_paths(_Candidate(replace(block, lines=lines), [path]))
        if sections:
            return
        paths = [path for path in label.candidates if _language_fits(block, path)]
        sentence = _Candidate(block, paths).sentence
        if label.heading in paths and not self._files.find(label.heading):
            paths = [label.heading]
        elif _SAYS_EXAMPLE.search(sentence) and not re.search(r"(?i)\b(?:create|new)\b", sentence):
            paths = [path for path in paths if self._files.find(path)]
        # In "The bug in cart.py is: ... It should be: ...", the second block is for that file too.
        paths = paths or [path for path in self._earlier_paths if self._may_continue(block, path)]
        self._earlier_paths = label.candidates or self._earlier_paths
        self._add_near_paths(_Candidate(block, paths))

    def _may_continue(self, block: ReplyBlock, earlier_path: str) -> bool:
        path = self._files.find(earlier_path)
        return path is not None and path not in self._files.changes and _language_fits(block, path)

    def finish(self) -> None:
        """Write the blocks that waited. Raises `EditError` if there were only parts of files."""
        plainly_edited = set(self._files.changes)
        for candidate in self._waiting:
            self._decide(candidate, plainly_edited)
        if self._parts and not self._files.changes:
            raise EditError(f"a block is not applied, as {_ONLY_A_PART.format(self._parts[0])}")

    def _add_under_path(self, block: ReplyBlock, raw_path: str) -> None:
        path = safe_path(raw_path)
        longer_path = self._files.find(path)
        if longer_path and share_kept(self._lines(longer_path), block.lines) >= 0.5:
            path = longer_path
        old = self._lines(path)
        if not old and _is_about_a_member(block, path):
            self._files.note(block.first_line, f"{path} is taken for a name in the code")
        elif old and is_quotation(old, block.lines):
            self._waiting.append(_Candidate(block, [path], is_under_its_path=True))
        elif old and is_plainly_a_part(old, block.lines):
            self._leave_part(block, path)
        else:
            self._write(block, path)

    def _add_near_paths(self, candidate: _Candidate) -> None:
        block = candidate.block
        resolved = {raw_path: self._files.find(raw_path) for raw_path in candidate.paths}
        existing = [path for path in resolved.values() if path]
        new = [raw_path for raw_path in candidate.paths if not resolved[raw_path]]
        if not candidate.paths:
            if _looks_like_an_edit(block):
                self._files.note(block.first_line, "it is under no file's path")
        elif len(new) == 1 and (not existing or _says_it_creates(candidate.sentence, new[0])):
            self._files.write_lines(new[0], block.lines)
        elif existing:
            self._waiting.append(replace(candidate, paths=existing))
        else:
            self._files.note(block.first_line, "it is not clear which file it is for")

    def _sections(self, block: ReplyBlock) -> list[_Section]:
        """Return the files of a block in which each starts with its path, often in a comment."""
        sections: list[_Section] = []
        previous = ""
        for line in block.lines:
            may_be_path = not previous.strip() and (not sections or COMMENT.match(line))
            path = self._path_on(line, block) if may_be_path else None
            if path:
                is_the_files_own = self._lines(path)[:1] == [line]
                sections.append(_Section(path, [line] if is_the_files_own else []))
            elif sections:
                sections[-1].lines.append(line)
            else:
                return []
            previous = line
        for _, lines in sections:
            strip_trailing_blanks(lines)
        return sections

    def _path_on(self, line: str, block: ReplyBlock) -> str | None:
        path = path_in(line, self._files)
        if path is None or not _language_fits(block, path):
            return None
        if self._files.exists(path):
            return path
        is_plain_path = re.fullmatch(r"\w[\w./-]*\.\w+", path) and COMMENT.match(line)
        return path if is_plain_path else None

    def _decide(self, candidate: _Candidate, plainly_edited: set[str]) -> None:
        block = candidate.block
        path = max(candidate.paths, key=lambda path: share_kept(self._lines(path), block.lines))
        old = self._lines(path)
        if path in plainly_edited:
            if bare_lines(old) != bare_lines(block.lines):
                self._files.note(block.first_line, f"the reply has a plainer edit of {path}")
        elif is_quotation(old, block.lines) and not candidate.cuts_the_file(old):
            self._files.note(block.first_line, f"it only quotes {path}")
        elif candidate.is_under_its_path or is_whole(old, block.lines, candidate.sentence):
            self._write(block, path)
        else:
            self._leave_part(block, path)

    def _write(self, block: ReplyBlock, path: str) -> None:
        """Write the block as the file, unless it only quotes the old file after the new one."""
        original = [line.rstrip() for line in self._files.original(path).lines]
        is_original = original == [line.rstrip() for line in block.lines]
        if original and is_original and path in self._files.changes:
            self._files.note(block.first_line, f"it only quotes {path}")
        else:
            self._files.write_lines(path, block.lines)

    def _leave_part(self, block: ReplyBlock, path: str) -> None:
        self._parts.append(path)
        self._files.note(block.first_line, _ONLY_A_PART.format(path))

    def _lines(self, path: str) -> list[str]:
        lines = self._files.text(path).lines
        self._files.spend(_STEPS_TO_COMPARE_A_LINE * len(lines))
        return [line.removesuffix("\r") for line in lines]


def _language_fits(block: ReplyBlock, path: str) -> bool:
    """Whether the block's language could be the file's. If not, it shows a use of the file."""
    has_suffix = "." in path.rpartition("/")[2].lstrip(".")
    if block.first_line.startswith("#!") and not has_suffix:
        return True
    if block.tag in ("text", "plaintext"):
        return path.endswith(".txt") or not has_suffix
    if block.tag in _SUFFIXES_BY_TAG:
        return path.endswith(_SUFFIXES_BY_TAG[block.tag])
    return block.tag not in _OUTPUT_TAGS


def _is_about_a_member(block: ReplyBlock, name: str) -> bool:
    """Tell whether a heading such as `Cart.total` names a method, and not a file."""
    if "/" in name or "." not in name.lstrip(".") or _language_fits(block, name):
        return False
    member = name.rpartition(".")[2]
    return any(f"{member}(" in line for line in block.lines)


def _looks_like_an_edit(block: ReplyBlock) -> bool:
    if block.tag in _SHELL_TAGS or block.tag in _OUTPUT_TAGS:
        return any(_EDITING_COMMAND.match(line[:400]) for line in block.lines)
    return bool(block.first_line)


def _says_it_creates(sentence: str, path: str) -> bool:
    """Whether a sentence that names old files too is about this new one."""
    return bool(re.search(rf"(?i)\b(?:create|new)\b[\w\s,]*`?{re.escape(path)}", sentence))
