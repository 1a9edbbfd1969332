"""Finds the packages of a Node workspace, and what has to be built before each is tested."""

import posixpath
import shlex

from pathspec import GitIgnoreSpec

from ..base import Project, strings_in, table_in
from .installing import MANIFEST
from .scripts import steps_of

_SECTIONS = ("dependencies", "devDependencies", "peerDependencies")


def members_of(project: Project) -> list[str]:
    """Return the folders of the workspace's packages."""
    declared = project.table(MANIFEST).get("workspaces")
    patterns = strings_in(table_in(declared).get("packages", declared))
    patterns += strings_in(project.table("pnpm-workspace.yaml").get("packages"))
    globs = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        globs.append(negation + posixpath.normpath(f"/{pattern.removeprefix('!')}/{MANIFEST}"))
    manifests = GitIgnoreSpec.from_lines(globs).match_files(project.matching(r".+/package\.json"))
    return [posixpath.dirname(path) for path in manifests]


class Members:
    """Knows which of a workspace's packages depend on which."""

    def __init__(self, project: Project, folders: list[str]) -> None:
        self._manifests = {}
        self._folders_by_name = {}
        self._builds = {}
        for folder in folders:
            manifest = project.table_if_valid(f"{folder}/{MANIFEST}")
            self._manifests[folder] = manifest
            self._folders_by_name[str(manifest.get("name"))] = folder
            steps = [step.text for step in steps_of(project, folder, "build")]
            if steps:
                self._builds[folder] = f"(cd {shlex.quote(folder)} && {' && '.join(steps)})"

    def builds_before(self, folder: str) -> tuple[str, ...]:
        """Return the commands that build what a package depends on, in a working order."""
        needed = self._dependencies_of(folder, seen={folder})
        return tuple(self._builds[other] for other in needed if other in self._builds)

    def _dependencies_of(self, folder: str, seen: set[str]) -> list[str]:
        ordered = []
        for section in _SECTIONS:
            for name in table_in(self._manifests[folder], section):
                other = self._folders_by_name.get(name)
                if other and other not in seen:
                    seen.add(other)
                    ordered += [*self._dependencies_of(other, seen), other]
        return ordered
