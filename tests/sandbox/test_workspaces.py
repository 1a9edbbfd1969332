"""A job in a workspace, in each sandbox. They share one setup, as each run of it costs a second."""

import contextlib
import functools
import socket
import subprocess
from unittest import mock

import pytest

from pytest_ifevalcode.core.contents import Executable, Link, NotExecutable
from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.repos.checkouts import take
from pytest_ifevalcode.sandbox import connection
from tests.repository import commit, git
from tests.sandbox.conftest import PROTECTED
from tests.sandbox.support import bash, printed

FILES = {
    "src/a.txt": "old a\n",
    "src/gone.txt": "to go\n",
    "lib/copied.txt": "old copy\n",
    "fixture.xml": "<tracked/>",
    ".gitignore": "*.log\n",
    "tool.sh": "#!/bin/sh\necho ran\n",
}
SETUP = """
    echo $RANDOM$RANDOM > ~/drawn
    mkdir deps; echo dependency > deps/one; echo '<stale/>' > stale.xml
    printf '#!/bin/sh\\ncat %s/src/a.txt' "$PWD" > $CONDA_PREFIX/bin/editable
    chmod +x $CONDA_PREFIX/bin/editable
    git update-ref refs/kept HEAD
    mkdir ~/site; cp lib/copied.txt ~/site
"""


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """An earlier and a later workspace, with the same environment."""
    folder = tmp_path_factory.mktemp("repository")
    (folder / "link").symlink_to("src/a.txt")
    (folder / "tool.sh").touch(0o755)
    earlier = commit(folder, FILES)
    git(folder, "tag", "v1.2")
    (folder / "src/gone.txt").unlink()
    later = commit(folder, {"src/a.txt": "the solution\n", "src/new.txt": "new\n"})
    return [Workspace(take(folder, each), Environment(setup=SETUP)) for each in (earlier, later)]


def without_overlays(module, read=connection._source):  # noqa: SLF001
    return read(module).replace('"overlay"', '"nonesuch"')


