"""Says where an instance's tests run, and by what command.

That is the official image if the Docker engine has it. Otherwise we build an environment with our
own toolchains, from SWE-bench's table or, for a version that it lacks, from our recipe for Python.
"""

import datetime
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from ...core.errors import InputError
from ...core.judge import architecture
from ...core.snapshots import Snapshot
from ...core.workspaces import Environment
from ...data.text import decode_text
from ...repos.recipes import proposals
from ...repos.recipes.base import Project, script_of
from ...sandbox.image_ids import id_of_image
from . import harness
from .clones import Clones
from .instances import Instance

Spec = Mapping[str, Any]
"""What SWE-bench's table says of one version of a repository."""

# The table leaves many packages unpinned, and its instances were validated by this day.
_VALIDATED = datetime.date(2024, 8, 13)
_YEAR_OF_EXPIRY_LESS_MINOR = 2015  # Python 3.6 expired in 2021
_INSTALLERS = ("pip<24.3", "setuptools<76", "uv")
_COMPILERS = ("gcc=11", "gxx=11", "make", "pkg-config")  # the official images have GCC 11
_COMPILED = (".pyx", ".cpp")
# uv is much the faster, but pip takes old projects and options that uv refuses.
_INSTALL = 'install() { uv pip install --system "$@" || python -m pip install "$@"; }'
# As pip does. Where warnings are errors, an old package may not compile while the tests run.
_COMPILE_PACKAGES = 'python -m compileall -qq "$CONDA_PREFIX"/lib/python3.*/site-packages || true'
_INSTALLS_A_COPY = re.compile(r"install \.$|python setup\.py install$")
_EDITS_A_PROJECT_FILE = re.compile(r"sed -i .* [\w.]+$")
_REMOVES_NEW_TESTS = re.compile(r"^rm -f .*", re.MULTILINE)
# What conda adds to a name, as in matplotlib-base=3.5.*
_CONDA_ENDING = re.compile(r"(?<=\w)(-base)?(=[\d.*]+)?$")
_ACTIVATE = "source /opt/miniconda3/bin/activate testbed"
_IMAGE_PROGRAMS = "/opt/miniconda3/envs/testbed/bin"


class InstancePlan(NamedTuple):
    environment: Environment
    preparation: str
    """A script that runs before the tests. As in SWE-bench, its failures are ignored."""
    command: str


def plan_for(
    instance: Instance, test_files: Sequence[str], clones: Clones, *, may_use_image: bool
) -> InstancePlan:
    """Plan the setup, and the run of the test patch's `test_files`. Raises `InputError`."""
    versions = harness.repository_tables()["MAP_REPO_VERSION_TO_SPECS_PY"].get(instance.repo, {})
    spec: Spec = versions.get(instance.version, {})
    own_preparation, own_command = _parts_of(instance.eval_script)
    command = own_command or _test_command(spec, test_files)
    edits = [line for line in spec.get("pre_install", ()) if _EDITS_A_PROJECT_FILE.search(line)]

    image = instance.image or _official_image(instance.id)
    image_id = id_of_image(image) if may_use_image else ""
    if image_id:
        environment = Environment(
            image=image, folder="/testbed", image_id=image_id, programs=_IMAGE_PROGRAMS
        )
        steps = [_ACTIVATE, *spec.get("eval_commands", ()), spec.get("install", "")]
        # The tests are in place already, and there is no network.
        offline = ["git() { :; }", "export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0"]
        own_preparation = _REMOVES_NEW_TESTS.sub("", own_preparation)
        preparation = script_of(*edits, *offline, own_preparation or script_of(*steps))
        return InstancePlan(environment, preparation, command)
    if spec:
        return InstancePlan(_from_table(instance, spec, edits, clones), script_of(*edits), command)
    return InstancePlan(_from_recipe(instance, clones), "", command)


def _official_image(instance_id: str) -> str:
    machine = "arm64" if architecture() == "aarch64" else "x86_64"
    return f"swebench/sweb.eval.{machine}.{instance_id.replace('__', '_1776_')}:latest".lower()


def _parts_of(eval_script: str) -> tuple[str, str]:
    """Cut a row's script into what comes before the tests, and the command that runs them."""
    start = harness.constants()["START_TEST_OUTPUT"]
    end = harness.constants()["END_TEST_OUTPUT"]
    # Each mark stands on a line of its own, which belongs to neither part.
    pattern = rf"(?P<before>(?s:.*?))^.*{start}.*\n(?P<command>(?s:.*?))^.*{end}"
    parts = re.match(pattern, eval_script, re.MULTILINE)
    return (parts["before"], parts["command"].strip()) if parts else ("", "")


def _test_command(spec: Spec, test_files: Sequence[str]) -> str:
    command = spec.get("test_cmd", harness.repository_tables()["TEST_PYTEST"])
    data_suffixes = tuple(harness.constants()["NON_TEST_EXTS"])
    targets = [path for path in test_files if not path.endswith(data_suffixes)]
    if "runtests.py" in command:  # Django's runner takes the names of modules
        paths = [path.removeprefix("tests/").removesuffix(".py") for path in targets]
        targets = [path.replace("/", ".") for path in paths]
    return f"{command} {shlex.join(targets)}"


