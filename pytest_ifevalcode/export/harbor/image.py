"""Writes a task's `environment/`, which builds what our own Docker sandbox would."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from ...core.checks import Case
from ...core.errors import InputError
from ...core.snapshots import differences
from ...core.workspaces import Workspace
from ...sandbox.additions import UV
from ...sandbox.image import INSTALL_RATTLER
from ...sandbox.messages import environment_of
from ...sandbox.servers import servers_of
from ...sandbox.setup_access import (
    CERTIFICATE_VARIABLES,
    has_own_certificates,
    trusted_certificates,
)
from ...sandbox.toolchains import BASE, MOUNT, installer_input, installer_source
from ...sandbox.tools import toolchains_of
from .archives import judge_program, judges_toolchain, write_files
from .judge import StartFile

TASK = f"{MOUNT}/task"
JUDGE = f"{MOUNT}/{BASE.folder}/bin/python -I {TASK}/judge.pyz"
_IMAGE_NAME = re.compile(r"\w[\w./:@-]*", re.ASCII)

_DOCKERFILE = """\
FROM {base_image} AS toolchains
USER root
WORKDIR /root/step
COPY toolchains/installer.py task/trust.sh task/*.pem ./
RUN . ./trust.sh && {install_rattler}
{installs}

FROM {image}
USER root
COPY --from=toolchains {mount} {mount}
{variables}
COPY task {task}
# A login shell would otherwise forget the PATH.
RUN mkdir -p /etc/profile.d && echo "export PATH='$PATH'" > /etc/profile.d/ifevalcode.sh
WORKDIR {folder}
RUN ["bash", "{task}/build.sh"]
ENTRYPOINT []
"""
_INSTALL = """\
COPY toolchains/{name}.json ./
RUN . ./trust.sh && /root/installer/bin/python installer.py {mount} < {name}.json"""
_BUILD = """\
# Makes the workspace in the current folder. The tests run in copies of start/.
set -e
task=$(dirname "$0")
tag={tag}
commit() {{
    git commit -q --allow-empty -m Start "$@"
    [ -z "$tag" ] || git tag -f -a -m "$tag" -- "$tag" > /dev/null
}}

tar -xf "$task/repository.tar"
rm -rf .git
git init -q --initial-branch=main
git config user.name ifevalcode
git config user.email ifevalcode@localhost
tar -tf "$task/repository.tar" --quoting-style=c | git update-index --add --stdin
commit

(cd "$task" && . ./trust.sh && cd "$OLDPWD" && bash -e "$task/setup.sh")
cp -a . "$task/start"

# The agent finds the guidance that was chosen, which the tests do not.
guidance=({guidance})
rm -f -- "${{guidance[@]}}"
tar -xf "$task/guidance.tar"
git update-index --add --remove -- "${{guidance[@]}}"
commit --amend
"""
_ACTIVATE = """\
# Bash reads this as it starts. It sets the variables of the tools, such as CC and JAVA_HOME.
if [ -z "${IFEVALCODE_ACTIVATED:-}" ]; then
    export IFEVALCODE_ACTIVATED=1
    for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
        . "$script" || true
    done &> /dev/null < /dev/null
fi
"""


def write_environment(folder: Path, case: Case, base_image: str) -> None:
    assert case.workspace
    write_texts(folder, _image_files(case.workspace, base_image))
    _write_task_files(folder / "task", case.workspace, case)


def _image_files(workspace: Workspace, base_image: str) -> dict[str, str]:
    """Return the Dockerfile, and what it needs to install the toolchains."""
    environment = workspace.environment
    image = environment.image or base_image
    for name in (base_image, image):
        if not _IMAGE_NAME.fullmatch(name):
            raise InputError(f"{name!r} is not the name of an image")

    texts = {"toolchains/installer.py": installer_source()}
    installs = []
    # Those that all tasks have come first, so that their layers are shared.
    for toolchain in (BASE, judges_toolchain(), UV, *reversed(toolchains_of(workspace))):
        texts[f"toolchains/{toolchain.name}.json"] = installer_input(toolchain, "")
        installs.append(_INSTALL.format(name=toolchain.name, mount=MOUNT))
    variables = [f'ENV {name}="{value}"' for name, value in _variables(workspace).items()]
    texts["Dockerfile"] = _DOCKERFILE.format(
        base_image=base_image,
        install_rattler=INSTALL_RATTLER,
        installs="\n".join(installs),
        image=image,
        mount=MOUNT,
        task=TASK,
        variables="\n".join(variables),
        folder=environment.folder,
    )
    return texts


def _write_task_files(folder: Path, workspace: Workspace, case: Case) -> None:
    """Write what the image holds of the task: the repository, its setup, and the judge."""
    environment = workspace.environment
    snapshot = workspace.snapshot
    guided = case.guidance.laid_on(snapshot) if case.guidance else snapshot
    guidance = differences(snapshot, guided)
    start = StartFile(environment, guidance)
    texts = {
        "start.json": json.dumps(asdict(start), indent=2),
        "build.sh": _BUILD.format(tag=shlex.quote(snapshot.tag), guidance=shlex.join(guidance)),
        "setup.sh": environment.setup + "\n",
        "activate.sh": _ACTIVATE,
        "trust.sh": "",
    }
    if has_own_certificates():
        texts["certificates.pem"] = trusted_certificates()
        for name in CERTIFICATE_VARIABLES:
            texts["trust.sh"] += f'export {name}="$PWD/certificates.pem"\n'
    write_texts(folder, texts)
    (folder / "judge.pyz").write_bytes(judge_program())
    write_files(folder / "repository.tar", snapshot, snapshot.paths)
    write_files(folder / "guidance.tar", guided, guidance)


def _variables(workspace: Workspace) -> dict[str, str]:
    """Return the image's variables. As in our sandbox, those of a team's own image come first."""
    tools, *extra_toolchains = toolchains_of(workspace)
    variables = {}
    for name, value in environment_of([tools, *extra_toolchains, BASE], MOUNT).items():
        variables[name] = f"${{{name}:-{value}}}"
    for server in reversed(servers_of(workspace).values()):
        variables |= server.variables

    path = [
        environment_of([toolchain], MOUNT)["PATH"] for toolchain in (tools, *extra_toolchains, BASE)
    ]
    path.insert(1 if workspace.environment.image else len(path), "$PATH")
    path += ["/root/.local/bin", "/root/.cargo/bin", "/root/go/bin"]
    return variables | {"PATH": ":".join(path), "USER": "root", "BASH_ENV": f"{TASK}/activate.sh"}


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".sh":  # it may name a file whose name is not UTF-8
            path.write_bytes(os.fsencode(text))
            path.chmod(0o755)
        else:
            path.write_text(text, "utf-8", "replace", newline="")
