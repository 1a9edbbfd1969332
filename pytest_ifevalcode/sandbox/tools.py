"""The toolchains that a team asks for by name."""

import re
from collections.abc import Iterable

from ..core.errors import Fault
from ..core.jobs import Toolchain
from ..core.workspaces import Workspace
from .servers import servers_of
from .toolchains import RELOCATE_SCRIPTS, TOOLS

GIT = Toolchain("git", conda=("git ==2.56.0",))

NPM_NAME = r"(@[\w~-][\w.~-]*/)?[a-zA-Z0-9][\w.~-]*"
# npm takes a text that starts with a dot, or ends as an archive does, for a path.
NPM_RANGE = r"(?! *\.|.*\.(tgz|tar|gz) *$)[\w .^~<>=|*+-]*"
_NPM_PACKAGE = re.compile(rf"{NPM_NAME}(@{NPM_RANGE})?", re.ASCII | re.IGNORECASE)
_CONDA_RANGE = r"[\w .,*+^~<>=!|()-]*"
_CONDA_VALUE = rf"""('{_CONDA_RANGE}'|"{_CONDA_RANGE}"|[\w.*+~<>=!|]+)"""
# In brackets, other keys would name a channel or a URL.
_CONDA_KEY = rf" *(version|build|build_number) *= *{_CONDA_VALUE} *"
_CONDA_PACKAGE = re.compile(
    rf"(conda-forge::)?\w{_CONDA_RANGE}(\[{_CONDA_KEY}(,{_CONDA_KEY})*\])?", re.ASCII
)
_ARCHIVE = re.compile(r"\.(tar(\.\w+)?|t[bglx]z|zip|whl|conda) *($|[\[;])", re.IGNORECASE)
# Go comes with no compiled standard library, and every job would spend most of a minute on it.
# A workspace's home folder starts as links to the files in home/.
_COMPILE_GO_LIBRARY = r"""
    export CONDA_PREFIX=$PWD HOME=$PWD/home PATH=${PATH%%:/usr/bin*}
    for script in etc/conda/activate.d/*.sh; do . "$script" || true; done
    mkdir -p home/module && cd home/module
    imports=$(printf '_ "%s"; ' testing bufio context encoding/json log math/big math/rand regexp)
    echo "package module; import ($imports)" > module_test.go
    go mod init module && go test ./...
    cd .. && rm -rf module .config .cache/go-build/trim.txt
    find . -type f -exec touch -d 2100-01-01 {} +  # Go removes those that are five days old
"""


def check_tools(specs: Iterable[str]) -> None:
    """Raise `ValueError` unless each names a package of conda-forge, PyPI or npm."""
    for spec in specs:
        if not _is_a_registrys_package(spec.strip()):
            raise ValueError(
                f"tools: {spec!r} is not a registry's package, as in gcc=14, pip:NAME==VERSION "
                "or npm:NAME@VERSION. Install anything else in a sample's setup."
            )


def _is_a_registrys_package(spec: str) -> bool:
    """A URL, a path or a channel would bring files from elsewhere, or code that must be built."""
    from packaging.requirements import InvalidRequirement, Requirement

    if _ARCHIVE.search(spec):
        return False
    if spec.startswith("npm:"):
        return bool(_NPM_PACKAGE.fullmatch(spec.removeprefix("npm:").strip()))
    if not spec.startswith("pip:"):
        return bool(_CONDA_PACKAGE.fullmatch(spec))
    try:
        requirement = Requirement(spec.removeprefix("pip:"))
    except InvalidRequirement:
        return False
    # Any text may follow ===, and pip takes one with a slash for a path.
    return not requirement.url and "/" not in str(requirement.specifier)


def tools_toolchain(specs: Iterable[str]) -> Toolchain:
    """Make a toolchain of conda-forge packages, `pip:NAME==VERSION` and `npm:NAME@VERSION`."""
    specs = sorted({spec.strip() for spec in specs})
    try:
        check_tools(specs)  # a repository's own files may have named them
    except ValueError as error:
        raise Fault(str(error)) from None
    pip = tuple(spec.removeprefix("pip:").strip() for spec in specs if spec.startswith("pip:"))
    npm = tuple(spec.removeprefix("npm:").strip() for spec in specs if spec.startswith("npm:"))
    conda = [spec for spec in specs if not spec.startswith(("pip:", "npm:"))]
    names = {re.split(r"[^\w.-]", spec.lower())[0] for spec in conda}
    if pip and "python" not in names:
        conda.append("python=3.12")
    if (pip or "python" in names) and "pip" not in names:
        conda.append("pip")
    if npm and "nodejs" not in names:
        conda.append("nodejs=22")
    # If a toolchain sets CONDA_PREFIX, its packages' activation scripts are run.
    environment = [("CONDA_PREFIX", "@{}")]
    if npm:
        environment.append(("PATH", "@{}/node_modules/.bin"))
    setup = "mkdir -p bin" + RELOCATE_SCRIPTS
    # Or every job would compile the standard library again.
    setup += "[ ! -e bin/python ] || bin/python -m compileall -qq -j0 lib/python3.*/ || true"
    if names & {"go", "go-nocgo", "go-cgo"}:
        setup += _COMPILE_GO_LIBRARY
    conda.sort()
    return Toolchain(TOOLS, tuple(conda), pip, npm, setup=setup, environment=tuple(environment))


def toolchains_of(workspace: Workspace) -> tuple[Toolchain, ...]:
    """Return the toolchains that every job in a workspace uses."""
    servers = [server.toolchain for server in servers_of(workspace).values()]
    return tools_toolchain(workspace.environment.tools), GIT, *servers
