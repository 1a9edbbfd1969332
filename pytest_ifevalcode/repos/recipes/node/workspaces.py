"""Finds the packages of a Node workspace, and what has to be built before each is tested."""

import posixpath
import re
import shlex

from pathspec import GitIgnoreSpec

from ...testing.declarations import TEST_FILE
from ..base import Project, strings_in, table_in
from .installing import MANIFEST
from .scripts import steps_of

_SECTIONS = ("dependencies", "devDependencies", "peerDependencies")
_SHOWCASE = re.compile(
    r"(^|/)(docs?|(web)?site|www|examples?|demos?|playgrounds?|bench(marks?)?)(/|$)"
)


def members_of(project: Project) -> list[str]:
    """Return the folders of the workspace's packages."""
    declared = project.table(MANIFEST).get("workspaces")
    patterns = strings_in(table_in(declared).get("packages", declared))
    patterns += strings_in(project.table("pnpm-workspace.yaml").get("packages"))
    globs = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        globs.append(negation + posixpath.normpath(f"/{pattern.removeprefix('!')}/{MANIFEST}"))
    manifests = GitIgnoreSpec.from_lines(globs).match_files(
        project.paths_matching(r".+/package\.json")
    )
    return [posixpath.dirname(path) for path in manifests]


class Members:
    """Knows which of a workspace's packages depend on which."""

    def __init__(self, project: Project, folders: list[str]) -> None:
        self._project = project
        self._manifests = {"": project.table(MANIFEST)}
        self._folders_by_name = {}
        self._builds = {}
        for folder in folders:
            manifest = project.table_if_valid(f"{folder}/{MANIFEST}")
            self._manifests[folder] = manifest
            self._folders_by_name[str(manifest.get("name"))] = folder
            steps = [step.text for step in steps_of(project, folder, "build")]
            if steps:
                self._builds[folder] = f"(cd {shlex.quote(folder)} && {' && '.join(steps)})"

    def idle_folders(self) -> list[str]:
        """Return the sites and examples that hold no test, and that no other package needs."""
        tests = self._project.paths_matching(TEST_FILE.pattern)
        idle = set()
        for folder in filter(_SHOWCASE.search, self._manifests):
            if not any(path.startswith(f"{folder}/") for path in tests):
                idle.add(folder)
        for folder in self._manifests.keys() - idle:
            idle.difference_update(self._dependencies_of(folder, visited_folders={folder}))
        return sorted(idle)

    def names_except(self, folders: list[str]) -> list[str]:
        """Return the other packages' names, the root's included. Empty if one has no name."""
        other_manifests = [
            manifest for folder, manifest in self._manifests.items() if folder not in folders
        ]
        names = [str(manifest.get("name", "")) for manifest in other_manifests]
        return names if all(names) else []

    def builds_before(self, folder: str) -> tuple[str, ...]:
        """Return the commands that build what a package depends on, in a working order."""
        needed = self._dependencies_of(folder, visited_folders={folder})
        return tuple(
            self._builds[dependency] for dependency in needed if dependency in self._builds
        )

    def _dependencies_of(self, folder: str, visited_folders: set[str]) -> list[str]:
        ordered = []
        for section in _SECTIONS:
            for name in table_in(self._manifests[folder], section):
                dependency = self._folders_by_name.get(name)
                if dependency and dependency not in visited_folders:
                    visited_folders.add(dependency)
                    ordered += [*self._dependencies_of(dependency, visited_folders), dependency]
        return ordered
