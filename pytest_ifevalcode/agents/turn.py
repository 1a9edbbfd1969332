"""One turn of an agent: the job that starts it, and the reply that is made of what it did."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ..core.activity import Activity, Trace
from ..core.errors import Fault
from ..core.jobs import Job, Outcome, Sandbox, Toolchain
from ..core.replies import Reply, Request
from ..core.service import Response, Service
from ..core.steps import Step
from ..core.workspaces import Workspace
from ..languages import LANGUAGES
from ..rules.conduct.activity import AgentRun, activity_of
from ..sandbox.toolchains import log_end
from .bridge import Bridge, ModelConnection
from .declaration import Agent
from .facts import ModelFacts
from .task import answer_of, system_of, task_of

_STAND_IN_KEY = "ifevalcode-stand-in"
_BRIDGE_VARIABLES = {
    "OPENAI_BASE_URL": "http://127.0.0.1:@{port}/v1",
    "OPENAI_API_KEY": _STAND_IN_KEY,
    "ANTHROPIC_BASE_URL": "http://127.0.0.1:@{port}",
    "ANTHROPIC_API_KEY": _STAND_IN_KEY,
}
_ANY_AGENTS_LITTER = ("__pycache__",)
_KEPT_OUTPUT = 2**20
_PROBE_TASK = "Say that the probe has arrived"
_PROBE_SECONDS = 120


class NeverCalled(Fault):
    """The agent broke before the model had any say."""

    def __init__(self, agent: Agent, outcome: Outcome) -> None:
        ending = f"ended with status {outcome.exit_code}"
        if outcome.exceeded:
            ending = f"passed its limit on {outcome.exceeded}"
        output = (outcome.stdout + b"\n" + outcome.stderr).decode(errors="replace")
        super().__init__(
            f"the agent {agent.label} {ending} before it called the model\n{log_end(output)}"
        )


def job_of(
    agent: Agent,
    model: ModelFacts,
    task: str,
    workspace: Workspace,
    service: Service,
    seconds: float,
) -> Job:
    return Job(
        ["bash", "-c", agent.script(model.name)],
        [agent.toolchain] if agent.toolchain else [],
        stdin=task,
        seconds=seconds,
        kept_output=_KEPT_OUTPUT,
        environment=_BRIDGE_VARIABLES | model.environment,
        workspace=workspace,
        changes=True,
        service=service,
    )


@dataclass(frozen=True)
class Limits:
    """How far an agent may go on one sample, over all the turns of its conversation."""

    calls: int
    cost: float | None
    seconds: float
    memory: int

    def seconds_left(self, replies: Sequence[Reply]) -> float:
        return self.seconds - sum(reply.seconds or 0 for reply in replies)

    def is_within(self, other: "Limits") -> bool:
        """Whether none of these limits is higher than the other's."""
        if other.cost is not None and (self.cost is None or self.cost > other.cost):
            return False
        has_less_room = self.seconds <= other.seconds and self.memory <= other.memory
        return has_less_room and self.calls <= other.calls


