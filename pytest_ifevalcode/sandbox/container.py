"""The Docker backend: one container for each worker, with no mount from the host."""

import contextlib
import functools
import time
from collections.abc import Iterator, Sequence
from typing import Any

import docker
import docker.errors
import docker.types
import docker.utils.socket
from docker.credentials.errors import StoreError

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.jobs import Toolchain
from .advice import disk_is_full
from .connection import Pipes, supervisor_command
from .image import provide_image, toolchains_in, volume_of
from .inside.limits import BLOCK, DISK_BYTES, REPOSITORY, SCRATCH_FOLDERS
from .messages import TOOL_MEMORY, environment_of
from .supervised import Supervised
from .toolchains import BASE, MOUNT, Notify

LABEL = "org.ifevalcode.sandbox"
_BUILDS = "ifevalcode-environment"
_SUPERVISOR_CAPABILITIES = ["SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "FOWNER", "SYS_PTRACE"]
# What would outlive a job's processes and files, for the next job to meet.
_NOTHING_LINGERS = {"fs.mqueue.queues_max": "0", "net.ipv4.tcp_max_tw_buckets": "0"}


def open_docker(settings: SandboxSettings, notify: Notify, started: float) -> Supervised:
    """Return the place `docker`, if an engine answers."""
    # There is room for the job, its files and two warm compilers. The watchdog limits each.
    memory = max(settings.memory * 2**20, TOOL_MEMORY) + 2 * TOOL_MEMORY
    backend = Docker(settings.docker_base_image, memory, notify, settings.conda_mirror)
    return Supervised.open(backend, settings, notify, started)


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
    """Runs jobs in containers of an image that holds our toolchains."""

    name = "docker"
    mount = MOUNT
    disposable = True
    remedy = "To have the image built again, run 'docker rmi -f $(docker images -q ifevalcode)'."

    def __init__(self, base_image: str, memory: int, notify: Notify, mirror: str = "") -> None:
        self._base_image = base_image
        self._memory = memory
        self._notify = notify
        self._mirror = mirror
        self.lineage = f"docker {base_image}"
        self._volumes: dict[str, str] = {}
        self._image = ""
        self._toolchains: dict[str, Toolchain] = {}
        self._in_image: set[str] = set()
        with _engine_faults():
            self._client = docker.from_env(timeout=600)

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        self._toolchains |= {toolchain.folder: toolchain for toolchain in toolchains}
        if self._image and self._in_image >= set(self._toolchains):
            return False
        with _engine_faults():
            self._image, self._in_image = provide_image(
                self._client,
                self._base_image,
                list(self._toolchains.values()),
                self._notify,
                self._mirror,
            )
        return True

    def start(self) -> Pipes:
        return self._start(
            self._image,
            "Users",
            read_only=True,
            tmpfs=self._scratch_mounts,
            sysctls=_NOTHING_LINGERS,
            cap_add=_SUPERVISOR_CAPABILITIES,
            pids_limit=BLOCK.process_ceiling,
            mem_limit=self._memory,
        )

    @functools.cached_property
    def _scratch_mounts(self) -> dict[str, str]:
        options = f"size={DISK_BYTES},mode=1777,exec"
        with _engine_faults():
            is_podman = "Podman" in str(self._client.version().get("Components"))
        if not is_podman:
            return dict.fromkeys(SCRATCH_FOLDERS, f"{options},nr_inodes=65536")
        # Podman refuses `nr_inodes`, and would let a job leave files in two more folders.
        closed = dict.fromkeys(("/var/tmp", "/run/lock"), "ro,notmpcopyup")
        return dict.fromkeys(SCRATCH_FOLDERS, options) | closed

    def start_builder(
        self, image: str | None, parent: str, downloads: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        origin = f"{_BUILDS}:{parent}" if parent else (image or self._image)
        isolation = "TheirContainer" if image else "Container"
        builder = self._start_with(origin, isolation, toolchains, network_mode="host")
        if downloads:
            # Whatever fails to be copied is downloaded again.
            with contextlib.suppress(docker.errors.DockerException, OSError):
                self._copy_to_tmp(downloads, "/root" if image else "/home", builder)
        return builder

    def _copy_to_tmp(self, build: str, folder: str, builder: Pipes) -> None:
        assert isinstance(builder, _ContainerPipes)
        api = self._client.api
        source = api.create_container(f"{_BUILDS}:{build}", labels={LABEL: ""})["Id"]
        try:
            archive, _ = api.get_archive(source, folder)
            api.put_archive(builder.identifier, "/tmp", archive)
        finally:
            api.remove_container(source, v=True)

    def keep(self, builder: Pipes, build: str) -> None:
        assert isinstance(builder, _ContainerPipes)
        with _engine_faults():
            # Nothing is running in it, and a rootless engine may be unable to pause it.
            self._client.api.commit(builder.identifier, _BUILDS, build, pause=False)

    def holds(self, build: str) -> bool:
        return self._inspect(f"{_BUILDS}:{build}") is not None

    def start_in_build(
        self, image: str | None, build: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        origin = image if image and not build else f"{_BUILDS}:{build}"
        return self._start_with(origin, "TheirContainer" if image else "Container", toolchains)

    def id_of(self, image: str) -> str:
        return str(self._require(image)["Id"])

    def variables_of(self, image: str) -> dict[str, str]:
        variables = {}
        for assignment in self._config_of(image).get("Env") or ():
            name, _, value = assignment.partition("=")
            variables[name] = value
        return variables

    def _config_of(self, image: str) -> dict[str, Any]:
        return self._require(image).get("Config") or {}

    def _require(self, image: str) -> dict[str, Any]:
        attributes = self._inspect(image)
        if attributes is None:
            raise Fault(f"the Docker engine has no image {image}: pull or build it first")
        return attributes

    def _inspect(self, image: str) -> dict[str, Any] | None:
        with _engine_faults():
            try:
                return self._client.images.get(image).attrs
            except docker.errors.APIError as error:
                if not error.is_client_error():
                    raise
        return None

    def _start_with(
        self, image: str, isolation: str, toolchains: Sequence[Toolchain], **overrides: Any
    ) -> Pipes:
        """Start a container, with a read-only volume for each toolchain that its image lacks."""
        in_image = toolchains_in(self._config_of(image))
        lacking = [toolchain.folder for toolchain in toolchains if toolchain.folder not in in_image]
        with _engine_faults():
            for folder in lacking:
                if folder not in self._volumes:
                    self._volumes[folder] = volume_of(self._client, self._image, folder)
        binds = [f"{self._volumes[folder]}:{MOUNT}/{folder}:ro" for folder in lacking]
        return self._start(image, isolation, binds=binds, **overrides)

    def _start(self, image: str, isolation: str, **overrides: Any) -> Pipes:
        """Start a container. It is set up for a job in a workspace, but for the `overrides`."""
        api = self._client.api
        for_a_workspace: dict[str, Any] = {
            "network_mode": "none",
            "cap_add": [*_SUPERVISOR_CAPABILITIES, "CHOWN"],
            "pids_limit": REPOSITORY.process_ceiling,
            "mem_limit": 4 * self._memory,
        }
        with _engine_faults():
            self._remove_unstarted()
            container = api.create_container(
                image,
                entrypoint=supervisor_command(MOUNT, isolation),
                command=[],
                environment=environment_of([BASE], MOUNT),
                hostname="sandbox",
                user="0",
                working_dir="/",
                healthcheck={"test": ["NONE"]},
                labels={LABEL: ""},
                # The engine closes this when we go, however we go. The supervisor then leaves.
                stdin_open=True,
                use_config_proxy=False,
                host_config=api.create_host_config(
                    auto_remove=True,
                    init=False,
                    extra_hosts={"sandbox": "127.0.0.1"},
                    cap_drop=["ALL"],
                    security_opt=["no-new-privileges"],
                    shm_size=DISK_BYTES,
                    log_config=docker.types.LogConfig(type="none"),
                    **(for_a_workspace | overrides),
                ),
            )
            return _ContainerPipes(api, container["Id"])

    def _remove_unstarted(self) -> None:
        """Remove the containers of a run that was killed between creating and starting them."""
        unstarted = {"label": LABEL, "status": "created"}
        for container in self._client.api.containers(all=True, filters=unstarted):
            if container["Created"] < time.time() - 600:
                with contextlib.suppress(docker.errors.APIError):
                    self._client.api.remove_container(container["Id"])


class _ContainerPipes:
    """The pipes to the supervisor in a container."""

    def __init__(self, api: docker.APIClient, identifier: str) -> None:
        self._api = api
        self.identifier = identifier
        streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
        self._socket: Any = api.attach_socket(identifier, params=streams)
        try:
            api.start(identifier)
        except BaseException:
            self.close()
            raise

    def send(self, line: bytes) -> None:
        # Over a Unix socket or plain TCP, the SDK returns a reader around the socket.
        getattr(self._socket, "_sock", self._socket).sendall(line)

    def receive(self) -> Iterator[bytes]:
        frames = docker.utils.socket.frames_iter(self._socket, False)  # type: ignore[no-untyped-call]
        for _, chunk in frames:
            yield chunk

    def close(self) -> None:
        with contextlib.suppress(docker.errors.DockerException, OSError):
            try:
                self._api.remove_container(self.identifier, force=True)
            except docker.errors.APIError:  # it is already removing itself
                self._api.wait(self.identifier, condition="removed")
        self._socket.close()