def _from_recipe(instance: Instance, clones: Clones) -> Environment:
    snapshot = clones.snapshot(instance.repo, instance.base_commit)
    date = clones.date_of(instance.repo, instance.base_commit)
    recipe = next(proposals(Project(snapshot.paths, snapshot.read, date)), None)
    if recipe is None:
        raise InputError(
            f"SWE-bench does not say how {instance.repo} {instance.version} is installed, its "
            "files give no sign of that, and the Docker engine has no image of the instance"
        )
    setup = recipe.setup
    if recipe.language == "python":  # the recipe may have chosen another runner
        setup = script_of(setup, "uv pip install --system pytest")
    return Environment(tuple(sorted(recipe.tools)), setup, services=tuple(recipe.services))


def _from_table(
    instance: Instance, spec: Spec, edits: Sequence[str], clones: Clones
) -> Environment:
    """Make the environment from SWE-bench's table. All instances of a version share its build."""
    tools = [f"python={spec['python']}", *_INSTALLERS]
    snapshot = clones.snapshot(instance.repo, instance.base_commit)
    if any(path.endswith(_COMPILED) for path in snapshot.paths):
        tools += _COMPILERS
    date = max(_VALIDATED, clones.date_of(instance.repo, instance.environment_setup_commit))
    pins = spec.get("pip_packages", ())
    install = spec.get("install", "").replace("python -m pip install", "install")
    setup = script_of(
        f"# {instance.repo} {instance.version}",
        f"export UV_EXCLUDE_NEWER={date} PIP_NO_CACHE_DIR=1",
        _INSTALL,
        _dependencies(instance, spec, clones),
        f"install {shlex.join(pins)}" if pins else "",
        *(f"{edit} || true" for edit in edits),
        # SWE-bench installs again for each patch. Here, the tests import the workspace itself.
        _INSTALLS_A_COPY.sub("install -e .", install),
        "git checkout -- ." if edits else "",  # or an agent would hand them in as its own
        _COMPILE_PACKAGES,
        # A dependency may have brought a later release of the project, which holds the fix.
        f"uv cache clean {instance.repo.partition('/')[2]}",
    )
    return Environment(tuple(sorted(tools)), setup)


def _dependencies(instance: Instance, spec: Spec, clones: Clones) -> str:
    """Return the script that installs the table's `packages`.

    All come from PyPI, where they can be had as they were. One that cannot is left out, as it is
    most often a tool for developers; the instance's own patch then shows whether the tests need it.
    """
    packages = spec.get("packages", "")
    if not packages:
        return ""
    if packages not in ("requirements.txt", "environment.yml"):
        # SWE-bench has these from conda, which builds nothing for a Python once that has expired.
        minor = int(spec["python"].split(".")[1])
        expiry = datetime.date(_YEAR_OF_EXPIRY_LESS_MINOR + minor, 12, 31)
        return f"UV_EXCLUDE_NEWER={min(expiry, _VALIDATED)} install {packages}"
    snapshot = clones.snapshot(instance.repo, instance.environment_setup_commit)
    is_for_conda = packages == "environment.yml"
    table = "MAP_REPO_TO_ENV_YML_PATHS" if is_for_conda else "MAP_REPO_TO_REQS_PATHS"
    candidates = harness.repository_tables()[table].get(instance.repo, ())
    paths = [path for path in candidates if path in snapshot.entries]
    if not paths:
        return ""
    if is_for_conda:
        names = shlex.join(_conda_packages(decode_text(snapshot.read(paths[0]))))
        pins = shlex.join(spec.get("pip_packages", ()))
        wheel = f'uv pip install --system --only-binary=:all: "$name" {pins}'
        return f"for name in {names}; do {wheel} || true; done"
    names = shlex.join(_requirements(snapshot, paths[0]))
    return f'install {names} || for name in {names}; do install "$name" || true; done'


def _requirements(snapshot: Snapshot, path: str, depth: int = 0) -> Iterator[str]:
    """Yield the packages that a requirements file names, or includes, but not the project."""
    for line in decode_text(snapshot.read(path)).split("\n"):
        requirement = line.partition("#")[0].strip()
        if requirement.startswith("-r") and depth < 3:
            included = posixpath.join(posixpath.dirname(path), requirement[2:].strip())
            yield from _requirements(snapshot, posixpath.normpath(included), depth + 1)
        elif requirement[:1].isalnum():
            yield requirement


def _conda_packages(text: str) -> Iterator[str]:
    """Yield the packages of an environment.yml, as pip would name them."""
    for entry in yaml.safe_load(text)["dependencies"]:
        if isinstance(entry, dict):
            yield from entry.get("pip", ())
        elif not re.match(r"(python|pip)\b(?!-)", entry):
            yield _CONDA_ENDING.sub("", entry)
