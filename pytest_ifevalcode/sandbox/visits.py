"""One job in a copy of a build: what is laid over the copy, and what is learnt from it."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..core.contents import Kind, marked
from ..core.errors import Fault
from ..core.jobs import Job, Outcome
from ..core.objects import name_of
from ..core.snapshots import is_inside
from ..core.workspaces import Workspace
from .builds import Build
from .inside.limits import MOST_CHANGED_BYTES, MOST_CHANGED_FILES
from .messages import Json, laid, tracked_files


@dataclass(frozen=True)
class Visit:
    job: Job
    workspace: Workspace
    build: Build

    def plan(self) -> Json:
        job, snapshot, build = self.job, self.workspace.snapshot, self.build
        if outside := [path for path in job.files if not is_inside(path)]:
            raise Fault(f"{outside[0]!r} leads outside the workspace")
        if outside := [each for each in job.collect if not is_inside(each.removeprefix("./"))]:
            raise Fault(f"{outside[0]!r} leads outside the workspace")
        edited = self._edited()
        built_from = any(path in build.inputs for path in edited) and build.products
        return {
            "build": build.name,
            "building": False,
            "folder": self.workspace.environment.folder,
            "tracked": tracked_files(build.snapshot, snapshot),
            "tag": None if snapshot == build.snapshot else snapshot.tag,
            "files": laid(job.files),
            "changes": job.changes,
            "paths": [*snapshot.paths, *job.files] if job.changes else [],
            "watched": [*snapshot.paths, *job.files] if job.watch else [],
            "made": build.made,
            "tested": edited if built_from else [],
            "copies": {path: build.copies[path] for path in edited if path in build.copies},
        }

    def completed(self, outcome: Outcome, answer: Json) -> Outcome:
        for path, copy in answer["stale"].items():
            raise Fault(
                f"the command used {copy}, which the setup copied from {path} before the edit. "
                "Install the package as editable, as 'pip install -e .' does, or build it in 'run'."
            )
        unread = answer["unread"]
        if unread and len(unread) == len(self._edited()) and not outcome.exceeded:
            source = next(path for path in unread if path in self.build.inputs)
            raise Fault(
                f"the command opened no edited file, though the setup read {source} and made "
                f"{', '.join(self.build.products[:3])}, so it may have used a build of the old "
                "files. Build in 'run'."
            )
        outcome = replace(outcome, opened=answer.get("opened"))
        if sizes := answer.get("too_many_changes"):
            raise Fault(_too_many(sizes))
        return replace(outcome, changes=self._changes(answer.get("changes", {})))

    def _edited(self) -> list[str]:
        files = self.job.files
        return [
            path
            for path in self.job.tested
            if (content := files.get(path)) is not None
            and self._differs(path, content.encode() if isinstance(content, str) else content)
        ]

    def _changes(self, found: Mapping[str, tuple[Kind, str] | None]) -> dict[str, bytes | None]:
        """Of the files that the job touched, returns those that differ from the snapshot's."""
        snapshot = self.workspace.snapshot
        changes: dict[str, bytes | None] = {}
        for path, file in found.items():
            if not is_inside(path):
                continue
            if file is None:
                # An image's files are not in the snapshot.
                if path in snapshot.entries or self.workspace.environment.image:
                    changes[path] = None
                continue
            kind, encoded = file
            content = marked(base64.b64decode(encoded), kind)
            if self._differs(path, content) or kind != snapshot.kind(path):
                changes[path] = snapshot.without_needless_mark(path, content)
        return changes

    def _differs(self, path: str, content: bytes) -> bool:
        entry = self.workspace.snapshot.entries.get(path)
        return not entry or entry.content != name_of(content)


def _too_many(sizes: Mapping[str, int]) -> str:
    weights: Counter[str] = Counter()
    for path, size in sizes.items():
        weights[path.split("/")[0]] += size + MOST_CHANGED_BYTES // MOST_CHANGED_FILES
    return (
        f"the changes pass the limit of {MOST_CHANGED_FILES:,} files or {MOST_CHANGED_BYTES >> 20}"
        f" MB, mostly in {weights.most_common(1)[0][0]}. If a build makes that, put it in "
        ".gitignore."
    )
