"""Runs on a real Dask scheduler and workers. The quick tests are in tests/engine/test_slots.py."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import uuid
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest

from pytest_ifevalcode import Judge
from pytest_ifevalcode.config.settings import SandboxSettings
from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.jobs import Job, Toolchain
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.sandbox.cluster import cluster_in_use, connection, member, packages, slots_of
from pytest_ifevalcode.sandbox.local_packages import with_content_hash
from pytest_ifevalcode.sandbox.runner import Runner
from tests import repository
from tests.agents.support import (
    HIDDEN,
    KEY,
    MAR,
    MEND,
    by_sample,
    outcomes,
    replies,
    results_in,
    running,
    write_samples,
)
from tests.background import child_process, in_thread, wait_until
from tests.cluster import DaskCluster
from tests.project import LOOPING, PACKAGE, RIGHT, WRONG, row, said, statuses
from tests.scripted_model import Shell


@pytest.fixture(autouse=True)
def our_client_never_looks_for_its_own_address(monkeypatch):
    """Dask would do that by aiming a socket at a public address."""
    asked = []
    monkeypatch.setattr("distributed.utils._get_ip", lambda host, *_, **__: asked.append(host))
    yield
    assert not asked


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers with two slots each. No test may harm it."""
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as started:
        started.add_worker("one", 2)
        started.add_worker("two", 2)
        started.wait_for("one", "two")
        yield started


@pytest.fixture
def own_cluster(tmp_path):
    with DaskCluster(tmp_path / "cluster") as started:
        yield started


@pytest.fixture
def settings(cluster):
    """They are those of a connection to which both workers have been admitted."""
    settings = SandboxSettings(cluster=cluster.address)
    with cluster_in_use(settings):
        Runner(settings).prepare([])
        wait_until(lambda: slots_of(settings) == 4)
        yield settings


def long_sleep():
    """Return a number of seconds by which the sleeping process can be found."""
    return f"600.{uuid.uuid4().int}"


def first_calls(model):
    """Count how often each sample's agent has started."""
    prompts = []
    for request in model.requests:
        if request["messages"][-1]["role"] == "user":
            prompts.append(request["messages"][-1]["content"].partition("Task ")[2][0])
    return Counter(prompts)


def test_agents_fill_the_slots_and_call_the_model_through_the_controller(
    project, cluster, model, usual
):
    write_samples(project.path, *"abcd")
    together = threading.Barrier(4, timeout=120)

    def look_around(request):
        together.wait()
        return Shell("env; cat AGENTS.md")

    right = [look_around, MEND, "Done."]
    model.script = by_sample(a=right, b=[look_around, MAR, "Done."], c=right, d=right)

    project.run_here(**usual, cluster=cluster.address)

    assert outcomes() == {"a": "passed", "b": "failed", "c": "passed", "d": "passed"}
    seen = results_in(replies()["a"])[0]
    assert "plain words" in seen
    assert KEY not in seen
    assert replies()["a"].activity.programs
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"
    for name in cluster.workers:
        assert list(cluster.cache_of(name).glob("snapshots/*/*"))


def test_the_controller_needs_nothing_of_linux(project, cluster, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE.parent))
    write_samples(project.path, "a")
    settings = {"dataset": "evals/samples.yaml", "model": "reference", "save": "run.jsonl"}
    project.run("-p", "tests.not_linux", cluster=cluster.address, **settings)
    assert outcomes() == {"a": "passed"}


def test_checks_are_judged_side_by_side_without_xdist(project, cluster):
    seconds = long_sleep()
    waiting = RIGHT.replace("def ", f"import os\nos.system('sleep {seconds}')\ndef ")
    project.samples(*[waiting] * 3)

    def wake_all_three():
        wait_until(lambda: len(running(seconds)) == 3)
        for process_id in running(seconds):
            os.kill(int(process_id), signal.SIGKILL)

    with ThreadPoolExecutor() as threads:
        waking = threads.submit(wake_all_three)
        result = project.run_here("-k", "correctness", cluster=cluster.address, timeout=150)
    waking.result()
    result.assert_outcomes(passed=3)


def test_xdist_gets_the_verdicts_of_a_local_run(project, cluster):
    project.samples(RIGHT, WRONG, LOOPING)
    project.run_here(save="local.jsonl", refresh=True)
    project.run_here("-n", "1", save="cluster.jsonl", refresh=True, cluster=cluster.address)
    assert statuses("cluster.jsonl") == statuses("local.jsonl")
    assert Counter(statuses("cluster.jsonl").values()) == {"passed": 4, "failed": 2}


