"""Writes the setup that installs a Python project into the sample's own Python.

The project's own tool reads its lock file. uv does the installing, as it is much the fastest.
"""

import datetime
import posixpath
import re
import shlex
from collections.abc import Collection, Sequence

from pathspec import GitIgnoreSpec

from ..base import Project, script_of, strings_in, table_in
from .needs import MANIFEST, Needs, dependencies_of, groups_of, name_of

# Without bytecode, every job would compile the packages again.
INSTALL = "uv pip install --system --compile-bytecode"
_SYNC = 'UV_PROJECT_ENVIRONMENT="$CONDA_PREFIX" uv sync --compile-bytecode'
_LOCKED = '"$TMPDIR/locked.txt"'
# Before this day, these could not install a project as editable.
_EDITABLE_SINCE = datetime.date(2022, 10, 1)
_BUILD_BACKENDS = ("setuptools", "wheel", "flit-core", "poetry-core")
# The setuptools that comes with Python is today's. Those before this day had pkg_resources,
# and held no pytest plugin that an old pytest cannot load.
_SETUPTOOLS_CHANGED = datetime.date(2024, 7, 2)
_DESCRIPTION = r"pyproject\.toml|setup\.(py|cfg)"
_NO_PACKAGES_HERE = re.compile(r"(^|/)(tests?|fixtures?|testdata|templates?)/")


def from_lock_file(project: Project, needs: Needs, runner: Sequence[str]) -> str:
    """Return the setup that installs the locked versions, or "" if there is no lock file."""
    extras = [f"--extra={name}" for name in needs.extras]
    groups = [f"--group={name}" for name in needs.groups]
    runner = [name for name in runner if name not in needs.locked_names]
    if "uv.lock" in project.paths:
        words = ["--frozen", "--inexact", "--all-packages", "--no-default-groups", *extras, *groups]
        is_workspace = bool(project.table(MANIFEST, "tool", "uv", "workspace"))
        if is_workspace and not needs.all_members and _is_a_package(project):
            words.remove("--all-packages")
        words += [f"--no-install-package={name}" for name in needs.left_out]
        install = f'{_SYNC} --python "$CONDA_PREFIX/bin/python" {shlex.join(words)}'
        return script_of(install, _install(runner))
    if "poetry.lock" in project.paths:
        words = ["--with=poetry-plugin-export", "poetry", "export", "--without-hashes"]
        words += [f"--extras={name}" for name in needs.extras]
        words += [f"--with={name}" for name in needs.groups]
    elif "pdm.lock" in project.paths:
        words = ["pdm", "export", "--no-hashes"]
        words += [f"--group={name}" for name in (*needs.extras, *needs.groups)]
    elif "Pipfile.lock" in project.paths:
        words = ["pipenv", "requirements", "--dev"]
    else:
        return ""
    export = f"uvx {shlex.join(words)} > {_LOCKED}"
    editable = _editable_arguments(project, needs)
    if _is_a_package(project):
        editable = ["-e", ".", *editable]
    install = f"{INSTALL} -r {_LOCKED} {shlex.join(editable)}".rstrip()
    return script_of(export, install, _install(runner))


def locked_from_git(project: Project) -> list[str]:
    locked = r'^name = "(.+)"\s+version = .*\s+source = \{ git = '
    return re.findall(locked, project.text("uv.lock"), re.MULTILINE)


def from_manifests(project: Project, needs: Needs, runner: Sequence[str]) -> str:
    """Return the setup that resolves the dependencies, as they were at the project's date."""
    words = []
    if _is_a_package(project):
        words += ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
    elif project.table(MANIFEST, "project"):
        words += ["-r", MANIFEST, *(f"--extra={name}" for name in needs.extras)]
    else:
        words += dependencies_of(project)
    words += _editable_arguments(project, needs)
    for name in needs.groups:
        if name in project.table(MANIFEST, "dependency-groups"):
            words.append(f"--group={name}")
        else:
            words += groups_of(project)[name]
    for path in needs.files:
        words += ["-r", path]
    words += dict.fromkeys([*needs.packages, *runner])
    if words and project.cutoff:
        words.append(f"--exclude-newer={project.cutoff}")
        if project.cutoff < _SETUPTOOLS_CHANGED:
            words += ["setuptools", "--reinstall-package=setuptools"]
        if project.cutoff < _EDITABLE_SINCE:
            words += [
                f"--exclude-newer-package={name}={_EDITABLE_SINCE}" for name in _BUILD_BACKENDS
            ]
    return _install(words)


