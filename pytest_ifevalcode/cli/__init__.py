"""The `ifevalcode` command. Its options are the plugin's, without the prefix.

Each subcommand is a function of the same name in one of these modules, and returns its status.
"""

import importlib
import io
import sys
import traceback
from collections.abc import Sequence

import click

from .. import __version__
from ..core.errors import ExitStatus, Fault, InputError
from ..engine.signals import ending_on_signals
from .terminal import notify

_MODULES = {
    "init": "init",
    "mine": "mine",
    "audit": "audit",
    "rules": "rules",
    "draft": "draft",
    "measure": "measure",
    "matrix": "matrix",
    "ablate": "ablate",
    "compare": "runs",
    "report": "runs",
    "show": "runs",
    "merge": "runs",
    "update": "runs",
    "export": "export",
    "attach": "attach",
    "rerun": "rerun",
    "doctor": "doctor",
    "cache": "cache",
}


class _Commands(click.Group):
    """Imports only the subcommand that is run, as some are slow to import."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f".{_MODULES[cmd_name]}", __name__)
        command: click.Command = getattr(module, cmd_name)
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 all is well, 1 a gate fails or flaws were found, 3 an error, "
    "4 bad input.",
)
@click.version_option(__version__, message="%(version)s")
def ifevalcode() -> None:
    """Tools for pytest-ifevalcode's samples, sandboxes and saved runs.

    \b
    Models are run by pytest; see the section "judging a model's code" in pytest --help. Try:
      pytest --ifevalcode-model=reference --ifevalcode-dataset=starter
    """


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # replies hold what a locale may lack
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        arguments = sys.argv[1:]
    words = [_without_prefix(word) for word in arguments] or ["--help"]
    try:
        with ending_on_signals():
            status: int = ifevalcode.main(words, "ifevalcode", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return ExitStatus.BAD_INPUT
    except InputError as error:
        notify(str(error))
        return ExitStatus.BAD_INPUT
    except Fault as fault:
        notify(str(fault))
        return ExitStatus.ERROR
    except (click.Abort, KeyboardInterrupt):
        return ExitStatus.INTERRUPTED
    except SystemExit:  # click's answer to a broken pipe, as after `| head`
        return ExitStatus.ERROR
    except Exception:  # Python's own status for it, 1, would say that a gate failed
        traceback.print_exc()
        return ExitStatus.ERROR
    return status


def _without_prefix(word: str) -> str:
    """An option that is pasted from a pytest command means the same here."""
    if word.startswith("--ifevalcode-"):
        return "--" + word.removeprefix("--ifevalcode-")
    return word
