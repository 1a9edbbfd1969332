"""Chooses the version of Node that a project is tested on."""

import re

from ..base import Project
from ..workflows import Workflow, is_spanned
from .installing import MANIFEST

# In order of preference. Most projects get the first, so that they share a toolchain.
_MAJORS = (22, 24, 20, 26, 18, 16)


def node_for(project: Project, workflow: Workflow) -> str:
    """Return the conda package of the Node that suits the project best."""
    pins = [
        project.text(".nvmrc", ".node-version"),
        project.text(".tool-versions"),
        str(project.table(MANIFEST, "volta").get("node")),
    ]
    pinned = re.findall(r"^(?:nodejs +)?v?(\d+)", "\n".join(pins), re.MULTILINE)[:1]
    tested = [version.partition(".")[0] for version in workflow.versions("node")]
    engines = str(project.table(MANIFEST, "engines").get("node", ""))

    def rank(major: int) -> tuple[bool, bool, bool]:
        """Sort first what `engines` allows, then what is pinned, then what CI tests."""
        return not _allows(engines, major), str(major) not in pinned, not is_spanned(major, tested)

    return f"nodejs={min(_MAJORS, key=rank)}"


def _allows(engines: str, major: int) -> bool:
    """Tell whether one of npm's ranges allows the latest release of a major version."""
    for alternative in engines.split("||"):
        bounds = re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", alternative)
        comparisons = re.findall(r"([<>]=?|) *v?(\d+)(\.\d+)?[\w.*-]*", bounds)
        if all(_holds(major, sign, int(bound), bool(minor)) for sign, bound, minor in comparisons):
            return True
    return False


def _holds(major: int, sign: str, bound: int, has_minor: bool) -> bool:
    if major == bound:
        return sign != "<" and (sign != ">" or has_minor)
    return sign.startswith(">" if major > bound else "<")
