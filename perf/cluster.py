"""Agents on a real Dask cluster: python -m perf.cluster [PART...]

The parts are verdicts, worker, scheduler, interrupt, scaling and many. It needs root. Each worker
has a network namespace and a cache folder of its own, and cannot see the project's folder or reach
the model. Having no way to a registry, it gets this machine's toolchains by a link.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_ifevalcode.config.settings import SandboxSettings
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.core.workspaces import Workspace
from pytest_ifevalcode.runs.file import read_run
from pytest_ifevalcode.sandbox.runner import Runner
from tests.agents.support import KEY, MAR, MEND, TINY_AGENT, running, write_samples
from tests.cluster import DaskCluster, wait_until
from tests.project import options
from tests.scripted_model import ScriptedModel, Shell

from .namespaces import HUB, address_of, entering, hub_and_spokes

ROOT = Path(__file__).parent.parent
NETWORK_VARIABLE = "IFEVALCODE_PERF_NETWORK"
MOST_WORKERS = 4
PATIENCE = 900
HIDING = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']


def number_in(request: dict) -> int:
    return int(re.findall(r"Task s(\d+):", str(request["messages"]))[0])


def edit(request: dict) -> Shell:
    """Every third answer is wrong. All differ, so that no verdict is used twice."""
    number = number_in(request)
    command = MEND.command if number % 3 else MAR.command
    return Shell(f"{command}; echo {number} > note; env")


def expected(samples: int) -> dict[str, str]:
    return {f"s{number}": "passed" if number % 3 else "failed" for number in range(samples)}


class Bench:
    """A project, its model, and pytest runs on it."""

    def __init__(self, folder: Path, model: ScriptedModel) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.project.mkdir()
        self.model = model

    @contextlib.contextmanager
    def cluster(self, workers: int, slots: int, **variables: str) -> Iterator[DaskCluster]:
        with DaskCluster(self.folder / uuid.uuid4().hex, address_of(HUB)) as cluster:
            for host in range(HUB + 1, HUB + 1 + workers):
                launcher = [*entering(os.environ[NETWORK_VARIABLE], host), *HIDING, self.project]
                cluster.add_worker(f"w{host}", slots, address_of(host), launcher, **variables)
            cluster.wait_for(*cluster.workers)
            yield cluster

    @contextlib.contextmanager
    def pytest(
        self, samples: int, cluster: DaskCluster | None, cache: str = ""
    ) -> Iterator[subprocess.Popen]:
        """Start a run, with empty caches unless one is named. Leaving the block waits for it."""
        dataset = write_samples(self.project, *expected(samples))
        command = [sys.executable, "-m", "pytest", "-q"]
        command += options(model="openai/m", api_base=self.model.url, dataset=dataset, **TINY_AGENT)
        command += options(save="run.jsonl", cache_dir=cache or uuid.uuid4().hex)
        command += options(cluster=cluster.address if cluster else None)
        environment = os.environ | {"OPENAI_API_KEY": KEY}
        self.model.requests.clear()
        started = time.monotonic()
        with (self.folder / "pytest.log").open("w") as log:
            run = subprocess.Popen(
                command, cwd=self.project, env=environment, stdout=log, stderr=log
            )
        try:
            yield run
            _, status, usage = os.wait4(run.pid, 0)
            run.returncode = os.waitstatus_to_exitcode(status)
        finally:
            run.kill()
        self.status = run.returncode
        self.seconds = time.monotonic() - started
        self.megabytes = usage.ru_maxrss / 1024

    def run(self, samples: int, cluster: DaskCluster | None, cache: str = "") -> None:
        with self.pytest(samples, cluster, cache):
            pass

    def output(self) -> str:
        return (self.folder / "pytest.log").read_text()

    def verdicts(self) -> dict[str, str]:
        records = read_run(self.project / "run.jsonl").records
        return {record.sample: record.verdict.status for record in records}

    def starts(self) -> Counter[int]:
        """Count how often each sample's agent has started in the last run."""
        starts: Counter[int] = Counter()
        for request in list(self.model.requests):
            if request["messages"][-1]["role"] == "user":
                starts[number_in(request)] += 1
        return starts

    def cached_turns(self, cache: str) -> int:
        entries = (self.project / cache / "turns").glob("*/*.json")
        return sum("reply" in json.loads(entry.read_text()) for entry in entries)


def memory_holds(process: subprocess.Popen, text: str) -> bool:
    with open(f"/proc/{process.pid}/mem", "rb", 0) as memory:
        for line in Path(f"/proc/{process.pid}/maps").read_text().splitlines():
            span, access = line.split()[:2]
            start, end = (int(edge, 16) for edge in span.split("-"))
            if access.startswith("rw"):
                with contextlib.suppress(OSError):  # it has been freed since
                    if text.encode() in os.pread(memory.fileno(), end - start, start):
                        return True
    return False


def verdicts(bench: Bench) -> str:
    bench.run(100, None)
    local, local_seconds = bench.verdicts(), bench.seconds
    with bench.cluster(2, 8) as cluster:
        bench.run(100, cluster)
        assert bench.verdicts() == local == expected(100)
        assert bench.model.headers[-1]["authorization"] == f"Bearer {KEY}"
        assert "OPENAI_API_KEY=" in str(bench.model.requests)  # what `env` gave the agents
        assert KEY not in str(bench.model.requests)
        for process in (cluster.scheduler, *cluster.workers.values()):
            assert memory_holds(process, "fix double()")  # or the search would prove nothing
            assert not memory_holds(process, KEY)
        for name in cluster.workers:
            assert any(cluster.cache_of(name).glob("snapshots/*/*"))
        assert subprocess.run(["grep", "-rqF", KEY, cluster.folder]).returncode == 1
    return (
        f"100 agents on two workers get the local verdicts, {dict(Counter(local.values()))}, in "
        f"{bench.seconds:.1f} s against {local_seconds:.1f} s; the key is in no worker's or "
        "scheduler's memory or files"
    )


