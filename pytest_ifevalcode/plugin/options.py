"""Makes options and ini keys of the settings, and reads them back."""

from __future__ import annotations

import argparse
import glob
import os
from pathlib import Path
from typing import Any, Literal

import pytest

from ..config.settings import BASELINE_OPTIONS, GATE_OPTIONS, OPTIONS, Settings, as_flag, described
from ..core.errors import InputError
from ..core.text import as_message

_MODELS = "ifevalcode_models_given"


class _LastModel(argparse.Action):
    """Stores the last, as for any option, and remembers the others."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, *__: Any) -> None:
        setattr(namespace, self.dest, value)
        setattr(namespace, _MODELS, [*getattr(namespace, _MODELS, ()), value])


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "ifevalcode",
        "judging a model's code (try: --ifevalcode-model=reference --ifevalcode-dataset=starter)",
    )
    for name, option in OPTIONS.items():
        form = option.argparse_form | ({"action": _LastModel} if name == "model" else {})
        group.addoption(as_flag(name), help=described(name), **form)
        kind: Literal["linelist", "string", "bool"] = "linelist" if option.repeatable else "string"
        kind = kind if option.metavar else "bool"
        parser.addini(f"ifevalcode_{name}", f"default for {as_flag(name)}", kind, default=None)


def is_active(config: pytest.Config) -> bool:
    if config.getoption("ifevalcode_model") is not None or config.getini("ifevalcode_model"):
        return True
    # A gate that silently checks nothing would be green.
    for name in (*GATE_OPTIONS, "agent"):
        if config.getoption(f"ifevalcode_{name}") is not None:
            raise pytest.UsageError(f"{as_flag(name)} needs --ifevalcode-model")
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
            place = as_flag(name) if on_command_line else f"{config.inipath}: {key}"
            raise pytest.UsageError(f"{place}: {error}") from None
    for name in BASELINE_OPTIONS:
        if config.getoption(f"ifevalcode_{name}") is not None and "compare" not in values:
            raise pytest.UsageError(f"{as_flag(name)} needs --ifevalcode-compare")
    settings = Settings(**values)
    rises = any(each.relative for each in settings.fail_over)
    if rises and config.getoption("ifevalcode_fail_over") and not settings.compare:
        raise pytest.UsageError(f"a rise in {as_flag('fail_over')} needs --ifevalcode-compare")
    try:
        from ..config.revision import with_files_in_revision  # not while the plugin is off

        return with_files_in_revision(settings, config.rootpath)
    except InputError as error:
        raise pytest.UsageError(as_message(f"{as_flag('revision_from')}: {error}")) from None


def which_model_counts(config: pytest.Config) -> list[str]:
    """A note, if more than one was given."""
    given = getattr(config.option, _MODELS, [])
    if len(set(given)) < 2:
        return []
    return [
        f"--ifevalcode-model was given more than once; only the last counts: {given[-1]}. "
        "To run several: ifevalcode matrix --model=ONE --model=ANOTHER"
    ]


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
    if name == "revision_from":
        start = glob.escape(str(folder))
        return tuple(os.path.join(start, os.path.expanduser(each)) for each in value)
    if OPTIONS[name].repeatable:
        return tuple(folder / each if isinstance(each, Path) else each for each in value)
    if name == "model" and value.startswith("replay:") and value != "replay:":
        return f"replay:{os.path.relpath(folder / Path(value.partition(':')[2]).expanduser())}"
    if name == "dataset" and (folder / value).exists() and folder != Path.cwd():
        return os.path.relpath(folder / value)
    return value
