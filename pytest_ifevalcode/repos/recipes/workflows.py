"""Reads what a project's CI workflow and compose file say of its tests."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .base import Project, strings_in, table_in

_COMPOSE_FILES = r"(docker-)?compose([.-](test|ci|dev)\w*)?\.ya?ml"
_IMAGES = {
    "postgresql": r"postgres|postgis|pgvector",
    "mysql": r"mysql|mariadb",
    "redis": r"redis|valkey",
    "mongodb": r"mongo(?!-express)",
}
# These belong to the sandbox, to the CI's own machine, or to how output looks.
_NOT_FOR_TESTS = re.compile(
    r"PATH|HOME|TMPDIR|CI|TERM|.*COLOU?RS?|.*_VERSION|REDIS_URL|PG[A-Z]+|RUST(DOC)?FLAGS"
    r"|PYTEST_ADDOPTS|PYTHONWARN.*|TOXENV|LDFLAGS|(PIPENV|PIPX|LD)_.*"
    r"|(GITHUB|GH|ACTIONS|RUNNER|PIP|UV|POETRY|PDM|TOX|NPM|YARN|COVERAGE|CODECOV|CARGO)(_.*)?"
)
_DATABASE_SETTING = re.compile(
    r"(?:.*_)?(?:DB|DATABASE|POSTGRES|POSTGRESQL|PG|SQL)_(?P<part>[A-Z]+)"
)
_POSTGRESQL_VARIABLES = {
    "HOST": "PGHOST",
    "PORT": "PGPORT",
    "USER": "PGUSER",
    "USERNAME": "PGUSER",
    "PASS": "PGPASSWORD",
    "PASSWORD": "PGPASSWORD",
    "NAME": "PGDATABASE",
    "DB": "PGDATABASE",
    "DATABASE": "PGDATABASE",
}


@dataclass(frozen=True)
class Workflow:
    """What the CI job that runs the tests is given, and what it does."""

    commands: str = ""
    services: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    """Their values are quoted for the shell."""
    settings: Sequence[tuple[str, str]] = ()
    """The names and values in the job's matrix, and those that its actions are given."""

    @property
    def exports(self) -> str:
        assignments = [f"{name}={value}" for name, value in self.variables.items()]
        return " ".join(["export", *assignments]) if assignments else ""

    def versions(self, tool: str) -> list[str]:
        """Return the numbered versions of a tool, such as python, that the job runs on."""
        versions = []
        for name, value in self.settings:
            number = re.match(r"v?(?P<version>\d+(\.\d+)?)", value)
            if number and re.fullmatch(rf"{tool}([-_]?versions?)?", name, re.IGNORECASE):
                versions.append(number["version"])
        return versions


def is_spanned(version: int, tested: Sequence[str]) -> bool:
    """Tell whether a version is tested, or lies between two that are."""
    numbers = [int(number) for number in tested]
    return bool(numbers) and min(numbers) <= version <= max(numbers)


def workflow_of(project: Project, test_command: str) -> Workflow:
    """Describe the job that runs the tests. Of several, it is the first with most services."""
    jobs = [job for job in _jobs(project.repository) if re.search(test_command, _tests_run_by(job))]
    jobs = [job for job in jobs if project.folder in str(job)] or jobs
    job = max(jobs, key=lambda job: len(_services_of(job)), default={})
    services = _services_of(job)
    variables = dict(table_in(job, "env"))
    for step in _steps(job):
        if re.search(test_command, str(step.get("run"))):
            variables |= table_in(step, "env")
    if not services and (not job or "compose" in _commands(job)):
        containers = _containers(project) or _containers(project.repository)
        services = _services_in([str(container.get("image")) for container in containers])
        for container in containers:
            variables = _addresses_given_to(container, services) | variables
    commands = _commands(job)
    if project.folder:  # a job may name the project's files from the repository's root
        commands = commands.replace(f"{project.folder}/", "")
    return Workflow(commands, services, _for_sandbox(variables, services), _settings(job))


def _jobs(project: Project) -> Iterator[dict[str, Any]]:
    """Yield the jobs in the form that GitHub has, with their workflow's variables."""
    paths = project.paths_matching(r"\.github/workflows/[^/]+\.ya?ml")
    for path in sorted(paths, key=lambda path: not re.search(r"/(tests?|ci|main)\.", path)):
        workflow = project.table_if_valid(path)
        for name in table_in(workflow, "jobs"):
            job = table_in(workflow, "jobs", name)
            if not re.match(r"windows|macos", str(job.get("runs-on"))):
                variables = table_in(workflow, "env") | table_in(job, "env")
                yield {"defaults": workflow.get("defaults"), **job, "env": variables}
    pipeline = project.table_if_valid(".gitlab-ci.yml")
    for name in pipeline:
        job = pipeline | table_in(pipeline, "default") | table_in(pipeline, name)
        commands = strings_in(job.get("before_script")) + strings_in(job.get("script"))
        tool, _, version = str(job.get("image")).partition(":")
        yield {
            "env": table_in(pipeline, "variables") | table_in(job, "variables"),
            "services": job.get("services"),
            "steps": [{"run": "\n".join(commands), "with": {tool: version}}],
        }


