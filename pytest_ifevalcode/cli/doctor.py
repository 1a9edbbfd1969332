"""`ifevalcode doctor`: a right and a wrong answer in each language, and how to mend what fails."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterator, Sequence

from ..agents import Agent, chosen_agent, probe_agent, runner_for_agents
from ..benchmarks import built_in
from ..config.settings import Settings
from ..core.checks import to_probe
from ..core.errors import Fault
from ..core.jobs import Job
from ..core.names import known_languages
from ..core.text import printable
from ..core.verifier import Context, Verifier
from ..languages import LANGUAGES
from ..rules.catalog import RuleCatalog
from ..rules.verdicts import SEE_THE_DOCTOR
from ..samples.instruction import InstructionScript
from ..samples.loading import load
from ..samples.tests import CorrectnessTests
from ..sandbox.runner import Runner
from .invocation import ERROR, OK, Invocation, notify

# These have Pythons, libraries and drivers of their own.
_PYTHON_BENCHMARKS = {
    "big-swe-if": "starter-big",
    "live-swe-if": "starter-live",
    "codeflow-comp": "starter-comp",
    "codeflow-repo": "starter-repo",
}


def doctor(invocation: Invocation) -> int:
    settings = invocation.settings
    parts = _parts(known_languages(settings.languages))
    agent = chosen_agent(settings, invocation.extensions.agents) if settings.agent else None
    if not _examine(settings, "sandbox", []):
        return ERROR
    well = [_examine_agent(settings, agent)] if agent else []
    if settings.languages or not agent:
        well += [_examine(settings, name, verifiers) for name, verifiers in parts]
    print("All is well." if all(well) else "Mend these, then run 'ifevalcode doctor' again.")
    return OK if all(well) else ERROR


def _parts(languages: Collection[str]) -> Iterator[tuple[str, list[Verifier]]]:
    yield "instruction", [InstructionScript("")]
    for name in languages:
        yield name, [CorrectnessTests("", language=name)]
    if "python" in languages:
        for name, starter in _PYTHON_BENCHMARKS.items():
            (case,) = load(Settings(dataset=starter, limit=1), built_in(), RuleCatalog()).cases
            yield name, to_probe(case.checks)


def _examine(settings: Settings, name: str, verifiers: Sequence[Verifier]) -> bool:
    with Runner(settings, notify) as runner:
        remedy = ""  # a fault in installing says what to do
        try:
            toolchains = LANGUAGES[name].toolchains if name in LANGUAGES else ()
            remedy = runner.prepare(toolchains).remedy
            runner.run(Job(["true"]))
            for verifier in verifiers:
                verifier.probe(Context(runner))
        except Fault as fault:
            cause = str(fault).replace(SEE_THE_DOCTOR, "").replace(remedy, "").strip()
            advice = f"{cause}\n{remedy}".strip()
            return _fails(name, advice)
        return _works(name, runner)


def _examine_agent(settings: Settings, agent: Agent) -> bool:
    with runner_for_agents(settings, notify) as runner:
        try:
            probe_agent(agent, runner)
        except Fault as fault:
            return _fails(agent.label, str(fault))
        return _works(agent.label, runner)


def _fails(name: str, advice: str) -> bool:
    print(printable(f"{name:<14} FAILS\n{textwrap.indent(advice, '    ')}"))
    return False


def _works(name: str, runner: Runner) -> bool:
    print(printable(f"{name:<14} ok in {runner.name}"), flush=True)
    return True
