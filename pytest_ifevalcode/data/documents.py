"""Reads the YAML and TOML that people write by hand, and keeps the line of each word."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..core.errors import InputError

MAX_CHARACTERS = 8 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 500_000

_TOML_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|#[^\n]*|^[ \t]*\[\[(?P<table>[^\]\n]*)\]\]'
    r'|(?P<word>"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\'|[\w-]+)|(?P<newline>\n)',
    re.DOTALL | re.MULTILINE,
)


class Entry(NamedTuple):
    value: Any
    line: int
    lines: dict[str, int]
    """Where each key and value in it first stands, by its text in lower case."""


def entries(path: Path, text: str, key: str) -> list[Entry]:
    """The items of the file's list, which may stand under `key`; or else its one value."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: a YAML or TOML file may not pass 8 MB; split it, or use JSONL")
    if path.suffix.lower() == ".toml":
        return _toml_entries(path, text, key)
    try:
        return list(_Yaml(path).entries(text, key))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: this is not YAML ({error.problem})") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: this is not YAML ({error.reason})") from None


def _names(key: str, written: object) -> bool:
    return str(written).strip().lower() in (key, key.removesuffix("s"))


def _is_defaults(key: str, written: object) -> bool:
    return key == "samples" and str(written).strip().lower() == "defaults"


class _Yaml:
    """Every scalar stays text, so that `id: 010` is not 8 and `tags: [no]` is not false."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = self._characters = 0

    def entries(self, text: str, key: str) -> Iterator[Entry]:
        self._refuse_deep_nesting(text)
        for root in yaml.compose_all(text, yaml.CBaseLoader):
            pairs = root.value if isinstance(root, yaml.MappingNode) else []
            shared = [pair for pair in pairs if _is_defaults(key, pair[0].value)][:1]
            others = [pair for pair in pairs if pair not in shared]
            nodes = []
            if len(others) == 1 and _names(key, others[0][0].value):
                nodes = [yaml.MappingNode(root.tag, shared, pair[0].start_mark) for pair in shared]
                root = others[0][1]
            for node in nodes + (root.value if isinstance(root, yaml.SequenceNode) else [root]):
                lines: dict[str, int] = {}
                if (value := self._value(node, lines, 1)) is not None:
                    yield Entry(value, node.start_mark.line + 1, lines)

    def _refuse_deep_nesting(self, text: str) -> None:
        """Before any tree is built, as that would overflow the C stack."""
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            self._limit_depth(event, depth)

    def _limit_depth(self, at: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(at, f"it is nested more than {MAX_DEPTH} levels deep")

    def _value(self, node: yaml.Node, lines: dict[str, int], depth: int) -> Any:
        self._limit_depth(node, depth)
        self._values += 1
        self._characters += len(node.value)
        if self._values > MAX_VALUES or self._characters > 8 * MAX_CHARACTERS:
            cause = f"with its aliases written out, the file passes {MAX_VALUES:,} values or 64 MB"
            raise self._error(node, cause)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(each, lines, depth + 1) for each in node.value]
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
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._error(node, "'<<' merges only mappings")
            mapping = other | mapping
        return mapping

    def _error(self, at: Any, cause: str) -> InputError:
        return InputError(f"{self._path}, line {at.start_mark.line + 1}: {cause}")


def _toml_entries(path: Path, text: str, key: str) -> list[Entry]:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{path}: this is not TOML: {cause}") from None
    # tomllib keeps no positions, so the words are found again.
    tables = [Entry(None, 1, {})]
    line = 1
    for token in _TOML_TOKEN.finditer(text):
        if token["table"] and _names(key, token["table"]):
            tables.append(Entry(None, line, {}))
        elif token["word"]:
            tables[-1].lines.setdefault(token["word"].strip("\"' ").lower(), line)
        line += token[0].count("\n")
    values = [document] if document else []
    shared = [name for name in document if _is_defaults(key, name)][:1]
    others = [name for name in document if name not in shared]
    first = []
    if len(others) == 1 and _names(key, *others):
        first = [tables[0]._replace(value={name: document[name]}) for name in shared]
        listed = document[others[0]]
        values = listed if isinstance(listed, list) else [listed]
    places = tables[1:] if len(tables) == len(values) + 1 else [tables[0]] * len(values)
    return first + [
        place._replace(value=value) for place, value in zip(places, values, strict=True)
    ]
