"""Finds the extras, groups, files and packages that a Python project's tests need."""

import configparser
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ..base import Project, strings_in, table_in
from ..workflows import Workflow
from .versions import from_poetry

MANIFEST = "pyproject.toml"
_FOR_TESTS = re.compile(r"(.*[-_/])?(py|unit)?test(s|ing)?([-_.].*)?")
_FOR_DEVELOPERS = re.compile(r"(.*[-_/])?(dev|devel|develop|development|local)([-_.].*)?")
_NOT_FOR_TESTS = re.compile(
    r"doc(?!ker|x)|lint|typ(e|ing)|mypy|style|release|bench|pre-commit|lowest"
    r"|(?<![a-z])min(im[a-z]+)?(?![a-z])"
)
_REQUIREMENTS_FILE = r"(tests?/)?([\w-]+[-_])?requirements([-_/.][\w.-]+)?\.txt"
_QUOTED = r"""["']([^"']+)["']"""
_MAIN_FILES = ("requirements.txt", "requirements/base.txt")
# A condition such as "!latest:" holds in all but a few of tox's environments.
_IN_MOST_OF_TOX = re.compile(r"^(![\w.]+[,-]?)+: *")
# A CI job installs these for itself.
_CI_TOOLS = re.compile(
    r"pip|pipx|wheel|setuptools|build|twine|uv|(tox|nox|poetry|pdm|hatch)(-.*)?|pipenv|virtualenv"
    r"|codecov|coveralls|pre-commit|install"  # the last is a common slip
)


@dataclass(frozen=True)
class Needs:
    extras: Sequence[str]
    groups: Sequence[str]
    files: Sequence[str]
    packages: Sequence[str]
    """What tox, hatch or the CI job installs, which no lock file covers."""
    names: Collection[str]
    """The names of all the packages that are asked for in any of these ways."""
    locked_names: Collection[str] = ()
    """Those of them that the groups ask for, which a lock file covers."""
    left_out: Sequence[str] = ()
    all_members: bool = True
    """False to install only those of a workspace's packages that its root asks for."""


def needs_of_tests(project: Project, workflow: Workflow) -> Needs:
    """Take what is named for tests, and what tox, hatch and the CI job install for them."""
    extras = _extras_of(project)
    groups = groups_of(project)
    files = project.paths_matching(_REQUIREMENTS_FILE)
    environment = _tox_environment(project) + _hatch_environment(project)
    asked_extras = _strings_under(environment, "extras", "features")
    asked_groups = _strings_under(environment, "dependency_groups", "dependency-groups")
    asked_lines = _strings_under(environment, "deps", "dependencies", "extra-dependencies")
    asked_lines = [_IN_MOST_OF_TOX.sub("", line) for line in asked_lines]
    commands = workflow.commands
    asked_extras += _words(r"(?:\.\[|--extras?[= ]|-E )([\w, -]+?)(?:\]| -|$)", commands)
    asked_groups += _words(r"(?:--group|--with|-d?G)[= ]([\w,-]+)", commands)
    if "--all-extras" in commands:
        asked_extras += extras
    named_files = re.findall(r"(?:^|\s)-r *(?:\./)?(\S+)", "\n".join([*asked_lines, commands]))
    asked_files = [path for path in named_files if path in project.paths]
    # A package lists what it needs. A requirements.txt that its CI passes over has other tools.
    is_described = bool(project.table(MANIFEST, "project")) or "setup.py" in project.paths
    main_files = [] if asked_files and is_described else _main_files(project)
    asked_files = asked_files or [path for path in files if _FOR_TESTS.fullmatch(path)]
    asked_extras += filter(_FOR_TESTS.fullmatch, extras)
    asked_groups += filter(_FOR_TESTS.fullmatch, groups)
    packages = [line for line in asked_lines if name_of(line)] + _installed_by(commands)
    needs = _needs_for(project, asked_extras, asked_groups, asked_files + main_files, packages)
    if any(name.startswith("pytest") for name in needs.names):
        return needs
    return _needs_for(
        project,
        [*asked_extras, *filter(_FOR_DEVELOPERS.fullmatch, extras)],
        [*asked_groups, *filter(_FOR_DEVELOPERS.fullmatch, groups)],
        [*(asked_files or filter(_FOR_DEVELOPERS.fullmatch, files)), *main_files],
        packages,
    )


def all_needs(project: Project, needs: Needs) -> Needs:
    """Widen the needs to every extra and group that is not plainly for something else."""
    extras = [name for name in _extras_of(project) if not _NOT_FOR_TESTS.search(name)]
    groups = [name for name in groups_of(project) if not _NOT_FOR_TESTS.search(name)]
    paths = project.paths_matching(_REQUIREMENTS_FILE)
    files = [*filter(_FOR_TESTS.fullmatch, paths), *filter(_FOR_DEVELOPERS.fullmatch, paths)]
    files += _main_files(project)
    wider = _needs_for(project, extras, groups, [*needs.files, *files], needs.packages)
    return replace(wider, left_out=needs.left_out)


def _main_files(project: Project) -> list[str]:
    return [path for path in _MAIN_FILES if path in project.paths]


def _needs_for(
    project: Project,
    extras: Collection[str],
    groups: Collection[str],
    files: Collection[str],
    packages: Sequence[str],
) -> Needs:
    own_extras = {
        name: requirements for name, requirements in _extras_of(project).items() if name in extras
    }
    own_groups = {
        name: requirements for name, requirements in groups_of(project).items() if name in groups
    }
    paths = sorted(set(files))
    lines = [*packages, *dependencies_of(project), *project.text(*paths).splitlines()]
    for requirements in (*own_extras.values(), *own_groups.values()):
        lines += requirements
    names = {name_of(line) for line in lines}
    locked: set[str] = set()
    for requirements in own_groups.values():
        locked.update(name_of(line) for line in requirements)
    packages = list(dict.fromkeys(packages))
    return Needs(list(own_extras), list(own_groups), paths, packages, names, locked)


