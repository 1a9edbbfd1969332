"""Tests a Gradle project."""

from collections.abc import Iterator

from .base import Project, Recipe, script_of
from .java import jdk_for
from .workflows import Workflow

SIGNS = r"(build|settings)\.gradle(\.kts)?"
TEST_COMMAND = r"\bgradlew? .*\b(test|check|build)\b"
# Java takes its home folder from the list of users, and not from HOME.
_OPTIONS = '--no-daemon --gradle-user-home "$HOME/.gradle"'


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    jdk = jdk_for(project, workflow, project.text(*project.paths_matching(SIGNS)))
    language = "kotlin" if project.paths_matching(r".*\.kt") else "java"
    if "gradlew" in project.paths:
        yield _recipe(language, [jdk], f"bash gradlew {_OPTIONS}")
    yield _recipe(language, [jdk, "gradle"], f"gradle {_OPTIONS}")


def _recipe(language: str, tools: list[str], gradle: str) -> Recipe:
    # What the tests need is fetched only as they run, and they may fail at this commit.
    fetch = f"{gradle} test --continue || {gradle} testClasses"
    setup = script_of(fetch, f"{gradle} clean")
    return Recipe(language, tools, setup, f"{gradle} --offline test --continue")