@dataclass(frozen=True)
class Turn:
    """One start of an agent, for one request."""

    agent: Agent
    request: Request
    workspace: Workspace
    """The workspace as the first turn found it."""

    @property
    def toolchains(self) -> list[Toolchain]:
        """List the agent's toolchain and, with no repository, the language's, to try its code."""
        case = self.request.case
        toolchains: list[Toolchain] = []
        if not case.workspace and case.language in LANGUAGES:
            toolchains += LANGUAGES[case.language].toolchains
        if self.agent.toolchain:
            toolchains.append(self.agent.toolchain)
        return toolchains

    def run(
        self, sandbox: Sandbox, connection: ModelConnection, model: ModelFacts, limits: Limits
    ) -> Reply:
        """Run the agent to its end. Raises `Fault` if its work must not be judged."""
        request = self.request
        earlier = request.earlier
        earlier_steps: list[Step] = []
        for earlier_reply in earlier:
            earlier_steps += earlier_reply.transcript
        bridge = Bridge(
            connection,
            request.parameters,
            max_calls=limits.calls,
            max_cost=limits.cost,
            earlier=earlier_steps,
            system=system_of(request),
        )
        files = earlier[-1].changes if earlier else {}
        seconds = limits.seconds_left(earlier)
        if seconds <= 0:
            outcome = Outcome(0, exceeded="time", changes=files)
        else:
            job = job_of(self.agent, model, task_of(request), self.workspace, bridge, seconds)
            job = replace(job, toolchains=self.toolchains, files=files, record=True)
            outcome = sandbox.run(job)
        # The calls tell how it ended. Exit statuses mislead: aider exits with 0 after a 401.
        reply = bridge.reply(outcome.exceeded or "")
        if not bridge.calls and not self._needed_no_call(outcome):
            raise NeverCalled(self.agent, outcome)
        files = self._without_litter(outcome.changes)
        message = reply.text if bridge.calls else outcome.stdout.decode(errors="replace")
        reply = reply.with_changes(files)
        return replace(
            reply,
            activity=self._activity(outcome, reply, bridge),
            text=answer_of(request, message, files),
            seconds=round(outcome.seconds, 3),
        )

    def _activity(self, outcome: Outcome, reply: Reply, bridge: Bridge) -> Activity:
        """Put the sandbox's trace beside the model's calls, for the rules of conduct."""
        if outcome.trace is None:  # earlier turns had used up its time, so nothing was started
            return Activity()
        snapshot = self.workspace.snapshot
        earlier = self.request.earlier
        changes = reply.files or {}
        paths = {*snapshot.paths, *changes}
        if earlier:
            paths.update(earlier[-1].files or {})

        def read(name: str) -> str:
            contents = []
            for path in sorted(paths):
                if posixpath.basename(path) == name:
                    contents.append(changes.get(path) or snapshot.read(path) or b"")
            return b"\n".join(contents).decode(errors="replace")

        run = AgentRun(
            transcript=reply.transcript,
            earlier=earlier,
            calls_before=sorted(bridge.answers_before),
            command=self.agent.command,
            output=(outcome.stdout + outcome.stderr).decode(errors="replace"),
            files=paths,
            read=read,
        )
        return activity_of(_without_our_start(outcome.trace, self.agent), run)

    def _needed_no_call(self, outcome: Outcome) -> bool:
        """Tell whether it is no fault that the agent never called the model.

        Earlier turns may have used up the limits, and a team's command may need no model.
        """
        if outcome.exceeded:
            return bool(self.request.earlier) or self.agent.is_command
        return self.agent.is_command and outcome.exit_code == 0

    def _without_litter(self, changes: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        real_changes = {}
        for path, content in sorted(changes.items()):
            if path in self.workspace.snapshot.entries or not self._is_litter(path):
                real_changes[path] = content
        return real_changes

    def _is_litter(self, path: str) -> bool:
        for pattern in [*_ANY_AGENTS_LITTER, *self.agent.litter]:
            if any(fnmatchcase(name, pattern) for name in path.split("/")):
                return True
        return False


def _without_our_start(trace: Trace, agent: Agent) -> Trace:
    """Leave out the toolchains' activation, our script, and its `cat` that reads the prompt."""
    first_line = agent.script("").partition("\n")[0]
    for position, program in enumerate(trace.programs):
        match program.words:
            case [_bash, _option, script] if script.startswith(first_line):
                return replace(trace, programs=trace.programs[position + 2 :])
    return trace


class _Listener:
    """Stands in for the bridge, and ends the agent once a request holds its task."""

    heard = False

    def answer(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str] | None = None
    ) -> Response | None:
        self.heard |= _PROBE_TASK.encode() in body
        return None if self.heard else Response(404, b"{}")


def probe_agent(agent: Agent, sandbox: Sandbox) -> None:
    """Try an agent with no model, for `ifevalcode doctor`. Raises `NeverCalled`."""
    listener = _Listener()
    job = job_of(agent, ModelFacts("probe"), _PROBE_TASK, Workspace(), listener, _PROBE_SECONDS)
    outcome = sandbox.run(job)
    if not listener.heard:
        raise NeverCalled(agent, outcome)
