"""`ifevalcode doctor`: a right and a wrong answer in each language, and how to mend what fails."""

from collections.abc import Collection, Sequence

import click

from ..agents import Agent, chosen_agent, probe_agent, runner_for_agents
from ..config.settings import SandboxSettings
from ..core.checks import to_probe
from ..core.errors import ExitStatus, Fault
from ..core.jobs import Job
from ..core.names import known_languages
from ..core.verifier import Context, Verifier
from ..engine.engine import Engine
from ..languages import LANGUAGES
from ..rules.verdicts import SEE_THE_DOCTOR
from ..samples.instruction import InstructionScript
from ..samples.tests import CorrectnessTests
from ..sandbox.runner import Runner
from .options import SANDBOX, with_engine
from .terminal import notify, say

# These have Pythons, libraries and drivers of their own. Each is tried on a bundled sample.
_PYTHON_BENCHMARKS = {
    "big-swe-if": "starter-big",
    "live-swe-if": "starter-live",
    "codeflow-comp": "starter-comp",
    "codeflow-repo": "starter-repo",
}


@click.command()
@with_engine("languages", "agent", "agent_file", *SANDBOX)
def doctor(engine: Engine) -> int:
    """Check the sandbox and each toolchain, or an agent."""
    settings = engine.settings
    languages = known_languages(settings.samples.languages)
    agent = None
    if settings.agent.name:
        agent = chosen_agent(settings.agent, engine.extensions.agents)
    if not _examine(settings.sandbox, "sandbox", []):
        return ExitStatus.ERROR

    results = []
    if agent:
        results.append(_examine_agent(settings.sandbox, agent))
    if settings.samples.languages or not agent:
        for name, verifiers in _verifiers_to_try(engine, languages).items():
            results.append(_examine(settings.sandbox, name, verifiers))
    if not all(results):
        say("Mend these, then run 'ifevalcode doctor' again.")
        return ExitStatus.ERROR
    say("All is well.")
    return ExitStatus.OK


def _verifiers_to_try(engine: Engine, languages: Collection[str]) -> dict[str, list[Verifier]]:
    verifiers: dict[str, list[Verifier]] = {"instruction": [InstructionScript("")]}
    for language in languages:
        verifiers[language] = [CorrectnessTests("", language=language)]
    if "python" in languages:
        for benchmark, starter in _PYTHON_BENCHMARKS.items():
            (case,) = engine.load(dataset=starter, limit=1).cases
            verifiers[benchmark] = to_probe(case.checks)
    return verifiers


def _examine(settings: SandboxSettings, name: str, verifiers: Sequence[Verifier]) -> bool:
    toolchains = LANGUAGES[name].toolchains if name in LANGUAGES else ()
    remedy = ""  # a fault in installing says itself what to do
    with Runner(settings, notify) as runner:
        try:
            remedy = runner.prepare(toolchains).remedy
            runner.run(Job(["true"]))
            for verifier in verifiers:
                verifier.probe(Context(runner))
        except Fault as fault:
            cause = str(fault).replace(SEE_THE_DOCTOR, "").replace(remedy, "").strip()
            _say_it_fails(name, f"{cause}\n{remedy}".strip())
            return False
        say(f"{name:<14} ok in {runner.name}")
        return True


def _examine_agent(settings: SandboxSettings, agent: Agent) -> bool:
    with runner_for_agents(settings, notify) as runner:
        try:
            probe_agent(agent, runner)
        except Fault as fault:
            _say_it_fails(agent.label, str(fault))
            return False
        say(f"{agent.label:<14} ok in {runner.name}")
        return True


def _say_it_fails(name: str, advice: str) -> None:
    say(f"{name:<14} FAILS\n{advice}")
