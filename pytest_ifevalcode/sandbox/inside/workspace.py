"""Runs a setup, which makes a build, and runs jobs in copies of one."""

import base64
import contextlib
import glob
import mmap
import os
import stat
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from .checkout import Changes, Checkout, Marks
from .child import Trouble
from .copies import Copies, Folders
from .files import MAX_FILE_BYTES, encode, folders_of, lstat_within, read, walk
from .limits import MOST_CHANGED_FILES
from .reads import Reads
from .watchdog import OtherLimit

Json = dict[str, Any]
Execute = Callable[[Json, str, OtherLimit], Json]
"""Runs a job in a folder."""

_MOST_WRITTEN_BYTES = 10 * 2**30
# So that whatever is built from a file is newer, even by a clock of whole seconds.
_AGE_OF_SOURCES = 60
_USERS_PROGRAMS = (".local/bin", ".cargo/bin", "go/bin")
# These would look for a newer version of themselves, and end their output with that.
_NO_NEWS = {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
_CERTIFICATES = "@{certificates}"
# The fields of `Folders` that a build keeps.
_KEPT_AREAS = ("work", "home", "tools")


def run(job: Json, copies: Copies, execute: Execute) -> Json:
    """Run a job that has a workspace, and return the answer for the host."""
    plan = job["workspace"]
    try:
        if "parent" in plan:
            with copies.extend_build(plan["build"], plan["tools"], plan["parent"]) as folders:
                return _Setup(job, folders, copies, execute).add_packages()
        if plan["building"]:
            with copies.open_build(plan["build"], plan["tools"], setup=plan["setup"]) as folders:
                return _Setup(job, folders, copies, execute).run()
        with copies.copy_of(plan["build"], plan["tools"], plan["folder"]) as folders:
            return _JobInCopy(job, folders, copies, execute).run()
    except OSError as error:
        raise Trouble(f"cannot make the workspace: {error}") from None


class _Written(NamedTuple):
    """A file that a job wrote. `area` is the field of `Folders` that `path` starts from."""

    area: str
    path: str
    status: os.stat_result


class _WorkspaceJob:
    """What a setup and a job in a copy have in common."""

    def __init__(self, job: Json, folders: Folders, copies: Copies, execute: Execute) -> None:
        folders = Folders._make(os.path.realpath(folder) for folder in folders)
        self._plan: Json = job["workspace"]
        self._folders = folders
        self._areas: dict[str, str] = folders._asdict()
        self._copies = copies
        self._execute = execute
        self._checkout = Checkout(folders.work, copies.give, self._shell)
        # A build may have a copy of the tools, which takes the place of the shared ones.
        shared_tools = self._plan["tools"]
        environment = {"HOME": folders.home, "TMPDIR": folders.temporary, **_NO_NEWS}
        for name, value in job["environment"].items():
            environment[name] = value.replace(shared_tools, folders.tools)
        for programs in _USERS_PROGRAMS:
            environment["PATH"] += f":{folders.home}/{programs}"
        activated = [folders.tools if path == shared_tools else path for path in job["activated"]]
        self._job: Json = job | {"environment": environment, "activated": activated}

    def _execute_watching(self, folders: Collection[str]) -> tuple[Json, set[str] | None]:
        """Run the job. Return its answer, and what it opened in these folders if that is known."""
        started = time.time_ns()
        reads = Reads(folders)
        most_free = self._free_bytes()

        def look() -> str | None:
            nonlocal most_free
            reads.gather()
            free = self._free_bytes()
            most_free = max(most_free, free)
            if most_free - free < _MOST_WRITTEN_BYTES // 10:
                return None
            most_free = free  # others write to this disk too, so it is only a cause to count
            written_files = self._written_since(started, Folders._fields)
            size = sum(file.status.st_blocks * 512 for file in written_files)
            return "disk" if size > _MOST_WRITTEN_BYTES else None

        try:
            answer = self._execute(self._job, self._folders.work, look)
        finally:
            opened = reads.close()
        return answer, opened

    def _free_bytes(self) -> int:
        disk = os.statvfs(self._folders.temporary)
        return disk.f_bavail * disk.f_frsize

    def _written_since(self, moment: int, areas: Sequence[str]) -> Iterator[_Written]:
        for area in areas:
            for path, status in walk(self._areas[area]):
                if status.st_ctime_ns >= moment and stat.S_ISREG(status.st_mode) and status.st_size:
                    yield _Written(area, path, status)

    def _shell(self, script: str, arguments: Sequence[str], stdin: bytes) -> bytes:
        """Run a script of ours, confined as the job is, and return its output."""
        step = {
            "command": ["bash", "-ec", script, "git", *arguments],
            "environment": {
                "PATH": os.environ["PATH"],
                "GIT": self._plan["git"],
                "TMPDIR": self._folders.temporary,
            },
            "stdin": encode(stdin),
            "kept_output": MAX_FILE_BYTES,
            "activated": [],
            "service": False,
            "servers": {},
            "record": False,
            "seconds": 300,
            "wall_seconds": 3000,
            "memory": 2**32,
        }
        answer = self._execute(self._job | step, self._folders.work, lambda: None)
        stdout, stderr, _ = answer["streams"]
        if answer["exit_code"]:
            complaint = base64.b64decode(stderr)[-600:].decode(errors="replace")
            raise Trouble(f"git failed in the workspace: {complaint}")
        return base64.b64decode(stdout)


class _Setup(_WorkspaceJob):
    """Makes a build, and finds what of the snapshot it depends on."""

    def run(self) -> Json:
        plan = self._plan
        top = self._folders.work
        self._checkout.write(plan["tracked"], age=_AGE_OF_SOURCES)
        self._checkout.commit(plan["tracked"], plan["tag"])
        earlier = plan["downloads"]
        borrowed = bool(earlier) and self._copies.borrow_downloads(earlier, self._folders.home)
        seed = f"{self._folders.tools}/home"
        if os.path.isdir(seed):
            self._shell('cp -rsT --no-preserve=mode "$@"', [seed, self._folders.home], b"")
        bundle = self._write_certificates()
        started = os.stat(bundle).st_ctime_ns  # by the file system's own clock
        folders = {""} | folders_of(plan["tracked"])
        watched = {path: f"{top}/{path}".rstrip("/") for path in (*folders, *plan["tracked"])}
        git = f"{top}/.git"
        full_folders = [watched[folder] for folder in folders]
        answer, opened = self._execute_watching([git, f"{git}/refs/tags", *full_folders])
        self._checkout.note_objects()
        if not plan["setup"]:
            return answer
        used = {path for path, full in watched.items() if opened is None or full in opened}
        written_files = []
        if plan["secrets"] or used:
            written_files = list(self._written_since(started, _KEPT_AREAS))
        added_paths = self._added_to(folders, tracked=watched)
        # Masking comes before the search for copies, which compares contents.
        masked = [file.path for file in written_files if self._mask_secrets(file)]
        return answer | {
            "masked": masked,
            "borrowed": borrowed,
            "read": sorted(used - folders),
            "listed": sorted(used & folders),
            "read_tag": opened is None or _has_read_tags(git, opened),
            "made": added_paths,
            "products": [path for path in added_paths if _is_a_product(f"{top}/{path}")],
            "copies": self._find_copies(used - folders, written_files),
        }

    def add_packages(self) -> Json:
        """Run the job in a build whose files are already there."""
        self._write_certificates()
        answer, _ = self._execute_watching([])
        return answer

    def _write_certificates(self) -> str:
        """Write the host's certificates to a file, and point the job's variables at it."""
        bundle = f"{self._folders.temporary}/certificates.pem"
        with open(bundle, "w") as file:
            file.write(self._plan["certificates"])
        environment = self._job["environment"]
        for name, value in environment.items():
            if value == _CERTIFICATES:
                environment[name] = bundle
        return bundle

    def _added_to(self, folders: Collection[str], tracked: Collection[str]) -> list[str]:
        """Return the files and folders that the setup made directly in these folders."""
        added_paths = []
        for folder in folders:
            full = f"{self._folders.work}/{folder}"
            if not lstat_within(self._folders.work, folder) or not os.path.isdir(full):
                continue
            for name in os.listdir(full):
                path = os.path.join(folder, name)
                if path not in tracked and path != ".git":
                    added_paths.append(path)
        return added_paths

    def _mask_secrets(self, written_file: _Written) -> bool:
        """Write over the secrets in a file. Return whether it held any."""
        if not self._plan["secrets"]:
            return False
        masked = False
        full = f"{self._areas[written_file.area]}/{written_file.path}"
        mode = os.stat(full).st_mode
        os.chmod(full, mode | 0o600)
        with open(full, "r+b") as file, mmap.mmap(file.fileno(), 0) as content:
            for text in self._plan["secrets"]:
                secret = os.fsencode(text)
                start = content.find(secret, 0)
                while start >= 0:
                    content[start : start + len(secret)] = b"*" * len(secret)
                    masked = True
                    start = content.find(secret, 0)
        os.chmod(full, mode)
        return masked

    def _find_copies(
        self, sources: Collection[str], written_files: Sequence[_Written]
    ) -> dict[str, list[tuple[str, str]]]:
        """Find where the setup put files of the same name and content as those that it read."""
        by_name_and_size: dict[tuple[str, int], list[str]] = {}
        for source in sources:
            status = lstat_within(self._folders.work, source)
            if status:
                key = (os.path.basename(source), status.st_size)
                by_name_and_size.setdefault(key, []).append(source)
        copies: dict[str, list[tuple[str, str]]] = {}
        for area, path, status in written_files:
            if area == "work" and path in self._plan["tracked"]:
                continue
            for source in by_name_and_size.get((os.path.basename(path), status.st_size), ()):
                if read(self._areas[area], path) == self._checkout.read(source):
                    copies.setdefault(source, []).append((area, path))
        return copies


class _JobInCopy(_WorkspaceJob):
    """Lays a job's files over a copy of a build, runs it, and finds what it read and changed."""

    def run(self) -> Json:
        plan = self._plan
        checkout = self._checkout
        if plan["tag"] is not None:
            checkout.write(plan["tracked"])
            checkout.commit(plan["tracked"], plan["tag"])
        changes = Changes(checkout, plan["paths"], plan["made"]) if plan["changes"] else None
        checkout.write(plan["files"])
        reports_before = checkout.marks_matching(self._job["collect"])
        old_copies = self._expose_old_copies()
        tested = {path: f"{self._folders.work}/{path}" for path in plan["tested"]}
        watched = {path: f"{self._folders.work}/{path}" for path in plan["watched"]}
        full_paths = [*old_copies, *tested.values(), *watched.values()]

        answer, opened = self._execute_watching({os.path.dirname(path) for path in full_paths})

        answer["files"] = self._collect(reports_before)
        answer["unread"] = []
        answer["stale"] = {}
        if opened is not None:
            answer["unread"] = [path for path, full in tested.items() if full not in opened]
            if watched:
                answer["opened"] = [path for path, full in watched.items() if full in opened]
            for full, (source, content) in old_copies.items():
                folder, name = os.path.split(full)
                if full in opened and read(folder, name) == content:
                    answer["stale"][source] = full
        if changes:
            answer |= changes.report()
        return answer

    def _collect(self, before: Marks) -> dict[str, str]:
        """Return the files to collect that the job itself wrote, or none if they are too large."""
        fresh = self._checkout.marks_matching(self._job["collect"]).items() - before.items()
        collected = {}
        for path, _ in sorted(fresh)[:MOST_CHANGED_FILES]:
            content = self._checkout.read(path)
            if content is not None:
                collected[path] = content
        if sum(len(content) for content in collected.values()) > MAX_FILE_BYTES:
            return {}
        return {path: encode(content) for path, content in collected.items()}

    def _expose_old_copies(self) -> dict[str, tuple[str, bytes]]:
        """Return the source and content of each copy that the setup made of an edited file.

        Their bytecode is removed, since Python would not open a file that has some.
        """
        old_copies = {}
        for source, copies in self._plan["copies"].items():
            for area, path in copies:
                content = read(self._areas[area], path)
                if content is not None:
                    full = f"{self._areas[area]}/{path}"
                    old_copies[full] = (source, content)
                    _remove_bytecode(full)
        return old_copies


def _remove_bytecode(path: str) -> None:
    folder, name = os.path.split(glob.escape(path))
    for bytecode in glob.glob(f"{folder}/__pycache__/{name[:-3]}.*.pyc"):
        with contextlib.suppress(OSError):
            os.unlink(bytecode)


def _has_read_tags(git: str, opened: Collection[str]) -> bool:
    """A walk through all folders lists the tags too, but it opens no file, as git does."""
    tags = f"{git}/refs/tags"
    if f"{git}/HEAD" in opened and tags in opened:
        return True
    return any(path.startswith(f"{tags}/") and os.path.isfile(path) for path in opened)


def _is_a_product(path: str) -> bool:
    """Tell a built file from dependencies, and from the cache of a tool that knows to rebuild."""
    name = os.path.basename(path)
    if name.startswith(".") or name.endswith(("node_modules", "__pycache__", ".egg-info")):
        return False
    return not any(os.path.exists(f"{path}/{mark}") for mark in ("CACHEDIR.TAG", "pyvenv.cfg"))
