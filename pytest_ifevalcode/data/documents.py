"""Reads the YAML and TOML that people write by hand, and keeps the line of each word."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..core.errors import InputError

MAX_CHARACTERS = 8 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 500_000

# A long string or a comment, which is passed over; a [[table]]; a key or a value; a line's end.
_TOML_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|#[^\n]*|^[ \t]*\[\[(?P<table>[^\]\n]*)\]\]'
    r'|(?P<word>"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\'|[\w-]+)|(?P<newline>\n)',
    re.DOTALL | re.MULTILINE,
)


class DocumentEntry(NamedTuple):
    value: Any
    line: int
    lines: dict[str, int]
    """Where each key and value in it first stands, by its text in lower case."""


def entries(path: Path, text: str, key: str) -> list[DocumentEntry]:
    """Read the items of the file's list, which may stand under `key`, or else its one value."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: a YAML or TOML file may not pass 8 MB; split it, or use JSONL")
    if path.suffix.lower() == ".toml":
        return _toml_entries(path, text, key)
    try:
        return list(_YamlReader(path).entries(text, key))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: this is not YAML ({error.problem})") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: this is not YAML ({error.reason})") from None


def _is_name_of_list(key: str, raw_name: object) -> bool:
    return str(raw_name).strip().lower() in (key, key.removesuffix("s"))


def _wrapper_positions(key: str, names: Sequence[object]) -> tuple[int | None, int | None]:
    """Find the positions of `defaults` and of the list among the top names of a document.

    Both are None if the document is not a wrapper around a list, but an entry itself.
    """
    positions = list(range(len(names)))
    lower_case = [str(name).strip().lower() for name in names]
    defaults = None
    if key == "samples" and "defaults" in lower_case:
        defaults = positions.pop(lower_case.index("defaults"))
    if len(positions) == 1 and _is_name_of_list(key, names[positions[0]]):
        return defaults, positions[0]
    return None, None


class _YamlReader:
    """Every scalar stays text, so that `id: 010` is not 8 and `tags: [no]` is not false."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = 0
        self._characters = 0

    def entries(self, text: str, key: str) -> Iterator[DocumentEntry]:
        self._refuse_deep_nesting(text)
        for root in yaml.compose_all(text, yaml.CBaseLoader):
            for node in self._entry_nodes(root, key):
                lines: dict[str, int] = {}
                value = self._value(node, lines, 1)
                if value is not None:
                    yield DocumentEntry(value, node.start_mark.line + 1, lines)

    def _entry_nodes(self, root: yaml.Node, key: str) -> Iterator[yaml.Node]:
        if isinstance(root, yaml.MappingNode):
            pairs = root.value
            defaults, list_index = _wrapper_positions(key, [name.value for name, _ in pairs])
            if defaults is not None:
                name, value = pairs[defaults]
                yield yaml.MappingNode(root.tag, [(name, value)], name.start_mark)
            if list_index is not None:
                _, root = pairs[list_index]
        if isinstance(root, yaml.SequenceNode):
            yield from root.value
        else:
            yield root

    def _refuse_deep_nesting(self, text: str) -> None:
        """Check the depth before any tree is built, as a deep one would overflow the C stack."""
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
                self._limit_depth(event, depth)
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1

    def _limit_depth(self, event_or_node: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(event_or_node, f"it is nested more than {MAX_DEPTH} levels deep")

    def _value(self, node: yaml.Node, lines: dict[str, int], depth: int) -> Any:
        self._limit_depth(node, depth)
        self._values += 1
        self._characters += len(node.value)
        if self._values > MAX_VALUES or self._characters > 8 * MAX_CHARACTERS:
            cause = f"with its aliases written out, the file passes {MAX_VALUES:,} values or 64 MB"
            raise self._error(node, cause)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, lines, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, lines, depth + 1)
        if len(node.value) < 200:
            lines.setdefault(node.value.strip().lower(), node.start_mark.line + 1)
        is_plain = isinstance(node, yaml.ScalarNode) and not node.style
        return None if is_plain and node.value.lower() in ("", "~", "null") else node.value

    def _mapping(self, node: yaml.MappingNode, lines: dict[str, int], depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            name = self._value(key, lines, depth)
            if not isinstance(name, str):
                raise self._error(key, "a field's name must be text")
            if name in mapping:
                raise self._error(key, f"the field {name!r} is given twice")
            mapping[name] = self._value(value, lines, depth)
        merged = mapping.pop("<<", [])
        if not isinstance(merged, list):
            merged = [merged]
        for merged_mapping in merged:
            if not isinstance(merged_mapping, dict):
                raise self._error(node, "'<<' merges only mappings")
            mapping = merged_mapping | mapping
        return mapping

    def _error(self, event_or_node: Any, cause: str) -> InputError:
        return InputError(f"{self._path}, line {event_or_node.start_mark.line + 1}: {cause}")


def _toml_entries(path: Path, text: str, key: str) -> list[DocumentEntry]:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{path}: this is not TOML: {cause}") from None
    before_tables, *tables = _toml_sections(text, key)
    names = list(document)
    defaults, list_index = _wrapper_positions(key, names)
    entries = []
    if defaults is not None:
        name = names[defaults]
        entries.append(before_tables._replace(value={name: document[name]}))
    values = [document] if document else []
    if list_index is not None:
        wrapped = document[names[list_index]]
        values = wrapped if isinstance(wrapped, list) else [wrapped]
    if len(tables) != len(values):  # the list is written inline
        tables = [before_tables] * len(values)
    for table, value in zip(tables, values, strict=True):
        entries.append(table._replace(value=value))
    return entries


def _toml_sections(text: str, key: str) -> list[DocumentEntry]:
    """Find the words' lines, which tomllib does not keep: before the tables, and in each one."""
    sections = [DocumentEntry(None, 1, {})]
    line = 1
    for token in _TOML_TOKEN.finditer(text):
        if token["table"] and _is_name_of_list(key, token["table"]):
            sections.append(DocumentEntry(None, line, {}))
        elif token["word"]:
            sections[-1].lines.setdefault(token["word"].strip("\"' ").lower(), line)
        line += token[0].count("\n")
    return sections