def worker(bench: Bench) -> str:
    with bench.cluster(2, 8) as cluster, bench.pytest(100, cluster):
        wait_until(lambda: len(bench.starts()) >= 50, PATIENCE)
        cluster.workers["w2"].kill()
    assert "lost the worker w2" in bench.output()
    assert bench.verdicts() == expected(100)
    again = bench.starts().total() - 100
    assert again <= 8
    return f"with a worker killed midway, all 100 verdicts stand; {again} of its 8 slots ran again"


def scheduler(bench: Bench) -> str:
    with bench.cluster(2, 4) as cluster:
        with bench.pytest(40, cluster, "kept"):
            wait_until(lambda: bench.cached_turns("kept") >= 16, PATIENCE)
            cluster.scheduler.kill()
        assert bench.status == 3
        assert "lost the cluster's scheduler" in bench.output()
        for sample, status in bench.verdicts().items():
            assert status in ("error", expected(40)[sample])
    kept = bench.cached_turns("kept")
    cut_short = len(bench.starts()) - kept
    assert cut_short <= 8
    bench.run(40, None, "kept")
    assert bench.verdicts() == expected(40)
    assert bench.starts().total() == 40 - kept
    return (
        f"with the scheduler killed, the status is 3, with {kept} turns kept and {cut_short} cut "
        f"short; the next run buys only the other {40 - kept}"
    )


def interrupt(bench: Bench) -> str:
    seconds = f"900.{uuid.uuid4().int}"  # by which the processes are found
    bench.model.script = [Shell(f"sleep {seconds}")]
    with bench.cluster(2, 4) as cluster:
        with bench.pytest(100, cluster) as run:
            wait_until(lambda: len(running(seconds)) == 8, PATIENCE)
            run.send_signal(signal.SIGINT)
            interrupted = time.monotonic()
        took = time.monotonic() - interrupted
        assert bench.status == 2
        assert not running(seconds)
        for process in cluster.workers.values():
            assert process.poll() is None
            for children in Path(f"/proc/{process.pid}/task").glob("*/children"):
                assert not children.read_text()
        with bench.pytest(100, cluster) as run:
            wait_until(lambda: len(running(seconds)) == 8, PATIENCE)
            run.kill()
            killed = time.monotonic()
        wait_until(lambda: not running(seconds), 60)
        lingered = time.monotonic() - killed
    return (
        f"Ctrl-C with 8 agents at work ends the run in {took:.1f} s, and no worker has a child "
        f"left; if the controller is killed, the agents end in {lingered:.1f} s"
    )


def scaling(bench: Bench) -> str:
    bench.model.delay = 16
    seconds = {}
    for workers in (1, 4):
        with bench.cluster(workers, 2) as cluster:
            bench.run(8, cluster)
        assert bench.verdicts() == expected(8)
        seconds[workers] = bench.seconds
    return (
        f"8 agents with two calls of 16 s, two slots a worker: {seconds[1]:.1f} s on one worker, "
        f"{seconds[4]:.1f} s on four, or {seconds[4] / seconds[1]:.3f} of the time"
    )


def many(bench: Bench) -> str:
    together = threading.Barrier(500, timeout=PATIENCE)

    def once_all_have_come(request: dict) -> str:
        place = together.wait()
        time.sleep(place / 50)  # a real model's answers do not all come in the same instant
        return "Done."

    bench.model.script = [Shell("ls"), once_all_have_come]
    stand_ins = {"DASK_DISTRIBUTED__WORKER__PRELOAD": "['perf.stand_in']", "PYTHONPATH": str(ROOT)}
    with bench.cluster(2, 250, **stand_ins) as cluster:
        bench.run(500, cluster)
    assert Counter(bench.verdicts().values()) == {"passed": 500}
    assert bench.model.peak == 500
    return (
        f"500 stand-in agents at once, each in a call of 100 kB: {bench.seconds:.1f} s,"
        f" and at most {bench.megabytes:.0f} MB in the controller"
    )


PARTS = {part.__name__: part for part in (verdicts, worker, scheduler, interrupt, scaling, many)}


def measure(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder, ScriptedModel([edit, "Done."]) as model:
        bench = Bench(Path(folder), model)
        try:
            print(f"{name}: {PARTS[name](bench)}", flush=True)
        except AssertionError:
            print(bench.output())
            raise


def main(names: list[str]) -> int:
    # A shell starts a background job with Ctrl-C ignored, and the runs would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not set(names) <= PARTS.keys():
        sys.exit(f"the parts are {', '.join(PARTS)}")
    if NETWORK_VARIABLE in os.environ:
        for name in names or PARTS:
            measure(name)
        return 0
    with Runner(SandboxSettings()) as runner:  # it installs, while there is a network
        runner.run(Job(["true"], workspace=Workspace()))
    network = f"ifevalcode-{os.getpid()}"
    with hub_and_spokes(network, MOST_WORKERS):
        command = [*entering(network, HUB), sys.executable, "-m", "perf.cluster", *names]
        return subprocess.run(command, env=os.environ | {NETWORK_VARIABLE: network}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
