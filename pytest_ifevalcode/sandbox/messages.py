"""A job as the supervisor is sent it, and its answer as an outcome."""

import base64
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ..config.settings import SandboxSettings
from ..core.activity import Trace
from ..core.contents import mark_of
from ..core.jobs import Job, Outcome, Toolchain
from ..core.objects import Objects
from ..core.snapshots import Snapshot, differences
from ..core.workspaces import Workspace
from .inside.files import encode
from .servers import script_of, server_variables, servers_of
from .setup_access import ports_named_in
from .toolchains import BASE
from .tools import GIT, toolchains_of

Json = dict[str, Any]

TOOL_MEMORY = 2048 * 2**20
# A compiler, a test runner and its workers are all part of a repository's job.
_WORKSPACE_FACTOR = 4


def toolchains_for(job: Job) -> list[Toolchain]:
    """Return all the toolchains that a job uses, in their order on the PATH."""
    for_workspace = toolchains_of(job.workspace) if job.workspace else ()
    return list(dict.fromkeys([*job.toolchains, *for_workspace, BASE]))


def memory_limit(settings: SandboxSettings, *, tool: bool, workspace: bool) -> int:
    memory = TOOL_MEMORY if tool else settings.memory * 2**20
    return _WORKSPACE_FACTOR * memory if workspace else memory


def request_for(job: Job, settings: SandboxSettings, mount: str, plan: Json | None) -> Json:
    """Describe a job to the supervisor. `plan` says how to make the job's workspace."""
    seconds = job.seconds
    if settings.timeout and not job.tool:
        seconds = settings.timeout
    toolchains = toolchains_for(job)
    environment = environment_of(toolchains, mount)
    servers = {}
    if job.workspace and plan:
        tools = f"{mount}/{toolchains_of(job.workspace)[0].folder}"
        plan = plan | {"tools": tools, "git": f"{mount}/{GIT.folder}/bin/git"}
    # A setup is on the machine's network, where these addresses could be those of real servers.
    if job.workspace and plan and not plan["building"]:
        servers = _describe_servers(job.workspace, toolchains, mount)
        environment |= server_variables(job.workspace)
    ports = []
    if plan and plan["building"] and settings.setup_port:
        # The sample chooses its image, so that image's variables must open no port.
        from_host = dict(job.environment.items() & os.environ.items())
        ports = [*settings.setup_port, *ports_named_in(from_host)]
    files = {} if plan else job.files  # a plan holds them itself
    activated = []
    for toolchain in reversed(toolchains):
        if "CONDA_PREFIX" in dict(toolchain.environment):
            activated.append(f"{mount}/{toolchain.folder}")
    return {
        "command": [_expand(word, toolchains, mount) for word in job.command],
        "environment": environment | dict(job.environment),
        "activated": activated,
        "servers": servers,
        "ports": ports,
        "files": {
            name: encode_content(content) for name, content in files.items() if content is not None
        },
        "stdin": encode_content(job.stdin),
        "collect": job.collect,
        "record": job.record,
        "kept_output": job.kept_output,
        "seconds": seconds,
        "wall_seconds": 20 * seconds + 30,
        "memory": memory_limit(settings, tool=job.tool, workspace=bool(plan)),
        "workspace": plan,
    }


def _describe_servers(workspace: Workspace, toolchains: Sequence[Toolchain], mount: str) -> Json:
    servers = {}
    for name, server in servers_of(workspace).items():
        servers[name] = {
            "script": _expand(script_of(name, server), toolchains, mount),
            "environment": environment_of([server.toolchain, BASE], mount) | server.variables,
        }
    return servers


def outcome_of(answer: Json, mount: str) -> Outcome:
    """Read the supervisor's answer."""
    # Toolchain folders differ between machines, and say nothing about the answer.
    folders = re.compile(re.escape(mount.encode()) + rb"/(?P<name>[\w.-]+)-[0-9a-f]{12}")
    stdout, stderr, report = (base64.b64decode(stream) for stream in answer["streams"])
    return Outcome(
        exit_code=answer["exit_code"],
        stdout=stdout,
        stderr=folders.sub(rb"<\g<name>>", stderr),
        report=folders.sub(rb"<\g<name>>", report),
        exceeded=answer["exceeded"],
        files={name: base64.b64decode(content) for name, content in answer["files"].items()},
        seconds=answer.get("seconds", 0),
        trace=msgspec.convert(answer.get("trace"), Trace | None),
    )


def encode_content(content: str | bytes) -> str:
    if isinstance(content, str):
        content = content.encode(errors="replace")
    return encode(content)


def encode_files(files: Mapping[str, str | bytes | None]) -> dict[str, tuple[str, str] | None]:
    """Return a job's own files in the form of `tracked_files`. Unmarked ones have no kind."""
    entries: dict[str, tuple[str, str] | None] = dict.fromkeys(files)
    for path, content in files.items():
        if content is not None:
            entries[path] = (mark_of(content) or "", encode_content(content))
    return entries


def tracked_files(before: Snapshot, after: Snapshot) -> dict[str, tuple[str, str] | None]:
    """Return the kind and content of each file that differs in `after`, or None if it is gone."""
    paths = differences(before, after)
    entries = {path: after.entries[path] for path in paths if path in after.entries}
    objects = Objects()
    objects.require(entry.content for entry in entries.values())
    files: dict[str, tuple[str, str] | None] = dict.fromkeys(paths)
    for path, entry in entries.items():
        files[path] = (entry.kind, encode(objects.get(entry.content)))
    return files


def environment_of(toolchains: Sequence[Toolchain], mount: str) -> dict[str, str]:
    """Return the toolchains' variables. Search paths are joined; otherwise the first one wins."""
    environment: dict[str, str] = {}
    for toolchain in toolchains:
        for name, template in (("PATH", "@{}/bin"), *toolchain.environment):
            value = template.replace("@{}", f"{mount}/{toolchain.folder}")
            value = _expand(value, toolchains, mount)
            if name not in environment:
                environment[name] = value
            elif name.endswith("PATH"):
                environment[name] += f":{value}"
    return environment


def _expand(text: str, toolchains: Sequence[Toolchain], mount: str) -> str:
    """Replace each `@{NAME}` with that toolchain's folder."""
    for toolchain in toolchains:
        text = text.replace(f"@{{{toolchain.name}}}", f"{mount}/{toolchain.folder}")
    return text
