"""Limits on time, memory, processes, disk and output. Each job is bounded, should one fail."""

import contextlib
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.samples.tests import judge_correctness
from pytest_ifevalcode.sandbox.inside import watchdog
from pytest_ifevalcode.sandbox.runner import Runner

from .support import bash, long_sleep, printed, python, running

SPIN = "import time\nwhile time.process_time() < {}: pass"


@pytest.mark.parametrize(
    "script",
    [
        f"python -c '{SPIN.format(3)}'",
        f"for i in {{1..15}}; do python -c '{SPIN.format(0.15)}'; done",
        f"for i in {{1..15}}; do (python -c '{SPIN.format(0.15)}' &) | cat; done",
        "sleep 3",
    ],
    ids=["one process", "in turn", "orphans", "asleep"],
)
def test_time(limited, script):
    outcome = bash(limited, f"{script}; echo finished", seconds=0.3)
    assert (outcome.exceeded, outcome.stdout) == ("time", b"")


def test_a_job_that_ends_between_two_looks_is_still_charged(limited):
    assert bash(limited, ":", seconds=1e-6).exceeded == "time"


def test_a_flood_of_output_is_charged_as_time(limited):
    outcome = bash(limited, "yes", seconds=0.1)
    assert outcome.exceeded == "time"
    assert int(re.search(rb"(\d+) bytes left out", outcome.stdout)[1]) < 400e6


def test_waiting_times_out_near_the_limit_and_leaves_nothing(limited):
    sleep = long_sleep()
    outcome = bash(
        limited, f"(sleep 0.3; echo early; sleep 9; echo late) & {sleep} & wait", seconds=1
    )
    assert (outcome.exceeded, outcome.stdout) == ("time", b"early\n")
    assert not running(sleep)


def test_load_does_not_change_a_verdict(sandbox_settings):
    answer = """
import os, time
def work():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    start = time.process_time()
    while time.process_time() < start + 0.3:
        pass
    return 42
"""
    check = "def check_correctness():\n    assert work() == 42\n"
    together = threading.Barrier(8, timeout=120)

    def worker(sandbox):
        together.wait()
        return judge_correctness(sandbox, "python", answer, check).status

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        settings = Settings.of(timeout=1, **sandbox_settings).sandbox
        sandboxes = [stack.enter_context(Runner(settings)) for _ in range(8)]
        for sandbox in sandboxes:
            judge_correctness(sandbox, "python", "def work(): return 42", check)
        assert list(pool.map(worker, sandboxes)) == ["passed"] * 8


def test_the_users_limits_are_for_answers_and_not_for_tools(open_sandbox):
    sandbox = open_sandbox(timeout=0.1, memory=64)
    source = "import time; held = b'x' * 100_000_000; time.sleep(0.3)"
    assert python(sandbox, source, tool=True).exceeded is None
    assert bash(sandbox, "sleep 1", seconds=30).exceeded == "time"


@pytest.mark.parametrize(("processes", "megabytes"), [(1, 200), (4, 50)])
def test_memory(limited, processes, megabytes):
    hold = f"python -c 'import time; held = b\"x\" * ({megabytes} << 20); time.sleep(5)' & "
    outcome = bash(limited, hold * processes + "wait; echo finished")
    assert (outcome.exceeded, outcome.stdout) == ("memory", b"")


def test_shared_and_untouched_memory_is_not_overcharged(limited):
    source = """
        import mmap, os, time
        reserved, held = mmap.mmap(-1, 1 << 30), b"x" * (50 << 20)
        os.fork(), os.fork(), time.sleep(0.2)
    """
    assert python(limited, source).exceeded is None


def test_a_process_that_ends_while_it_is_measured_holds_no_memory(monkeypatch):
    with subprocess.Popen(["true"]) as ended:
        listed = watchdog.Process(ended.pid, 0, running=True, cpu=0, threads=1, pages=10**6)
    monkeypatch.setattr(watchdog, "family", lambda spared: [listed])
    assert watchdog.Watchdog(1, 2**20, 512, (), 0).look(held_up=False) is None


def test_memory_cannot_be_hidden_in_a_file_with_no_folder(protected):
    source = "import ctypes; print(ctypes.CDLL(None).memfd_create(b'held', 0))"
    assert printed(python(protected, source)) == "-1"


@pytest.mark.docker
def test_the_kernel_limits_a_containers_memory_and_ends_the_job_first(shared_runner_of):
    files = "/sys/fs/cgroup/memory{.max,/memory.limit_in_bytes} /proc/self/oom_score_adj"
    limits = printed(bash(shared_runner_of("docker"), f"cat {files}; :"))
    assert limits.split() == [str(6 * 2**30), "1000"]


def test_processes(limited):
    source = """
        import threading, time
        for _ in range(600):
            threading.Thread(target=time.sleep, args=[3]).start()
    """
    assert python(limited, source).exceeded == "processes"


def test_the_kernel_limits_processes_between_looks(protected):
    script = "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max; ulimit -Hu"
    assert printed(bash(protected, script)).split()[0] == "1024"


def test_processes_that_have_ended_are_not_counted(limited):
    assert bash(limited, "for i in {1..550}; do (: &); done; sleep 0.1").exceeded is None


@pytest.mark.parametrize("folder", ["/work", "/tmp", "/dev/shm"])
def test_disk(protected, folder):
    outcome = bash(protected, f"fallocate -l 10M {folder}/a && fallocate -l 250M {folder}/b")
    assert b"No space left on device" in outcome.stderr
    assert printed(bash(protected, f"stat -f -c %c {folder}")) == "65536"  # files


def test_file_size(limited):
    assert b"File size limit exceeded" in bash(limited, "truncate -s 257M sparse; :").stderr


def test_the_start_and_end_of_output_are_kept(limited):
    script = "echo first; head -c 5000000 /dev/zero; echo last; echo proof >&97"
    outcome = bash(limited, script, kept_output=100)
    assert len(outcome.stdout) < 200
    assert outcome.stdout.startswith(b"first\n")
    assert b"[4999911 bytes left out]" in outcome.stdout
    assert outcome.stdout.endswith(b"last\n")
    assert outcome.report == b"proof\n"
