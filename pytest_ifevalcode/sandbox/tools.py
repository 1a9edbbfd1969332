"""The toolchains that a team asks for by name."""

import re
from collections.abc import Iterable

from ..core.jobs import Toolchain
from ..core.workspaces import Workspace
from .servers import servers_of
from .toolchains import TOOLS

GIT = Toolchain("git", conda=("git ==2.56.0",))

# A script names its Python by a full path, and each sandbox has the folder in another place.
_RELOCATE_SCRIPTS = r"""
    for script in $(find bin -maxdepth 1 -type f -size -8k); do
        if head -n 3 "$script" | grep -qI "/${PWD##*/}/bin/python" && ! grep -q __future__ "$script"
        then
            sed -i -e "1,3{/^'''exec'/d;/^' '''/d}" -e '1c#!/bin/sh\
"exec" "${0%/*}/python" "$0" "$@"' "$script"
        fi
    done
"""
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


def tools_toolchain(specs: Iterable[str]) -> Toolchain:
    """Make a toolchain of conda-forge packages, `pip:NAME==VERSION` and `npm:NAME@VERSION`."""
    specs = sorted({spec.strip() for spec in specs})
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
    setup = "mkdir -p bin" + _RELOCATE_SCRIPTS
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
