"""Chooses the JDK for Maven and Gradle."""

import re

from .base import Project
from .workflows import Workflow

_LONG_TERM_RELEASES = (17, 21, 25)
_VERSION_IN_A_SCRIPT = (
    r"(?:release>|source>|java\.version>|VERSION_|LanguageVersion\.of\(|Toolchain\()(\d+)"
)


def jdk_for(project: Project, workflow: Workflow, build_script: str) -> str:
    """Return the oldest JDK that both today's build tools and the project can use."""
    version_texts = re.findall(_VERSION_IN_A_SCRIPT, build_script)
    version_texts += re.findall(r"^\d+", project.text(".java-version"))
    needed = [int(version) for version in version_texts]
    tested = [int(version.partition(".")[0]) for version in workflow.versions("java")]
    least = max([*needed, min(tested, default=0)])
    release = next((release for release in _LONG_TERM_RELEASES if release >= least), least)
    return f"openjdk={release}"
