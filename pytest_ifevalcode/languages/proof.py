"""Runs a driver, and believes a pass only when the driver proves it.

A driver reads a fresh secret from stdin and reports "started" before any of the answer runs.
When the check is over it reports the secret, a word with any locations, and details, as in
`failed@check.js:8 add returned 3`. An answer that merely exits, or prints what a pass looks like,
proves nothing. For a failure the secret's first half is enough, so a driver need not give away what
proves a pass.
"""

import dataclasses
import functools
import re
import secrets
import signal
from collections.abc import Callable
from importlib import resources

from ..core.checks import Verdict
from ..core.errors import Fault
from ..core.jobs import Job, Outcome, Sandbox
from ..core.locations import Location

_KEPT_CHARACTERS = 4000
_LIMITS = {
    "time": ("timeout", "it went past the time limit"),
    "memory": ("memory limit", "it went past the memory limit"),
    "processes": ("process limit", "it started too many processes or threads"),
    "disk": ("memory limit", "it wrote too much to the disk"),
}
_CRASHED = 128 + signal.SIGSEGV
_STARTED = b"started"
# As in @check.js:8.
_REPORTED = re.compile(r"@([\w.]{1,40}):([1-9]\d{0,8})")
# As in a.cpp:3:, a.cs(3,1), a.sh: line 3: and File "a.py", line 3.
_DIAGNOSED = re.compile(r'(\w+\.\w+)(?:[:(]|: line |", line )([1-9]\d{0,8})')


@functools.cache
def driver(package: str, name: str) -> str:
    """Return the text of a file that ships in one of our packages."""
    return (resources.files(package) / name).read_text("utf-8")


def drivers(package: str, *names: str) -> tuple[tuple[str, str], ...]:
    """Return several such files, each with its name, as a toolchain lists them."""
    return tuple((name, driver(package, name)) for name in names)


def decode_output(output: bytes) -> str:
    """Decode a program's output for a verdict, and cut the middle out of a long one."""
    text = output.decode(errors="replace")
    if len(text) <= _KEPT_CHARACTERS:
        return text
    half = _KEPT_CHARACTERS // 2
    return f"{text[:half]}\n[...]\n{text[-half:]}"


def reported_locations(field: str) -> tuple[Location, ...]:
    """Read the locations that a driver writes after its word, as in `@check.js:8@answer.js:3`."""
    return tuple(Location(file, int(line)) for file, line in _REPORTED.findall(field))


def locations_in_messages(messages: str) -> tuple[Location, ...]:
    """Read the locations in a compiler's or an interpreter's messages."""
    return tuple(Location(file, int(line)) for file, line in _DIAGNOSED.findall(messages))


def move_locations(verdict: Verdict, move: Callable[[Location], Location]) -> Verdict:
    """Correct a verdict's locations, for files that ran in another form than the one listed."""
    return dataclasses.replace(
        verdict, locations=tuple(move(location) for location in verdict.locations)
    )


def last_lines(output: str) -> str:
    """Return the end of a program's output, where it usually says what went wrong."""
    return "\n".join(output.strip().split("\n")[-4:])


def over_limit(outcome: Outcome) -> Verdict | None:
    """Return the failure of a job that went past one of its limits."""
    if outcome.exceeded is None:
        return None
    reason, detail = _LIMITS[outcome.exceeded]
    return Verdict("failed", reason, detail, output=decode_output(outcome.stdout + outcome.stderr))


def broken_check(detail: str) -> Verdict:
    return Verdict("error", "broken check", detail)


def tampering(detail: str) -> Verdict:
    return Verdict("failed", "tampering", detail)


def compile_error(detail: str) -> Verdict:
    return Verdict(
        "failed",
        "compile error",
        detail[:_KEPT_CHARACTERS],
        locations=locations_in_messages(detail),
    )


def tool_fault(tool: str, outcome: Outcome) -> Fault:
    output = decode_output(outcome.stderr + outcome.stdout).strip()
    why = f"went past the {outcome.exceeded} limit" if outcome.exceeded else "failed"
    return Fault(f"{tool} {why} (exit status {outcome.exit_code}): {output}")


def run_driver(
    sandbox: Sandbox, job: Job, excused: Callable[[Outcome], bool] = lambda outcome: False
) -> Outcome:
    """Run a driver, and return its outcome with what it reported after "started".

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
    """Run a driver with a fresh secret, and judge its report. `failure` is a failure's reason."""
    secret = secrets.token_hex(16)
    job = dataclasses.replace(job, stdin=secret + "\n")
    # A native program with too much static data crashes as it is loaded.
    outcome = run_driver(sandbox, job, excused=lambda ended: ended.exit_code == _CRASHED)
    exceeded = over_limit(outcome)
    if exceeded:
        return exceeded

    first_half = secret[:16].encode()
    second_half = secret[16:].encode()
    before, has_first_half, report = outcome.report.partition(first_half)
    has_whole_secret = report.startswith(second_half)
    # The first report counts: a failure cannot be followed by a pass.
    first_report = report.removeprefix(second_half).partition(first_half)[0]
    head, _, detail = decode_output(first_report).strip().partition(" ")
    word = head.partition("@")[0]

    if b"passed" in before or (word in ("passed", "broken") and not has_whole_secret):
        verdict = tampering("the answer wrote a report of its own")
    elif not has_first_half:
        verdict = _judge_early_exit(outcome)
    elif head == "passed":
        verdict = Verdict("passed")
    else:
        verdict = _reported_failure(word, detail.strip(), failure)
    # A driver may also name a location on its way down, which needs no proof.
    locations = reported_locations(head if has_first_half else decode_output(before))
    output = decode_output(outcome.stdout + outcome.stderr)
    return dataclasses.replace(verdict, output=output, locations=locations or verdict.locations)


def _reported_failure(word: str, detail: str, failure: str) -> Verdict:
    if word == "broken":
        return broken_check(detail)
    if word == "invalid":
        return compile_error(detail)
    if word == "tampered":
        return tampering(detail)
    if word == "failed":
        return Verdict("failed", failure, detail)
    return Verdict("failed", "runtime error", detail)


def _judge_early_exit(outcome: Outcome) -> Verdict:
    """Judge a program that ended before its driver could report."""
    status = outcome.exit_code
    ending = last_lines(decode_output(outcome.stderr or outcome.stdout))
    if 128 < status < 160:
        return Verdict("failed", "runtime error", f"{signal.strsignal(status - 128)}\n{ending}")
    detail = f"it ended with status {status} before the check was over\n{ending}".strip()
    return Verdict("failed", "runtime error" if status else "early exit", detail)
