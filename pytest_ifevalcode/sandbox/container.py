"""The Docker backend: one container for each worker, with no mount from the host."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

import docker
import docker.errors
import docker.types
import docker.utils.socket
from docker.credentials.errors import StoreError

from ..core.errors import FatalFault
from ..core.jobs import Toolchain
from .advice import disk_is_full
from .connection import Link, agent_command
from .image import provide_image
from .inside.limits import DISK_BYTES, PROCESS_CEILING, SCRATCH_FOLDERS
from .toolchains import MOUNT, Notify

LABEL = "org.ifevalcode.sandbox"
_AGENT_CAPABILITIES = ["SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "FOWNER", "SYS_PTRACE"]
# What would outlive a job's processes and files, for the next job to meet.
_NOTHING_LINGERS = {"fs.mqueue.queues_max": "0", "net.ipv4.tcp_max_tw_buckets": "0"}


@contextlib.contextmanager
def _engine_faults() -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, StoreError, OSError) as error:
        advice = "Start an engine, or point DOCKER_HOST at one."
        if isinstance(error, StoreError) or isinstance(error.__cause__, StoreError):
            advice = (
                "Install that credential helper, or take it out of 'credsStore' or 'credHelpers' "
                "in Docker's config.json."
            )
        elif disk_is_full(str(error)):
            advice = "The disk is full."
        raise FatalFault(f"Docker does not work: {error}. {advice}") from None


class Docker:
    name = "docker"
    mount = MOUNT
    remedy = "To have the image built again, run 'docker rmi -f $(docker images -q ifevalcode)'."

    def __init__(self, base_image: str, memory: int, notify: Notify, mirror: str = "") -> None:
        self._base_image, self._memory, self._notify = base_image, memory, notify
        self._mirror = mirror
        self._image = ""
        self._toolchains: dict[str, Toolchain] = {}
        self._held: set[str] = set()
        with _engine_faults():
            self._client = docker.from_env(timeout=600)

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        self._toolchains |= {toolchain.folder: toolchain for toolchain in toolchains}
        if self._image and self._held >= set(self._toolchains):
            return False
        with _engine_faults():
            self._image, self._held = provide_image(
                self._client,
                self._base_image,
                list(self._toolchains.values()),
                self._notify,
                self._mirror,
            )
        return True

    def start(self, environment: dict[str, str]) -> Link:
        api = self._client.api
        scratch = f"size={DISK_BYTES},nr_inodes=65536,mode=1777,exec"
        with _engine_faults():
            self._remove_unstarted()
            container = api.create_container(
                self._image,
                entrypoint=agent_command(MOUNT, "Users"),
                command=[],
                environment=environment,
                hostname="sandbox",
                labels={LABEL: ""},
                # The engine closes this when we go, however we go. The agent then leaves.
                stdin_open=True,
                use_config_proxy=False,
                host_config=api.create_host_config(
                    auto_remove=True,
                    init=False,
                    network_mode="none",
                    extra_hosts={"sandbox": "127.0.0.1"},
                    read_only=True,
                    tmpfs=dict.fromkeys(SCRATCH_FOLDERS, scratch),
                    cap_drop=["ALL"],
                    cap_add=_AGENT_CAPABILITIES,
                    security_opt=["no-new-privileges"],
                    pids_limit=PROCESS_CEILING,
                    mem_limit=self._memory,
                    sysctls=_NOTHING_LINGERS,
                    log_config=docker.types.LogConfig(type="none"),
                ),
            )
            return _Container(api, container["Id"])

    def _remove_unstarted(self) -> None:
        """Those of a run that was killed between creating and starting one."""
        for container in self._client.api.containers(
            all=True, filters={"label": LABEL, "status": "created"}
        ):
            if container["Created"] < time.time() - 600:
                with contextlib.suppress(docker.errors.APIError):
                    self._client.api.remove_container(container["Id"])


class _Container:
    def __init__(self, api: docker.APIClient, identifier: str) -> None:
        self._api, self._identifier = api, identifier
        streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
        self._socket: Any = api.attach_socket(identifier, params=streams)
        try:
            api.start(identifier)
        except BaseException:
            self.close()
            raise

    def send(self, data: bytes) -> None:
        # Over a Unix socket or plain TCP, the SDK returns a reader around the socket.
        getattr(self._socket, "_sock", self._socket).sendall(data)

    def receive(self) -> Iterator[bytes]:
        frames = docker.utils.socket.frames_iter(self._socket, False)  # type: ignore[no-untyped-call]
        for _, chunk in frames:
            yield chunk

    def close(self) -> None:
        with contextlib.suppress(docker.errors.DockerException, OSError):
            try:
                self._api.remove_container(self._identifier, force=True)
            except docker.errors.APIError:  # it is already removing itself
                self._api.wait(self._identifier, condition="removed")
        self._socket.close()
