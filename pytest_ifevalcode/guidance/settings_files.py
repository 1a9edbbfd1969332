"""Reads agents' settings for the other files that they bring in."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

_SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml")
# opencode's, aider's and codex's keys for guides, as paths or globs.
_GUIDE_KEYS = ("instructions", "read", "model_instructions_file")
# codex's and gemini-cli's keys for further names of guides, which count in any folder.
_NAME_KEYS = ("project_doc_fallback_filenames", "fileName", "contextFileName")
_COMMAND_KEYS = ("command", "bash")
_SERVER_KEYS = ("mcpServers", "mcp_servers", "mcp", "servers")
_ADDRESS_KEYS = ("url", "httpUrl", "serverUrl")
# JSONC allows these. Each pattern matches a string first, so that what is in one is kept.
_JSON_COMMENT = re.compile(r'(?P<string>"(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'(?P<string>"(?:\\.|[^"\\])*")|,(?=\s*[}\]])')
_FILE_IN_A_VALUE = re.compile(r"\{file:([^}]+)\}")
# As in "$CLAUDE_PROJECT_DIR"/x, ${workspaceFolder}/x or $(git rev-parse --show-toplevel)/x.
_PROJECT_FOLDER = re.compile(r"\$(?:\w+|\{[^}]*\}|\([^)]*\))(?P<quote>\"?)/")


def is_settings_file(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES)


class SettingsFile:
    """Finds what an agent's settings file refers to. One that cannot be parsed names nothing."""

    def __init__(self, path: str, text: str) -> None:
        self._text = text
        try:
            self._tables = list(_tables_in(_parse(path.lower(), text)))
        except (ValueError, yaml.YAMLError, RecursionError):
            self._tables = []

    def guides(self) -> list[str]:
        """Paths and globs, from the folder that the agent starts in."""
        return self._strings_at(_GUIDE_KEYS)

    def guide_names(self) -> list[str]:
        return self._strings_at(_NAME_KEYS)

    def included_paths(self) -> list[str]:
        """The paths in opencode's `{file:PATH}`, which start from this file's folder."""
        return _FILE_IN_A_VALUE.findall(self._text)

    def commands(self) -> Iterator[list[str]]:
        """The words of each hook's command, and of each local MCP server's."""
        for table in self._tables:
            for key in _COMMAND_KEYS:
                if key in table:
                    yield _words(_strings(table[key]) + _strings(table.get("args")))

    def remote_parts(self) -> Iterator[str]:
        """Name what an agent would reach over a network, but not its address: it may hold a key."""
        for table in self._tables:
            for key in _SERVER_KEYS:
                for name, server in _members(table.get(key)):
                    if _is_on(server) and any(address in server for address in _ADDRESS_KEYS):
                        yield f"the MCP server {name}"
            for name, is_enabled in _members(table.get("enabledPlugins")):
                if is_enabled:
                    yield f"the plugin {name}"
            for name in _strings(table.get("plugin")):
                if not name.startswith((".", "/", "file:")):
                    yield f"the plugin {name}"
            if any("url" in hook for hook in _tables_in(table.get("hooks"))):
                yield "a hook"
        if any(guide.startswith(("http://", "https://")) for guide in self.guides()):
            yield "a guide"

    def _strings_at(self, keys: tuple[str, ...]) -> list[str]:
        strings = []
        for table in self._tables:
            for key in keys:
                strings += _strings(table.get(key))
        return strings


def _parse(path: str, text: str) -> Any:
    if path.endswith(".toml"):
        return tomllib.loads(text)
    if path.endswith((".yaml", ".yml")):
        return yaml.safe_load(text)
    without_comments = _JSON_COMMENT.sub(r"\g<string>", text)
    return json.loads(_LAST_COMMA.sub(r"\g<string>", without_comments))


def _tables_in(document: Any) -> Iterator[dict[str, Any]]:
    waiting = [document]
    visited = set()  # YAML's aliases can repeat a value without end
    while waiting:
        node = waiting.pop()
        if id(node) in visited:
            continue
        visited.add(id(node))
        if isinstance(node, dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node


def _members(node: Any) -> list[tuple[str, Any]]:
    return list(node.items()) if isinstance(node, dict) else []


def _is_on(server: Any) -> bool:
    return isinstance(server, dict) and server.get("enabled", True) and not server.get("disabled")


def _strings(node: Any) -> list[str]:
    values = node if isinstance(node, list) else [node]
    return [item for item in values if isinstance(item, str)]


def _words(parts: list[str]) -> list[str]:
    words = []
    for part in parts:
        from_root = _PROJECT_FOLDER.sub(r"\g<quote>", part)
        try:
            words += shlex.split(from_root)
        except ValueError:  # a lone quote, which is no fault in an argument
            words.append(from_root)
    return words
