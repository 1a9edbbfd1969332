"""Runs a driver, and believes a pass only when the driver proves it.

A driver reads a fresh secret from stdin and reports "started" before any of the answer runs.
When the check is over it reports the secret, a word with any places, and details, as in
`failed@check.js:8 add returned 3`. An answer that merely exits, or prints what a pass looks like,
proves nothing. For a failure the secret's first half is enough, so a driver need not give away what
proves a pass.
"""

from __future__ import annotations

import dataclasses
import functools
import secrets
import signal
from collections.abc import Callable
from importlib import resources

from ..core.checks import Verdict
from ..core.errors import Fault
from ..core.jobs import Job, Outcome, Sandbox
from .locating import diagnosed, reported

_KEPT_CHARACTERS = 4000
_LIMITS = {
    "time": ("timeout", "it went past the time limit"),
    "memory": ("memory limit", "it went past the memory limit"),
    "processes": ("process limit", "it started too many processes or threads"),
    "disk": ("memory limit", "it wrote too much to the disk"),
}
_CRASHED = 128 + signal.SIGSEGV
_STARTED = b"started"


@functools.cache
def driver(package: str, name: str) -> str:
    return (resources.files(package) / name).read_text("utf-8")


def shown(data: bytes) -> str:
    """Output as a verdict keeps it."""
    text, half = data.decode(errors="replace"), _KEPT_CHARACTERS // 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n[...]\n{text[-half:]}"


def over_limit(outcome: Outcome) -> Verdict | None:
    if outcome.exceeded is None:
        return None
    output = shown(outcome.stdout + outcome.stderr)
    return Verdict("failed", *_LIMITS[outcome.exceeded], output=output)


def broken_check(detail: str) -> Verdict:
    return Verdict("error", "broken check", detail)


def tampering(detail: str) -> Verdict:
    return Verdict("failed", "tampering", detail)


def compile_error(detail: str) -> Verdict:
    return Verdict("failed", "compile error", detail[:_KEPT_CHARACTERS], places=diagnosed(detail))


def tool_fault(tool: str, outcome: Outcome) -> Fault:
    said = shown(outcome.stderr + outcome.stdout).strip()
    why = f"went past the {outcome.exceeded} limit" if outcome.exceeded else "failed"
    return Fault(f"{tool} {why} (exit status {outcome.exit_code}): {said}")


def run_driver(
    sandbox: Sandbox, job: Job, excused: Callable[[Outcome], bool] = lambda outcome: False
) -> Outcome:
    """The outcome, with what the driver reported after "started".

    None of the answer runs before that word, so a job without it is our fault, unless `excused`.
    """
    outcome = sandbox.run(job)
    if outcome.report.startswith(_STARTED):
        report = outcome.report.removeprefix(_STARTED).removeprefix(b"\n")
        return dataclasses.replace(outcome, report=report)
    if not excused(outcome):
        raise tool_fault(f"starting {job.command[0]}", outcome)
    return outcome


def prove(sandbox: Sandbox, job: Job, failure: str = "wrong result") -> Verdict:
    secret = secrets.token_hex(16)
    job = dataclasses.replace(job, stdin=secret + "\n")
    # A native program with too much static data crashes as it is loaded.
    outcome = run_driver(sandbox, job, excused=lambda ended: ended.exit_code == _CRASHED)
    if verdict := over_limit(outcome):
        return verdict
    # The first report counts: a failure cannot be followed by a pass.
    half, other_half = secret[:16].encode(), secret[16:].encode()
    before, proved, report = outcome.report.partition(half)
    whole = report.startswith(other_half)
    head, _, rest = shown(report.removeprefix(other_half).partition(half)[0]).strip().partition(" ")
    word, detail = head.partition("@")[0], rest.strip()
    # A driver may also name a place on its way down, which needs no proof.
    places = reported(head if proved else shown(before))
    last_words = "\n".join(shown(outcome.stderr or outcome.stdout).strip().split("\n")[-4:])
    if b"passed" in before or (word in ("passed", "broken") and not whole):
        verdict = tampering("the answer wrote a report of its own")
    elif not proved:
        verdict = _unproved(outcome.exit_code, last_words)
    elif head == "passed":
        verdict = Verdict("passed")
    elif word == "broken":
        verdict = broken_check(detail)
    elif word == "invalid":
        verdict = compile_error(detail)
    elif word == "tampered":
        verdict = tampering(detail)
    else:
        verdict = Verdict("failed", failure if word == "failed" else "runtime error", detail)
    output = shown(outcome.stdout + outcome.stderr)
    return dataclasses.replace(verdict, output=output, places=places or verdict.places)


def _unproved(code: int, last_words: str) -> Verdict:
    if 128 < code < 160:
        return Verdict("failed", "runtime error", f"{signal.strsignal(code - 128)}\n{last_words}")
    detail = f"it ended with status {code} before the check was over\n{last_words}".strip()
    return Verdict("failed", "runtime error" if code else "early exit", detail)
