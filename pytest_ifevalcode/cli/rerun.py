"""`ifevalcode rerun`: a kept workspace's tests, or another command, in its sandbox."""

from __future__ import annotations

from dataclasses import replace

from ..core.text import printable
from ..repos.kept import job_in
from ..sandbox.runner import Runner
from .invocation import FAILED, OK, Invocation, notify

_KEPT_OUTPUT = 2**20


def rerun(invocation: Invocation) -> int:
    job = replace(job_in(invocation.arguments.folder), kept_output=_KEPT_OUTPUT)
    if command := invocation.arguments.run:
        job = replace(job, command=["bash", "-ec", command])
    with Runner(invocation.settings, notify) as sandbox:
        outcome = sandbox.run(job)
    print(printable((outcome.stdout + outcome.stderr).decode(errors="replace")), end="")
    if outcome.exceeded:
        notify(f"it went past the {outcome.exceeded} limit")
    elif outcome.exit_code:
        notify(f"it ended with status {outcome.exit_code}")
    return FAILED if outcome.exceeded or outcome.exit_code else OK
