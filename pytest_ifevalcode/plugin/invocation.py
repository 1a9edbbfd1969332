"""Reads a pytest run's settings, from its command line and its ini file."""

import os
import shlex
from pathlib import Path
from typing import Any

import pytest

from ..config.ini import flags_in
from ..config.options import BASELINE_OPTIONS, OPTIONS, as_flag
from ..config.revision import with_files_in_revision
from ..config.settings import CacheSettings, Settings
from ..config.sides import Invocation
from ..config.sources import OptionSource
from ..core.errors import InputError
from .options import on_command_line

_A_BASELINE = "--ifevalcode-compare or --ifevalcode-against"


def read_settings(config: pytest.Config) -> Settings:
    """Read the ini file and the command line, which wins. Raises `InputError`."""
    flags = on_command_line(config)
    ini_values = {name: _in_ini(config, name) for name in OPTIONS if name not in flags}
    ini_folder = config.inipath.parent if config.inipath else config.rootpath
    ini = OptionSource(ini_values, lambda name: f"{config.inipath}: ifevalcode_{name}", ini_folder)
    command_line = OptionSource(flags, as_flag, config.invocation_params.dir)
    defaults = {"cache_dir": config.rootpath / CacheSettings.folder}
    settings = Settings.of(**defaults | ini.read() | command_line.read())

    # In the ini file, as a key or in its `addopts`, it would have every gate pass.
    if settings.output.estimate and "estimate" not in invocation_of(config).command_line:
        raise InputError(f"{config.inipath}: give {as_flag('estimate')} on the command line only")
    if "against" in flags and "compare" in flags:
        raise InputError("give only one of --ifevalcode-against and --ifevalcode-compare")
    if "compare" in flags:
        settings = settings.with_options(against=None)
    if not (settings.gate.compare or settings.gate.against):
        for name in BASELINE_OPTIONS:
            if name in flags:
                raise InputError(f"{as_flag(name)} needs {_A_BASELINE}")
        if "fail_over" in flags and any(ceiling.relative for ceiling in settings.gate.fail_over):
            raise InputError(f"a rise in --ifevalcode-fail-over needs {_A_BASELINE}")
    return with_files_in_revision(settings, config.rootpath)


def _in_ini(config: pytest.Config, name: str) -> Any:
    key = f"ifevalcode_{name}"
    try:
        value = config.getini(key)
    except (ValueError, TypeError) as error:
        raise InputError(f"{config.inipath}: {key}: {error}") from None
    return None if value in ("", []) else value


def invocation_of(config: pytest.Config) -> Invocation:
    """Tell what was typed from what the ini file's `addopts` added, which pytest merges.

    --ifevalcode-against trusts only the former.
    """
    folder = config.invocation_params.dir
    words = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    for argument in [str(raw_argument) for raw_argument in config.invocation_params.args]:
        if argument.startswith("@"):  # a file with one argument to a line
            words += (folder / argument[1:]).read_text().splitlines()
        else:
            words.append(argument)

    overridden = {}
    for name in OPTIONS:
        key = f"ifevalcode_{name}"
        prefixes = (f"{key}=", f"-o{key}=", f"--override-ini={key}=")
        if any(word.startswith(prefixes) for word in words):
            overridden[name] = config.getini(key) or None
    flags = OptionSource(overridden, lambda name: f"ifevalcode_{name}", config.rootpath).read()
    flags |= OptionSource(flags_in(words), as_flag, folder).read()
    return Invocation(flags, _start_of_search(config), config.inipath, config.rootpath)


def _start_of_search(config: pytest.Config) -> Path:
    """Return where pytest began to look for the ini file, so that REF's is found the same way."""
    if config.option.inifilename and config.inipath:
        return config.inipath
    folder = config.invocation_params.dir
    paths = [Path(os.path.abspath(folder / name.partition("::")[0])) for name in config.args]
    folders = [path if path.is_dir() else path.parent for path in paths if path.exists()]
    return Path(os.path.commonpath(folders)) if folders else folder
