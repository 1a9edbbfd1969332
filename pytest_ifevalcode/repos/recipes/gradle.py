"""Tests a Gradle project."""

from collections.abc import Iterator

from .base import Project, Recipe, script_of
from .java import jdk_for
from .workflows import Workflow

SIGNS = r"(build|settings)\.gradle(\.kts)?"
TEST_COMMAND = r"\bgradlew? .*\b(test|check|build)\b"
# Java takes its home folder from the list of users, and not from HOME.
_OPTIONS = '--gradle-user-home "$HOME/.gradle"'


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    jdk = jdk_for(project, workflow, project.text(*project.paths_matching(SIGNS)))
    language = "kotlin" if project.paths_matching(r".*\.kt") else "java"
    if "gradlew" in project.paths:
        yield _recipe(language, [jdk], f"bash gradlew {_OPTIONS}")
    yield _recipe(language, [jdk, "gradle"], f"gradle {_OPTIONS}")


def _recipe(language: str, tools: list[str], gradle: str) -> Recipe:
    # Gradle is slow to start, so the setup's commands share one daemon.
    warm = f"{gradle} --daemon"
    # What the tests need is fetched only as they run, and they may fail at this commit.
    fetch = f"{warm} test --continue || {warm} testClasses"
    setup = script_of(f"trap '{gradle} --stop' EXIT", fetch, f"{warm} clean")
    return Recipe(language, tools, setup, f"{gradle} --no-daemon --offline test --continue")
