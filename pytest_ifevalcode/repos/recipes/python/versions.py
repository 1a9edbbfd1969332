"""Chooses the version of Python that a project is tested on."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..base import Project
from ..workflows import Workflow, is_spanned

# Most projects get this one, so that they share a toolchain.
_USUAL_MINOR = 12
# uv installs into no older one.
_MINORS = range(8, 16)
_LATEST_PATCH = 99


def python_for(project: Project, workflow: Workflow) -> str:
    """Return the conda package of the Python that suits the project best."""
    allowed = _allowed_versions(project)
    pins = project.text(".python-version") or project.text(".tool-versions")
    pinned = re.findall(r"^(?:python +)?3\.(\d+)", pins, re.MULTILINE)[:1]
    tested = [version[2:] for version in workflow.versions("python") if version.startswith("3.")]
    usual = _USUAL_MINOR
    if project.date:  # 3.N came out late in the year 2011 + N, and wheels for it in the next
        usual = min(usual, project.date.year - 2012)

    def rank(minor: int) -> tuple[bool, bool, int]:
        """Sort first what is pinned, then what CI tests, then what is nearest the usual."""
        return str(minor) not in pinned, not is_spanned(minor, tested), abs(minor - usual)

    minors = sorted(_MINORS, key=rank)
    for minor in minors:
        if f"3.{minor}.{_LATEST_PATCH}" in allowed:
            return f"python=3.{minor}"
    for minor in minors:
        for patch in reversed(range(_LATEST_PATCH)):
            if f"3.{minor}.{patch}" in allowed:
                return f"python=3.{minor}.{patch}"
    return f"python=3.{minors[0]}"


def _allowed_versions(project: Project) -> SpecifierSet:
    specifier = project.table("pyproject.toml", "project").get("requires-python")
    poetry = project.table("pyproject.toml", "tool", "poetry", "dependencies")
    # Matches the value in python_requires = >=3.8, with or without quotes.
    in_setup = re.search(
        r"""python_requires *= *["']?([^"'\r\n]+)""", project.text("setup.cfg", "setup.py")
    )
    if not specifier and "python" in poetry:
        specifier = from_poetry(str(poetry["python"]))
    if not specifier and in_setup:
        specifier = in_setup[1]
    try:
        return SpecifierSet(str(specifier or ""))
    except InvalidSpecifier:  # the installer will say so
        return SpecifierSet()


def from_poetry(constraint: str) -> str:
    """Write one of Poetry's constraints as pip does. It is empty if pip has no way to."""
    short = re.fullmatch(r"([~^]?) *(\d+(?:\.\d+)*)", constraint)
    if not short:
        is_standard = re.match(r"[<>=!~]", constraint) and "|" not in constraint
        return constraint if is_standard else ""
    operator, version = short.groups()
    if not operator:
        return f"=={version}.*"
    parts = version.split(".")
    fixed = parts[:2] if operator == "~" or parts[0] == "0" else parts[:1]
    return f">={version},=={'.'.join(fixed)}.*"
