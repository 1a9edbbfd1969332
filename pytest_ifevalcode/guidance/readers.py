"""The coding tools that read guidance, and the files that each one reads.

To make another tool's files count as guidance, add it to `READERS`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class Reader:
    name: str
    """The same as its `Agent`'s, if we can run it."""
    top_files: Sequence[str]
    """Its guides, the preferred one first, or else the settings file that names its guides."""
    other_files: Sequence[str] = ()
    """As in a .gitignore: a name counts at any depth, and a folder stands for all that is in it."""
    rule_folders: Sequence[str] = ()
    """It loads the Markdown files in these as guides, whatever their names are."""

    @property
    def patterns(self) -> list[str]:
        at_any_depth = [f"**/{path}" for path in (*self.top_files, *self.rule_folders)]
        return [*at_any_depth, *self.other_files]


# An earlier one is preferred: for the guide that a chat model is shown, and by `agent_for`.
READERS = (
    Reader("codex", ["AGENTS.override.md", "AGENTS.md"], [".agents", ".codex"]),
    Reader(
        "claude-code",
        ["CLAUDE.md", ".claude/CLAUDE.md"],
        ["CLAUDE.local.md", ".claude", ".mcp.json"],
        rule_folders=[".claude/rules"],
    ),
    Reader("opencode", ["AGENTS.md"], ["opencode.json", "opencode.jsonc", ".opencode"]),
    Reader("gemini-cli", ["GEMINI.md"], [".gemini", ".geminiignore"]),
    Reader(
        "aider",
        [".aider.conf.yml"],
        [".aider.model.settings.yml", ".aider.model.metadata.json", ".aiderignore"],
    ),
    Reader(
        "copilot",
        [".github/copilot-instructions.md"],
        [
            *("**/.github/skills", "**/.github/hooks", "**/.github/agents", "**/.github/prompts"),
            *("**/.github/mcp.json", "**/.vscode/mcp.json", "**/.copilot/mcp.json", "/mcp.json"),
        ],
        rule_folders=[".github/instructions"],
    ),
    Reader(
        "cursor", [".cursorrules"], [".cursor", ".cursorignore"], rule_folders=[".cursor/rules"]
    ),
)


def agent_for(paths: Collection[str], available: Collection[str]) -> str | None:
    """Tell `init` which agent has a top file and loads the most files. None if none loads any."""
    best = None
    best_claim = (False, 0)
    for reader in READERS:
        loaded = list(GitIgnoreSpec.from_lines(reader.patterns).match_files(paths))
        has_top_file = any(path in paths for path in reader.top_files)
        claim = (has_top_file, len(loaded))
        if reader.name in available and claim > best_claim:
            best = reader.name
            best_claim = claim
    return best