def test_a_judge_needs_no_sandbox_of_its_own(cluster, empty_cache):
    with Judge(cluster=cluster.address) as judge:
        sample = judge.sample(row(1))
        results = judge.judge_many([(sample, RIGHT), (sample, WRONG), (sample, LOOPING)])
    assert [result.reward for result in results] == [1, 0, 0.5]
    assert not empty_cache.exists()


def test_mining_runs_its_tests_on_the_workers(project, ifevalcode, cluster, empty_cache):
    repository.commit(project.path / "repo", repository.FILES)
    fix = {"calc/__init__.py": repository.MENDED, "tests/test_double.py": HIDDEN}
    repository.commit(project.path / "repo", fix, "Make double() double, where it tripled")
    recipe = ["--run=PYTHONPATH=. python {tests}", "--setup=", "--tools=python=3.12"]
    status, text = ifevalcode("mine", "repo", *recipe, f"--cluster={cluster.address}")
    assert (status, "Kept 1 commit" in text) == (0, True), text
    assert not empty_cache.exists()


def test_a_setup_cannot_connect_to_a_scheduler_that_has_no_tls(cluster, settings):
    host, port = cluster.address.removeprefix("tcp://").split(":")
    setup = f"true < /dev/tcp/{host}/{port}"
    job = Job(["true"], workspace=Workspace(Snapshot(), Environment(setup=setup)))
    with pytest.raises(Fault, match="connect: Permission denied"):
        Runner(settings).run(job)


def test_behind_tls_a_setup_may_connect_to_any_port(tmp_path):
    certificate = str(tmp_path / "dask.pem")
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=dask"]
    subprocess.run([*making, "-keyout", certificate, "-out", certificate], check=True)
    tls = {"distributed.comm.tls.ca-file": certificate}
    tls["distributed.comm.tls.client.cert"] = certificate
    with (
        DaskCluster(tmp_path / "cluster", certificate=certificate) as cluster,
        dask.config.set(tls),
        socket.create_server(("127.0.0.1", 0)) as registry,
    ):
        cluster.add_worker("one", 1)
        settings = SandboxSettings(cluster=cluster.address)
        setup = f"true < /dev/tcp/127.0.0.1/{registry.getsockname()[1]}"
        job = Job(["true"], workspace=Workspace(Snapshot(), Environment(setup=setup)))
        with cluster_in_use(settings):
            assert Runner(settings).run(job).exit_code == 0
    assert cluster.address.startswith("tls://")


