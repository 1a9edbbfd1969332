"""The verdict on one turn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.checks import Verdict
from ...core.jobs import Sandbox
from ...core.text import clip
from ...verifiers.tests import NO_CODE
from .comparison import objection
from .libraries import require_working
from .running import Event, run_tests
from .screening import Screening, screen
from .spellings import Test, written_call


def judge_turn(sandbox: Sandbox, spec: Mapping[str, Any], codes: Sequence[str | None]) -> Verdict:
    """`codes` are those of all turns so far, with None for a reply that holds none."""
    screening = screen(sandbox, spec)
    notes = [str(each) for each in screening.unfit]
    reason = screening.unfit[0].cause if notes else ""
    if not spec["tests"]:
        return Verdict("skipped", "no tests", f"{spec['function']} has no tests")
    if not screening.fit:
        return Verdict("skipped", reason, "\n".join(notes))
    if codes[-1] is None:
        return NO_CODE
    program = "\n\n".join(code.rstrip() for code in codes if code) + "\n"
    if [code and code.strip() for code in codes] == [code.strip() for code in spec["reference"]]:
        trial, endings = screening.reference, screening.endings  # this very code has just run
    else:
        trial = run_tests(sandbox, spec, codes, screening.fit)
        endings = trial.by_number(screening.fit)
    failures = []
    for test in screening.fit:
        ending = endings.get(test["number"])
        if failure := _failure(spec, test, ending, screening) if ending else trial.stopped:
            failures.append((test, failure))
    facts: dict[str, Any] = {"tests_passed": len(screening.fit) - len(failures)}
    facts["tests_judged"] = len(screening.fit)
    if spec["dependencies"]:
        facts["reused"] = [name for name in spec["dependencies"] if name in trial.entered]
    if notes:
        facts["tests_left_out"] = [each.number for each in screening.unfit]
    if not failures:
        return Verdict("passed", reason, "\n".join(notes), program, trial.output, facts)
    if any(failure.reason == "runtime error" for _, failure in failures):
        require_working(sandbox, spec, program)
    test, failure = failures[0]
    printed = clip(endings.get(test["number"], {}).get("printed", "")[:4000], lines=40)
    detail = failure.detail
    if failure.reason != "compile error":
        detail += f"\nin {_named(spec, test)}"
    output = "\n".join(filter(None, (printed, trial.output)))
    return replace(failure, detail=detail, program=program, output=output, facts=facts)


def expects_nothing(spec: Mapping[str, Any]) -> bool:
    outputs = {test["output"] for test in spec["tests"] if "unreadable" not in test}
    return spec["style"] != "stdin" and outputs == {"None"}


def _failure(
    spec: Mapping[str, Any], test: Test, ending: Event, screening: Screening
) -> Verdict | None:
    if failure := objection(spec["style"], test, screening.expected[test["number"]], ending):
        return failure
    # Any function returns None, so all that is left to go by is what it prints.
    silent = not screening.endings.get(test["number"], {}).get("printed")
    if expects_nothing(spec) and spec["reference"] and silent and ending["printed"]:
        return Verdict("failed", "wrong result", "it prints where the reference does nothing")
    return None


def _named(spec: Mapping[str, Any], test: Test) -> str:
    given = (
        f"stdin {test['input'][:200]!r}"
        if spec["style"] == "stdin"
        else written_call(spec["function"], test["input"])
    )
    return clip(f"test {test['number']} of {len(spec['tests'])}: {given}", width=190)
