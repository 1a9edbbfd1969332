"""A job as the agent is sent it, and its answer as an outcome."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ..config.settings import SandboxSettings
from ..core.activity import Trace
from ..core.contents import mark_of
from ..core.jobs import Job, Outcome, Toolchain
from ..core.objects import Objects
from ..core.snapshots import Snapshot
from .inside.files import encode
from .toolchains import BASE
from .tools import GIT, toolchains_of

Json = dict[str, Any]

TOOL_MEMORY = 2048 * 2**20
# A compiler, a test runner and its workers are all part of a repository's job.
_WORKSPACE_FACTOR = 4


def toolchains_for(job: Job) -> list[Toolchain]:
    """In the order of their programs on the PATH."""
    theirs = toolchains_of(job.workspace) if job.workspace else ()
    return list(dict.fromkeys([*job.toolchains, *theirs, BASE]))


def memory_limit(settings: SandboxSettings, *, tool: bool, workspace: bool) -> int:
    memory = TOOL_MEMORY if tool else settings.memory * 2**20
    return _WORKSPACE_FACTOR * memory if workspace else memory


def request_for(job: Job, settings: SandboxSettings, mount: str, plan: Json | None) -> Json:
    """`plan` says how to make the job's workspace."""
    seconds = job.seconds if job.tool else settings.timeout or job.seconds
    toolchains = toolchains_for(job)
    environment = environment_of(toolchains, mount)
    if job.workspace and plan:
        tools = f"{mount}/{toolchains_of(job.workspace)[0].folder}"
        plan = plan | {"tools": tools, "git": f"{mount}/{GIT.folder}/bin/git"}
    files = {} if plan else job.files
    return {
        "command": [_expand(word, toolchains, mount) for word in job.command],
        "environment": environment | dict(job.environment),
        "activated": [
            f"{mount}/{each.folder}"
            for each in reversed(toolchains)
            if "CONDA_PREFIX" in dict(each.environment)
        ],
        "files": {name: encoded(content) for name, content in files.items() if content is not None},
        "stdin": encoded(job.stdin),
        "collect": job.collect,
        "record": job.record,
        "kept_output": job.kept_output,
        "seconds": seconds,
        "wall_seconds": 20 * seconds + 30,
        "memory": memory_limit(settings, tool=job.tool, workspace=bool(plan)),
        "workspace": plan,
    }


def outcome_of(answer: Json, mount: str) -> Outcome:
    # Toolchain folders differ between machines, and say nothing about the answer.
    folders = re.compile(re.escape(mount.encode()) + rb"/([\w.-]+)-[0-9a-f]{12}")
    stdout, stderr, report = map(base64.b64decode, answer["streams"])
    files = {name: base64.b64decode(content) for name, content in answer["files"].items()}
    stderr, report = (folders.sub(rb"<\1>", stream) for stream in (stderr, report))
    code, exceeded, seconds = answer["exit_code"], answer["exceeded"], answer.get("seconds", 0)
    trace = msgspec.convert(answer.get("trace"), Trace | None)
    return Outcome(code, stdout, stderr, report, exceeded, files, seconds=seconds, trace=trace)


def encoded(content: str | bytes) -> str:
    return encode(content.encode(errors="replace") if isinstance(content, str) else content)


def laid(files: Mapping[str, str | bytes | None]) -> dict[str, tuple[str, str] | None]:
    """Returns a job's own files in the form of `tracked_files`. Unmarked ones have no kind."""
    entries: dict[str, tuple[str, str] | None] = dict.fromkeys(files)
    for path, content in files.items():
        if content is not None:
            entries[path] = (mark_of(content) or "", encoded(content))
    return entries


def differences(before: Snapshot, after: Snapshot) -> list[str]:
    if before.digest == after.digest:
        return []
    old, new = before.entries, after.entries
    changed = [path for path, entry in new.items() if old.get(path) != entry]
    return changed + [path for path in old if path not in new]


def tracked_files(before: Snapshot, after: Snapshot) -> dict[str, tuple[str, str] | None]:
    """What turns the one into the other: each file's kind and content, or None to take it out."""
    entries = {path: after.entries.get(path) for path in differences(before, after)}
    objects = Objects()
    objects.require(entry.content for entry in entries.values() if entry)
    return {
        path: (entry.kind, encode(objects.get(entry.content))) if entry else None
        for path, entry in entries.items()
    }


def environment_of(toolchains: Sequence[Toolchain], mount: str) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for toolchain in toolchains:
        for name, value in (("PATH", "@{}/bin"), *toolchain.environment):
            own = value.replace("@{}", f"{mount}/{toolchain.folder}")
            values.setdefault(name, []).append(_expand(own, toolchains, mount))
    return {
        name: ":".join(each) if name.endswith("PATH") else each[0] for name, each in values.items()
    }


def _expand(text: str, toolchains: Sequence[Toolchain], mount: str) -> str:
    for toolchain in toolchains:
        text = text.replace(f"@{{{toolchain.name}}}", f"{mount}/{toolchain.folder}")
    return text
