"""When a setup runs, what it is given, and what it may leave."""

import contextlib
import json
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.sandbox.inside.downloads import copy_downloads
from pytest_ifevalcode.sandbox.requirements import requirements_hash
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.sandbox.tools import tools_toolchain
from tests.repository import PYTHON_TOOLS, lay
from tests.sandbox.support import bash, printed

DRAW = "echo $SRANDOM > ~/drawn"
FILES = {
    "package.json": b"{}",
    "README.md": b"old",
    "schema/a.proto": b"a",
    "src/main.c": b"main",
}


def workspace(setup, changes=(), tag="", tools=(), files=FILES):
    snapshot = Snapshot(tag=tag).with_files(files | dict(changes))
    return Workspace(snapshot, Environment(tuple(tools), setup))


@pytest.fixture(scope="module")
def store(new_environments):
    with new_environments() as folder:
        yield folder


@pytest.fixture(scope="module")
def sandbox(store):
    with Runner(Settings.of(sandbox="bubblewrap").sandbox) as runner:
        yield runner


@pytest.mark.parametrize(
    ("changes", "shared"),
    [
        ({"src/main.c": b"edited", "src/new.c": b"", "README.md": b"new"}, True),
        ({"package.json": b'{"dependencies": {"a": "1"}}'}, False),
        ({"package.json": b'{"description": "new", "prettier": {}}'}, True),
        ({"package.json": b'{"version": "2"}'}, False),  # as this setup builds something
        ({"schema/a.proto": b"edited"}, False),
        ({"schema/a.proto": None, "schema/kept": b""}, False),
        ({"schema/b.proto": b"b"}, False),
        ({"optional.cfg": b""}, False),
    ],
)
def test_commits_share_a_setup_unless_it_depends_on_what_differs(sandbox, changes, shared):
    setup = f"{DRAW}; cat README.md schema/*.proto > all || true; [ ! -e optional.cfg ] || true"
    first, second = (
        printed(bash(sandbox, "cat ~/drawn", workspace=each))
        for each in (workspace(setup, tag="v1"), workspace(setup, changes, tag="v2"))
    )
    assert (first == second) == shared


def test_a_new_version_or_a_manifest_that_the_setup_does_not_open_needs_no_new_setup(sandbox):
    setup = f"{DRAW}; cat package.json"
    first = {"docs/requirements.txt": b"a"}
    second = {"docs/requirements.txt": b"b", "package.json": b'{"version": "2"}'}
    drawn = set()
    for changes in (first, second):
        drawn.add(printed(bash(sandbox, "cat ~/drawn", workspace=workspace(setup, changes))))
    assert len(drawn) == 1


@pytest.mark.parametrize(
    ("install", "shared"),
    [
        ("npm ci --ignore-scripts", True),
        ("npm ci", False),
        ("yarn --ignore-scripts; yarn fetch", False),
    ],
)
def test_a_changed_script_needs_a_new_setup_only_if_the_setup_may_run_it(install, shared):
    hashes = set()
    for script in (b'{"scripts": {"fetch": "a"}}', b'{"scripts": {"fetch": "b"}}'):
        snapshot = Snapshot().with_files({"package.json": script})
        hashes.add(requirements_hash(snapshot, "package.json", install, is_built=False))
    assert (len(hashes) == 1) == shared


@pytest.mark.parametrize(
    ("install", "shared"),
    [
        ("cat p/package.json # --frozen-lockfile", True),
        ("cat p/package.json", False),
        ("cp -r p ~/copy # --frozen-lockfile", False),
    ],
)
def test_a_members_release_needs_no_new_setup_if_a_lock_file_links_it(sandbox, install, shared):
    drawn = set()
    for manifest in (b'{"version": "1"}', b'{"version": "2"}'):
        release = workspace(f"{DRAW}; {install}", {"p/package.json": manifest, "p/a.js": b""})
        drawn.add(printed(bash(sandbox, "cat ~/drawn", workspace=release)))
    assert (len(drawn) == 1) == shared


