"""`ifevalcode rerun`: a kept workspace's tests, or another command, in its sandbox."""

from dataclasses import replace
from pathlib import Path

import click

from ..config.settings import Settings
from ..core.errors import ExitStatus
from ..core.text import escape_controls
from ..repos.kept import job_in
from ..sandbox.runner import Runner
from .options import PATH, SANDBOX, with_settings
from .terminal import notify

_KEPT_OUTPUT = 2**20


@click.command()
@click.argument("folder", type=PATH)
@click.option("--run", "command", metavar="COMMAND", help="in place of the sample's")
@with_settings(*SANDBOX)
def rerun(settings: Settings, folder: Path, command: str | None) -> int:
    """Run a kept workspace's tests in its sandbox.

    FOLDER is one that --ifevalcode-keep-workspaces made.
    """
    job = replace(job_in(folder), kept_output=_KEPT_OUTPUT)
    if command:
        job = replace(job, command=["bash", "-ec", command])
    with Runner(settings.sandbox, notify) as sandbox:
        outcome = sandbox.run(job)
    output = (outcome.stdout + outcome.stderr).decode(errors="replace")
    print(escape_controls(output), end="")
    if outcome.exceeded:
        notify(f"it went past the {outcome.exceeded} limit")
        return ExitStatus.FAILED
    if outcome.exit_code:
        notify(f"it ended with status {outcome.exit_code}")
        return ExitStatus.FAILED
    return ExitStatus.OK
