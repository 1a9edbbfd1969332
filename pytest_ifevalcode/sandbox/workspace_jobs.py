"""A job in a copy of a build: what is laid over the copy, and what is learnt from it."""

import base64
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ..core.contents import Kind, mark_as
from ..core.errors import Fault
from ..core.jobs import Job, Outcome
from ..core.objects import name_of
from ..core.snapshots import Snapshot, is_inside
from ..core.workspaces import Workspace
from .builds import Build
from .inside.limits import MOST_CHANGED_BYTES, MOST_CHANGED_FILES
from .messages import Json, encode_files, tracked_files


def make_plan(job: Job, workspace: Workspace, build: Build) -> Json:
    """Tell the supervisor how to turn a copy of the build into the job's workspace.

    `_JobInCopy` in inside/workspace.py reads the plan.
    """
    for path in job.files:
        if not is_inside(path):
            raise Fault(f"{path!r} leads outside the workspace")
    for pattern in job.collect:
        if not is_inside(pattern.removeprefix("./")):
            raise Fault(f"{pattern!r} leads outside the workspace")
    snapshot = workspace.snapshot
    paths = [*snapshot.paths, *job.files] if job.changes or job.watch else []
    edited = _edited_paths(job, snapshot)
    may_be_stale = build.products and any(path in build.inputs for path in edited)
    return {
        "build": build.name,
        "building": False,
        "folder": workspace.environment.folder,
        "tracked": tracked_files(build.snapshot, snapshot),
        "tag": None if snapshot == build.snapshot else snapshot.tag,
        "files": encode_files(job.files),
        "changes": job.changes,
        "paths": paths if job.changes else [],
        "watched": paths if job.watch else [],
        "made": build.made,
        "tested": edited if may_be_stale else [],
        "copies": {path: build.copies[path] for path in edited if path in build.copies},
    }


def complete(
    outcome: Outcome, answer: Json, job: Job, workspace: Workspace, build: Build
) -> Outcome:
    """Add what the job opened and changed. It is a fault if it tested a build of the old files."""
    if answer["stale"]:
        path, copy = next(iter(answer["stale"].items()))
        raise Fault(
            f"the command used {copy}, which the setup copied from {path} before the edit. "
            "Install the package as editable, as 'pip install -e .' does, or build it in 'run'."
        )
    unread = answer["unread"]
    opened_no_edit = unread and len(unread) == len(_edited_paths(job, workspace.snapshot))
    if opened_no_edit and not outcome.exceeded:
        source = next(path for path in unread if path in build.inputs)
        raise Fault(
            f"the command opened no edited file, though the setup read {source} and made "
            f"{', '.join(build.products[:3])}, so it may have used a build of the old "
            "files. Build in 'run'."
        )
    if answer.get("too_many_changes"):
        raise Fault(_explain_too_many(answer["too_many_changes"]))
    changes = _real_changes(answer.get("changes", {}), workspace)
    return replace(outcome, opened=answer.get("opened"), changes=changes)


def _edited_paths(job: Job, snapshot: Snapshot) -> list[str]:
    """Return the files under test that differ from the snapshot's."""
    edited = []
    for path in job.tested:
        content = job.files.get(path)
        if isinstance(content, str):
            content = content.encode()
        if content is not None and _differs(snapshot, path, content):
            edited.append(path)
    return edited


def _real_changes(
    touched: Mapping[str, tuple[Kind, str] | None], workspace: Workspace
) -> dict[str, bytes | None]:
    """Return the touched files that differ from the snapshot's."""
    snapshot = workspace.snapshot
    changes: dict[str, bytes | None] = {}
    for path, file in touched.items():
        if not is_inside(path):
            continue
        if file is None:
            # An image's files are not in the snapshot.
            if path in snapshot.entries or workspace.environment.image:
                changes[path] = None
            continue
        kind, encoded = file
        content = mark_as(base64.b64decode(encoded), kind)
        if _differs(snapshot, path, content) or kind != snapshot.kind(path):
            changes[path] = snapshot.without_needless_mark(path, content)
    return changes


def _differs(snapshot: Snapshot, path: str, content: bytes) -> bool:
    entry = snapshot.entries.get(path)
    return not entry or entry.content != name_of(content)


def _explain_too_many(sizes: Mapping[str, int]) -> str:
    weights: Counter[str] = Counter()
    for path, size in sizes.items():
        top_folder = path.split("/")[0]
        weights[top_folder] += size + MOST_CHANGED_BYTES // MOST_CHANGED_FILES
    heaviest, _ = weights.most_common(1)[0]
    return (
        f"the changes pass the limit of {MOST_CHANGED_FILES:,} files or {MOST_CHANGED_BYTES >> 20}"
        f" MB, mostly in {heaviest}. If a build makes that, put it in .gitignore."
    )
