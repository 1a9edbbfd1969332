"""An answer's changes to files, line by line: where each new line came from."""

from __future__ import annotations

import difflib
import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.contents import Link
from ..core.verifier import FileChange

# difflib is quadratic. Past the first it skips common lines, and past the second it is not asked.
_PAIRS_MATCHED_IN_FULL = 1000**2
_PAIRS_MATCHED = 20_000**2
_MOST_RENAMES_TRIED = 10_000


def text_of(content: bytes | None) -> str:
    """Returns a file as rules read it. A link has no text: its target is judged as itself."""
    if content is None or isinstance(content, Link):
        return ""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


@dataclass(frozen=True)
class Hunk:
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
    def hunks(self) -> list[Hunk]:
        return list(_hunks(self.old_lines, self.lines))

    @property
    def added(self) -> list[int]:
        return [number for hunk in self.hunks for number in hunk.new]

    @functools.cached_property
    def kept(self) -> dict[int, int]:
        """The old number of each line that is unchanged, by its new one."""
        added, removed = set(self.added), {number for hunk in self.hunks for number in hunk.old}
        new = (n for n in range(1, len(self.lines) + 2) if n not in added)
        old = (n for n in range(1, len(self.old_lines) + 2) if n not in removed)
        return dict(zip(new, old, strict=True))


class Edit:
    """A block of code is an edit too, which makes one file."""

    def __init__(self, files: Mapping[str, FileChange]) -> None:
        self.files = files

    @functools.cached_property
    def revisions(self) -> list[Revision]:
        old = {p: text_of(each.before) for p, each in self.files.items() if each.before is not None}
        new = {p: text_of(each.after) for p, each in self.files.items() if each.after is not None}
        sources = {path: path for path in new if path in old} | _renames(old, new)
        gone = old.keys() - sources.values()
        return [
            *(
                Revision(source := sources.get(path, ""), path, old.get(source, ""), new[path])
                for path in sorted(new)
            ),
            *(Revision(path, "", old[path], "") for path in sorted(gone)),
        ]

    @property
    def written(self) -> list[Revision]:
        """The revisions that leave a file to be read, which a deletion and a link do not."""
        present = [revision for revision in self.revisions if revision.path]
        return [file for file in present if not isinstance(self.files[file.path].after, Link)]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _renames(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """As git has it: a new file is a deleted one if they share half of their lines."""

    def only(these: Mapping[str, str], others: Mapping[str, str]) -> dict[str, Counter[str]]:
        paths = sorted(these.keys() - others.keys())
        return {path: Counter(filter(str.strip, _lines(these[path]))) for path in paths}

    gone, made = only(old, new), only(new, old)
    by_text = {old[path]: path for path in gone}
    pairs = itertools.chain(
        ((path, by_text[new[path]]) for path in made if new[path] in by_text),
        itertools.islice(itertools.product(made, gone), _MOST_RENAMES_TRIED),
    )

    def likeness(path: str, source: str) -> float:
        size = made[path].total() + gone[source].total()
        return 2 * (made[path] & gone[source]).total() / size if size else 1

    sources: dict[str, str] = {}
    for share, path, source in sorted(((likeness(*pair), *pair) for pair in pairs), reverse=True):
        if share >= 0.5 and path not in sources and source not in sources.values():
            sources[path] = source
    return sources


def _hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    pairs, first = len(old) * len(new), start + 1
    if pairs > _PAIRS_MATCHED:
        yield Hunk(range(first, first + len(old)), range(first, first + len(new)))
        return
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=pairs > _PAIRS_MATCHED_IN_FULL)
    for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if kind != "equal":
            yield Hunk(
                range(first + old_start, first + old_stop),
                range(first + new_start, first + new_stop),
            )


def _alike(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = zip(old, new, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
