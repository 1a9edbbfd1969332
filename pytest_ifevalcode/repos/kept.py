"""A job's workspace as a folder of the user's, to look at, edit and run again."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import cast

import msgspec

from ..core.contents import Kind, Link, mark_as
from ..core.errors import Fault, InputError
from ..core.hashing import digest
from ..core.jobs import Job
from ..core.objects import Objects, name_of
from ..core.snapshots import Snapshot, is_inside, resolve_links
from ..core.workspaces import Workspace
from ..sandbox.inside.files import Writer, read_entry
from ..sandbox.messages import encode_files, tracked_files
from .checkouts import git
from .dependencies import additions_of

_JOB_FILE = ".git/ifevalcode.json"
_COMMIT = (
    "-c user.name=ifevalcode -c user.email=ifevalcode@localhost -c core.hooksPath=/dev/null "
    "commit --no-gpg-sign --allow-empty -qm Start"
)


@dataclass(frozen=True)
class _KeptJob:
    workspace: Workspace
    command: list[str]
    seconds: float
    files: list[str]
    outward_links: list[str] = field(default_factory=list)
    """Links that lead outside. Each is kept as a file that holds its target, to be safe."""


def save_workspace(job: Job, name: str, parent: Path) -> Path:
    """Make a git repository with the job's files uncommitted, unless it is there already."""
    workspace = job.workspace or Workspace()
    files = {path: content for path, content in job.files.items() if is_inside(path)}
    words = re.findall(r"\w+", name[:100], re.ASCII)
    folder = parent / "-".join([*words, digest(workspace.hash, job.command, files)[:8]])
    if folder.exists():
        return folder
    draft = parent / f".{uuid.uuid4().hex}"
    try:
        draft.mkdir(parents=True)
        writer = Writer(str(draft.resolve()))
        writer.write(tracked_files(Snapshot(), workspace.snapshot))
        git(draft, "init", "--quiet", "--template=")
        git(draft, "add", "--all", "--force")
        git(draft, *_COMMIT.split())
        outward_links = _outward_links(workspace.snapshot, files)
        writer.write(encode_files({**files, **outward_links}))
        kept_job = _KeptJob(
            workspace, list(job.command), job.seconds, list(files), list(outward_links)
        )
        (draft / _JOB_FILE).write_text(json.dumps(asdict(kept_job)), "utf-8")
        draft.rename(folder)
    except (OSError, InputError) as error:
        shutil.rmtree(draft, ignore_errors=True)
        if not folder.exists():  # or another epoch had the same answer
            raise Fault(f"cannot keep a workspace in {parent}: {error}") from None
    return folder


def _outward_links(snapshot: Snapshot, files: Mapping[str, str | bytes | None]) -> dict[str, bytes]:
    """Return the target of each link that leads outside the workspace once the files are laid."""
    contents = {}
    for path, content in files.items():
        contents[path] = content.encode(errors="replace") if isinstance(content, str) else content
    edited = snapshot.with_files(contents)
    targets = {}
    for path, entry in edited.entries.items():
        if entry.kind == "link" and resolve_links(path, edited.entries) is None:
            targets[path] = Objects().get(entry.content)
    return targets


def job_in(folder: Path) -> Job:
    """The job that was kept there, with the folder's files as they are now."""
    try:
        kept_job = msgspec.convert(json.loads((folder / _JOB_FILE).read_bytes()), _KeptJob)
    except (OSError, ValueError):
        raise InputError(f"{folder}: --ifevalcode-keep-workspaces did not make it") from None
    snapshot = kept_job.workspace.snapshot
    top = str(folder.resolve())
    git_listing = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = {*os.fsdecode(git_listing).split("\0"), *snapshot.entries, *kept_job.files}
    files: dict[str, bytes | None] = {}
    for path in filter(is_inside, paths):
        entry = read_entry(top, path)
        if entry is None:
            files[path] = None
            continue
        kind, content = entry
        if path in kept_job.outward_links:
            files[path] = Link(content)
        elif snapshot.entries.get(path) != (kind, name_of(content)):
            files[path] = snapshot.without_needless_mark(path, mark_as(content, cast(Kind, kind)))
    job = Job(kept_job.command, files=files, seconds=kept_job.seconds, workspace=kept_job.workspace)
    return replace(job, additions=additions_of(files, snapshot))
