"""What every command gets: its arguments as settings, what hooks add, and the terminal."""

from __future__ import annotations

import argparse
import functools
import os
import shutil
import sys
from typing import TYPE_CHECKING, TypedDict

from ..config.settings import OPTIONS, Settings
from ..core.errors import InputError
from ..core.text import as_message

if TYPE_CHECKING:
    from ..engine.extensions import Extensions
    from ..models import ModelGrader

OK, FAILED, ERROR, BAD_INPUT, NOTHING_SELECTED = 0, 1, 3, 4, 5


class Terminal(TypedDict):
    color: bool
    width: int


def terminal() -> Terminal:
    color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return {"color": color, "width": shutil.get_terminal_size((100, 24)).columns}


def notify(message: str) -> None:
    print(f"ifevalcode: {as_message(message)}", file=sys.stderr, flush=True)


class Invocation:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        values = {}
        for name, given in vars(arguments).items():
            if name in OPTIONS and given is not None:
                try:
                    values[name] = OPTIONS[name].read(given)
                except ValueError as error:
                    raise InputError(f"--{name.replace('_', '-')}: {error}") from None
        self.settings = Settings(**values)

    @functools.cached_property
    def extensions(self) -> Extensions:
        from ..engine.extensions import Extensions
        from .plugins import Plugins

        return Extensions(Plugins(self.arguments.plugin, notify).hook)

    @functools.cached_property
    def grader(self) -> ModelGrader | None:
        from ..models import open_grader

        if not self.settings.grader:
            return None
        grader = open_grader(self.settings, self.extensions.model(self.settings.grader))
        for warning in grader.warnings:
            notify(f"warning: {warning}")
        return grader
