"""Writes the setups that install a Node project with npm, pnpm, Yarn or Bun."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..base import Project, script_of

MANIFEST = "package.json"
LINTERS = (
    r"\S*lint|xo|(semi|ts-|neo)?standard|prettier|biome|oxfmt|dprint|jshint|jscs|tsd|tstyche|flow"
    r"|attw|knip|evalmd|cspell|size-limit|bundlesize|codecov|coveralls"
)
_LOCKS = {
    "pnpm": r"pnpm-lock\.yaml",
    "yarn": r"yarn\.lock",
    "npm": r"package-lock\.json|npm-shrinkwrap\.json",
    "bun": r"bun\.lockb?",
}
_SETTINGS = {"pnpm": r"pnpm-workspace\.yaml", "yarn": r"\.yarnrc\.yml", "bun": r"bunfig\.toml"}
_PNPM_BY_LOCK_FORMAT = {"5": "7", "6": "8"}
_FIRST_PNPM_WITH_AGES = [10, 16]
_DEPENDENCIES = ("dependencies", "devDependencies", "workspaces")
# A test runner is started by its name, which takes a folder of node_modules.
_USE_NODE_MODULES = "export YARN_NODE_LINKER=node-modules"
_MODERN_YARN_SETTINGS = f'{_USE_NODE_MODULES} YARN_NPM_REGISTRY_SERVER="$(npm config get registry)"'
# Yarn 1 downloads a package's builds for every system, and only then sees which one fits.
_DROP_OTHER_SYSTEMS = (
    "sed -i.whole -E '/^  optionalDep/,/^\\s*$/{/[-/](aix|android|darwin|\\w+bsd|openharmony|sunos"
    "|win32|windows|linux-(arm|ia32|loong64|mips64el|ppc64|riscv64|s390x))[-\" ]/d}' yarn.lock"
)
# npm resolves the whole tree, which can take minutes, before it reports a package that is missing.
_FETCH_DIRECT_DEPENDENCIES = (
    "jq -r '.dependencies + .devDependencies // {} | to_entries[] | .key + \"@\" + .value'"
    f" {MANIFEST} | grep -vE '@(file|link):' | xargs -rd '\\n' npm cache add"
)


class Setup(NamedTuple):
    script: str
    tools: Sequence[str] = ()
    """What it needs besides Node."""


@dataclass(frozen=True)
class Manager:
    name: str
    version: str = ""

    @property
    def is_modern_yarn(self) -> bool:
        return self.name == "yarn" and self.version.partition(".")[0] != "1"

    @property
    def exports(self) -> str:
        return _USE_NODE_MODULES if self.is_modern_yarn else ""

    def setups(self, project: Project) -> list[Setup]:
        """Return the likeliest setup, and then those to try if it fails.

        The first runs no install script. Those mostly fetch browsers, add git hooks, or build
        what an answer will change.
        """
        manifest = project.table(MANIFEST)
        if self.name == "npm" and not any(manifest.get(key) for key in _DEPENDENCIES):
            return [Setup("")]
        # Before version 11, npm runs the members' `prepare` in spite of --ignore-scripts.
        is_npm_workspace = self.name == "npm" and manifest.get("workspaces")
        no_shell = " --script-shell=true" if is_npm_workspace else ""
        if project.paths_matching(_LOCKS[self.name]):
            strict = self._from_lock(strictly=True) + no_shell
            setups = [Setup(strict), Setup(self._from_lock(strictly=False))]
        elif self.name == "pnpm":
            setups = [Setup(f"{self._pnpm_without_lock(project)} --ignore-scripts")]
        elif is_npm_workspace:  # Bun is stricter about these
            setups = [Setup(f"{_npm_without_lock(project)} --ignore-scripts{no_shell}")]
        else:
            install = _bun_without_lock(project)
            setups = [Setup(install, ["bun"]), Setup(_without_linters(project, install), ["bun"])]
        # A registry may have lost a locked version, or not say when a package was published.
        for dated in (project, replace(project, date=None)):
            if self.name == "pnpm":  # no other knows its workspaces and its catalogs
                setups.append(Setup(self._pnpm_without_lock(dated)))
            else:
                setups.append(Setup(_npm_without_lock(dated)))
        return [Setup(script_of(self._installation, script), tools) for script, tools in setups]

    def setups_without(self, project: Project, idle: list[str], names: list[str]) -> list[Setup]:
        """Return the setup, if there is one, that leaves a workspace's idle folders out.

        A site often needs more packages than all the rest. `names` are those of the rest.
        """
        if not idle or not project.paths_matching(_LOCKS[self.name]):
            return []
        if self.name == "pnpm":
            filters = shlex.join(f"--filter=!./{folder}" for folder in idle)
            install = f"{self._from_lock(strictly=True)} {filters}"
        elif self.name == "yarn" and self.version.startswith("4") and names:
            focus = f"YARN_ENABLE_SCRIPTS=false yarn workspaces focus {shlex.join(names)}"
            install = script_of(_MODERN_YARN_SETTINGS, focus)
        else:
            return []
        return [Setup(script_of(self._installation, install))]

    def _from_lock(self, *, strictly: bool) -> str:
        """A strict install keeps to the lock file and runs no install script."""
        if self.name == "npm":
            command = "ci --ignore-scripts" if strictly else "install --no-save --legacy-peer-deps"
            return f"npm {command} --no-audit --no-fund"
        if self.is_modern_yarn:
            skip = "--skip-builds" if self.version.startswith("2") else "--mode=skip-build"
            install = f"yarn install {skip}" if strictly else "yarn install"
            return script_of(_MODERN_YARN_SETTINGS, install)
        install = f"{self.name} install"
        if strictly:
            install += " --ignore-scripts --frozen-lockfile"
        elif self.name == "pnpm":
            install += " --no-frozen-lockfile"
        if self.name != "yarn":
            return install
        # Yarn's usual timeout runs out as a busy machine unpacks.
        install += " --ignore-engines --network-timeout=300000"
        if strictly:
            return script_of(_DROP_OTHER_SYSTEMS, install, "mv yarn.lock.whole yarn.lock")
        return install

    def _pnpm_without_lock(self, project: Project) -> str:
        if not project.cutoff:
            return "pnpm install --no-lockfile"
        pnpm = "pnpm"
        release = [int(number) for number in re.findall(r"\d+", self.version)[:2]]
        if len(release) == 2 and release < _FIRST_PNPM_WITH_AGES:
            pnpm = "npx --yes pnpm@10 --config.manage-package-manager-versions=false"
        minutes = _age_of_cutoff(project, unit=" / 60")
        return f"{pnpm} install --no-lockfile --config.minimum-release-age={minutes}"

    @property
    def _installation(self) -> str:
        """The manager goes among the sample's tools, as the project's scripts may call it."""
        if self.is_modern_yarn:
            return f"npm install --global @yarnpkg/cli-dist@{self.version.partition('.')[0]}"
        if self.name in ("pnpm", "yarn"):
            return f"npm install --global {self.name}@{self.version}"
        return ""


def _age_of_cutoff(project: Project, unit: str = "") -> str:
    """pnpm and Bun take no date, but the least age that a release must have."""
    seconds = f"$(date +%s) - $(date +%s -d {project.cutoff})"
    return f"$((age = {seconds}, age > 0 ? age{unit} : 0))"


def _bun_without_lock(project: Project) -> str:
    """Bun lays packages out as npm does, and chooses their versions far more quickly."""
    command = "bun install --no-save --ignore-scripts --linker=hoisted"
    if not project.cutoff:
        return command
    return f"{command} --minimum-release-age={_age_of_cutoff(project)}"


def _without_linters(project: Project, install: str) -> str:
    """The tests do not need what a linter may fail to fetch, such as a fork on GitHub."""
    packages = project.table(MANIFEST, "devDependencies")
    linters = [name for name in packages if "lint" in name or re.fullmatch(LINTERS, name)]
    if not linters:
        return install
    removal = shlex.quote(f"del(.devDependencies{json.dumps(linters)})")
    return script_of(
        f"git show HEAD:./{MANIFEST} | jq {removal} > {MANIFEST}",
        install,
        f"git checkout {MANIFEST}",
    )


def _npm_without_lock(project: Project) -> str:
    before = f" --before={project.cutoff}" if project.cutoff else ""
    install = f"npm install --no-package-lock --legacy-peer-deps{before} --no-audit --no-fund"
    if project.table(MANIFEST).get("workspaces"):  # no registry has the members
        return install
    return script_of(_FETCH_DIRECT_DEPENDENCIES + before, install)


def manager_of(project: Project) -> Manager:
    declaration = str(project.table(MANIFEST).get("packageManager"))
    # Matches the name and the version in pnpm@9.1.0+sha512.abc.
    pinned = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", declaration)
    if pinned:
        return Manager(pinned[1], pinned[2])
    signs = [*_LOCKS.items(), *_SETTINGS.items()]
    managers = [name for name, pattern in signs if project.paths_matching(pattern)]
    name = managers[0] if managers else "npm"
    if name == "pnpm":
        lock_format = re.search(r"lockfileVersion: '?(\d+)", project.text("pnpm-lock.yaml"))
        return Manager(name, _PNPM_BY_LOCK_FORMAT.get(lock_format[1] if lock_format else "", "10"))
    if name == "yarn":
        is_modern = "__metadata:" in project.text("yarn.lock") or ".yarnrc.yml" in project.paths
        return Manager(name, "4" if is_modern else "1")
    return Manager(name)
