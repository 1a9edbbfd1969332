"""Coding agents as a source of replies. Each works in a sandbox, and calls the model through us."""

from .choice import agent_named, chosen_agent
from .declaration import Agent
from .source import runner_for_agents
from .turn import probe_agent

__all__ = [
    "Agent",
    "agent_named",
    "chosen_agent",
    "probe_agent",
    "runner_for_agents",
]
