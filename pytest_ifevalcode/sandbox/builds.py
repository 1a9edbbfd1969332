"""Runs an environment's setup once, and finds the build that serves a snapshot."""

import base64
import contextlib
import json
import os
import posixpath
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace

import msgspec

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.hashing import digest
from ..core.jobs import Additions, Job
from ..core.snapshots import Snapshot, TreeEntry, differences
from ..core.text import clip
from ..core.workspaces import MANIFEST, Workspace
from ..data.storage import write_atomically
from .additions import fault_of, installing_job
from .connection import Backend
from .inside.files import folders_of
from .messages import Json, tracked_files
from .requirements import is_member, requirements_hash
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


Submit = Callable[[Job, Json], Json]
"""Runs a job by a plan for its workspace, and returns the supervisor's answer."""


@dataclass(frozen=True)
class Build:
    """What one run of a setup left, and what of its snapshot that depends on."""

    name: str = ""
    snapshot: Snapshot = field(default_factory=Snapshot)
    inputs: dict[str, TreeEntry] = field(default_factory=dict)
    """The files that the setup opened, besides the manifests."""
    listed: list[str] = field(default_factory=list)
    """The folders whose entries it listed."""
    read_tag: bool = False
    made: list[str] = field(default_factory=list)
    """The files and folders that it added to the workspace."""
    products: list[str] = field(default_factory=list)
    """The paths in `made` that are neither a dependency nor a cache."""
    copies: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """Where the setup copied each input to."""
    failure: str = ""
    """What went wrong. A failure holds for the rest of the run, and no longer."""
    manifests: dict[str, str] = field(default_factory=dict)
    """The `requirements_hash` of each manifest that the setup opened."""
    only_for: str = ""
    """Set if it reused a repository's downloads. No other repository may then use the build."""

    def serves(self, snapshot: Snapshot, setup: str) -> bool:
        """Tell whether the setup would have done the same in another snapshot."""
        if self.read_tag and snapshot.tag != self.snapshot.tag:
            return False
        entries = snapshot.entries
        if any(entries.get(path) != entry for path, entry in self.inputs.items()):
            return False
        for path, old_hash in self.manifests.items():
            is_changed = entries[path] != self.snapshot.entries[path]
            if is_changed and self.hash_of_manifest(snapshot, path, setup) != old_hash:
                return False
        changed = differences(self.snapshot, snapshot)
        if len(changed) > _MOST_DIFFERENCES:
            return False
        # A setup can look for a file without opening it.
        mentioned_names = set(re.findall(r"[\w.+-]*\w", f"{setup} {self.failure}"))
        added_or_removed = self.snapshot.entries.keys() ^ entries.keys()
        if any(posixpath.basename(path) in mentioned_names for path in added_or_removed):
            return False
        added = [path for path in changed if path not in self.snapshot.entries]
        return not added or not self._would_have_read(added)

    def hash_of_manifest(self, snapshot: Snapshot, path: str, setup: str) -> str:
        folder = posixpath.dirname(path)
        # An installer that reads a member's other files may have copied it, and not linked it.
        was_read = any(file.startswith(f"{folder}/") for file in self.inputs)
        is_copied = was_read and is_member(snapshot, path)
        return requirements_hash(snapshot, path, setup, is_built=is_copied or bool(self.products))

    def _would_have_read(self, added: list[str]) -> bool:
        """Guess whether the setup would read an added file, by the folder and the suffix."""
        folders = {""} | folders_of(self.snapshot.entries)
        suffixes = {posixpath.splitext(path)[1] for path in self.inputs}
        for path in added:
            folder = posixpath.dirname(path)
            while folder not in folders:
                folder = folder.rpartition("/")[0]
            if posixpath.splitext(path)[1] in suffixes and folder in self.listed:
                return True
        return False