def _tables(node: object) -> list[dict[str, Any]]:
    return [table_in(item) for item in node] if isinstance(node, list) else []


def _steps(job: Mapping[str, Any]) -> list[dict[str, Any]]:
    return _tables(job.get("steps"))


def _commands(job: Mapping[str, Any]) -> str:
    scripts = []
    for step in _steps(job):
        scripts += strings_in(step.get("run"))
    return re.sub(r"\\\r?\n", " ", "\n".join(scripts))


def _tests_run_by(job: Mapping[str, Any]) -> str:
    """Return the job's commands, without our own gate and those that only install a runner."""
    ignored = r"\b(pip3?|pipx|tool) install [^\n;&]*|\bpytest (evals\b|.*--ifevalcode-)"
    return re.sub(ignored, "", _commands(job))


def _settings(job: Mapping[str, Any]) -> list[tuple[str, str]]:
    matrix = table_in(job, "strategy", "matrix")
    tables = [matrix, *_tables(matrix.get("include"))]
    tables += [table_in(step, "with") for step in _steps(job)]
    settings = []
    for table in tables:
        for name, raw_value in table.items():
            settings += [(name, value) for value in strings_in(raw_value)]
    return settings


def _services_of(job: Mapping[str, Any]) -> list[str]:
    declared = job.get("services")
    if isinstance(declared, dict):
        declared = list(declared.values())
    images = strings_in(declared)
    images += [str(service.get("image") or service.get("name")) for service in _tables(declared)]
    images += [str(step.get("uses")) for step in _steps(job)]
    # Matches a command that starts or installs something, which may be a server.
    images += re.findall(r"(?:docker run|systemctl start|apt(?:-get)? install) .*", _commands(job))
    return _services_in(images)


def _services_in(images: Sequence[str]) -> list[str]:
    names = " ".join(images).lower()
    services = [service for service, pattern in _IMAGES.items() if re.search(pattern, names)]
    if "postgresql" in services and "mysql" in services:  # the tests run on either
        services.remove("mysql")
    return services


def _containers(project: Project) -> list[dict[str, Any]]:
    containers = []
    for path in project.paths_matching(_COMPOSE_FILES):
        containers += _tables(list(project.table_if_valid(path, "services").values()))
    return containers


def _addresses_given_to(container: Mapping[str, Any], services: Sequence[str]) -> dict[str, str]:
    """Return the variables that lead a container to a service. Its others are for deployment."""
    variables = dict(table_in(container, "environment"))
    for assignment in strings_in(container.get("environment")):
        name, _, value = assignment.partition("=")
        variables[name] = value
    addresses = {}
    for name, value in variables.items():
        if _our_address(name, str(value), services):
            addresses[name] = value
    return addresses


def _for_sandbox(variables: Mapping[str, object], services: Sequence[str]) -> dict[str, str]:
    usable_variables = {}
    for name, value in variables.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or _NOT_FOR_TESTS.fullmatch(name):
            continue
        if name == "DATABASE_URL" and not _says_more_than_ours(str(value), services):
            continue
        address = _our_address(name, str(value), services)
        if address:
            usable_variables[name] = address
        elif isinstance(value, str) and "$" not in value:  # only the CI can fill in the others
            usable_variables[name] = shlex.quote(value)
    return usable_variables


def _says_more_than_ours(url: str, services: Sequence[str]) -> bool:
    """The sandbox's own DATABASE_URL names no driver, and is not set without a server."""
    if "postgresql" in services:
        return bool(re.match(r"postgres\w*\+", url))
    return "mysql" not in services and url.startswith(("sqlite", "file:"))


def _our_address(name: str, value: str, services: Sequence[str]) -> str:
    """Return what a variable must hold to lead to the sandbox's own server, if it names one."""
    if "redis" in services and value.startswith("redis://"):
        return '"$REDIS_URL"'
    if "redis" in services and name.endswith("REDIS_HOST"):
        return "127.0.0.1"
    if "postgresql" not in services:
        return ""
    url = re.match(r"(?P<scheme>postgres[\w+]*)://", value)
    if url:  # its scheme may name a driver
        return '"' + url["scheme"] + ':${DATABASE_URL#*:}"'
    setting = _DATABASE_SETTING.fullmatch(name)
    variable = _POSTGRESQL_VARIABLES.get(setting["part"]) if setting else None
    return f'"${variable}"' if variable else ""
