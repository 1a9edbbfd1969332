"""Starts a real agent in the sandbox, with its port leading wherever a test wants."""

import httpx

from pytest_ifevalcode.agents import agent_named, runner_for_agents
from pytest_ifevalcode.agents.turn import job_of
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.service import Response
from pytest_ifevalcode.sandbox.tools import toolchains_of


class NoBridge:
    """Carries bytes between the sandbox's port and the scripted model, and reads none of them."""

    def __init__(self, model):
        self.model = model

    def answer(self, method, path, body, headers=None):
        if method != "POST":
            return Response(404, b"{}")
        sent = {name: value for name, value in (headers or {}).items() if "anthropic" in name}
        if "/messages" in path:
            sent.setdefault("anthropic-version", "2023-06-01")
        answer = httpx.post(self.model.root + path, content=body, headers=sent, trust_env=False)
        return Response(answer.status_code, answer.content, answer.headers["Content-Type"])


def start(agent, facts, workspace, service):
    job = job_of(agent_named(agent, ()), facts, "Fix double().", workspace, service, 300)
    sandbox = runner_for_agents(Settings.of(sandbox="bubblewrap").sandbox, print)
    try:
        sandbox.prepare([*toolchains_of(workspace), *job.toolchains])
        return sandbox.run(job)
    finally:
        sandbox.close()