def _install(words: Sequence[str]) -> str:
    return f"{INSTALL} {shlex.join(words)}" if words else ""


def _is_a_package(project: Project) -> bool:
    """Tell a project that can be installed from an application or the root of a workspace."""
    manifest = project.table(MANIFEST)
    uv = table_in(manifest, "tool", "uv")
    poetry = table_in(manifest, "tool", "poetry")
    if uv.get("package") is False or poetry.get("package-mode") is False:
        return False
    if "build-system" in manifest or "setup.py" in project.paths:
        return True
    if "project" not in manifest or "workspace" in uv:
        return False
    name = str(table_in(manifest, "project").get("name")).replace("-", "_")
    return bool(project.paths_matching(rf"src/.*\.py|{re.escape(name)}(/__init__)?\.py"))


def without_own_releases(project: Project, needs: Needs, setup: str) -> str:
    """Have a setup take the project's published releases out of uv's cache, which agents can read.

    Poetry or a build backend may depend on the project, and its latest release has the answer.
    """
    names = [_name_in(project, path) for path in project.paths_matching(_DESCRIPTION)]
    names += _own_packages(project, needs.names)
    names = sorted(set(filter(None, names)))
    if not setup or not names:
        return setup
    lines = [setup, f"uv cache clean --quiet {shlex.join(names)}"]
    if "uvx " in setup:
        lines.append("uv cache prune --quiet")  # the environments that uvx made
    return script_of(*lines)


def _editable_arguments(project: Project, needs: Needs) -> list[str]:
    """Return the arguments that install the repository's other packages from their folders.

    They would otherwise be looked for in a registry, where a stranger may own the name.
    """
    names = sorted(needs.names)
    for name, folder in _package_folders(project.repository).items():
        if _is_a_built_member(project, _from_project(project, folder)):
            names.append(name)
    words = []
    for folder in _own_packages(project, names).values():
        words += ["-e", f"./{_from_project(project, folder)}"]
    return words


def _own_packages(project: Project, names: Collection[str]) -> dict[str, str]:
    """Return the folder of each of the repository's other packages that these names lead to."""
    repository = project.repository
    folders = _package_folders(repository)
    pending = list(names)
    needed = {}
    while pending:
        name = pending.pop(0)
        if name in folders and name not in needed and folders[name] != project.folder:
            needed[name] = folders[name]
            pending += map(name_of, dependencies_of(repository.inside(folders[name])))
    return needed


def _from_project(project: Project, folder: str) -> str:
    return posixpath.relpath(folder, project.folder or ".")


def _package_folders(repository: Project) -> dict[str, str]:
    """Return the folder of each package below the root, by its name."""
    folders: dict[str, str] = {}
    for path in repository.paths_matching(f".+/({_DESCRIPTION})"):
        name = "" if _NO_PACKAGES_HERE.search(path) else _name_in(repository, path)
        if name:
            folders.setdefault(name, posixpath.dirname(path))
    return folders


def _name_in(project: Project, path: str) -> str:
    """Return the name that a file gives its package, or "" if it gives none."""
    if path.endswith(MANIFEST):
        manifest = project.table_if_valid(path)
        described = table_in(manifest, "tool", "poetry") | table_in(manifest, "project")
        names = strings_in(described.get("name"))
    else:
        names = re.findall(r"""\bname *= *["']?([\w.-]+)""", project.text(path))
    return name_of(names[0]) if names else ""


def _is_a_built_member(project: Project, folder: str) -> bool:
    workspace = project.table(MANIFEST, "tool", "uv", "workspace")
    patterns = [f"/{pattern}" for pattern in strings_in(workspace.get("members"))]
    patterns += [f"!/{pattern}" for pattern in strings_in(workspace.get("exclude"))]
    globs = [posixpath.normpath(f"{pattern}/{MANIFEST}") for pattern in patterns]
    manifest = f"{folder}/{MANIFEST}"
    is_member = GitIgnoreSpec.from_lines(globs).match_file(manifest)
    return is_member and "build-system" in project.table_if_valid(manifest)
