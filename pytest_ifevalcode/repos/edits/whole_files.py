"""Writes the fenced blocks that are whole files, and tells them from excerpts and examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .blocks import ReplyBlock
from .draft import WorkingCopy, safe_path
from .errors import EditError
from .labels import FileLabel, path_in
from .text import find_lines, first_filled, indentation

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
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\{/\*|<!--|--)\s")
_GAP = re.compile(
    r"^\W*(?:\.\.\.|…)|\brest of (?:the |your )?(?:file|code|class|module)"
    r"|\bexisting (?:code|imports|methods|functions)\W*(?:$|here|unchanged)"
    r"|\b(?:remains?|stays?) (?:the same|unchanged)\W*$",
    re.IGNORECASE,
)
_SAYS_QUOTED = re.compile(
    r"\b(?:unchanged|no changes?|nothing|already|current(?:ly)?|original|excerpt|for reference"
    r"|as it is|as is|before|the (?:bug|problem|issue))\b",
    re.IGNORECASE,
)
_SAYS_EXAMPLE = re.compile(
    r"\b(?:for example|e\.g\.|usage|prints|outputs?|produces|generates)\b",
    re.IGNORECASE,
)
_SAYS_WHOLE = re.compile(
    r"\b(?:full|whole|complete|entire|rewritten|overwrite|new contents?|the contents? of)\b"
    r"(?! (?:function|method|class))|\breplace `?[\w./-]+\.\w+`? with",
    re.IGNORECASE,
)
_SAYS_ADDITION = re.compile(r"\b(?:add|append|insert)\b", re.IGNORECASE)
_DEFINITION = re.compile(
    r"\b(?:def|class|function|func|fn|struct|interface|enum) (\w+)"
    r"|^(?:export )?(?:const |let |var )?(\w+) ="
)
_IMPORT = re.compile(r"(?:import|from|use|using|#include)\s")

_LONGEST_SENTENCE = 1000
_STEPS_TO_COMPARE_A_LINE = 4

_ALREADY_EDITED = "the reply has a plainer edit of {}"
_ONLY_A_PART = "it is only a part of {}, with nothing to say where it goes"


@dataclass(frozen=True)
class _Candidate:
    """A block that may be the new content of one of `paths`."""

    block: ReplyBlock
    paths: Sequence[str]
    is_under_its_path: bool = False

    @property
    def sentence(self) -> str:
        """The last line of prose, and the one before it if that is only the path."""
        lines = [line for line in self.block.prose if line.strip()]
        last_lines = lines[-2:] if self.is_under_its_path else lines[-1:]
        return " ".join(last_lines)[-_LONGEST_SENTENCE:]


class WholeFiles:
    """Applies the blocks of a reply that give a file in full.

    A block right under its path is that file, as the prompt says, unless it is plainly a part.
    One that is only near a file's name must look like the whole file, and waits for `finish`,
    so that any plainer edit of that file counts over it.
    """

    def __init__(self, draft: WorkingCopy) -> None:
        self._draft = draft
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
        paths = [path for path in label.candidates if _suits(block, path)]
        sentence = _Candidate(block, paths).sentence
        if label.heading in paths and not self._draft.meant(label.heading):
            paths = [label.heading]
        elif _SAYS_EXAMPLE.search(sentence) and not re.search(r"(?i)\b(?:create|new)\b", sentence):
            paths = [path for path in paths if self._draft.meant(path)]
        # In "The bug in cart.py is: ... It should be: ...", the second block is for that file too.
        paths = paths or [path for path in self._earlier_paths if self._may_go_on(block, path)]
        self._earlier_paths = label.candidates or self._earlier_paths
        self._add_near_paths(_Candidate(block, paths))

    def _may_go_on(self, block: ReplyBlock, earlier_path: str) -> bool:
        path = self._draft.meant(earlier_path)
        return path is not None and path not in self._draft.changes and _suits(block, path)

    def finish(self) -> None:
        """Write the blocks that waited. Raises `EditError` if there were only parts of files."""
        plainly_edited = set(self._draft.changes)
        for candidate in self._waiting:
            self._settle(candidate, plainly_edited)
        if self._parts and not self._draft.changes:
            raise EditError(f"a block is not applied, as {_ONLY_A_PART.format(self._parts[0])}")

    def _add_under_path(self, block: ReplyBlock, written: str) -> None:
        path = safe_path(written)
        longer_path = self._draft.meant(path)
        if longer_path and _share_kept(self._lines(longer_path), block.lines) >= 0.5:
            path = longer_path
        old = self._lines(path)
        if not old and _is_about_a_member(block, path):
            self._draft.note(block.first_line, f"{path} is taken for a name in the code")
        elif old and _is_quotation(old, block.lines):
            self._waiting.append(_Candidate(block, [path], is_under_its_path=True))
        elif old and _is_plainly_a_part(old, block.lines):
            self._leave_part(block, path)
        else:
            self._write(block, path)

    def _add_near_paths(self, candidate: _Candidate) -> None:
        block = candidate.block
        meant = {written: self._draft.meant(written) for written in candidate.paths}
        existing = [path for path in meant.values() if path]
        new = [written for written in candidate.paths if not meant[written]]
        if not candidate.paths:
            if _looks_like_an_edit(block):
                self._draft.note(block.first_line, "it is under no file's path")
        elif len(new) == 1 and (not existing or _says_it_creates(candidate.sentence, new[0])):
            self._draft.write_lines(new[0], block.lines)
        elif existing:
            self._waiting.append(replace(candidate, paths=existing))
        else:
            self._draft.note(block.first_line, "it is not clear which file it is for")

    def _sections(self, block: ReplyBlock) -> list[tuple[str, list[str]]]:
        """Return the files of a block in which each starts with its path, often in a comment."""
        sections: list[tuple[str, list[str]]] = []
        previous = ""
        for line in block.lines:
            may_be_path = not previous.strip() and (not sections or _COMMENT.match(line))
            path = self._path_on(line, block) if may_be_path else None
            if path:
                is_the_files_own = self._lines(path)[:1] == [line]
                sections.append((path, [line] if is_the_files_own else []))
            elif sections:
                sections[-1][1].append(line)
            else:
                return []
            previous = line
        for _, lines in sections:
            while lines and not lines[-1].strip():
                lines.pop()
        return sections

    def _path_on(self, line: str, block: ReplyBlock) -> str | None:
        path = path_in(line, self._draft)
        if path is None or not _suits(block, path):
            return None
        if self._draft.exists(path):
            return path
        is_plain_path = re.fullmatch(r"\w[\w./-]*\.\w+", path) and _COMMENT.match(line)
        return path if is_plain_path else None

    def _settle(self, candidate: _Candidate, plainly_edited: set[str]) -> None:
        block = candidate.block
        path = max(candidate.paths, key=lambda path: _share_kept(self._lines(path), block.lines))
        old = self._lines(path)
        if _filled(old) == _filled(block.lines) and path in plainly_edited:
            return
        if path in plainly_edited:
            self._draft.note(block.first_line, _ALREADY_EDITED.format(path))
        elif _is_quotation(old, block.lines) and not _cuts_the_file(old, candidate):
            self._draft.note(block.first_line, f"it only quotes {path}")
        elif candidate.is_under_its_path or _is_whole(old, block.lines, candidate.sentence):
            self._write(block, path)
        else:
            self._leave_part(block, path)

    def _write(self, block: ReplyBlock, path: str) -> None:
        """Write the block as the file, unless it only quotes the old file after the new one."""
        original = [line.rstrip() for line in self._draft.original(path).lines]
        is_original = original == [line.rstrip() for line in block.lines]
        if original and is_original and path in self._draft.changes:
            self._draft.note(block.first_line, f"it only quotes {path}")
        else:
            self._draft.write_lines(path, block.lines)

    def _leave_part(self, block: ReplyBlock, path: str) -> None:
        self._parts.append(path)
        self._draft.note(block.first_line, _ONLY_A_PART.format(path))

    def _lines(self, path: str) -> list[str]:
        lines = self._draft.text(path).lines
        self._draft.spend(_STEPS_TO_COMPARE_A_LINE * len(lines))
        return [line.removesuffix("\r") for line in lines]


def _suits(block: ReplyBlock, path: str) -> bool:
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
    if "/" in name or "." not in name.lstrip(".") or _suits(block, name):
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


def _filled(lines: Sequence[str]) -> list[str]:
    """Return the lines that are not blank, without their indentation."""
    return [line.strip() for line in lines if line.strip()]


def _share_kept(old: Sequence[str], new: Sequence[str]) -> float:
    old_lines = set(_filled(old))
    return len(old_lines.intersection(_filled(new))) / max(len(old_lines), 1)


def _is_quotation(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block is a stretch of the file as it is, and not all of it."""
    old_lines = _filled(old)
    new_lines = _filled(new)
    return 0 < len(new_lines) < len(old_lines) and bool(find_lines(new_lines, old_lines))


