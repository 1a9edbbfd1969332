"""A job's workspace as a folder of the user's, to look at, edit and run again."""

from __future__ import annotations

import json
import os
import re
import shutil
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from ..core.errors import Fault, InputError
from ..core.hashing import digest
from ..core.jobs import Job
from ..core.objects import name_of
from ..core.snapshots import Snapshot, is_inside
from ..core.workspaces import Workspace
from .checkouts import git
from .inside.files import Writer, read
from .messages import laid, tracked_files

_NOTE = ".git/ifevalcode.json"
_COMMIT = (
    *("-c", "user.name=ifevalcode", "-c", "user.email=ifevalcode@localhost"),
    *("-c", "core.hooksPath=/dev/null", "commit", "--no-gpg-sign", "--allow-empty", "-qm", "Start"),
)


@dataclass(frozen=True)
class _Note:
    workspace: Workspace
    command: list[str]
    seconds: float
    files: list[str]


def keep(job: Job, name: str, parent: Path) -> Path:
    """A git repository, with the job's files not yet committed. One that is there is left alone."""
    workspace = job.workspace or Workspace()
    files = {path: each for path, each in job.files.items() if is_inside(path)}
    content = digest(workspace.hash, job.command, files)[:8]
    folder = parent / "-".join([*re.findall(r"\w+", name[:100], re.ASCII), content])
    if folder.exists():
        return folder
    draft = parent / f".{uuid.uuid4().hex}"
    try:
        draft.mkdir(parents=True)
        writer = Writer(str(draft.resolve()))
        writer.write(tracked_files(Snapshot(), workspace.snapshot))
        git(draft, "init", "--quiet", "--template=")
        git(draft, "add", "--all", "--force")
        git(draft, *_COMMIT)
        writer.write(laid(files))
        note = _Note(workspace, list(job.command), job.seconds, list(files))
        (draft / _NOTE).write_text(json.dumps(asdict(note)), "utf-8")
        draft.rename(folder)
    except (OSError, InputError) as error:
        shutil.rmtree(draft, ignore_errors=True)
        if not folder.exists():  # or another epoch had the same answer
            raise Fault(f"cannot keep a workspace in {parent}: {error}") from None
    return folder


def job_in(folder: Path) -> Job:
    """The job that was kept there, with the folder's files as they are now."""
    try:
        note = msgspec.convert(json.loads((folder / _NOTE).read_bytes()), _Note)
    except (OSError, ValueError):
        raise InputError(f"{folder}: --ifevalcode-keep-workspaces did not make it") from None
    entries, top = note.workspace.snapshot.entries, str(folder.resolve())
    listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = {}
    for path in filter(is_inside, {*os.fsdecode(listed).split("\0"), *entries, *note.files}):
        content, entry = read(top, path), entries.get(path)
        same = entry and content is not None and entry.content == name_of(content)
        if not same and not (folder / path).is_symlink():
            files[path] = content
    return Job(note.command, files=files, seconds=note.seconds, workspace=note.workspace)
