"""Puts the sandbox's trace of an agent's job beside the model's calls, for the rules of conduct."""

import posixpath
from dataclasses import replace
from typing import Any

from ..core.activity import Activity, Trace
from ..core.jobs import Outcome
from ..core.replies import Reply, Request
from ..core.service import Response
from ..core.snapshots import Snapshot
from ..rules.conduct.activity import AgentRun, activity_of
from .bridge import Bridge
from .declaration import Agent


class Recording:
    """Stands between one turn's job and its bridge, and notes which call each request follows."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._calls_before: list[int] = []

    def answer(self, *request: Any) -> Response | None:
        self._calls_before.append(self._bridge.answers)
        return self._bridge.answer(*request)

    def activity(
        self, agent: Agent, request: Request, snapshot: Snapshot, outcome: Outcome, reply: Reply
    ) -> Activity:
        """Give the record to keep with the reply, which must already hold its changes."""
        if outcome.trace is None:  # earlier turns had used up its time, so nothing was started
            return Activity()
        changes = reply.files or {}
        paths = {*snapshot.paths, *changes}
        if request.earlier:
            paths.update(request.earlier[-1].files or {})

        def read(name: str) -> str:
            contents = []
            for path in sorted(paths):
                if posixpath.basename(path) == name:
                    contents.append(changes.get(path) or snapshot.read(path) or b"")
            return b"\n".join(contents).decode(errors="replace")

        run = AgentRun(
            transcript=reply.transcript,
            earlier=request.earlier,
            calls_before=sorted(self._calls_before),
            command=agent.command,
            output=(outcome.stdout + outcome.stderr).decode(errors="replace"),
            files=paths,
            read=read,
        )
        return activity_of(_without_our_start(outcome.trace, agent), run)


def _without_our_start(trace: Trace, agent: Agent) -> Trace:
    """Leave out the toolchains' activation, our script, and its `cat` that reads the prompt."""
    first_line = agent.script("").partition("\n")[0]
    for position, program in enumerate(trace.programs):
        if len(program.words) == 3 and program.words[2].startswith(first_line):
            return replace(trace, programs=trace.programs[position + 2 :])
    return trace
