"""Makes options and ini keys of the settings, and reads them back."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Literal

import pytest

from ..core.settings import GATE_OPTIONS, OPTIONS, Settings, described


def _flag(name: str) -> str:
    return f"--ifevalcode-{name.replace('_', '-')}"


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "ifevalcode",
        "judging a model's code (try: --ifevalcode-model=reference --ifevalcode-dataset=starter)",
    )
    for name, option in OPTIONS.items():
        group.addoption(_flag(name), help=described(name), **option.argparse_form)
        kind: Literal["linelist", "string", "bool"] = "linelist" if option.repeatable else "string"
        kind = kind if option.metavar else "bool"
        parser.addini(f"ifevalcode_{name}", f"default for {_flag(name)}", kind, default=None)


def is_active(config: pytest.Config) -> bool:
    if config.getoption("ifevalcode_model") is not None or config.getini("ifevalcode_model"):
        return True
    # A gate that silently checks nothing would be green.
    for name in (*GATE_OPTIONS, "agent"):
        if config.getoption(f"ifevalcode_{name}") is not None:
            raise pytest.UsageError(f"{_flag(name)} needs --ifevalcode-model")
    return False


def read_settings(config: pytest.Config) -> Settings:
    ini_folder = config.inipath.parent if config.inipath else config.rootpath
    values: dict[str, Any] = {"cache_dir": config.rootpath / Settings.cache_dir}
    for name, option in OPTIONS.items():
        key = f"ifevalcode_{name}"
        on_command_line = config.getoption(key) is not None
        try:
            given = config.getoption(key) if on_command_line else _ini_value(config, key)
            if on_command_line or given:
                folder = config.invocation_params.dir if on_command_line else ini_folder
                values[name] = _anchored(name, option.read(given), folder)
        except (ValueError, TypeError) as error:
            place = _flag(name) if on_command_line else f"{config.inipath}: {key}"
            raise pytest.UsageError(f"{place}: {error}") from None
    for name in ("max_drop", "gate_metric", "rule_out_drop"):
        if config.getoption(f"ifevalcode_{name}") is not None and "compare" not in values:
            raise pytest.UsageError(f"{_flag(name)} needs --ifevalcode-compare")
    return Settings(**values)


def _ini_value(config: pytest.Config, key: str) -> Any:
    value = config.getini(key)
    if isinstance(value, bool) or value is None:
        return value
    if OPTIONS[key.removeprefix("ifevalcode_")].repeatable:
        return value
    # [tool.pytest.ini_options] may hold a list, as for the languages.
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _anchored(name: str, value: Any, folder: Path) -> Any:
    """A path in the ini file starts from that file's folder."""
    if isinstance(value, Path):
        return folder / value
    if OPTIONS[name].repeatable:
        return tuple(folder / each if isinstance(each, Path) else each for each in value)
    if name == "model" and value.startswith("replay:") and value != "replay:":
        return f"replay:{os.path.relpath(folder / Path(value.partition(':')[2]).expanduser())}"
    if name == "dataset" and (folder / value).exists() and folder != Path.cwd():
        return os.path.relpath(folder / value)
    return value
