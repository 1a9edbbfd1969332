"""A snapshot that is edited folder by folder, against a plain dictionary of its files."""

import itertools
import random

import pytest

from pytest_ifevalcode.core.snapshots import Snapshot, _children, differences


def overlap(one, other):
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


@pytest.mark.parametrize("seed", range(10))
def test_edits_give_the_snapshot_of_the_files_that_are_left(seed):
    draw, snapshot, files = random.Random(seed), Snapshot(), {}
    for _ in range(30):
        changes = {}
        for _ in range(draw.randint(0, 4)):
            path = "/".join(draw.choices("abc", k=draw.randint(1, 3)))
            if not any(overlap(path, other) for other in changes):
                changes[path] = draw.choice([None, b"", b"1", b"2"])
        for path, content in changes.items():
            files.pop(path, None)
            if content is not None:  # a file takes a folder's place, and a folder a file's
                files = {other: each for other, each in files.items() if not overlap(path, other)}
                files[path] = content
        snapshot = snapshot.with_files(changes)
        assert {path: snapshot.read(path) for path in snapshot.paths} == files
        assert snapshot == Snapshot().with_files(files)
    assert snapshot.with_files(dict.fromkeys(files)) == Snapshot()


def test_differences_are_those_of_the_two_lists_of_files():
    draw = random.Random(0)
    snapshots = [Snapshot()]
    for _ in range(20):
        path = "/".join(draw.choices(["a", "a.b", "c"], k=draw.randint(1, 3)))
        snapshots.append(snapshots[-1].with_files({path: draw.choice([b"1", b"2", None])}))
    for before, after in itertools.product(snapshots, repeat=2):
        unshared = before.entries.items() ^ after.entries.items()
        assert differences(before, after) == sorted({path for path, _ in unshared})


def test_a_snapshot_is_listed_though_the_one_before_has_left_the_cache(tmp_path, monkeypatch):
    for name in ("first", "second"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))
        _children.cache_clear()
        assert Snapshot().with_files({f"listed/{name}": b""}).paths == [f"listed/{name}"]
