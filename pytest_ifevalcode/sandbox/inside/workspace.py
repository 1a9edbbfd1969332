"""Runs a setup, which makes a build, and runs jobs in copies of one."""

from __future__ import annotations

import base64
import contextlib
import glob
import mmap
import os
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from .checkout import Changes, Checkout
from .child import Trouble
from .copies import Copies, Folders
from .files import MAX_FILE_BYTES, encode, parents, read, status, walk
from .limits import MOST_CHANGED_FILES
from .reads import Reads

Json = dict[str, Any]
Execute = Callable[[Json, str, Callable[[], str | None]], Json]
"""Runs a job in a folder. It often asks the last argument for a limit that is exceeded."""

_MOST_WRITTEN_BYTES = 10 * 2**30
# So that whatever is built from a file is newer, even by a clock of whole seconds.
_AGE_OF_SOURCES = 60
_USERS_PROGRAMS = (".local/bin", ".cargo/bin", "go/bin")
# These would look for a newer version of themselves, and end their output with that.
_NO_NEWS = {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
_CERTIFICATES = "@{certificates}"


def run(job: Json, copies: Copies, execute: Execute) -> Json:
    plan = job["workspace"]
    try:
        if plan["building"]:
            with copies.building(plan["build"], plan["tools"], setup=plan["setup"]) as folders:
                return _Work(job, folders, copies, execute).build()
        with copies.copy_of(plan["build"], plan["tools"], plan["folder"]) as folders:
            return _Work(job, folders, copies, execute).run()
    except OSError as error:
        raise Trouble(f"cannot make the workspace: {error}") from None


class _Work:
    def __init__(self, job: Json, folders: Folders, copies: Copies, execute: Execute) -> None:
        self._plan: Json = job["workspace"]
        self._folders = folders = Folders(*map(os.path.realpath, folders))
        self._execute = execute
        self._checkout = Checkout(folders.work, copies.give, self._shell)
        environment = {"HOME": folders.home, "TMPDIR": folders.temporary, **_NO_NEWS} | {
            name: value.replace(self._plan["tools"], folders.tools)
            for name, value in job["environment"].items()
        }
        programs = [f"{folders.home}/{each}" for each in _USERS_PROGRAMS]
        environment["PATH"] = ":".join([environment["PATH"], *programs])
        activated = [folders.tools if at == self._plan["tools"] else at for at in job["activated"]]
        self._job: Json = job | {"environment": environment, "activated": activated}

    def build(self) -> Json:
        plan, top = self._plan, self._folders.work
        self._checkout.write(plan["tracked"], age=_AGE_OF_SOURCES)
        self._checkout.commit(plan["tracked"], plan["tag"])
        if os.path.isdir(seed := f"{self._folders.tools}/home"):
            self._shell('cp -rsT --no-preserve=mode "$@"', [seed, self._folders.home], b"")
        with open(bundle := f"{self._folders.temporary}/certificates.pem", "w") as file:
            file.write(plan["certificates"])
        started = os.stat(bundle).st_ctime_ns
        environment = self._job["environment"]
        environment |= {name: bundle for name, to in environment.items() if to == _CERTIFICATES}
        folders = {"", *(parent for path in plan["tracked"] for parent in parents(path))}
        watched = {path: f"{top}/{path}".rstrip("/") for path in (*folders, *plan["tracked"])}
        tags = f"{top}/.git/refs/tags"
        answer, opened = self._watch([tags, *(watched[each] for each in folders)])
        self._checkout.note_objects()
        if not plan["setup"]:
            return answer
        used = {path for path, full in watched.items() if opened is None or full in opened}
        written = list(self._written_since(started)) if plan["secrets"] or used else []
        made = [
            path
            for folder in folders
            if status(top, folder) and os.path.isdir(watched[folder])
            for name in os.listdir(watched[folder])
            if (path := os.path.join(folder, name)) not in watched and path != ".git"
        ]
        return answer | {
            "masked": [path for place, path, _ in written if self._mask(place, path)],
            "read": sorted(used - folders),
            "listed": sorted(used & folders),
            "read_tag": opened is None or tags in opened,
            "made": made,
            "products": [path for path in made if _is_a_product(f"{top}/{path}")],
            "copies": self._copies(used - folders, written),
        }

    def run(self) -> Json:
        plan, checkout, top = self._plan, self._checkout, self._folders.work
        if plan["tag"] is not None:
            checkout.write(plan["tracked"])
            checkout.commit(plan["tracked"], plan["tag"])
        changes = Changes(checkout, plan["paths"], plan["made"]) if plan["changes"] else None
        checkout.write(plan["files"])
        reports = checkout.matching(self._job["collect"])
        copies = self._touched(plan["copies"])
        tested = {path: f"{top}/{path}" for path in plan["tested"]}
        watched = {path: f"{top}/{path}" for path in plan["watched"]}
        full_paths = [*copies, *tested.values(), *watched.values()]
        answer, opened = self._watch({os.path.dirname(path) for path in full_paths})
        if watched and opened is not None:
            answer["opened"] = [path for path in watched if watched[path] in opened]
        fresh = checkout.matching(self._job["collect"]).items() - reports.items()
        collected = {path: checkout.read(path) for path, _ in sorted(fresh)[:MOST_CHANGED_FILES]}
        if sum(len(each or b"") for each in collected.values()) > MAX_FILE_BYTES:
            collected = {}
        unread = [path for path, at in tested.items() if opened is not None and at not in opened]
        return answer | {
            "files": {path: encode(data) for path, data in collected.items() if data is not None},
            "unread": unread,
            "stale": {
                source: full
                for full, (source, content) in copies.items()
                if full in (opened or ()) and read(*os.path.split(full)) == content
            },
            **(changes.report() if changes else {}),
        }

    def _watch(self, folders: Collection[str]) -> tuple[Json, set[str] | None]:
        """Run the job. Also gives what it opened in these folders, if that is known."""
        started, reads = time.time_ns(), Reads(folders)
        most_free = self._free()

        def look() -> str | None:
            nonlocal most_free
            reads.gather()
            most_free = max(most_free, free := self._free())
            if most_free - free < _MOST_WRITTEN_BYTES // 10:
                return None
            most_free = free  # others write to this disk too, so it is only a cause to count
            places = ("work", "home", "tools", "temporary")
            size = sum(each.st_blocks * 512 for _, _, each in self._written_since(started, places))
            return "disk" if size > _MOST_WRITTEN_BYTES else None

        try:
            answer = self._execute(self._job, self._folders.work, look)
        finally:
            opened = reads.close()
        return answer, opened

    def _free(self) -> int:
        disk = os.statvfs(self._folders.temporary)
        return disk.f_bavail * disk.f_frsize

    def _written_since(
        self, moment: int, places: Sequence[str] = ("work", "home", "tools")
    ) -> Iterator[tuple[str, str, os.stat_result]]:
        for place in places:
            for path, found in walk(getattr(self._folders, place)):
                if found.st_ctime_ns >= moment and stat.S_ISREG(found.st_mode) and found.st_size:
                    yield place, path, found

    def _mask(self, place: str, path: str) -> bool:
        """Write over the secrets in a file. True if it held any."""
        masked = False
        if self._plan["secrets"]:
            mode = os.stat(full := f"{getattr(self._folders, place)}/{path}").st_mode
            os.chmod(full, mode | 0o600)
            with open(full, "r+b") as file, mmap.mmap(file.fileno(), 0) as content:
                for secret in map(os.fsencode, self._plan["secrets"]):
                    while (start := content.find(secret, 0)) >= 0:
                        content[start : start + len(secret)] = b"*" * len(secret)
                        masked = True
            os.chmod(full, mode)
        return masked

    def _copies(
        self, sources: Collection[str], written: Sequence[tuple[str, str, os.stat_result]]
    ) -> dict[str, list[tuple[str, str]]]:
        """Where the setup put files of the same name and content as those that it read."""
        alike: dict[tuple[str, int], list[str]] = {}
        for source in sources:
            if found := status(self._folders.work, source):
                alike.setdefault((os.path.basename(source), found.st_size), []).append(source)
        copies: dict[str, list[tuple[str, str]]] = {}
        for place, path, found in written:
            for source in alike.get((os.path.basename(path), found.st_size), ()):
                same = read(getattr(self._folders, place), path) == self._checkout.read(source)
                if same and not (place == "work" and path in self._plan["tracked"]):
                    copies.setdefault(source, []).append((place, path))
        return copies

    def _touched(
        self, copies: Mapping[str, Sequence[Sequence[str]]]
    ) -> dict[str, tuple[str, bytes]]:
        """Each copy's source and content. Python would not open one that has its bytecode."""
        found = {}
        for source, each in copies.items():
            for place, path in each:
                if (content := read(top := getattr(self._folders, place), path)) is not None:
                    found[f"{top}/{path}"] = source, content
                    folder, name = os.path.split(glob.escape(f"{top}/{path}"))
                    for bytecode in glob.glob(f"{folder}/__pycache__/{name[:-3]}.*.pyc"):
                        with contextlib.suppress(OSError):
                            os.unlink(bytecode)
        return found

    def _shell(self, script: str, arguments: Sequence[str], stdin: bytes) -> bytes:
        base, temporary = os.environ["PATH"], self._folders.temporary
        step = {
            "command": ["bash", "-ec", script, "git", *arguments],
            "environment": {"PATH": base, "GIT": self._plan["git"], "TMPDIR": temporary},
            "stdin": encode(stdin),
            "kept_output": MAX_FILE_BYTES,
            "activated": [],
            "service": False,
            "record": False,
            "seconds": 300,
            "wall_seconds": 3000,
            "memory": 2**32,
        }
        answer = self._execute(self._job | step, self._folders.work, lambda: None)
        stdout, stderr, _ = map(base64.b64decode, answer["streams"])
        if answer["exit_code"]:
            raise Trouble(f"git failed in the workspace: {stderr[-600:].decode(errors='replace')}")
        return stdout


def _is_a_product(path: str) -> bool:
    """As against dependencies, or the cache of a tool that knows when to build again."""
    name = os.path.basename(path)
    if name.startswith(".") or name.endswith(("node_modules", "__pycache__", ".egg-info")):
        return False
    return not any(os.path.exists(f"{path}/{mark}") for mark in ("CACHEDIR.TAG", "pyvenv.cfg"))
