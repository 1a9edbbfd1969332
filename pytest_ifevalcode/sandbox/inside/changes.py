"""Notices changes to a workspace's files while a job runs, for the recorder."""

import contextlib
import errno
import hashlib
import os
import stat
import time
from collections.abc import Collection

from .files import TOOLS_FOLDERS, folders_of
from .isolation import call
from .reads import OVERFLOW, parse_events

# The flags of inotify.
_MODIFIED = 0x2
_ATTRIBUTES = 0x4
_CLOSED = 0x8
_MOVED_OUT = 0x40
_MOVED_IN = 0x80
_CREATED = 0x100
_DELETED = 0x200
_DO_NOT_FOLLOW = 0x2000000
_IS_FOLDER = 0x40000000
_EVENTS = _MODIFIED | _ATTRIBUTES | _CLOSED | _MOVED_OUT | _MOVED_IN | _CREATED | _DELETED
_LARGEST_HASHED = 4 * 2**20


class FileWatcher:
    """Watches the folders under `top`, new ones included, but not those that a setup made."""

    def __init__(self, top: str, tracked: Collection[str], setup_paths: Collection[str]) -> None:
        self._top = top
        self._setup_paths = set(setup_paths)
        self._with_sources = folders_of(tracked)
        self._started = time.time_ns()
        self._folders: dict[int, str] = {}
        self._files: set[str] = set()
        self.descriptor = call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
        try:
            self._files.update(self._watch(""))
        except OSError:
            os.close(self.descriptor)
            raise

    def gather(self) -> set[str]:
        """Give the files that were touched since the last call."""
        touched: set[str] = set()
        with contextlib.suppress(BlockingIOError):
            # The kernel's queue fits in one read, and a busy job cannot keep us here.
            for watch, kind, name in parse_events(os.read(self.descriptor, 2**20)):
                touched.update(self._touched_by(watch, kind, name))
        self._files |= touched
        return touched

    def state_of(self, path: str) -> str:
        """Give the file's kind and the start of git's name for its content, or "" if it is gone."""
        full_path = f"{self._top}/{path}"
        try:
            status = os.lstat(full_path)
            if stat.S_ISLNK(status.st_mode):
                return _state("link", os.readlink(os.fsencode(full_path)))
            if not stat.S_ISREG(status.st_mode):
                return ""
            if status.st_size > _LARGEST_HASHED:
                return f"large {status.st_size} {status.st_mtime_ns}"
            # The job is running, and may have put a pipe or a link there by now.
            descriptor = os.open(full_path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            with open(descriptor, "rb") as file:
                content = file.read(_LARGEST_HASHED) or b""
        except OSError:
            return ""
        return _state("executable" if status.st_mode & 0o100 else "file", content)

    def _touched_by(self, watch: int, kind: int, name: str) -> list[str]:
        if kind & OVERFLOW:
            self._files.update(self._watch(""))
            return [path for path in self._files if self._differs_from_the_start(path)]
        if not name or watch not in self._folders:
            return []
        path = self._folders[watch] + name
        if not kind & _IS_FOLDER:
            return [path]
        if kind & (_CREATED | _MOVED_IN) and self._enter(path):
            return self._watch(f"{path}/")
        if kind & _MOVED_OUT:
            return [file for file in self._files if file.startswith(f"{path}/")]
        return []

    def _enter(self, folder: str) -> bool:
        if folder in self._with_sources:
            return True
        return folder not in self._setup_paths and os.path.basename(folder) not in TOOLS_FOLDERS

    def _differs_from_the_start(self, path: str) -> bool:
        try:
            return os.lstat(f"{self._top}/{path}").st_ctime_ns >= self._started
        except OSError:
            return True

    def _watch(self, prefix: str) -> list[str]:
        """Watch a folder and those in it, and give the files that they already hold."""
        files = []
        pending = [prefix]
        while pending:
            prefix = pending.pop()
            folder = os.fsencode(f"{self._top}/{prefix}".rstrip("/"))
            try:
                watch = call("inotify_add_watch", self.descriptor, folder, _EVENTS | _DO_NOT_FOLLOW)
                entries = list(os.scandir(os.fsdecode(folder)))
            except OSError as error:
                if error.errno == errno.ENOSPC:
                    raise OSError("the sysctl fs.inotify.max_user_watches is too low") from None
                continue  # it has gone again
            self._folders[watch] = prefix
            for entry in entries:
                path = prefix + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    files.append(path)
                elif self._enter(path):
                    pending.append(f"{path}/")
        return files


def _state(kind: str, content: bytes) -> str:
    name = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    return f"{kind} {name[:12]}"