def name_of(requirement: str) -> str:
    """Return the name of the package in a requirement, or "" if the line is no requirement."""
    try:
        return canonicalize_name(Requirement(re.sub(r" +(#.*|\\)$", "", requirement)).name)
    except InvalidRequirement:
        return ""


def dependencies_of(project: Project) -> list[str]:
    manifest = project.table_if_valid(MANIFEST)
    # Matches the list in install_requires=[...], past the brackets of any extras.
    in_setup = re.search(
        r"(?s)install_requires\W*\[(?P<list>.*?)\]\s*[,)\n]", project.text("setup.py")
    )
    return [
        *strings_in(table_in(manifest, "project").get("dependencies")),
        *_poetry_requirements(table_in(manifest, "tool", "poetry", "dependencies")),
        *_ini_section(project, "setup.cfg", "options").get("install_requires", ()),
        *re.findall(_QUOTED, in_setup["list"] if in_setup else ""),
    ]


def _extras_of(project: Project) -> dict[str, list[str]]:
    declared: dict[str, Any] = {}
    in_setup = project.text("setup.py").partition("extras_require")[2]
    # `"name": [...]`, or `"name": variable`, whose packages stay unknown.
    for name, requirements in re.findall(r"""["']([\w-]+)["']\s*:\s*(\[[^\]]*|\w)""", in_setup):
        declared[name] = re.findall(_QUOTED, requirements)
    declared |= _ini_section(project, "setup.cfg", "options.extras_require")
    declared |= project.table(MANIFEST, "tool", "poetry", "extras")
    declared |= project.table(MANIFEST, "tool", "setuptools", "dynamic", "optional-dependencies")
    declared |= project.table(MANIFEST, "project", "optional-dependencies")
    return {name: strings_in(requirements) for name, requirements in declared.items()}


def groups_of(project: Project) -> dict[str, list[str]]:
    """Return the requirements in each group, be it a standard one or that of uv, Poetry or PDM."""
    tool = project.table(MANIFEST, "tool")
    declared = [
        *project.table(MANIFEST, "dependency-groups").items(),
        *table_in(tool, "pdm", "dev-dependencies").items(),
        ("dev", table_in(tool, "uv").get("dev-dependencies")),
        ("dev", _poetry_requirements(table_in(tool, "poetry", "dev-dependencies"))),
    ]
    for name, group in table_in(tool, "poetry", "group").items():
        declared.append((name, _poetry_requirements(table_in(group, "dependencies"))))
    groups: dict[str, list[str]] = {}
    for name, requirements in declared:
        if requirements:
            groups.setdefault(name, []).extend(filter(name_of, strings_in(requirements)))
    return groups


def _poetry_requirements(table: Mapping[str, object]) -> list[str]:
    requirements = []
    for name, constraint in table.items():
        details = table_in(constraint) or {"version": constraint}
        if name == "python" or details.get("optional"):
            continue
        extras = ",".join(strings_in(details.get("extras")))
        package = f"{name}[{extras}]" if extras else name
        requirements.append(package + from_poetry(str(details.get("version"))))
    return requirements


def _tox_environment(project: Project) -> list[dict[str, Any]]:
    return [
        _ini_section(project, "tox.ini", "testenv"),
        project.table("tox.toml", "env_run_base"),
        project.table(MANIFEST, "tool", "tox", "env_run_base"),
    ]


def _hatch_environment(project: Project) -> list[dict[str, Any]]:
    environments = project.table(MANIFEST, "tool", "hatch", "envs")
    environments = environments | project.table("hatch.toml", "envs")
    names = ["default", *filter(_FOR_TESTS.fullmatch, environments)]
    return [table_in(environments, name) for name in names]


def _ini_section(project: Project, path: str, section: str) -> dict[str, list[str]]:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, inline_comment_prefixes=["#"]
    )
    try:
        parser.read_string(project.text(path))
        options = parser.items(section)
    except configparser.Error:
        return {}
    return {name: text.replace("{toxinidir}/", "").strip().splitlines() for name, text in options}


def _strings_under(tables: Iterable[Mapping[str, object]], *keys: str) -> list[str]:
    strings = []
    for table in tables:
        for key in keys:
            strings += strings_in(table.get(key))
    return strings


def _words(pattern: str, commands: str) -> list[str]:
    return re.findall(r"[\w-]+", " ".join(re.findall(pattern, commands, re.MULTILINE)))


def _installed_by(commands: str) -> list[str]:
    """Return the packages that a CI job names to pip, without versions that its matrix gives."""
    packages = []
    for arguments in re.findall(r"\bpip3? install ([^\n;&|#]*)", commands):
        arguments = re.sub(r"[=~<>]=?\$\{\{.*?\}\}[^\s\"']*", "", arguments)
        arguments = re.sub(r"\$\{\{.*?\}\}", "$", arguments)
        arguments = re.sub(
            r"(^| )(-[rcefi]|--(group|extra|python|[\w-]+-(url|binary))) \S+", "", arguments
        )
        for word in re.findall(r"'[^']*'|\"[^\"]*\"|\S+", arguments):
            requirement = word.strip("\"'")
            name = name_of(requirement)
            if name and not _CI_TOOLS.fullmatch(name) and not word.endswith((".txt", ".whl")):
                packages.append(requirement)
    return packages
