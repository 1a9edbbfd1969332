"""Git itself must turn the old files into the new ones with each of our patches."""

import os
import random
import subprocess

import pytest

from pytest_ifevalcode.core.contents import Executable, Link, NotExecutable
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.export.patches import as_patch
from pytest_ifevalcode.repos.testing import changes_between
from pytest_ifevalcode.sandbox.inside.files import Writer, read_entry, walk
from pytest_ifevalcode.sandbox.messages import tracked_files

LONG = b"".join(b"line %d\n" % number for number in range(6000))
EDITS = {
    "new": (None, b"one\n"),
    "new and empty": (None, b""),
    "new script": (None, b"#!/bin/sh\n"),
    "new script that is not executable": (None, NotExecutable(b"#!/bin/sh\n")),
    "deleted": (b"one\n", None),
    "deleted and empty": (b"", None),
    "deleted program": (Executable(b"one\n"), None),
    "emptied": (b"one\n", b""),
    "no final newline": (b"one\ntwo\n", b"one\ntwo"),
    "crlf": (b"one\r\ntwo\r\n", b"one\r\nthree\r\n"),
    "to crlf": (b"one\n", b"one\r\n"),
    "latin-1": (b"caf\xe9\none\n", b"caf\xe9\ntwo\n"),
    "new binary": (None, random.Random(0).randbytes(500) + b"\0"),
    "binary": (b"\0\1", b"\0\2"),
    "binary and mode": (b"\0\1", Executable(b"\0\2")),
    "deleted binary": (b"\0\1", None),
    "mode alone": (b"one\n", Executable(b"one\n")),
    "mode taken away": (Executable(b"one\n"), NotExecutable(b"two\n")),
    "new link": (None, Link(b"new")),
    "link": (Link(b"new"), Link(b"crlf")),
    "binary to link": (b"\0", Link(b"new")),
    "link to file": (Link(b"new"), b"one\n"),
    "like a diff": (b"-- /dev/null\n", b"++ /dev/null\ndiff --git a/x b/x\nBinary files differ\n"),
    "far apart": (LONG * 2, b"first\n" + LONG + b"middle\n" + LONG),
    "huge": (None, b"x" * 1_100_000),
    'odd "name"\t\\ é': (b"one\n", b"two\n"),
    os.fsdecode(b"caf\xe9"): (b"one\n", b"two\n"),
    "was a file": (b"one\n", None),
    "was a file/inner": (None, b"one\n"),
    "was a folder/inner": (b"one\n", None),
    "was a folder": (None, b"one\n"),
}


def applied(patch, before, folder):
    """The snapshot's files after `git apply`, each with its kind."""
    Writer(str(folder)).write(tracked_files(Snapshot(), before))
    done = subprocess.run(["git", "apply"], cwd=folder, input=patch.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
    return {path: read_entry(str(folder), path) for path, _ in walk(str(folder))}


def entries_of(snapshot):
    return {path: (snapshot.kind(path), bytes(snapshot.content(path))) for path in snapshot.paths}


def random_edits():
    """Files with few different lines, where a change can be placed in several ways."""
    draw = random.Random(1)
    edits = {}
    for number in range(400):
        lines = draw.choices([b"a\n", b"b\n", b"\n"], k=30)
        before = b"".join(lines)
        for _ in range(2):
            start = draw.randrange(30)
            lines[start : start + draw.randrange(3)] = draw.choices(lines, k=draw.randrange(4))
        edits[f"file{number}"] = (before, b"".join(lines))
    return edits


@pytest.mark.parametrize("edits", [EDITS, random_edits()], ids=["each kind", "random"])
def test_git_applies_the_patch(edits, tmp_path):
    before = Snapshot().with_files({path: old for path, (old, _) in edits.items()})
    after = before.with_files({path: new for path, (_, new) in edits.items()})
    patch = as_patch(changes_between(before, after))
    assert applied(patch, before, tmp_path) == entries_of(after)
