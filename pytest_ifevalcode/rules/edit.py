"""An answer's changes to files, line by line: where each new line came from."""

import difflib
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pathspec

from ..core.contents import Link
from ..core.text import common_start
from ..core.verifier import FileChange
from ..data.text import decode_text
from ..languages.suffixes import file_for

# difflib is quadratic. Past the first limit it skips common lines, and past the second it is not
# asked at all.
_PAIRS_MATCHED_IN_FULL = 1000**2
_PAIRS_MATCHED = 20_000**2
_MOST_RENAMES_TRIED = 10_000


def text_of(content: bytes | None) -> str:
    """Return a file as rules read it. A link has no text: its target is judged as itself."""
    if content is None or isinstance(content, Link):
        return ""
    return decode_text(content)


def matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Return a test of paths, as in a .gitignore. Raises ValueError for a glob that is none."""
    lines = [glob[1:] if glob.startswith("./") else glob for glob in globs]
    if all(line.startswith("!") for line in lines):
        lines.insert(0, "*")
    return pathspec.PathSpec.from_lines("gitignore", lines).match_file


@dataclass(frozen=True)
class ChangedLines:
    """Lines that gave way to others, counted from 1. Either range may be empty."""

    old: range
    new: range


@dataclass(frozen=True)
class Revision:
    """One file before and after. A path is empty where there is no file."""

    old_path: str
    path: str
    old_text: str
    text: str

    @functools.cached_property
    def old_lines(self) -> list[str]:
        return _lines(self.old_text)

    @functools.cached_property
    def lines(self) -> list[str]:
        return _lines(self.text)

    @functools.cached_property
    def hunks(self) -> list[ChangedLines]:
        return list(_hunks(self.old_lines, self.lines))

    @property
    def added(self) -> list[int]:
        """The numbers of the lines that are new."""
        return list(itertools.chain.from_iterable(hunk.new for hunk in self.hunks))

    @functools.cached_property
    def kept(self) -> dict[int, int]:
        """The old number of each line that is unchanged, by its new one."""
        added = set(self.added)
        removed = set(itertools.chain.from_iterable(hunk.old for hunk in self.hunks))
        new = [number for number in range(1, len(self.lines) + 2) if number not in added]
        old = [number for number in range(1, len(self.old_lines) + 2) if number not in removed]
        return dict(zip(new, old, strict=True))


@dataclass(frozen=True)
class Edit:
    """An answer as every rule sees it: the files that it changes."""

    files: Mapping[str, FileChange]
    reply: str = ""
    block: str | None = None
    """The code exactly as the reply has it, if the answer is a single block."""

    @classmethod
    def of_block(cls, code: str, language: str, reply: str) -> Self:
        """Treat a block of code as an edit that makes one file."""
        # A reply cannot be blamed for lacking a last line break: providers remove it.
        content = (code.removesuffix("\n") + "\n").encode(errors="replace")
        return cls({file_for(code, language): FileChange(None, content)}, reply, code)

    @functools.cached_property
    def revisions(self) -> list[Revision]:
        old = {}
        new = {}
        for path, change in self.files.items():
            if change.before is not None:
                old[path] = text_of(change.before)
            if change.after is not None:
                new[path] = text_of(change.after)
        renames = _renames(old, new)

        revisions = []
        for path in sorted(new):
            old_path = path if path in old else renames.get(path, "")
            revisions.append(Revision(old_path, path, old.get(old_path, ""), new[path]))
        for path in sorted(old.keys() - new.keys() - set(renames.values())):
            revisions.append(Revision(path, "", old[path], ""))
        return revisions

    @property
    def written(self) -> list[Revision]:
        """The revisions that leave a file to be read, which a deletion and a link do not."""
        present = [revision for revision in self.revisions if revision.path]
        return [file for file in present if not isinstance(self.files[file.path].after, Link)]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _renames(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Map new paths to old. As in git, a new file is a deleted one if half their lines agree."""
    deleted = {path: _line_counts(old[path]) for path in sorted(old.keys() - new.keys())}
    created = {path: _line_counts(new[path]) for path in sorted(new.keys() - old.keys())}
    # Files that only moved are always tried, however many others there are.
    deleted_by_text = {old[path]: path for path in deleted}
    pairs = []
    for path in created:
        if new[path] in deleted_by_text:
            pairs.append((path, deleted_by_text[new[path]]))
    pairs += itertools.islice(itertools.product(created, deleted), _MOST_RENAMES_TRIED)

    candidates = []
    for path, old_path in pairs:
        size = created[path].total() + deleted[old_path].total()
        shared = (created[path] & deleted[old_path]).total()
        likeness = 2 * shared / size if size else 1
        candidates.append((likeness, path, old_path))

    renames: dict[str, str] = {}
    for likeness, path, old_path in sorted(candidates, reverse=True):
        if likeness >= 0.5 and path not in renames and old_path not in renames.values():
            renames[path] = old_path
    return renames


def _line_counts(text: str) -> Counter[str]:
    return Counter(line for line in _lines(text) if line.strip())


def _hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[ChangedLines]:
    start = common_start(old, new)
    end = common_start(old[start:][::-1], new[start:][::-1])
    old = old[start : len(old) - end]
    new = new[start : len(new) - end]
    first = start + 1
    pairs = len(old) * len(new)
    if pairs > _PAIRS_MATCHED:
        yield ChangedLines(range(first, first + len(old)), range(first, first + len(new)))
        return
    comparison = difflib.SequenceMatcher(None, old, new, autojunk=pairs > _PAIRS_MATCHED_IN_FULL)
    for kind, old_start, old_stop, new_start, new_stop in comparison.get_opcodes():
        if kind != "equal":
            yield ChangedLines(
                range(first + old_start, first + old_stop),
                range(first + new_start, first + new_stop),
            )