class Builds:
    """One backend's builds. The workers of a machine share them, through its cache folder."""

    def __init__(
        self, backend: Backend, settings: SandboxSettings, notify: Notify, started: float
    ) -> None:
        self._backend = backend
        self._settings = settings
        self._notify = notify
        self._known: dict[Workspace, Build] = {}
        self._started = started
        """When the run began. A setup that has failed since then is not tried again."""

    def find_or_make(self, workspace: Workspace, submit: Submit) -> Build:
        """Return a build that serves the workspace. A setup that failed is raised as a `Fault`."""
        build = self._known.get(workspace)
        if build is None:
            try:
                build = self._load_or_make(workspace, submit)
            except OSError as error:
                raise FatalFault(f"cannot write to {environment_home()}: {error}") from None
            self._known[workspace] = build
            with contextlib.suppress(OSError):  # `ifevalcode cache` goes by the last use
                os.utime(environment_home() / f"{build.name}.json")
        if build.failure:
            raise Fault(build.failure)
        return build

    def with_additions(
        self, parent: Build, additions: Additions, workspace: Workspace, submit: Submit
    ) -> Build:
        """Return a copy of a build that has these packages too. A failure is never kept."""
        import filelock

        access = SetupAccess(())
        job = installing_job(additions, workspace, access)
        origin = parent.name or self._key_of(workspace)
        key = digest(origin, job.command, job.environment)[:12]
        build = replace(parent, name=f"{key}-added")
        record = environment_home() / f"{build.name}.json"
        plan = {
            "build": build.name,
            "building": True,
            "setup": True,
            "parent": parent.name,
            "certificates": access.certificates,
        }
        environment_home().mkdir(0o700, parents=True, exist_ok=True)
        with filelock.FileLock(environment_home() / f"{key}.lock"):
            if not (record.exists() and self._backend.holds(build.name)):
                record.unlink(missing_ok=True)
                answer = submit(job, plan)
                if answer["exit_code"] or answer["exceeded"]:
                    shutil.rmtree(environment_home() / build.name, ignore_errors=True)
                    output = b"".join(base64.b64decode(stream) for stream in answer["streams"])
                    raise fault_of(output.decode(errors="replace"))
            record.touch()  # `ifevalcode cache` goes by the last use
        return build

    def _key_of(self, workspace: Workspace) -> str:
        """Return what all the builds of one environment have in common."""
        hashes = [toolchain.hash for toolchain in (BASE, *toolchains_of(workspace))]
        if workspace.environment.image:
            hashes.append(self._backend.id_of(workspace.environment.image))
        environment = workspace.environment
        manifests = _manifests_among(workspace.snapshot.paths) if environment.setup else []
        return digest(_FORMAT, self._backend.lineage, environment.identity, manifests, hashes)[:12]

    def _load_or_make(self, workspace: Workspace, submit: Submit) -> Build:
        import filelock

        snapshot = workspace.snapshot
        setup = workspace.environment.setup
        if not setup and len(snapshot.entries) <= _MOST_DIFFERENCES:
            snapshot = Snapshot()  # all small repositories share one build
        key = self._key_of(workspace)
        origin = workspace.origin if setup else ""
        name = f"{key}-{digest(snapshot.digest, snapshot.tag, origin)[:12]}"

        build = self._load(key, name, snapshot, setup, origin)
        if build:
            return build
        environment_home().mkdir(0o700, parents=True, exist_ok=True)
        with filelock.FileLock(environment_home() / f"{key}.lock"):
            # Another worker may have made it meanwhile.
            build = self._load(key, name, snapshot, setup, origin)
            if build:
                return build
            record = environment_home() / f"{name}.json"
            record.unlink(missing_ok=True)
            build = self._make(name, replace(workspace, snapshot=snapshot), submit)
            with write_atomically(record) as file:
                json.dump(asdict(build), file)
            return build

    def _load(
        self, key: str, name: str, snapshot: Snapshot, setup: str, origin: str
    ) -> Build | None:
        for build in _recorded_builds(key, name, failed_since=self._started):
            if build.only_for not in ("", origin):
                continue
            fits = build.name == name or build.serves(snapshot, setup)
            if fits and (build.failure or self._backend.holds(build.name)):
                return build
        return None

    def _make(self, name: str, workspace: Workspace, submit: Submit) -> Build:
        snapshot = workspace.snapshot
        setup = workspace.environment.setup
        access = SetupAccess(self._settings.setup_env if setup else ())
        if setup:
            self._notify(f"running {_describe(setup)} (once)")
        job = Job(
            ["bash", "-ec", setup],
            seconds=SETUP_SECONDS,
            tool=True,
            kept_output=2**22,
            environment=access.environment,
            workspace=workspace,
        )
        # This file names the repository's latest build.
        latest = environment_home() / f"{digest(workspace.origin, self._backend.lineage)[:12]}.last"
        shares_downloads = bool(setup and workspace.origin)
        plan = {
            "build": name,
            "downloads": latest.read_text() if shares_downloads and latest.exists() else "",
            "building": True,
            "setup": bool(setup),
            "tag": snapshot.tag,
            "certificates": access.certificates,
            "secrets": access.secrets,
            "tracked": tracked_files(Snapshot(), snapshot),
        }
        answer = submit(job, plan)
        failure = _failure(setup, answer, access)
        if not setup:
            return Build(name, snapshot, failure=failure)
        if failure and self._settings.setup_port:
            ports = ", ".join(str(port) for port in self._settings.setup_port)
            failure += f"\nBeside its registries' ports, it could connect only to {ports}; "
            failure += "see --ifevalcode-setup-port."
        if answer["masked"]:
            files = access.mask_secrets(", ".join(answer["masked"][:5]))
            self._notify(f"the setup wrote a value of --ifevalcode-setup-env; masked it in {files}")
        if shares_downloads and not failure:
            with write_atomically(latest) as file:
                file.write(name)
        only_for = workspace.origin if answer["borrowed"] else ""
        return _with_trace(Build(name, snapshot, failure=failure, only_for=only_for), setup, answer)


