"""A job cannot touch the next one, the supervisor or a warm compiler."""

import pytest

from pytest_ifevalcode.core.jobs import Job

from .support import COUNTER, bash, long_sleep, printed, python, running


def test_no_file_is_left_for_the_next_job(protected):
    script = """
        for folder in /work /tmp /dev/shm; do
            mkdir -p $folder/locked/deep && touch $folder/.hidden && chmod 0 $folder/locked || exit
            chmod 0 $folder
        done; :
    """
    printed(bash(protected, script))
    assert printed(bash(protected, "find /work /tmp /dev/shm -mindepth 1")) == ""


def test_no_process_is_left_for_the_next_job(limited):
    sleep = long_sleep()
    script = f"(setsid {sleep} > /dev/null 2>&1 &); until pgrep -fx '{sleep}'; do :; done"
    assert printed(bash(limited, script))
    assert not running(sleep)


@pytest.mark.parametrize(
    "call",
    [
        "shmget(42, 4096, 0o1666)",
        "msgget(42, 0o1666)",
        "semget(42, 1, 0o1666)",
        "mq_open(b'/left', 0o102, 0o666, None)",
        "creat(b'/dev/mqueue/left', 0o666)",
        # add_key, to the keyring of the job's own thread
        "syscall({'x86_64': 248, 'aarch64': 217}[os.uname().machine], b'user', b'a', b'b', 1, -1)",
    ],
    ids=lambda call: call.partition("(")[0],
)
def test_no_kernel_object_can_be_left(protected, call):
    source = f"import ctypes, os; print(ctypes.CDLL(None).{call})"
    assert printed(python(protected, source)) == "-1"


def test_a_port_is_free_for_the_next_job(protected):
    source = """
        import socket
        server = socket.socket()
        server.bind(("127.0.0.1", 18765))
        server.listen()
        client = socket.create_connection(("127.0.0.1", 18765))
        server.accept()[0].close()  # the side that closes first keeps the port for a minute
        client.close()
        print("served")
    """
    assert [printed(python(protected, source)) for _ in range(2)] == ["served"] * 2


def test_terminals_cannot_be_spoiled_for_the_next_job(protected):
    bash(protected, "chmod 0 /dev/pts/ptmx")
    assert printed(python(protected, "import os; print(len(os.openpty()))")) == "2"


def test_a_python_job_leaves_no_mark_on_the_next(limited):
    job = Job(["python", "-c", "import math; print(math.pi); math.pi = 3"])
    assert printed(limited.run(job)) == printed(limited.run(job)) == "3.141592653589793"


def test_a_job_holds_only_its_own_descriptors(limited):
    source = "import os; print([n for n in range(1024) if os.path.exists(f'/proc/self/fd/{n}')])"
    assert printed(limited.run(Job(["python", "-c", source]))) == "[0, 1, 2, 97]"


def test_the_supervisor_and_a_warm_compiler_are_out_of_reach(runner_of, protected_kind):
    # Only processes of this test's own sandbox bear these words.
    compile_job = Job(["bash", "-c", COUNTER, "neighbouring-compiler"], stdin=":")
    script = """
        for pid in 1 $PPID $(pgrep -f '[n]eighbouring-compiler'); do
            (: < /proc/$pid/mem) && echo read the memory of $pid
            (: > /proc/$pid/fd/1) && echo opened the output of $pid
            kill -INT $pid; kill -KILL $pid
        done; :
    """
    with runner_of(protected_kind) as sandbox:
        assert printed(sandbox.ask(compile_job)) == "1"
        assert printed(bash(sandbox, script)) == ""
        assert printed(sandbox.ask(compile_job)) == "2"


def test_a_compilers_time_is_not_charged_to_a_job(limited):
    busy = "python -c 'import time\nwhile time.process_time() < 0.4: pass'"
    job = Job(["bash", "-c", f"{busy}; {COUNTER}"], stdin=":")
    assert printed(limited.ask(job)) == "1"
    assert bash(limited, "sleep 0.1", seconds=0.35).exceeded is None
    assert printed(limited.ask(Job(job.command, stdin="sleep 0.1", seconds=0.35))) == "2"