@pytest.mark.parametrize(
    ("versions", "shared"), [("^1", False), ("workspace:^", True), ("*", True)]
)
def test_yarn_needs_a_new_setup_if_a_members_release_may_leave_a_siblings_range(versions, shared):
    sibling = json.dumps({"dependencies": {"a": versions}}).encode()
    setup = "yarn install --frozen-lockfile"
    hashes = set()
    for version in ("1.0.0", "2.0.0"):
        member = json.dumps({"name": "a", "version": version}).encode()
        files = {"package.json": b"{}", "a/package.json": member, "b/package.json": sibling}
        snapshot = Snapshot().with_files(files)
        hashes.add(requirements_hash(snapshot, "a/package.json", setup, is_built=False))
    assert (len(hashes) == 1) == shared


@pytest.mark.parametrize("kind", ["bubblewrap", "docker", "none"])
def test_downloads_are_shared_between_the_commits_of_one_repository_only(store, runner_of, kind):
    def downloads(origin, package):
        setup = (
            'test -z "$(find ~ "$TMPDIR" -name built)"; touch ~/built\n'
            "mkdir -p ~/.npm/_cacache; cat package.json >> ~/.npm/_cacache/all"
        )
        commit = replace(workspace(setup, {"package.json": package}), origin=origin)
        return printed(bash(sandbox, "cat ~/.npm/_cacache/all", workspace=commit))

    with runner_of(kind) as sandbox:
        assert downloads("ours", b"a") == "a"
        assert downloads("ours", b"b") == "ab"
        assert downloads("theirs", b"b") == "b"
        assert downloads("ours", b"a") == "a"


def test_what_uv_downloaded_is_shared_and_what_it_built_is_not(tmp_path):
    earlier = tmp_path.resolve() / "earlier"
    links = {"a": "wheels-v6/pypi/a", "b": "wheels-v6/index/1/b", "own": "wheels-v6/url/2/own"}
    for name, folder in (links | {"built": "sdists-v9/path/3/4"}).items():
        lay(earlier / ".cache/uv", {f"archive-v0/{name}/code.py": "", f"{folder}/1.http": ""})
        (earlier / ".cache/uv" / folder / "1").symlink_to(f"/home/.cache/uv/archive-v0/{name}")
    assert copy_downloads(str(earlier), str(tmp_path))
    assert sorted(path.name for path in tmp_path.glob(".cache/uv/archive-v0/*")) == ["a", "b"]


def test_what_yarn_copied_from_the_repository_is_not_shared(tmp_path):
    downloaded = [".cache/yarn/v6/npm-a-1.0.0-1-integrity/a.js", ".yarn/berry/cache/a-npm-1-2.zip"]
    copied = [".cache/yarn/v6/npm-own-1.0.0-3-4/fix.js", ".yarn/berry/cache/own-file-5-6.zip"]
    earlier = lay(tmp_path.resolve() / "earlier", dict.fromkeys([*downloaded, *copied], ""))
    assert copy_downloads(str(earlier), str(tmp_path))
    assert [path for path in (*downloaded, *copied) if (tmp_path / path).exists()] == downloaded


def test_a_setup_that_takes_the_version_from_git_runs_for_each_tag(sandbox):
    for tag in ("v1", "v2"):
        described = workspace("git describe > version", tag=tag)
        assert printed(bash(sandbox, "cat version", workspace=described)) == tag


def test_a_setup_that_only_walks_through_the_folders_serves_every_tag(sandbox):
    walks = [workspace(f"find . > /dev/null; {DRAW}", tag=tag) for tag in ("v1", "v2")]
    assert len({printed(bash(sandbox, "cat ~/drawn", workspace=each)) for each in walks}) == 1


def test_workers_run_a_setup_once_and_a_later_run_not_at_all(sandbox, store):
    def drawn(runner):
        with runner:
            return printed(bash(runner, "cat ~/drawn", workspace=workspace(DRAW)))

    def new_runner():
        return Runner(Settings.of(sandbox="bubblewrap").sandbox)

    with ThreadPoolExecutor() as threads:
        (first,) = set(threads.map(drawn, [new_runner(), new_runner()]))
    assert drawn(new_runner()) == first
    for build in store.glob("*-*/"):
        if (build / "home/drawn").exists() and first in (build / "home/drawn").read_text():
            shutil.rmtree(build)
    assert drawn(new_runner()) != first


