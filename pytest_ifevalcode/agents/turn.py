"""One turn of an agent: the job that starts it, and the reply that is made of what it did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ..core.errors import Fault
from ..core.jobs import Job, Outcome, Sandbox, Toolchain
from ..core.replies import Reply, Request
from ..core.service import Service
from ..core.steps import Step
from ..core.workspaces import Workspace
from ..languages import LANGUAGES
from ..sandbox.toolchains import log_end
from .bridge import Bridge, ModelConnection
from .declaration import Agent
from .facts import ModelFacts
from .recording import Recording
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
        recording = Recording(bridge)
        files = earlier[-1].changes if earlier else {}
        seconds = limits.seconds_left(earlier)
        if seconds <= 0:
            outcome = Outcome(0, exceeded="time", changes=files)
        else:
            job = job_of(self.agent, model, task_of(request), self.workspace, recording, seconds)
            job = replace(job, toolchains=self.toolchains, files=files, record=True)
            outcome = sandbox.run(job)
        reply = bridge.reply(outcome.exceeded or "")
        if not bridge.calls and not self._needed_no_call(outcome):
            raise NeverCalled(self.agent, outcome)
        files = self._without_litter(outcome.changes)
        message = reply.text if bridge.calls else outcome.stdout.decode(errors="replace")
        reply = reply.with_changes(files)
        snapshot = self.workspace.snapshot
        return replace(
            reply,
            activity=recording.activity(self.agent, request, snapshot, outcome, reply),
            text=answer_of(request, message, files),
            seconds=round(outcome.seconds, 3),
        )

    def _needed_no_call(self, outcome: Outcome) -> bool:
        """Tell whether it is no fault that the agent never called the model.

        Earlier turns may have used up the limits, and a team's command may need no model.
        """
        if outcome.exceeded:
            return bool(self.request.earlier) or self.agent.is_command
        return self.agent.is_command and outcome.exit_code == 0

    def _without_litter(self, changes: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        kept = {}
        for path, content in sorted(changes.items()):
            if path in self.workspace.snapshot.entries or not self._is_litter(path):
                kept[path] = content
        return kept

    def _is_litter(self, path: str) -> bool:
        for pattern in [*_ANY_AGENTS_LITTER, *self.agent.litter]:
            if any(fnmatchcase(name, pattern) for name in path.split("/")):
                return True
        return False
