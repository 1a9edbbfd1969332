"""Tells what was typed from what the ini file's `addopts` added, which pytest merges."""

import os
import shlex
from pathlib import Path

import pytest

from ..config.ini import flags_in
from ..config.options import as_flag
from ..config.settings import OPTIONS
from ..config.sides import Invocation
from ..config.sources import OptionSource


def invocation_of(config: pytest.Config) -> Invocation:
    """Record how pytest was started, as --ifevalcode-against trusts that over the ini file."""
    folder = config.invocation_params.dir
    words = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    for argument in [str(given) for given in config.invocation_params.args]:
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
    typed = OptionSource(overridden, lambda name: f"ifevalcode_{name}", config.rootpath).read()
    typed |= OptionSource(flags_in(words), as_flag, folder).read()
    return Invocation(typed, _start_of_search(config), config.inipath, config.rootpath)


def _start_of_search(config: pytest.Config) -> Path:
    """Return where pytest began to look for the ini file, so that REF's is found the same way."""
    if config.option.inifilename and config.inipath:
        return config.inipath
    folder = config.invocation_params.dir
    paths = [Path(os.path.abspath(folder / name.partition("::")[0])) for name in config.args]
    folders = [path if path.is_dir() else path.parent for path in paths if path.exists()]
    return Path(os.path.commonpath(folders)) if folders else folder
