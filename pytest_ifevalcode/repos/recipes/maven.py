"""Tests a Maven project."""

from collections.abc import Iterator

from .base import Project, Recipe, script_of
from .java import jdk_for
from .workflows import Workflow

SIGNS = r"pom\.xml"
TEST_COMMAND = r"\bmvnw? .*\b(test|verify|package|install)\b"
# Java takes its home folder from the list of users, and not from HOME.
_MAVEN = 'mvn --batch-mode -Dmaven.repo.local="$HOME/.m2/repository"'


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    tools = [jdk_for(project, workflow, project.text("pom.xml")), "maven"]
    # Surefire fetches its provider only once it has a test to run.
    setup = script_of(f"{_MAVEN} test -Dmaven.test.failure.ignore", f"{_MAVEN} clean")
    yield Recipe("java", tools, setup, f"{_MAVEN} --offline --fail-at-end test")
