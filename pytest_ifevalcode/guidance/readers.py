"""Tells which coding agent a repository's guidance was written for. `init` asks."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pathspec import GitIgnoreSpec


class _Reader(NamedTuple):
    agent: str
    top_guides: Sequence[str]
    further: Sequence[str]
    """The rest of what it loads, as in a .gitignore."""


# Of two that read as much, the first is taken.
_READERS = (
    _Reader("codex", ["AGENTS.md", "AGENTS.override.md"], [".agents", ".codex"]),
    _Reader("claude-code", ["CLAUDE.md", ".claude/CLAUDE.md"], [".claude", ".mcp.json"]),
    _Reader("opencode", ["AGENTS.md"], ["opencode.json", "opencode.jsonc", ".opencode"]),
    _Reader("gemini-cli", ["GEMINI.md"], [".gemini"]),
    _Reader("aider", [".aider.conf.yml"], []),
)


def agent_for(paths: Collection[str], available: Collection[str]) -> str | None:
    """The agent that has a top guide and loads the most files. None if no agent loads any."""
    best = None
    best_claim = (False, 0)
    for reader in _READERS:
        loaded = GitIgnoreSpec.from_lines([*reader.top_guides, *reader.further])
        has_top_guide = any(guide in paths for guide in reader.top_guides)
        claim = (has_top_guide, len(list(loaded.match_files(paths))))
        if reader.agent in available and claim > best_claim:
            best = reader.agent
            best_claim = claim
    return best
