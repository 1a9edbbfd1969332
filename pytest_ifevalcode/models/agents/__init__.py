"""Coding agents as a source of replies. Each works in a sandbox, and calls the model through us."""

from .choice import Choice
from .declaration import Agent
from .fetcher import AgentFetcher

__all__ = ["Agent", "AgentFetcher", "Choice"]
