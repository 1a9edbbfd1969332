"""Chooses among pytest, Django's runner and unittest."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ..base import TESTS, Project, script_of
from ..workflows import Workflow
from .needs import Needs

_SETTINGS_FILES = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
# Django's runner takes the names of modules, and no files.
_MODULES = rf"$(printf '%s\n' {TESTS} | sed 's/\.py$//; s,/,.,g')"


class PythonRunner(NamedTuple):
    run: str
    packages: Sequence[str] = ()


def runners_for(project: Project, workflow: Workflow, needs: Needs) -> list[PythonRunner]:
    """Return the runner that the project uses, and then any other that may do."""
    configuration = project.text(*_SETTINGS_FILES)
    scripts = script_of(workflow.commands, configuration, project.text("Makefile", "noxfile.py"))
    uses_pytest = (
        "pytest" in needs.names
        or re.search(r"\bpy\.?test\b", scripts)
        or project.paths_matching(r"(.*/)?conftest\.py")
    )
    pytest = PythonRunner(f"python -m pytest {TESTS}", ["pytest"])
    if re.search(r"addopts\s*=(.|\n\s)*?--cov\b", configuration):
        # A few of the tests cannot reach the coverage that is demanded of them all.
        pytest = PythonRunner(f"{pytest.run} --no-cov", ["pytest", "pytest-cov"])
    settings = _django_settings(project, workflow, scripts)
    if settings:
        export = f"export DJANGO_SETTINGS_MODULE={settings}"
        pytest = PythonRunner(script_of(export, pytest.run), [*pytest.packages, "pytest-django"])
        django_runner = PythonRunner(
            script_of(export, _django_command(project, scripts)), ["django"]
        )
        return [pytest, django_runner] if uses_pytest else [django_runner, pytest]
    can_discover = project.paths_matching(r"tests?/__init__\.py|test\w*\.py")
    if not uses_pytest and "unittest" in scripts and can_discover:
        return [PythonRunner(f"python -m unittest {TESTS}"), pytest]
    return [pytest]


def _django_settings(project: Project, workflow: Workflow, scripts: str) -> str:
    """Return the module with the settings that a Django project's tests use."""
    launchers = project.text(*project.paths_matching(r"([^/]+/)?(runtests|manage)\.py"))
    settings_match = re.search(
        r"""(?:--settings|--ds|DJANGO_SETTINGS_MODULE["'\]]*)[\s=,"']+([A-Za-z_][\w.]*)""",
        script_of(workflow.exports, scripts, launchers),
    )
    if settings_match:
        return settings_match[1]
    for path in project.paths_matching(r"tests?/(\w+/)?(test_)?settings\.py"):
        if "INSTALLED_APPS" in project.text(path):
            return path.removesuffix(".py").replace("/", ".")
    return ""


def _django_command(project: Project, scripts: str) -> str:
    if "runtests.py" in project.paths and "runtests" in scripts:
        return f"python runtests.py {_MODULES}"
    if "manage.py" in project.paths:
        return f"python manage.py test --noinput {_MODULES}"
    for path in project.paths_matching(r"[^/]+/manage\.py"):
        folder = shlex.quote(path.partition("/")[0])
        if not path.startswith(("test", "example", "demo")):
            modules = _MODULES.replace("| sed", "| cut -d/ -f2- | sed")
            return f"cd {folder} && python manage.py test --noinput {modules}"
    return f"python -m django test --noinput {_MODULES}"
