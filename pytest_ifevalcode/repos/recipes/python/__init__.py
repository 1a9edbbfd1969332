"""Installs a Python project from its lock file or its manifests, and runs its own test runner."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from ..base import Project, Recipe, script_of, strings_in
from ..workflows import Workflow
from .installing import (
    INSTALL,
    from_lock_file,
    from_manifests,
    locked_from_git,
    without_own_releases,
)
from .needs import Needs, all_needs, needs_of_tests
from .runners import PythonRunner, runners_for
from .versions import python_for

SIGNS = (
    r"pyproject\.toml|setup\.py|requirements\.txt|Pipfile|manage\.py|tox\.ini"
    r"|(tests?/)?test_\w+\.py"
)
TEST_COMMAND = (
    r"\b(py\.?test|unittest|tox|nox|runtests|coverage run)\b"
    r"|\b(manage\.py|django(-admin)?`?|hatch|pdm|poe|make|just) (run )?test|scripts/test"
)
_BUILD_TOOLS = {
    r"Extension\(|ext[-_]modules|cythonize|cffi_modules": ["gcc"],
    r"mesonpy|scikit[-_]build": ["gcc", "gxx", "cmake", "ninja"],
    r"maturin|setuptools[-_]rust": ["gcc", "rust"],
}
# The old build goes first, as some projects carry on without a word when a build fails.
_BUILD_AGAIN = (
    "git ls-files -z --others '*.so' | xargs -0 rm -f\n"
    "uv pip install --system --quiet --offline --no-deps --no-build-isolation --reinstall -e ."
    " || exit"
)


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    needs = needs_of_tests(project, workflow)
    runner, *other_runners = runners_for(project, workflow, needs)

    def recipe(project: Project, needs: Needs, runner: PythonRunner, *, locked: bool) -> Recipe:
        setup = from_lock_file(project, needs, runner.packages) if locked else ""
        setup = setup or from_manifests(project, needs, runner.packages)
        tools = [python_for(project, workflow), _uv_for(project)]
        if "psycopg2" in needs.names:  # it has no wheels
            tools += ["gcc", "libpq"]
        plain = _with_extensions(project, Recipe("python", tools, setup, runner.run))
        return replace(plain, setup=without_own_releases(project, needs, plain.setup))

    yield recipe(project, needs, runner, locked=True)
    # Such a package is most often a developer's tool, and its host may be out of reach.
    # And a member of a workspace that nothing needs, such as an example, may not even build.
    needs = replace(needs, left_out=locked_from_git(project), all_members=False)
    yield recipe(project, needs, runner, locked=True)
    for other_runner in other_runners:
        yield recipe(project, needs, other_runner, locked=True)
    yield recipe(project, all_needs(project, needs), runner, locked=True)
    yield recipe(project, needs, runner, locked=False)
    # A dependency may have no wheel for this version of Python.
    usual = recipe(project, needs, runner, locked=True)
    if "gcc" not in usual.tools:
        yield replace(usual, tools=[*usual.tools, "gcc"])
    # Some registries do not say when a file was uploaded.
    yield recipe(replace(project, date=None), needs, runner, locked=False)


def _uv_for(project: Project) -> str:
    settings = project.table("pyproject.toml", "tool", "uv") | project.table("uv.toml")
    required = str(settings.get("required-version", "")).replace(" ", "")
    if required[:1].isdigit():
        return f"pip:uv=={required}"
    return f"pip:uv{required}" if re.search(r"<|[=~]=", required) else "uv"


def _with_extensions(project: Project, recipe: Recipe) -> Recipe:
    """Add a compiler if the project has an extension, and build that again for each answer."""
    build_system = project.table("pyproject.toml", "build-system")
    setuptools = project.table("pyproject.toml", "tool", "setuptools")
    description = f"{build_system} {list(setuptools)} {project.text('setup.py', 'build.py')}"
    compilers = []
    for sign, tools in _BUILD_TOOLS.items():
        if re.search(sign, description):
            compilers += tools
    if not compilers:
        return recipe
    if project.paths_matching(r".*\.(cpp|cc|cxx)"):
        compilers.append("gxx")
    requirements = strings_in(build_system.get("requires")) or ["setuptools", "wheel"]
    return replace(
        recipe,
        tools=list(dict.fromkeys([*recipe.tools, *compilers])),
        setup=script_of(recipe.setup, f"{INSTALL} {shlex.join(requirements)}"),
        run=script_of(_BUILD_AGAIN, recipe.run),
    )