@pytest.fixture(scope="module", params=[*PROTECTED, "no-overlay", "none"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def run(kind, runner_of, history, new_environments):
    """In the earlier workspace, though the later one has run the setup."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(new_environments())
        if kind == "no-overlay":  # the kernel refuses a file system that it does not know
            stack.enter_context(mock.patch.object(connection, "_source", without_overlays))
        sandbox = stack.enter_context(runner_of("bubblewrap" if kind == "no-overlay" else kind))
        run = functools.partial(bash, sandbox, workspace=history[0])
        run.drawn = printed(run("cat ~/drawn", workspace=history[1]))
        yield run


def test_a_job_has_its_own_commit_and_nothing_of_the_one_that_ran_the_setup(run):
    script = """set -e
        cat ~/drawn link deps/one; ls src; ./tool.sh; editable
        git rev-list --all --count; git describe --dirty; git fsck --no-progress --unreachable
        git cat-file --batch-all-objects --batch | grep -ac 'the solution' || true
    """
    assert printed(run(script)).split("\n") == [
        *(run.drawn, "old a", "dependency", "a.txt", "gone.txt", "ran", "old a"),
        *("1", "v1.2", "0"),
    ]


def test_files_are_laid_over_it_and_no_job_affects_the_next(run, kind):
    files = {"src/a.txt": "edited\n", "src/gone.txt": None, "tool.sh": "echo kept", "link/b": "b"}
    script = """set -e
        editable; ./tool.sh; git status --short --untracked-files=no
        rm -r deps ~/drawn; mkdir deps; touch deps/two ~/left $TMPDIR/left; chmod 0 deps src
    """
    if kind != "none":
        script += "rm -f $CONDA_PREFIX/bin/editable"
    assert printed(run(script, files=files)).split() == [
        *("edited", "kept", "D", "link", "M", "src/a.txt", "D", "src/gone.txt", "M", "tool.sh")
    ]
    after = run("editable; ls deps; ls ~; ls $TMPDIR")
    assert printed(after).split() == ["old", "a", "one", "drawn", "site"]


def test_it_gives_back_only_its_own_work(run):
    script = """set -e
        echo more >> src/a.txt; rm src/gone.txt; touch lib/copied.txt; echo x > deps/one
        mkdir -p out/deep target; echo '<r/>' > out/deep/r.xml; echo x > ignored.log
        touch target/{CACHEDIR.TAG,built}; git -c user.name=a commit -qam 'It commits'
        ln -s /etc/passwd leak.xml; ln -s /etc outside; mkfifo pipe.xml; rm -rf .git
    """
    patterns = ["**/*.xml", "outside/passwd", "absent"]
    outcome = run(script, files={"laid.xml": "<laid/>"}, collect=patterns, changes=True)
    assert printed(outcome) == ""
    assert outcome.files == {"out/deep/r.xml": b"<r/>\n"}
    assert outcome.changes == {
        "src/a.txt": b"old a\nmore\n",
        "src/gone.txt": None,
        "laid.xml": b"<laid/>",
        "leak.xml": Link(b"/etc/passwd"),
        "outside": Link(b"/etc"),
        "out/deep/r.xml": b"<r/>\n",
    }


def test_all_that_git_would_commit_is_a_change_and_can_be_laid_again(run):
    script = """set -e
        chmod -x tool.sh; chmod +x src/a.txt; echo '#!/bin/sh' | tee forgotten > runs; chmod +x runs
        ln -sf lib/x link; ln -s src sources
        rm src/gone.txt; mkdir src/gone.txt; echo in > src/gone.txt/file
        git mv lib/copied.txt moved.log; rmdir lib; echo flat > lib
        echo kept > forced.log; echo built > deps/two; git add -f forced.log deps/two
        mkdir cache; touch cache/CACHEDIR.TAG left.log; git add .
        echo fixture.xml >> .gitignore; git rm -q --cached fixture.xml
    """
    outcome = run(script, changes=True)
    assert printed(outcome) == ""
    assert outcome.changes == {
        "tool.sh": NotExecutable(FILES["tool.sh"].encode()),
        "src/a.txt": Executable(b"old a\n"),
        "forgotten": NotExecutable(b"#!/bin/sh\n"),
        "runs": b"#!/bin/sh\n",
        "link": Link(b"lib/x"),
        "sources": Link(b"src"),
        "src/gone.txt": None,
        "src/gone.txt/file": b"in\n",
        "lib/copied.txt": None,
        "lib": b"flat\n",
        "moved.log": b"old copy\n",
        "forced.log": b"kept\n",
        "deps/two": b"built\n",
        ".gitignore": b"*.log\nfixture.xml\n",
        "fixture.xml": None,
    }
    next_turn = run("./runs; cat sources/gone.txt/file", files=outcome.changes, changes=True)
    assert printed(next_turn) == "in"
    assert next_turn.changes == outcome.changes


def test_the_setups_copy_of_an_edited_file_is_not_what_is_tested(run):
    edit = {"files": {"lib/copied.txt": "edited"}, "tested": ["lib/copied.txt"]}
    with pytest.raises(Fault, match=r"site/copied\.txt.* lib/copied"):
        run("cat ~/site/copied.txt", **edit)
    assert printed(run("cp lib/copied.txt ~/site; cat ~/site/copied.txt", **edit)) == "edited"


def test_only_the_setup_has_the_network_and_neither_sees_the_host(
    runner_of, protected_kind, new_environments, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-the-host")
    (tmp_path / "private").touch()
    with socket.create_server(("127.0.0.1", 0)) as server, new_environments():
        look = f"""
            (: < /dev/tcp/127.0.0.1/{server.getsockname()[1]}) 2> /dev/null && echo network
            ls -A {tmp_path} /builds 2> /dev/null; env | grep of-the-[h]ost; id -u
        """
        workspace = Workspace(environment=Environment(setup=f"set +e; ({look}) > saw"))
        with runner_of(protected_kind) as sandbox:
            outcome = bash(sandbox, f"cat saw; {look}", workspace=workspace)
    assert printed(outcome).replace("/builds:", "").split() == ["network", "65534", "65534"]


@pytest.fixture
def empty(shared_runner_of):
    return functools.partial(bash, shared_runner_of("bubblewrap"), workspace=Workspace())


@pytest.mark.parametrize("path", ["../x", "/tmp/x", ".git/config", "a/../../x"])
def test_a_path_that_leads_outside_is_refused(empty, path):
    for job in ({"files": {path: "x"}}, {"collect": [path]}):
        with pytest.raises(Fault, match="leads outside the workspace"):
            empty("true", **job)


def test_too_many_changes_are_an_error_that_names_their_folder(empty):
    with pytest.raises(Fault, match=r"2,000 files or 32 MB.* in out\."):
        empty("mkdir out; touch a out/{1..2001}", changes=True)


def test_a_job_that_runs_out_of_time_still_gives_its_changes(empty):
    outcome = empty("echo half > done; sleep 60", seconds=1, changes=True)
    assert (outcome.exceeded, outcome.changes) == ("time", {"done": b"half\n"})


def test_a_job_in_a_workspace_has_four_times_the_memory_and_more_disk(empty):
    use = "python -c 'import time; held = b\"x\" * ({} << 20); time.sleep(0.1)'"
    assert printed(empty(use.format(300) + " && truncate -s 1G big $TMPDIR/big")) == ""
    assert empty(use.format(600)).exceeded == "memory"


def test_odd_names_survive_the_round_trip(empty):
    names = ["with space", "é/\udcff", ":(glob)*", "-rf", "new\nline"]
    snapshot = Snapshot().with_files({f"old {name}": b"1" for name in names})
    script = "git ls-files -z | xargs -0 rm --"
    files = dict.fromkeys(names, b"2")
    outcome = empty(script, workspace=Workspace(snapshot), files=files, changes=True)
    assert outcome.changes == dict.fromkeys(snapshot.paths) | files


@pytest.fixture(scope="module")
def their_image(docker_base_image):
    steps = f"""FROM {docker_base_image}
        ENV PATH=/theirs:/usr/bin:/bin FLAVOUR=mint
        RUN mkdir /app /theirs && echo old > /app/a && echo b > /app/b && cp /bin/echo /theirs/say
        USER nobody
    """
    name = "ifevalcode-test-theirs"
    build = ["docker", "build", "-q", "--network=none", "-t", name, "-"]
    subprocess.run(build, input=steps, text=True, check=True, capture_output=True)
    yield name
    subprocess.run(["docker", "rmi", "-f", name], check=True, capture_output=True)


def test_an_image_can_be_the_environment(shared_runner_of, their_image):
    workspace = Workspace(environment=Environment(image=their_image, folder="/app"))
    run = functools.partial(bash, shared_runner_of("docker"), workspace=workspace)
    script = "say $FLAVOUR $PWD $(id -u) $(cat a); echo new > a; rm b; touch c /etc/left"
    outcome = run(f"{script}; ! cat /proc/1/environ", changes=True)
    assert printed(outcome) == "mint /app 0 old"
    assert outcome.changes == {"a": b"new\n", "b": None, "c": b""}
    assert printed(run("cat a b; ! ls /etc/left")) == "old\nb"


@pytest.mark.parametrize(
    ("name", "cause"), [("docker", "no image absent:1"), ("bubblewrap", "absent:1 needs Docker")]
)
def test_an_image_that_cannot_be_run_is_named(shared_runner_of, name, cause):
    workspace = Workspace(environment=Environment(image="absent:1"))
    for _ in range(4):  # each is its own sample's error, and does not stop the run
        with pytest.raises(Fault, match=cause) as raised:
            bash(shared_runner_of(name), "true", workspace=workspace)
        assert raised.type is Fault
