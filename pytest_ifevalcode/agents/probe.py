"""Tries an agent with no model: it must start, and put its task into a request."""

from collections.abc import Mapping

from ..core.jobs import Sandbox
from ..core.service import Response
from ..core.workspaces import Workspace
from .declaration import Agent
from .facts import ModelFacts
from .turn import NeverCalled, job_of

_TASK = "Say that the probe has arrived"
_SECONDS = 120


class _Listener:
    heard = False

    def answer(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str] | None = None
    ) -> Response | None:
        self.heard |= _TASK.encode() in body
        return None if self.heard else Response(404, b"{}")


def probe_agent(agent: Agent, sandbox: Sandbox) -> None:
    listener = _Listener()
    job = job_of(agent, ModelFacts("probe"), _TASK, Workspace(), listener, _SECONDS)
    outcome = sandbox.run(job)
    if not listener.heard:
        raise NeverCalled(agent, outcome)