def test_a_failed_setup_shows_its_output_and_is_tried_once_in_a_run(sandbox):
    def failure(runner, changes=()):
        with pytest.raises(Fault, match=r"(?s)ended with status 1:\ndrew \d+.*needed") as raised:
            bash(runner, "true", workspace=workspace(setup, changes))
        assert raised.type is Fault
        return str(raised.value)

    setup = "echo drew $SRANDOM; name=need; cat ${name}ed"
    with Runner(Settings.of(sandbox="bubblewrap").sandbox) as neighbour:
        first = failure(sandbox)
        assert {failure(neighbour, {"src/main.c": b"%d" % n}) for n in range(4)} == {first}
    assert printed(bash(sandbox, "true", workspace=workspace(setup, {"needed": b""}))) == ""
    with Runner(Settings.of(sandbox="bubblewrap").sandbox) as later:
        assert failure(later) != first


def test_a_build_that_the_command_does_not_make_again_is_an_error(sandbox):
    build = "tr a-z A-Z < src/main.c > program"
    edit = {"workspace": workspace(build), "files": {"src/main.c": "new"}, "tested": ["src/main.c"]}
    with pytest.raises(Fault, match=r"the setup read src/main\.c and made program"):
        bash(sandbox, "cat program", **edit)
    make = f"[ program -nt src/main.c ] || {build}; cat program"
    assert printed(bash(sandbox, make, **edit)) == "NEW"


def test_a_lent_variable_reaches_the_setup_and_nothing_else(store, monkeypatch):
    password, said = secrets.token_hex(8), []
    monkeypatch.setenv("REGISTRY", f"https://me:{password}@registry.invalid")
    monkeypatch.setenv("PIP_INDEX_URL", "https://mirror.invalid")
    monkeypatch.setenv("GOPROXY", f"https://me:{password}@withheld.invalid")
    setup = """
        echo $PIP_INDEX_URL ${#REGISTRY} ${GOPROXY-none} > saw
        echo $REGISTRY > ~/.npmrc; echo ${REGISTRY#*me:} | tee lock $CONDA_PREFIX/log
    """
    with Runner(
        Settings.of(sandbox="bubblewrap", setup_env=["REGISTRY"]).sandbox, said.append
    ) as runner:
        seen = printed(bash(runner, "cat saw ~/.npmrc lock; env", workspace=workspace(setup)))
        with pytest.raises(Fault, match="--ifevalcode-setup-env=GOPROXY") as raised:
            bash(runner, "true", workspace=workspace(f"{setup} false"))
        monkeypatch.delenv("REGISTRY")
        with pytest.raises(Fault, match="names REGISTRY, which is not set"):
            bash(runner, "true", workspace=workspace("true"))
    assert seen.startswith("https://mirror.invalid 44 none\n")
    assert "REGISTRY" not in seen
    assert "***@registry.invalid" in str(raised.value)
    assert ".npmrc" in " ".join(said)
    assert password not in f"{seen} {raised.value} {said}"
    for path in store.rglob("*"):
        with contextlib.suppress(OSError):
            assert not path.is_file() or password.encode() not in path.read_bytes(), path


def test_a_conda_packages_activation_script_takes_effect(sandbox):
    script = "etc/conda/activate.d/compiler.sh", "echo noise; export CC=$CONDA_PREFIX/bin/cc"
    tools = Toolchain("active", files=(script,), environment=tools_toolchain([]).environment)
    for where in (None, Workspace()):
        outcome = bash(sandbox, "echo $CC", toolchains=[tools], workspace=where)
        assert printed(outcome).endswith(f"/{tools.folder}/bin/cc")
        assert b"noise" not in outcome.stdout


def test_pip_installs_a_package_whose_version_is_its_tag_and_the_edit_is_imported(sandbox):
    files = {
        "pyproject.toml": b"""
            build-system.requires = ["hatchling", "hatch-vcs"]
            build-system.build-backend = "hatchling.build"
            project = {name = "calc", dynamic = ["version"]}
            tool.hatch.version.source = "vcs"
        """,
        "src/calc/__init__.py": b"print('old')",
    }
    edit = {"files": {"src/calc/__init__.py": "print('new')"}, "tested": ["src/calc/__init__.py"]}
    use = "python -c 'import calc, importlib.metadata as m; print(m.version(\"calc\"))'"
    editable = workspace("pip install -e .", tag="v1.2", tools=PYTHON_TOOLS, files=files)
    assert printed(bash(sandbox, use, workspace=editable, **edit)) == "new\n1.2"
    copied = workspace("pip install .", tools=PYTHON_TOOLS, files=files)
    with pytest.raises(Fault, match=r"site-packages/calc/__init__\.py, which the setup copied"):
        bash(sandbox, use, workspace=copied, **edit)
