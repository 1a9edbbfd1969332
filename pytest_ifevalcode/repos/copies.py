"""Writes out a commit's files, so that they can be read as data. Nothing in them is run."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..core.copies import CommitCopy
from ..core.errors import InputError
from .checkouts import git


@contextlib.contextmanager
def copy_of(folder: Path, ref: str) -> Iterator[CommitCopy]:
    """Copy `ref` of the repository that `folder` is in. Raises `InputError`."""
    repository = Path(_rev_parse(folder, "--show-toplevel")).resolve()
    commit = _commit_of(repository, ref)
    with tempfile.TemporaryDirectory(prefix="ifevalcode-") as scratch:
        copy = CommitCopy(repository, commit, Path(scratch).resolve())
        _check_out(copy)
        yield copy


def is_checked_out(copy: CommitCopy) -> bool:
    """Tell whether the work tree is at the commit that was copied, whatever it has edited."""
    try:
        return _rev_parse(copy.repository, "--verify", "HEAD") == copy.commit
    except InputError:  # a branch that has no commit yet
        return False


def _rev_parse(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(folder, "rev-parse", *arguments)).removesuffix("\n")


def _commit_of(repository: Path, ref: str) -> str:
    # A CI job's clone has other branches only under the name of their remote.
    for name in (ref, f"origin/{ref}"):
        with contextlib.suppress(InputError):
            return _rev_parse(repository, "--verify", "--end-of-options", f"{name}^{{commit}}")
    if _rev_parse(repository, "--is-shallow-repository") == "true":
        raise InputError(
            f"this is a shallow clone, and it lacks {ref}. Fetch the whole history: give "
            "actions/checkout 'fetch-depth: 0', or run\n"
            "  git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
        )
    raise InputError(f"{repository} has no branch, tag or commit {ref}, and no origin/{ref}")


def _check_out(copy: CommitCopy) -> None:
    """Check the commit out, with the repository's objects but none of its settings or hooks."""
    folder = copy.path_in_copy(copy.repository)
    folder.mkdir(parents=True, exist_ok=True)
    object_format = _rev_parse(copy.repository, "--show-object-format")
    git(folder, "init", "--template=", f"--object-format={object_format}")
    objects = copy.repository / _rev_parse(copy.repository, "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_bytes(bytes(objects))
    (folder / ".git/info").mkdir()
    (folder / ".git/info/attributes").write_text("* -filter\n")  # a filter is a program
    try:
        git(folder, "read-tree", "--reset", "-u", copy.commit)
    except InputError as error:
        cause = str(error).removeprefix(f"{folder}: ").splitlines()[0]
        raise InputError(f"its files cannot be read; is this a partial clone? {cause}") from None
