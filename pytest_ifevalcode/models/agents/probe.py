"""Tries an agent with no model: it must start, and put its task into a request."""

from __future__ import annotations

from ...core.jobs import Sandbox
from ...core.service import Response
from ...core.workspaces import Workspace
from .declaration import Agent
from .turn import NeverCalled, job_of

_TASK = "Say that the probe has arrived"
_SECONDS = 120


class _Listener:
    heard = False

    def answer(self, method: str, path: str, body: bytes) -> Response | None:
        self.heard |= _TASK.encode() in body
        return None if self.heard else Response(404, b"{}")


def probe_agent(agent: Agent, sandbox: Sandbox) -> None:
    listener = _Listener()
    outcome = sandbox.run(job_of(agent, "probe", _TASK, Workspace(), listener, _SECONDS))
    if not listener.heard:
        raise NeverCalled(agent, outcome)
