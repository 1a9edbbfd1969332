"""Splits guidance into the parts that `ifevalcode ablate` leaves out: sections and skills."""

import itertools
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from markdown_it import MarkdownIt

from ..core.guidance import Guidance
from ..core.snapshots import Snapshot, resolve_links
from ..data.text import decode_text
from .guides import FRONT_MATTER, is_guide, with_imports
from .recorded import estimate_tokens
from .skills import is_skill

_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")


@dataclass(frozen=True)
class Part:
    """One section of a guide, or one skill."""

    name: str
    tokens: int
    carriers: frozenset[str]
    """The part has reached a model if one of these files has."""
    changes: Mapping[str, bytes | None]
    """What takes the part out of the guidance. None deletes a file."""

    def left_out_of(self, guidance: Guidance) -> Guidance:
        files = guidance.files.with_files(self.changes)
        return Guidance(files, guidance.replaced | frozenset(self.changes))


def parts_of(files: Snapshot) -> list[Part]:
    parts: list[Part] = []
    for text, paths in _guides(files).items():
        parts += _sections(text, paths)
    return parts + list(_skills(files))


def _guides(files: Snapshot) -> dict[str, list[str]]:
    """The guides and what they import, by their texts. Copies for other agents go together."""
    guides = [path for path in files.entries if is_guide(path)]
    guides.sort(key=lambda path: (path.count("/"), path))
    paths_by_text: dict[str, list[str]] = defaultdict(list)
    for _, target, text in with_imports(files, guides, skip=is_skill):
        paths_by_text[text].append(target)
    return paths_by_text


def _sections(text: str, paths: list[str]) -> Iterator[Part]:
    lines = text.replace("\r", "\n").split("\n")
    front_matter = FRONT_MATTER.match(text)
    first_line = front_matter[0].count("\n") + 1 if front_matter else 0
    has_headings = paths[0].lower().endswith(_MARKDOWN) or is_guide(paths[0])
    titles = _titles(lines, first_line) if has_headings else {}
    starts = sorted({first_line, *titles})
    name_counts: Counter[str] = Counter()
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        section = lines[start:end]
        if not any(line.strip() and not line.startswith("#") for line in section):
            continue  # a title alone
        name = f"{paths[0]}: {titles.get(start, '(opening)')}" if titles else paths[0]
        name_counts[name] += 1
        if name_counts[name] > 1:
            name += f" ({name_counts[name]})"
        rest = "\n".join([*lines[:start], *lines[end:]]).encode()
        tokens = estimate_tokens("\n".join(section))
        yield Part(name, tokens, frozenset(paths), dict.fromkeys(paths, rest))


def _titles(lines: list[str], first_line: int) -> dict[int, str]:
    """The headings that start sections, by line. A lone top heading is the guide's own title."""
    tokens = MarkdownIt().parse("\n".join(lines[first_line:]))
    by_level: dict[str, dict[int, str]] = defaultdict(dict)
    for token, inline in itertools.pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            by_level[token.tag][first_line + token.map[0]] = inline.content
    titles: dict[int, str] = {}
    for level in sorted(by_level):
        titles |= by_level[level]
        if len(by_level[level]) > 1:
            break
    return titles


def _skills(files: Snapshot) -> Iterator[Part]:
    """Yield each skill with all its files, and its copies and links in other agents' folders."""
    by_name = defaultdict(list)
    for path in files.entries:
        if is_skill(path) and "/" in path:
            by_name[posixpath.basename(posixpath.dirname(path))].append(path)
    for name, paths in sorted(by_name.items()):
        folders = tuple(f"{posixpath.dirname(path)}/" for path in paths)
        removed = []
        for path in files.entries:
            target = resolve_links(path, files.entries)
            if path.startswith(folders) or f"{target}/" in folders:
                removed.append(path)
        carriers = frozenset(resolve_links(path, files.entries) or path for path in paths)
        tokens = estimate_tokens(decode_text(files.read(paths[0])))
        yield Part(f"skill {name}", tokens, carriers, dict.fromkeys(removed))
