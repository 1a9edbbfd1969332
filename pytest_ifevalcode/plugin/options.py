"""Makes pytest's options and ini keys of our settings, and reads them back."""

import argparse
from typing import Any

import pytest

from ..config.options import as_flag
from ..config.settings import BASELINE_OPTIONS, GATE_OPTIONS, OPTIONS, CacheSettings, Settings
from ..core.errors import InputError

_MODELS_GIVEN = "ifevalcode_models_given"
_A_BASELINE = "--ifevalcode-compare or --ifevalcode-against"


class _StoreModel(argparse.Action):
    """Stores the last value, as for any option, and remembers the others."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, *__: Any) -> None:
        earlier = getattr(namespace, _MODELS_GIVEN, ())
        setattr(namespace, _MODELS_GIVEN, [*earlier, value])
        setattr(namespace, self.dest, value)


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "ifevalcode",
        "judging a model's code (try: --ifevalcode-model=reference --ifevalcode-dataset=starter)",
    )
    for name, option in OPTIONS.items():
        flag = as_flag(name)
        key = f"ifevalcode_{name}"
        about_key = f"default for {flag}"
        if option.is_flag:
            group.addoption(flag, help=option.description, action="store_true", default=None)
            parser.addini(key, about_key, "bool", default=None)
        elif option.repeatable:
            group.addoption(flag, help=option.description, action="append", metavar=option.metavar)
            parser.addini(key, about_key, "linelist", default=None)
        else:
            action = _StoreModel if name == "model" else "store"
            group.addoption(flag, help=option.description, action=action, metavar=option.metavar)
            parser.addini(key, about_key, "string", default=None)


def _on_command_line(config: pytest.Config) -> dict[str, Any]:
    values = {name: config.getoption(f"ifevalcode_{name}") for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def is_active(config: pytest.Config) -> bool:
    typed = _on_command_line(config)
    if "model" in typed or config.getini("ifevalcode_model"):
        return True
    # A gate that silently checks nothing would be green.
    for name in (*GATE_OPTIONS, "against", "agent", "estimate"):
        if name in typed:
            raise pytest.UsageError(
                f"{as_flag(name)} needs --ifevalcode-model, or ifevalcode_model in the ini file"
            )
    return False


def read_settings(config: pytest.Config) -> Settings:
    """Read the ini file and the command line, which wins. Raises `InputError`."""
    # These are not imported while the plugin is off.
    from ..config.revision import with_files_in_revision
    from ..config.sources import OptionSource
    from .invocation import invocation_of

    typed = _on_command_line(config)
    written = {name: _in_ini(config, name) for name in OPTIONS if name not in typed}
    ini_folder = config.inipath.parent if config.inipath else config.rootpath
    ini = OptionSource(written, lambda name: f"{config.inipath}: ifevalcode_{name}", ini_folder)
    command_line = OptionSource(typed, as_flag, config.invocation_params.dir)
    defaults = {"cache_dir": config.rootpath / CacheSettings.folder}
    settings = Settings.of(**defaults | ini.read() | command_line.read())

    # In the ini file, as a key or in its `addopts`, it would have every gate pass.
    if settings.output.estimate and "estimate" not in invocation_of(config).typed:
        raise InputError(f"{config.inipath}: give {as_flag('estimate')} on the command line only")
    if "against" in typed and "compare" in typed:
        raise InputError("give only one of --ifevalcode-against and --ifevalcode-compare")
    if "compare" in typed:
        settings = settings.with_options(against=None)
    if not (settings.gate.compare or settings.gate.against):
        for name in BASELINE_OPTIONS:
            if name in typed:
                raise InputError(f"{as_flag(name)} needs {_A_BASELINE}")
        if "fail_over" in typed and any(ceiling.relative for ceiling in settings.gate.fail_over):
            raise InputError(f"a rise in --ifevalcode-fail-over needs {_A_BASELINE}")
    return with_files_in_revision(settings, config.rootpath)


def _in_ini(config: pytest.Config, name: str) -> Any:
    key = f"ifevalcode_{name}"
    try:
        value = config.getini(key)
    except (ValueError, TypeError) as error:
        raise InputError(f"{config.inipath}: {key}: {error}") from None
    return None if value in ("", []) else value


def notes_on_options(config: pytest.Config) -> list[str]:
    models = getattr(config.option, _MODELS_GIVEN, [])
    if len(set(models)) < 2:
        return []
    return [
        f"--ifevalcode-model was given more than once; only the last counts: {models[-1]}. "
        "To run several: ifevalcode matrix --model=ONE --model=ANOTHER"
    ]
