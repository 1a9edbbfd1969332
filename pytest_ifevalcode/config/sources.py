"""Reads options from where people give them: a command line, an ini file, or Python."""

import dataclasses
import glob
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.names import unknown_name
from .options import OPTIONS
from .settings import REPLAY_PREFIX, replayed_file


@dataclasses.dataclass(frozen=True)
class OptionSource:
    """Options as they were written in one place, by name."""

    raw_values: Mapping[str, object]
    name_in_errors: Callable[[str], str]
    """How an error names one of them, such as by its flag."""
    folder: Path | None = None
    """Where its relative paths start, if that may not be the present folder."""

    def read(self) -> dict[str, Any]:
        """The parsed values, for `Settings.of`."""
        values = {}
        for name, raw_value in self.raw_values.items():
            if name not in OPTIONS:
                raise InputError(unknown_name("setting", name, OPTIONS))
            if raw_value is None:
                continue
            try:
                value = OPTIONS[name].read(raw_value)
            except ValueError as error:
                raise InputError(f"{self.name_in_errors(name)}: {error}") from None
            values[name] = _anchor_paths(name, value, self.folder) if self.folder else value
        return values


def _anchor_paths(name: str, value: Any, folder: Path) -> Any:
    if OPTIONS[name].repeatable:
        return tuple(_anchor_entry(name, entry, folder) for entry in value)
    return _anchor_entry(name, value, folder)


def _anchor_entry(name: str, value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return folder / value
    if name == "revision_from":
        return os.path.join(glob.escape(str(folder)), os.path.expanduser(value))
    # The next two are recorded in the results file, so they stay relative.
    if name == "model":
        replayed = replayed_file(value)
        return REPLAY_PREFIX + os.path.relpath(folder / replayed) if replayed else value
    if name == "dataset" and folder != Path.cwd() and (folder / value).exists():
        return os.path.relpath(folder / value)
    return value
