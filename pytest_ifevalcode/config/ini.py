"""Reads our keys from pytest's configuration file, for the commands that do not start pytest."""

import shlex
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import iniconfig

from ..core.errors import InputError
from .options import OPTIONS
from .sources import OptionSource

_KEY_PREFIX = "ifevalcode_"
_FLAG_PREFIX = "--ifevalcode-"
# In the order in which pytest tries them, each with the tables that may hold its settings.
_TABLES = {
    "pytest.toml": ["pytest"],
    ".pytest.toml": ["pytest"],
    "pytest.ini": ["pytest"],
    ".pytest.ini": ["pytest"],
    "pyproject.toml": ["tool.pytest.ini_options", "tool.pytest"],
    "tox.ini": ["pytest"],
    "setup.cfg": ["tool:pytest"],
}


def find_ini(start: Path) -> Path | None:
    """The file that pytest would use for this folder."""
    for folder in (start, *start.parents):
        for name in _TABLES:
            path = folder / name
            if not path.is_file():
                continue
            is_pytests_own = "pytest" in name
            if is_pytests_own or _pytest_table(path, path.read_bytes()) is not None:
                return path
    return None


def ini_source(path: Path, content: bytes) -> OptionSource:
    """The options in a file with this content, those in its `addopts` included."""
    table = _pytest_table(path, content) or {}
    raw_options: dict[str, object] = {}
    for name, option in OPTIONS.items():
        value = table.get(_KEY_PREFIX + name)
        if value is None or value == "":
            continue
        if option.is_flag:
            raw_options[name] = str(value).strip().lower() in ("y", "yes", "t", "true", "on", "1")
        elif option.repeatable and isinstance(value, str):
            raw_options[name] = [line for line in value.splitlines() if line.strip()]
        else:
            raw_options[name] = value
    raw_options |= flags_in(added_words(path, content))
    return OptionSource(raw_options, lambda name: f"{path}: {_KEY_PREFIX}{name}", path.parent)


def added_words(path: Path, content: bytes) -> list[str]:
    """The `addopts` of a file with this content."""
    table = _pytest_table(path, content) or {}
    added = table.get("addopts", [])
    return shlex.split(added) if isinstance(added, str) else list(added)


def flags_in(words: Sequence[str]) -> dict[str, Any]:
    """Our options among the words of a pytest command. All other words are passed over."""
    raw_options: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix(_FLAG_PREFIX).replace("-", "_")
        if not flag.startswith(_FLAG_PREFIX) or name not in OPTIONS:
            continue
        if OPTIONS[name].is_flag:
            raw_options[name] = True
            continue
        if not equals:
            value = next(remaining, "")
        if OPTIONS[name].repeatable:
            raw_options.setdefault(name, []).append(value)
        else:
            raw_options[name] = value
    return raw_options


def _pytest_table(path: Path, content: bytes) -> Mapping[str, Any] | None:
    try:
        text = content.decode("utf-8-sig")
        if path.suffix == ".toml":
            document: Mapping[str, Any] = tomllib.loads(text)
        else:
            document = iniconfig.IniConfig(path, text).sections
    except (ValueError, iniconfig.ParseError) as error:
        raise InputError(f"{path}: {error}") from None
    for table_name in _TABLES.get(path.name, ["pytest"]):
        table = document
        try:
            for key in table_name.split("."):
                table = table[key]
        except KeyError:
            continue
        return table
    return None