def _with_trace(build: Build, setup: str, answer: Json) -> Build:
    """Add to a new build what its setup was seen to read and make."""
    snapshot = build.snapshot
    inputs = {}
    for path in answer["read"]:
        if not MANIFEST.fullmatch(path) and not _INCIDENTAL.fullmatch(path):
            inputs[path] = snapshot.entries[path]
    build = replace(
        build,
        inputs=inputs,
        listed=answer["listed"],
        read_tag=answer["read_tag"],
        made=answer["made"],
        products=answer["products"],
        copies={path: copies for path, copies in answer["copies"].items() if path in inputs},
    )
    # A setup that opened no manifest may have had them from git.
    paths = _manifests_among(answer["read"]) or _manifests_among(snapshot.paths)
    hashes = {path: build.hash_of_manifest(snapshot, path, setup) for path in paths}
    return replace(build, manifests=hashes)


def _manifests_among(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if MANIFEST.fullmatch(path)]


def _describe(setup: str) -> str:
    one_line = "; ".join(setup.strip().splitlines())
    return f"the setup '{clip(one_line, width=60)}'"


def _failure(setup: str, answer: Json, access: SetupAccess) -> str:
    """Say why a setup failed, with its secrets masked. Return "" if it succeeded."""
    if answer["exceeded"]:
        lines = [f"{_describe(setup)} went past the {answer['exceeded']} limit:"]
    elif answer["exit_code"]:
        lines = [f"{_describe(setup)} ended with status {answer['exit_code']}:"]
    else:
        return ""
    for stream in answer["streams"][:2]:
        text = access.mask_secrets(base64.b64decode(stream).decode(errors="replace"))
        lines += [line[:400] for line in text.strip().splitlines()[-20:]]
    for name in access.withheld:
        option = f"--ifevalcode-setup-env={name}"
        lines.append(f"{name} holds a password, so the setup gets it only with {option}.")
    return "\n".join(lines)


def _recorded_builds(key: str, first: str, failed_since: float) -> Iterator[Build]:
    """Yield an environment's recorded builds, `first` before the rest, without old failures."""
    paths = environment_home().glob(f"{key}-*.json")
    for path in sorted(paths, key=lambda path: (path.stem != first, path)):
        try:
            build = msgspec.convert(json.loads(path.read_bytes()), Build)
            current = not build.failure or path.stat().st_mtime >= failed_since
        except (OSError, ValueError):
            continue  # it is made again
        if current:
            yield build
