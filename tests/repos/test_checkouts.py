import itertools
import shutil

import pytest

from pytest_ifevalcode.core.errors import Fault, InputError
from pytest_ifevalcode.core.objects import Objects
from pytest_ifevalcode.repos import checkouts
from pytest_ifevalcode.repos.checkouts import take, take_plain
from tests.repository import commit, git, lay


def state_of(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_only_tracked_files_are_taken_and_nothing_is_written(tmp_path):
    first = commit(tmp_path, {"a": "1", "sub/b": "2", "deleted": ""})
    git(tmp_path, "tag", "v3")
    lay(tmp_path, {"a": "edited", ".env": "KEY=1", "sub/untracked": ""})
    (tmp_path / "deleted").unlink()
    before = state_of(tmp_path)
    now, then = take(tmp_path), take(tmp_path, first)
    assert (now.paths, now.read("a"), now.tag) == (["a", "sub/b"], b"edited", "v3")
    assert (then.paths, then.read("a")) == (["a", "deleted", "sub/b"], b"1")
    assert take(tmp_path / "sub", first).paths == ["b"]
    assert take_plain(tmp_path / "sub").paths == ["b", "untracked"]
    assert state_of(tmp_path) == before


def test_commits_that_share_files_each_have_their_own(tmp_path, empty_cache):
    folder = tmp_path / "repository"
    first = commit(folder, {"a/same": "1", "b/same": "1", "b/c/own": "old", "empty": ""})
    second = commit(folder, {"b/c/own": "new", "d/same": "1"})
    old, new = take(folder, first), take(folder, second)
    assert new == take(folder)
    assert new.paths == ["a/same", "b/c/own", "b/same", "d/same", "empty"]
    assert (old.read("b/c/own"), new.read("b/c/own"), new.read("empty")) == (b"old", b"new", b"")


def test_what_was_seen_in_other_commits_changes_no_snapshot(tmp_path, empty_cache):
    folder = tmp_path / "repository"
    commits = [commit(folder, {"a": "1", "b/c": "2", "b/d": "3"}), commit(folder, {"b/c": "1"})]
    (folder / "a").chmod(0o755)
    (folder / "b/d").rename(folder / "d")
    commits.append(commit(folder, {}))
    seen = {}
    taken = [take(folder, each, last_takes=seen) for each in commits * 2]
    assert taken == [take(folder, each) for each in commits * 2] and len(set(taken)) == 3


def test_a_commit_taken_by_its_differences_is_the_same_in_any_folder(tmp_path, empty_cache):
    folder = tmp_path / "repository"
    commits = [commit(folder, {"in/a": "1", "in/a.b": "2", "in/c/d": "3", "inner/e": "4"})]
    (folder / "in/a").unlink()
    shutil.rmtree(folder / "in/c")
    commits.append(commit(folder, {"in/a/now a folder": "1", "in/c": "now a file", "out": "5"}))
    (folder / "in/link").symlink_to("c")
    commits.append(commit(folder, {"inner/e": "6"}))
    for place in (folder, folder / "in"):
        seen = {}
        for first, second in itertools.permutations(commits, 2):
            take(place, first, last_takes=seen)
            snapshot = take(place, second, last_takes=seen)
            assert snapshot == take(place, second)
            assert snapshot.paths == sorted(snapshot.paths)


def test_a_later_commit_is_held_to_the_same_limits(tmp_path, empty_cache, monkeypatch):
    folder = tmp_path / "repository"
    small = commit(folder, {"a": "1"})
    many = commit(folder, {"b": "2", "c": "3"})
    (folder / "link").symlink_to("../outside")
    leaving = commit(folder, {})
    seen = {}
    take(folder, small, last_takes=seen)
    with pytest.raises(InputError, match="link leads outside"):
        take(folder, leaving, last_takes=seen)
    for limit, value in (("MOST_FILES", 2), ("MOST_BYTES", 2), ("MOST_BYTES_IN_A_FILE", 0)):
        with monkeypatch.context() as patch:
            patch.setattr(checkouts, limit, value)
            with pytest.raises(InputError, match="which is the limit"):
                take(folder, many, last_takes=seen)


def test_a_partial_clone_is_refused_and_nothing_is_fetched(tmp_path, empty_cache):
    first = commit(whole := tmp_path / "whole", {"a": "old"})
    commit(whole, {"a": "new"})
    git(whole, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", whole.as_uri(), "partial")
    before = state_of(partial := tmp_path / "partial")
    with pytest.raises(InputError, match=r"lacks a of|could not fetch"):
        take(partial, first)
    assert take(partial, "HEAD").read("a") == b"new"
    assert state_of(partial) == before


def test_a_plain_folder_is_the_same_after_its_tests_have_run(tmp_path):
    clean = take(lay(tmp_path, {"a.py": ""}))
    left = [".env.local", ".pytest_cache/v", "x/node_modules/y", "target/CACHEDIR.TAG"]
    assert take(lay(tmp_path, dict.fromkeys([*left, "env/pyvenv.cfg"], ""))) == clean


@pytest.mark.parametrize("target", ["/etc/passwd", "../../beside", "up/.."])
def test_a_link_that_leads_outside_is_refused(tmp_path, target):
    lay(tmp_path, {"sub/a": ""})
    (tmp_path / "sub/up").symlink_to("..")
    (tmp_path / "sub/link").symlink_to(target)
    for version in (commit(tmp_path, {}), None):
        with pytest.raises(InputError, match="sub/link leads outside"):
            take(tmp_path, version)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MOST_FILES", "more than 2 files"),
        ("MOST_BYTES", "in all"),
        ("MOST_BYTES_IN_A_FILE", "a is larger"),
    ],
)
def test_a_repository_past_a_limit_is_refused(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(checkouts, limit, 2)
    with pytest.raises(InputError, match=cause):
        take(lay(tmp_path, dict.fromkeys("abc", "123")))


def test_a_worker_can_ask_only_for_objects():
    with pytest.raises(Fault, match="a worker asked for"):
        Objects().batch(["../absent"])
