"""Writes the setup that installs a Node project with npm, pnpm, Yarn or Bun."""

import re
from dataclasses import dataclass

from ..base import Project, script_of

MANIFEST = "package.json"
_SIGNS = {
    "pnpm": r"pnpm-(lock|workspace)\.yaml",
    "yarn": r"yarn\.lock",
    "npm": r"package-lock\.json|npm-shrinkwrap\.json",
    "bun": r"bun\.lockb?|bunfig\.toml",
}
_PNPM_BY_LOCK_FORMAT = {"5": "7", "6": "8"}
_USUAL_VERSIONS = {"pnpm": "10", "yarn": "1"}
_DEPENDENCIES = ("dependencies", "devDependencies", "workspaces")


@dataclass(frozen=True)
class Manager:
    name: str
    version: str = ""

    @property
    def is_modern_yarn(self) -> bool:
        return self.name == "yarn" and self.version.partition(".")[0] != "1"

    @property
    def exports(self) -> str:
        """A test runner is started by its name, which takes a folder of node_modules."""
        return "export YARN_NODE_LINKER=node-modules" if self.is_modern_yarn else ""

    def setup(self, project: Project, *, strictly: bool) -> str:
        """Return the setup. A strict one keeps to the lock file and runs no install script."""
        if self.name == "npm":
            is_locked = bool(project.matching(_SIGNS["npm"]))
            return _with_npm(project, strictly=strictly, is_locked=is_locked)
        if self.is_modern_yarn:
            return script_of(
                self._installation,
                f'{self.exports} YARN_NPM_REGISTRY_SERVER="$(npm config get registry)"',
                "YARN_ENABLE_SCRIPTS=false yarn install" if strictly else "yarn install",
            )
        words = [self.name, "install"]
        if strictly:
            words.append("--ignore-scripts")
        if strictly and project.matching(r"pnpm-lock\.yaml|yarn\.lock|bun\.lockb?"):
            words.append("--frozen-lockfile")
        elif self.name == "pnpm":
            words.append("--no-frozen-lockfile")
        if self.name == "yarn":
            words.append("--ignore-engines")
        return script_of(self._installation, " ".join(words))

    def setup_without_lock(self, project: Project) -> str:
        """Return a setup for when the registry no longer has a version that is locked."""
        if self.name == "pnpm":  # npm knows neither its workspaces nor its catalogs
            return script_of(self._installation, "pnpm install --no-lockfile")
        return script_of(self._installation, _with_npm(project, strictly=False, is_locked=False))

    @property
    def _installation(self) -> str:
        """The manager goes among the sample's tools, as the project's scripts may call it."""
        if self.is_modern_yarn:
            return f"npm install --global @yarnpkg/cli-dist@{self.version.partition('.')[0]}"
        if self.name in ("pnpm", "yarn"):
            return f"npm install --global {self.name}@{self.version}"
        return ""


def _with_npm(project: Project, *, strictly: bool, is_locked: bool) -> str:
    manifest = project.table(MANIFEST)
    if not any(manifest.get(key) for key in _DEPENDENCIES):
        return ""
    if is_locked:
        words = ["npm ci" if strictly else "npm install --no-save"]
    else:
        words = ["npm install --no-package-lock"]
    words.append("--ignore-scripts" if strictly else "--legacy-peer-deps")
    if not is_locked and project.cutoff:
        words.append(f"--before={project.cutoff}")
    return " ".join([*words, "--no-audit --no-fund"])


def manager_of(project: Project, *, has_members: bool) -> Manager:
    named = str(project.table(MANIFEST).get("packageManager"))
    pinned = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", named)
    found = [name for name, sign in _SIGNS.items() if project.matching(sign)]
    if not found and not has_members:  # only npm can resolve as of a date
        return Manager("npm")
    if pinned:
        return Manager(pinned[1], pinned[2])
    name = found[0] if found else "npm"
    lock_format = re.search(r"lockfileVersion: '?(\d+)", project.text("pnpm-lock.yaml"))
    if lock_format and lock_format[1] in _PNPM_BY_LOCK_FORMAT:
        return Manager("pnpm", _PNPM_BY_LOCK_FORMAT[lock_format[1]])
    if name == "yarn" and "__metadata:" in project.text("yarn.lock"):
        return Manager("yarn", "4")
    return Manager(name, _USUAL_VERSIONS.get(name, ""))
