"""Runs an environment's setup once, and finds the build that serves a snapshot."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import posixpath
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import msgspec

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.hashing import digest
from ..core.jobs import Job
from ..core.snapshots import Entry, Snapshot
from ..core.text import clip
from ..core.workspaces import MANIFEST, Workspace
from ..data.storage import replacing
from .connection import Backend
from .inside.files import parents
from .messages import Json, differences, tracked_files
from .setup_access import SetupAccess
from .toolchains import BASE, Notify, environment_home
from .tools import toolchains_of

SETUP_SECONDS = 3600
_FORMAT = 3
# Each job writes the files in which its snapshot differs from the build's.
_MOST_DIFFERENCES = 500
# Packaging tools read these, and no test's result hangs on what they make of them.
_INCIDENTAL = re.compile(
    r"(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(S|LOG)|HISTORY)(\.\w+)?|(.*/)?\.gitignore"
)


@dataclass(frozen=True)
class Build:
    """What one run of a setup left, and what of its snapshot that depends on."""

    name: str = ""
    snapshot: Snapshot = field(default_factory=Snapshot)
    inputs: dict[str, Entry] = field(default_factory=dict)
    """The files that the setup opened, besides the manifests."""
    listed: list[str] = field(default_factory=list)
    read_tag: bool = False
    made: list[str] = field(default_factory=list)
    """The files and folders that it added to the workspace."""
    products: list[str] = field(default_factory=list)
    """Those of them that are no dependency and no cache."""
    copies: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """Where it copied an input to."""
    failure: str = ""
    """What went wrong. It then holds for the rest of the run, and no longer."""

    def serves(self, snapshot: Snapshot, setup: str) -> bool:
        if self.read_tag and snapshot.tag != self.snapshot.tag:
            return False
        entries = snapshot.entries
        if any(entries.get(path) != entry for path, entry in self.inputs.items()):
            return False
        own = self.snapshot.entries
        changed = differences(self.snapshot, snapshot)
        if len(changed) > _MOST_DIFFERENCES:
            return False
        # A setup can look for a file without opening it.
        named = set(re.findall(r"[\w.+-]*\w", f"{setup} {self.failure}"))
        if any(posixpath.basename(path) in named for path in own.keys() ^ entries.keys()):
            return False
        if not (added := [path for path in changed if path not in own]):
            return True
        folders = {"", *(parent for path in own for parent in parents(path))}
        suffixes = {posixpath.splitext(path)[1] for path in self.inputs}
        # A setup that read such files, and looked in that folder, would have read this one too.
        return not any(
            posixpath.splitext(path)[1] in suffixes
            and next(each for each in (*parents(path), "") if each in folders) in self.listed
            for path in added
        )


class Builds:
    """Workers of one machine share them, through its cache folder."""

    def __init__(self, settings: SandboxSettings, notify: Notify) -> None:
        self._settings, self._notify = settings, notify
        self._known: dict[Workspace, Build] = {}
        self._since = time.time()

    def serving(
        self, workspace: Workspace, backend: Backend, exchange: Callable[[Job, Json], Json]
    ) -> Build:
        if workspace not in self._known:
            try:
                self._known[workspace] = self._find_or_make(workspace, backend, exchange)
            except OSError as error:
                raise FatalFault(f"cannot write to {environment_home()}: {error}") from None
            with contextlib.suppress(OSError):  # for `ifevalcode cache`
                os.utime(environment_home() / f"{self._known[workspace].name}.json")
        if failure := self._known[workspace].failure:
            raise Fault(failure)
        return self._known[workspace]

    def _find_or_make(
        self, workspace: Workspace, backend: Backend, exchange: Callable[[Job, Json], Json]
    ) -> Build:
        import filelock

        snapshot, setup = workspace.snapshot, workspace.environment.setup
        if not setup and len(snapshot.entries) <= _MOST_DIFFERENCES:
            snapshot = Snapshot()  # all small repositories share one build
        toolchains = [each.hash for each in (BASE, *toolchains_of(workspace))]
        key = digest(_FORMAT, backend.lineage, workspace.environment_hash, toolchains)[:12]
        name = f"{key}-{digest(snapshot.digest, snapshot.tag)[:12]}"

        def found() -> Build | None:
            for each in _recorded(key, name, failed_since=self._since):
                fits = each.name == name or each.serves(snapshot, setup)
                if fits and (each.failure or backend.holds(each.name)):
                    return each
            return None

        if build := found():
            return build
        environment_home().mkdir(0o700, parents=True, exist_ok=True)
        with filelock.FileLock(environment_home() / f"{key}.lock"):
            if build := found():
                return build
            (record := environment_home() / f"{name}.json").unlink(missing_ok=True)
            build = self._make(name, replace(workspace, snapshot=snapshot), exchange)
            with replacing(record) as file:
                json.dump(asdict(build), file)
            return build

    def _make(
        self, name: str, workspace: Workspace, exchange: Callable[[Job, Json], Json]
    ) -> Build:
        snapshot, setup = workspace.snapshot, workspace.environment.setup
        access = SetupAccess(self._settings.setup_env if setup else ())
        if setup:
            self._notify(f"running the setup '{clip(setup.strip(), lines=1, width=60)}' (once)")
        job = Job(
            ["bash", "-ec", setup],
            seconds=SETUP_SECONDS,
            tool=True,
            kept_output=2**22,
            environment=access.environment,
            workspace=workspace,
        )
        plan = {"build": name, "building": True, "setup": bool(setup), "tag": snapshot.tag}
        plan |= {"certificates": access.certificates, "secrets": access.secrets}
        answer = exchange(job, plan | {"tracked": tracked_files(Snapshot(), snapshot)})
        failure = _failure(setup, answer, access)
        if not setup:
            return Build(name, snapshot, failure=failure)
        if masked := answer["masked"]:
            files = access.masked(", ".join(masked[:5]))
            self._notify(f"the setup wrote a value of --ifevalcode-setup-env; masked it in {files}")
        inputs = {
            path: snapshot.entries[path]
            for path in answer["read"]
            if not MANIFEST.fullmatch(path) and not _INCIDENTAL.fullmatch(path)
        }
        facts = {each: answer[each] for each in ("listed", "read_tag", "made", "products")}
        copies = {path: each for path, each in answer["copies"].items() if path in inputs}
        return Build(name, snapshot, inputs, copies=copies, failure=failure, **facts)


def _failure(setup: str, answer: Mapping[str, Any], access: SetupAccess) -> str:
    if not (limit := answer["exceeded"]) and not answer["exit_code"]:
        return ""
    how = f"went past the {limit} limit" if limit else f"ended with status {answer['exit_code']}"
    lines = [f"the setup '{clip(setup.strip(), lines=1, width=60)}' {how}:"]
    for stream in answer["streams"][:2]:
        text = access.masked(base64.b64decode(stream).decode(errors="replace"))
        lines += [line[:400] for line in text.strip().splitlines()[-20:]]
    lines += [
        f"{name} holds a password, so the setup gets it only with --ifevalcode-setup-env={name}."
        for name in access.withheld
    ]
    return "\n".join(lines)


def _recorded(key: str, first: str, failed_since: float) -> Iterator[Build]:
    paths = environment_home().glob(f"{key}-*.json")
    for path in sorted(paths, key=lambda path: (path.stem != first, path)):
        try:
            build = msgspec.convert(json.loads(path.read_bytes()), Build)
            current = not build.failure or path.stat().st_mtime >= failed_since
        except (OSError, ValueError):
            continue  # it is made again
        if current:
            yield build
