"""Builds the Docker image from the same pins as the toolchains on the host, one layer each."""

from __future__ import annotations

import contextlib
import io
import os
import tarfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.jobs import Toolchain
from .advice import disk_is_full
from .setup_access import CERTIFICATE_VARIABLES, has_own_certificates, trusted_certificates
from .toolchains import (
    BASE,
    MOUNT,
    Notify,
    install_fault,
    installer_input,
    installer_source,
    label_of,
    log_end,
)

if TYPE_CHECKING:
    import docker

_LABEL = "org.ifevalcode"
# Those of older versions pile up, at two layers each, and an image can have only 125 layers.
_MOST_TOOLCHAINS = 40
_HOW_TO_MAKE_ROOM = "Free some of the engine's space; 'docker system df' shows what takes it."
_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
# Only root can enter /root, so jobs cannot read the host's certificates there.
_STEP = """\
FROM {parent}
USER root
COPY . /root/step/
RUN cd /root/step && chmod 700 /root && {trust} {command} && rm -rf /root/step /root/.[cn]*
LABEL {labels}
"""
INSTALL_RATTLER = (
    "apt-get update -qq && apt-get install -qq --no-install-recommends python3-venv ca-certificates"
    " && rm -rf /var/lib/apt/lists/* && python3 -m venv /root/installer"
    " && /root/installer/bin/pip install --quiet py-rattler==0.30.0 && mkdir -p /work"
)
_INSTALL_TOOLCHAIN = (
    f"/root/installer/bin/python installer.py {MOUNT} < toolchain.json"
    # As in bubblewrap, `sh` is the pinned bash.
    f" && ln -sf {MOUNT}/{BASE.folder}/bin/bash /bin/sh"
)


def provide_image(
    client: docker.DockerClient,
    base_image: str,
    toolchains: Sequence[Toolchain],
    notify: Notify,
    mirror: str,
) -> tuple[str, set[str]]:
    """Return an image that holds the toolchains, and the folders of all that it holds."""
    family = digest(base_image, _STEP, INSTALL_RATTLER, _INSTALL_TOOLCHAIN)[:12]
    needed = {toolchain.folder: toolchain for toolchain in toolchains}
    image, installed = _nearest_image(client, family, set(needed))
    if installed >= set(needed):  # with no wait for another run's build
        return image, installed
    with _lock():
        image, installed = _nearest_image(client, family, set(needed))
        if not image:
            notify(f"building the Docker image on {base_image} (first use only)")
            image = _build_first_layer(client, base_image, family)
        for folder, toolchain in needed.items():
            if folder in installed:
                continue
            label = label_of(toolchain)
            notify(f"adding the {label} toolchain to the Docker image (first use only)")
            files = {
                "installer.py": installer_source().encode(),
                "toolchain.json": installer_input(toolchain, mirror).encode(),
            }
            installed = installed | {folder}
            try:
                image = _build(client, image, _INSTALL_TOOLCHAIN, files, family, installed)
            except _BuildFailed as failure:
                raise install_fault(toolchain, str(failure), _HOW_TO_MAKE_ROOM) from None
    return image, installed


def _build_first_layer(client: docker.DockerClient, base_image: str, family: str) -> str:
    try:
        return _build(client, base_image, INSTALL_RATTLER, {}, family, set())
    except _BuildFailed as failure:
        log = str(failure)
    if disk_is_full(log):
        advice = f"The disk is full. {_HOW_TO_MAKE_ROOM}"
    else:
        advice = (
            "Name a Debian or Ubuntu image that the engine can get with "
            "--ifevalcode-docker-base-image."
        )
    raise FatalFault(f"cannot build the Docker image on {base_image}. {advice}\n{log_end(log)}")


def toolchains_in(image: Mapping[str, Any]) -> set[str]:
    """Return the folders of an image's toolchains, which its labels list."""
    labels = image.get("Labels") or {}
    return set(labels.get(f"{_LABEL}.toolchains", "").split())


def volume_of(client: docker.DockerClient, image: str, folder: str) -> str:
    """Return a volume with one of the image's toolchains, for containers of other images."""
    name = f"ifevalcode-{folder}"
    api = client.api
    with _lock("volume"):
        # The engine fills an empty volume from the image of the first container that has it.
        mounted = api.create_host_config(binds=[f"{name}:{MOUNT}/{folder}"], network_mode="none")
        container = api.create_container(image, entrypoint=["true"], host_config=mounted)["Id"]
        try:
            api.start(container)  # Podman does so only now
        finally:
            api.remove_container(container, force=True)
    return name


def _lock(name: str = "image") -> contextlib.AbstractContextManager[object]:
    import filelock
    import platformdirs

    folder = platformdirs.user_cache_path("ifevalcode", ensure_exists=True)
    return filelock.FileLock(folder / f"{name}.lock")


def _nearest_image(
    client: docker.DockerClient, family: str, needed: set[str]
) -> tuple[str, set[str]]:
    """Return the image with most of what is needed and room for the rest, or an empty id."""
    candidates = {}
    for image in client.api.images("ifevalcode", filters={"label": f"{_LABEL}.family={family}"}):
        installed = toolchains_in(image)
        if len(installed | needed) <= _MOST_TOOLCHAINS:
            candidates[image["Id"]] = installed
    if not candidates:
        return "", set()

    def merit(image: str) -> tuple[int, int]:
        return len(candidates[image] & needed), len(candidates[image])

    best = max(candidates, key=merit)
    return best, candidates[best]


class _BuildFailed(Exception):
    """An image could not be built. The message is the build's log."""


def _build(
    client: docker.DockerClient,
    parent: str,
    command: str,
    files: Mapping[str, bytes],
    family: str,
    installed: set[str],
) -> str:
    trust = ""
    if has_own_certificates():
        files = {**files, "ca.pem": trusted_certificates().encode()}
        assignments = [f"{name}=/root/step/ca.pem" for name in CERTIFICATE_VARIABLES]
        trust = f"export {' '.join(assignments)} &&"
    labels = f'{_LABEL}.family={family} {_LABEL}.toolchains="{" ".join(sorted(installed))}"'
    step = _STEP.format(parent=parent, trust=trust, command=command, labels=labels)
    tag = f"ifevalcode:{digest(family, sorted(installed))[:12]}"
    log = ""
    for event in client.api.build(
        fileobj=_archive({**files, "Dockerfile": step.encode()}),
        custom_context=True,
        tag=tag,
        forcerm=True,
        rm=True,
        decode=True,
        network_mode="host",
        buildargs={name: os.environ[name] for name in _PROXIES if name in os.environ},
    ):
        log += event.get("stream", "")
        if "error" in event:
            # Podman's complaint quotes the command, which would push its cause out of sight.
            raise _BuildFailed(log.replace(command, "...") + event["error"][-200:])
    return tag


def _archive(files: Mapping[str, bytes]) -> io.BytesIO:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    archive.seek(0)
    return archive
