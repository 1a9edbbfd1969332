"""Gives a command the options that it shares with the plugin, and hands it their settings."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..config import values
from ..config.options import OPTIONS, as_flag
from ..config.settings import CallSettings, GraderSettings, SandboxSettings, Settings, option_names
from ..config.sources import OptionSource
from .terminal import notify

if TYPE_CHECKING:
    from ..engine.extensions import Extensions
    from .project import PytestProject

Command = Callable[..., int]

PATH = click.Path(path_type=Path)
SANDBOX = option_names(SandboxSettings)
GRADER = (*option_names(GraderSettings), *option_names(CallSettings), "cache_dir")
REPORTS = ("html", "markdown")


def _workers(text: str) -> int | None:
    return None if text in ("auto", "logical") else values.count(text)


workers_option = click.option(
    "--workers", "-n", type=_workers, metavar="N", help="default: one for each core"
)
keywords_option = click.option(
    "-k", "keywords", default="", metavar="EXPRESSION", help="as for pytest"
)
plugin_option = click.option(
    "--plugin",
    "-p",
    "plugins",
    multiple=True,
    metavar="MODULE",
    help="use its hooks too, beside those of installed plugins",
)


def save_option(
    help: str, *, metavar: str = "PATH", required: bool = False
) -> Callable[[Command], Command]:
    return click.option("--save", "-o", metavar=metavar, help=help, required=required)


def shared_options(names: Sequence[str], *, hidden: bool = False) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name in reversed(names):  # click lists the last decorator first
            option = OPTIONS[name]
            add_option = click.option(
                as_flag(name, prefix=""),
                help=option.description,
                metavar=option.metavar or None,
                is_flag=option.is_flag,
                multiple=option.repeatable,
                hidden=hidden,
            )
            command = add_option(command)
        return command

    return decorate


def read_flags(flag_values: Mapping[str, Any]) -> dict[str, Any]:
    """Parse the shared options that were typed. click gives None, False or () for the others."""
    typed_options = {
        name: value for name, value in flag_values.items() if value not in (None, False, ())
    }
    return OptionSource(typed_options, functools.partial(as_flag, prefix="")).read()


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Add these options. The command gets `settings` in place of each argument that is one."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> int:
            flag_values = {name: arguments.pop(name) for name in OPTIONS if name in arguments}
            return command(settings=Settings.of(**read_flags(flag_values)), **arguments)

        return shared_options(names)(run)

    return decorate


def find_extensions(names: Sequence[str], project: "PytestProject | None" = None) -> "Extensions":
    """The hooks of installed plugins, of those that `--plugin` names, and of a conftest.py."""
    from ..engine.extensions import Extensions, Plugins

    plugins = Plugins()
    plugins.add_installed(notify)
    if project:
        project.add_conftest(plugins)
    for name in names:
        plugins.add_named(name)
    return Extensions(plugins.hook)


def with_engine(*names: str) -> Callable[[Command], Command]:
    """As `with_settings`, but the command gets an `engine`, with the hooks of `--plugin`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(settings: Settings, plugins: Sequence[str], **arguments: Any) -> int:
            from ..engine.engine import Engine  # `init` and `cache` need none of what it imports

            workers = arguments.pop("workers", None)
            with Engine(settings, find_extensions(plugins), notify, workers) as engine:
                return command(engine=engine, **arguments)

        return with_settings(*names)(plugin_option(run))

    return decorate
