"""Tells a user's corrections from the proposal that `init` wrote. `mine` keeps only the former."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.row import Row
from ..repos.checkouts import git, take
from ..repos.mining.sample_file import SampleFile
from ..repos.recipes import proposals
from ..repos.recipes.base import Project, Recipe, project_in
from ..samples.repository import listed_at, script_at


def edited_defaults(file: SampleFile, repository: Path) -> dict[str, Any]:
    """Return those of the file's defaults that are in no proposal."""
    row = Row(file.defaults, str(file.path))
    file_defaults: dict[str, Any] = {}
    for name in ("tools", "services", "setup", "run", "report"):
        if name in file.defaults:
            is_list = name in ("tools", "services")
            file_defaults[name] = listed_at(row, name) if is_list else script_at(row, name)
    if not file_defaults:
        return {}
    edited = dict(file_defaults)
    for recipe in _proposals(file.path, repository):
        proposed = recipe.fields()
        for name, value in file_defaults.items():
            if list(value) == list(proposed.get(name, "")):
                edited.pop(name, None)
        if not edited:
            break
    return file_defaults if "run" in edited else edited


def _proposals(path: Path, repository: Path) -> Iterator[Recipe]:
    """Yield today's proposals, then those for the commit that added the file.

    Manifests change after `init`. The older commit is slow to read, so it comes last.
    """
    yield from proposals(project_in(repository))
    try:
        adding = ["log", "-1", "--diff-filter=A", "--format=%H", "--", str(path.absolute())]
        commit = git(repository, *adding).decode().strip()
        if commit:
            snapshot = take(repository, commit)
            yield from proposals(Project(snapshot.entries, snapshot.read))
    except InputError:  # the file is outside the repository, or that commit cannot be read
        return
