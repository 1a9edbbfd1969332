"""Gives a command that runs samples what pytest would find: the ini file and conftest.py."""

import importlib.util
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config.ini import find_ini, flags_in, ini_source
from ..config.options import as_flag
from ..config.revision import with_files_in_revision
from ..config.settings import CacheSettings, Settings
from ..config.sources import OptionSource
from ..core.errors import InputError
from ..engine.extensions import Plugins
from .combinations import FOR_ONE_RUN


@dataclass(frozen=True)
class PytestProject:
    root: Path
    """The folder of the ini file, or else the one where the command was started."""
    options: dict[str, Any]

    @classmethod
    def find(cls, start: Path) -> "PytestProject":
        ini = find_ini(start)
        root = ini.parent if ini else start
        options = {"cache_dir": root / CacheSettings.folder}
        if ini:
            options |= ini_source(ini, ini.read_bytes()).read()
        added = flags_in(shlex.split(os.environ.get("PYTEST_ADDOPTS", "")))
        options |= OptionSource(added, as_flag).read()
        return cls(root, options)

    def settings(self, typed_options: Mapping[str, Any]) -> Settings:
        """Make the settings for one of a command's runs. What was typed wins over the ini file."""
        options = {**self.options, **typed_options}
        for name in FOR_ONE_RUN:
            options.pop(name, None)
        return with_files_in_revision(Settings.of(**options), self.root)

    def add_conftest(self, plugins: Plugins) -> None:
        path = self.root / "conftest.py"
        spec = importlib.util.spec_from_file_location("conftest", path)
        if not (path.is_file() and spec and spec.loader):
            return
        conftest = importlib.util.module_from_spec(spec)
        sys.modules["conftest"] = conftest
        sys.path.insert(0, str(self.root))  # as pytest does, for the modules beside it
        spec.loader.exec_module(conftest)
        # To pass it over would be to measure something else than pytest does.
        if hasattr(conftest, "ifevalcode_completion"):
            raise InputError(
                f"{path} overrides the fixture ifevalcode_completion, which only pytest can run. "
                "Make it a model, with the hook pytest_ifevalcode_model"
            )
        plugins.add(conftest)
