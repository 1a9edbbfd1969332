"""`ifevalcode doctor`: a right and a wrong answer in each language, and how to mend what fails."""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Callable, Sequence

from ..benchmarks import built_in
from ..benchmarks.loading import load
from ..core.errors import Fault
from ..core.jobs import Job, Sandbox, Toolchain
from ..core.settings import Settings
from ..core.text import printable
from ..languages import LANGUAGES
from ..sandbox.runner import Runner
from ..verifiers.instruction import probe_instruction
from ..verifiers.tests import probe
from .invocation import ERROR, OK, Invocation, notify

# These have Pythons, libraries and drivers of their own.
_PYTHON_BENCHMARKS = {
    "big-swe-if": "starter-big",
    "live-swe-if": "starter-live",
    "codeflow-comp": "starter-comp",
    "codeflow-repo": "starter-repo",
}


def doctor(invocation: Invocation) -> int:
    examine = functools.partial(_examine, invocation.settings)
    if not examine("sandbox", lambda sandbox: sandbox.run(Job(["true"])), ()):
        return ERROR
    well = [examine("instruction", probe_instruction, ())]
    languages = invocation.settings.languages or LANGUAGES
    for name in languages:
        trial = functools.partial(probe, language=name)
        well.append(examine(name, trial, LANGUAGES[name].toolchains))
    if "python" in languages:
        for name, starter in _PYTHON_BENCHMARKS.items():
            well.append(examine(name, functools.partial(_probe_benchmark, starter), ()))
    print("All is well." if all(well) else "Mend these, then run 'ifevalcode doctor' again.")
    return OK if all(well) else ERROR


def _probe_benchmark(starter: str, sandbox: Sandbox) -> None:
    dataset = load(Settings(dataset=starter, limit=1), built_in())
    for check in {each.kind: each for each in dataset.cases[0].checks}.values():
        dataset.benchmark.probe(check, sandbox)


def _examine(
    settings: Settings,
    name: str,
    trial: Callable[[Sandbox], object],
    toolchains: Sequence[Toolchain],
) -> bool:
    with Runner(settings, notify) as runner:
        remedy = ""  # a fault in installing says what to do
        try:
            remedy = runner.prepare(toolchains).remedy
            trial(runner)
        except Fault as fault:
            cause = str(fault).replace("Run 'ifevalcode doctor'.", "").replace(remedy, "").strip()
            advice = f"{cause}\n{remedy}".strip()
            print(f"{name:<15}FAILS\n{textwrap.indent(printable(advice), '    ')}")
            return False
        print(f"{name:<15}ok in {runner.name}", flush=True)
        return True
