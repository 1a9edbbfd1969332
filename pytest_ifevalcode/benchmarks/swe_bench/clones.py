"""Finds the clone of each instance's repository, and makes one that is missing."""

import datetime
import os
import subprocess
import tempfile
from pathlib import Path

from ...core.errors import InputError
from ...core.snapshots import Snapshot
from ...core.text import clip
from ...data.sources import data_home
from ...repos.checkouts import LastTakes, git, take


class Clones:
    """A folder that holds clones as OWNER/NAME. Its methods raise `InputError`."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = (folder or data_home() / "clones").absolute()
        self._failures: dict[str, str] = {}
        self._snapshots: dict[tuple[str, str], Snapshot] = {}
        self._last_takes: LastTakes = {}

    def path_of(self, repo: str) -> Path:
        path = self._folder / repo
        if not path.exists() and repo not in self._failures:
            self._failures[repo] = _clone(repo, path)
        if not path.exists():
            raise InputError(
                f"{repo} cannot be cloned to {path}: {self._failures[repo]}\n"
                "Put a clone there, or name a folder of clones with --ifevalcode-clones."
            )
        return path

    def snapshot(self, repo: str, commit: str) -> Snapshot:
        if (repo, commit) not in self._snapshots:
            self._snapshots[repo, commit] = take(
                self.path_of(repo), commit, last_takes=self._last_takes
            )
        return self._snapshots[repo, commit]

    def date_of(self, repo: str, commit: str) -> datetime.date:
        day = git(self.path_of(repo), "log", "-1", "--format=%cs", "--end-of-options", commit, "--")
        return datetime.date.fromisoformat(day.decode().strip())


def _clone(repo: str, path: Path) -> str:
    """Return what went wrong, if anything. An interrupted clone is never taken for a whole one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            draft = Path(scratch, path.name)
            # With no files checked out, pytest finds none of the repository's tests to collect.
            process = subprocess.run(
                ["git", "clone", "--quiet", "--no-checkout", f"https://github.com/{repo}", draft],
                env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                capture_output=True,
            )
            if process.returncode == 0:
                draft.rename(path)
    except OSError as error:
        return str(error)
    return clip(process.stderr.decode(errors="replace"), lines=2)
