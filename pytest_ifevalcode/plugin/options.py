"""Declares our options and ini keys to pytest. This is all that runs while the plugin is off."""

import argparse
from typing import Any

import pytest

from ..config.options import GATE_OPTIONS, OPTIONS, as_flag

_MODELS_GIVEN = "ifevalcode_models_given"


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


def on_command_line(config: pytest.Config) -> dict[str, Any]:
    values = {name: config.getoption(f"ifevalcode_{name}") for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def is_active(config: pytest.Config) -> bool:
    flags = on_command_line(config)
    if "model" in flags or config.getini("ifevalcode_model"):
        return True
    # A gate that silently checks nothing would be green.
    for name in (*GATE_OPTIONS, "against", "agent", "estimate"):
        if name in flags:
            raise pytest.UsageError(
                f"{as_flag(name)} needs --ifevalcode-model, or ifevalcode_model in the ini file"
            )
    return False


def notes_on_options(config: pytest.Config) -> list[str]:
    models = getattr(config.option, _MODELS_GIVEN, [])
    if len(set(models)) < 2:
        return []
    return [
        f"--ifevalcode-model was given more than once; only the last counts: {models[-1]}. "
        "To run several: ifevalcode matrix --model=ONE --model=ANOTHER"
    ]