def test_a_package_that_is_a_path_on_the_controller_is_taken_along(settings, tmp_path):
    wheel = tmp_path / "team-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("team.py", "FACTOR = 2")
        archive.writestr(
            "team-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: team\nVersion: 1"
        )
        archive.writestr("team-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("team-1.dist-info/RECORD", "")
    toolchain = with_content_hash(Toolchain("own", pip=(str(wheel),)))
    packages.bundle_of(toolchain)
    wheel.unlink()  # or else these workers would find it
    job = Job(["cat", "@{own}/site/team.py"], [toolchain])
    assert Runner(settings).run(job).stdout == b"FACTOR = 2"


def test_a_setup_and_its_files_go_to_one_worker_while_that_has_room(settings, monkeypatch):
    sent = []
    send = member.Ticket.objects

    def note_and_send(ticket, names):
        sent.extend(names)
        return send(ticket, names)

    monkeypatch.setattr(member.Ticket, "objects", note_and_send)
    snapshot = Snapshot().with_files({"a/name": uuid.uuid4().hex.encode()})
    setup = f"cat /proc/sys/kernel/random/uuid > made  # {snapshot.digest}"
    job = Job(["cat", "made", "a/name"], workspace=Workspace(snapshot, Environment(setup=setup)))

    outputs = {Runner(settings).run(job).stdout for _ in range(4)}

    (output,) = outputs
    assert output.endswith(snapshot.read("a/name"))
    assert len(sent) == len(set(sent)) == 3


def test_faults_come_back_as_faults(settings):
    broken = Workspace(environment=Environment(setup="echo no such package; exit 7"))
    with pytest.raises(Fault, match="status 7:\nno such package") as raised:
        Runner(settings).run(Job(["true"], workspace=broken))
    assert not isinstance(raised.value, FatalFault)
    with pytest.raises(Fault, match="an internal error") as raised:
        Runner(settings).run(Job([None]))
    assert not isinstance(raised.value, FatalFault)
    with pytest.raises(FatalFault, match=r"the worker (one|two) .* cannot install the bad tool"):
        Runner(settings).prepare([Toolchain("bad", setup="false")])
    assert Runner(settings).run(Job(["echo", "well"])).stdout == b"well\n"


def test_abandoning_one_job_leaves_the_others(settings):
    doomed, spared = long_sleep(), long_sleep()
    runners = {seconds: Runner(settings) for seconds in (doomed, spared)}
    jobs = {}
    for seconds, runner in runners.items():
        jobs[seconds] = in_thread(runner.run, Job(["sleep", seconds], seconds=600))
    wait_until(lambda: running(doomed) and running(spared))
    runners[doomed].abandon()
    wait_until(lambda: not running(doomed))
    assert running(spared)
    runners[spared].abandon()
    errors = {seconds: job.exception(120) for seconds, job in jobs.items()}
    assert isinstance(errors[doomed], FatalFault)


def test_ctrl_c_leaves_no_job_running(project, cluster, model, usual):
    write_samples(project.path, *"abcdef")
    seconds = long_sleep()
    model.script = [Shell(f"sleep {seconds}")]
    command = project.command(**usual, cluster=cluster.address)
    with child_process(command) as controller:
        wait_until(lambda: len(running(seconds)) == 4)
        controller.send_signal(signal.SIGINT)
        assert controller.wait(120) == 2
        assert not running(seconds)
    assert len(model.requests) == 4


def test_a_lost_worker_loses_nothing_and_a_lost_scheduler_keeps_what_was_paid_for(
    project, cluster, own_cluster, model, usual
):
    write_samples(project.path, *"abc")
    own_cluster.add_worker("doomed", 1)
    seconds = long_sleep()

    def lose_the_worker(request):
        if "late" not in own_cluster.workers:
            own_cluster.workers["doomed"].kill()
            own_cluster.add_worker("late", 1)
        return "Done."

    def lose_the_scheduler():
        wait_until(lambda: running(seconds), 300)
        own_cluster.scheduler.kill()

    model.script = by_sample(
        a=[MEND, "Done."], b=[MEND, lose_the_worker], c=[Shell(f"sleep {seconds}")]
    )
    with ThreadPoolExecutor() as threads:
        threads.submit(lose_the_scheduler)
        result = project.run(**usual, cluster=own_cluster.address, max_agents=1)

    assert result.ret == 3
    assert "lost the worker doomed" in said(result)
    assert f"lost the cluster's scheduler at {own_cluster.address}" in said(result)
    assert "failed" not in outcomes().values()
    assert first_calls(model) == {"a": 1, "b": 2, "c": 1}
    wait_until(lambda: not running(seconds))

    model.script = [MEND, "Done."]
    assert project.run_here(**usual, cluster=cluster.address).ret == 0
    assert first_calls(model) == {"a": 1, "b": 2, "c": 2}


def test_a_cluster_with_no_fit_worker_says_why(own_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_WITHOUT_WORKER", 0.1)
    monkeypatch.setattr(connection, "_SECONDS_WITH_ONLY_REFUSALS", 0.1)
    settings = SandboxSettings(kind="bubblewrap", cluster=own_cluster.address)
    notes = []
    with cluster_in_use(settings), pytest.raises(FatalFault, match="has no worker"):
        Runner(settings, notes.append).prepare([])
    assert "waiting up to" in notes[0]

    other = shutil.copytree(PACKAGE, tmp_path / "other" / PACKAGE.name)
    (other / "core/newer.py").write_text("")
    (tmp_path / "a-file").touch()
    own_cluster.add_worker("newer", 1, PYTHONPATH=str(other.parent))
    own_cluster.add_worker("bare", 1, XDG_CACHE_HOME=str(tmp_path / "a-file"))
    own_cluster.wait_for("newer", "bare")
    with cluster_in_use(settings), pytest.raises(FatalFault) as raised:
        Runner(settings).prepare([])
    raised.match(r"refused .*newer \(tcp://[^)]*\)[^(]*another version")
    raised.match(r"refused .*bare \(tcp://[^)]*\)[^(]*no sandbox")

    own_cluster.scheduler.kill()
    own_cluster.scheduler.wait()
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 0.3)
    with cluster_in_use(settings), pytest.raises(FatalFault, match="cannot reach the cluster's"):
        Runner(settings).prepare([])


def test_only_a_cluster_needs_dask(project):
    project.samples(RIGHT)
    without_dask = (
        "import sys, pytest\n"
        "sys.modules.update(dask=None, distributed=None, tornado=None)\n"
        "print('alone:', int(pytest.main(sys.argv[1:])))\n"
        "cluster = ['--ifevalcode-cluster=127.0.0.1:1', '--ifevalcode-refresh']\n"
        "print('with one:', int(pytest.main(sys.argv[1:] + cluster)))\n"
    )
    result = project.pytester.run(sys.executable, "-c", without_dask, *project.command()[3:])
    result.stdout.fnmatch_lines(["alone: 0", "*install pytest-ifevalcode?cluster?*", "with one: 3"])