def _cuts_the_file(old: Sequence[str], candidate: _Candidate) -> bool:
    """Whether what seems a quotation is the whole file, with its start or its end deleted."""
    if _SAYS_QUOTED.search(candidate.sentence):
        return False
    if not candidate.is_under_its_path and not _SAYS_WHOLE.search(candidate.sentence):
        return False
    old_lines = [line.rstrip() for line in old if line.strip()]
    new_lines = [line.rstrip() for line in candidate.block.lines if line.strip()]
    if _is_plainly_a_part(old, new_lines):
        return False
    return new_lines in (old_lines[: len(new_lines)], old_lines[-len(new_lines) :])


def _is_plainly_a_part(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block starts inside something, or has a comment in place of what it omits."""
    old_lines = _filled(old)
    omitted = set(old_lines).difference(_filled(new))
    if len(omitted) < 2 and len(_filled(new)) >= len(old_lines):
        return False
    if indentation(first_filled(new)) and not indentation(first_filled(old)):
        return len(_filled(new)) < len(old_lines)
    comments = {line.strip() for line in new if _COMMENT.match(line)}.difference(old_lines)
    return _share_kept(old, new) < 0.8 and any(_GAP.search(line[:400]) for line in comments)


def _is_whole(old: Sequence[str], new: Sequence[str], sentence: str) -> bool:
    """Whether a block that is only near a file's name is a new version of all of it."""
    old_lines = _filled(old)
    new_lines = _filled(new)
    if not old_lines:
        return True
    if not new_lines or _is_plainly_a_part(old, new):
        return False
    if _SAYS_WHOLE.search(sentence):
        return True
    if _lacks_imports(old, new):
        return False
    size = len(new_lines) / len(old_lines)
    definitions = _definitions(old)
    if definitions and definitions <= _definitions(new):
        return size >= 0.25
    if (new_lines[0], new_lines[-1]) == (old_lines[0], old_lines[-1]):
        return size >= 0.5
    if _share_kept(old, new) >= 1 / 3:
        return size >= 0.8
    is_tiny = len(old_lines) <= 3 and not definitions
    return is_tiny and size >= 0.8 and not _SAYS_ADDITION.search(sentence)


def _definitions(lines: Sequence[str]) -> set[str]:
    names = set()
    for line in lines:
        match = None if _COMMENT.match(line) else _DEFINITION.search(line)
        if match:
            names.add(match[1] or match[2])
    return names


def _lacks_imports(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block has no import, though it uses a name that the file imports."""
    if any(_IMPORT.match(line) for line in new):
        return False
    imported = set()
    for line in old:
        if _IMPORT.match(line):
            imported.update(re.findall(r"\w+", line.rpartition("import ")[2]))
    return not imported.isdisjoint(re.findall(r"\w+", "\n".join(new)))
