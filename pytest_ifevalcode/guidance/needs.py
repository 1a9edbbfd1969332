"""Finds what guidance needs in order to work, so that the user hears of what a sandbox lacks."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ..core.snapshots import Snapshot
from ..data.text import decode_text
from .settings_files import SettingsFile, is_settings_file

_SCRIPTS_FOR_NODE = (".js", ".mjs", ".cjs", ".ts")
_DOWNLOADERS = ("npx", "bunx", "pnpx", "uvx", "pipx", "dlx")
_ENGINES = ("docker", "podman")
# A developer has these, and a sandbox only if its sample asks for them.
_RUNTIMES = ("uv", "bun", "deno", "pnpm", "yarn", "go", "cargo", "ruby")
_OPENCODE_LIBRARY = re.compile(r"^import (?!type )[^;]*?[\"']@opencode-ai/", re.MULTILINE)


def may_need_node(files: Snapshot) -> bool:
    """Whether the guidance starts a hook or a local server, or has a script for Node."""
    if any(path.endswith(_SCRIPTS_FOR_NODE) for path in files.entries):
        return True
    return any(any(settings.commands()) for _, settings in _settings_in(files, ["*"]))


def unmet_needs(files: Snapshot, globs: Sequence[str], installed: str) -> Iterator[str]:
    """Say what cannot work in a sandbox, of the settings that match an agent's `globs`.

    `installed` is the text of the sample's tools and setup.
    """
    for path, settings in _settings_in(files, globs):
        for part in settings.remote_parts():
            yield f"{path}: {part} is remote, and the agent's sandbox has no network"
        for words in settings.commands():
            obstacle = _obstacle(words, installed)
            if obstacle:
                yield f"{path}: {obstacle}"
    for path in _matching_paths(files, globs):
        is_script = path.endswith(_SCRIPTS_FOR_NODE)
        if is_script and _OPENCODE_LIBRARY.search(decode_text(files.read(path))):
            yield (
                f"{path}: opencode cannot download its library in the agent's sandbox, so this "
                "works only if the sample's setup installs that"
            )


def _obstacle(words: Sequence[str], installed: str) -> str:
    """Say why a command cannot run in the sandbox. Its arguments may hold a key, so omit them."""
    names = [posixpath.basename(word) for word in words]
    for index, name in enumerate(names):
        if name in _DOWNLOADERS:
            operands = [word for word in words[index + 1 :] if not word.startswith("-")]
            packages = [word for word in operands if word != "run" and "://" not in word]
            package = packages[0] if packages else "a package"
            return (
                f"{name} cannot download {package} in the agent's sandbox, so that hook or server "
                "works only if the sample's setup installs it"
            )
    program = names[0] if names else ""
    if program in _ENGINES:
        return f"a hook or server needs {program}, which the agent's sandbox does not have"
    if program in _RUNTIMES and program not in installed:
        return f"a hook or server needs {program}; add that to the sample's tools"
    return ""


def _settings_in(files: Snapshot, globs: Sequence[str]) -> Iterator[tuple[str, SettingsFile]]:
    for path in filter(is_settings_file, _matching_paths(files, globs)):
        yield path, SettingsFile(path, decode_text(files.read(path)))


def _matching_paths(files: Snapshot, globs: Sequence[str]) -> Iterator[str]:
    for path in sorted(files.entries):
        if any(fnmatchcase(path, glob) for glob in globs):
            yield path
