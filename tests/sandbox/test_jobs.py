"""What a job is given and what comes back, alike in every sandbox."""

import pytest

from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.languages import LANGUAGES
from pytest_ifevalcode.samples.tests import judge_correctness

from .support import COUNTER, bash, printed, python


def test_streams_files_and_status(limited):
    script = "cat given - > made; echo out; echo err > /dev/stderr; echo proof >&97; exit 7"
    big = bytes(range(256)) * 2000
    outcome = bash(limited, script, files={"given": "é"}, stdin=big, collect=["made", "absent"])
    assert (outcome.stdout, outcome.stderr, outcome.report) == (b"out\n", b"err\n", b"proof\n")
    assert (outcome.exit_code, outcome.exceeded) == (7, None)
    assert outcome.files == {"made": "é".encode() + big}


def test_a_signal_is_told_as_a_shell_would(limited):
    assert bash(limited, "kill -SEGV $$").exit_code == 139


def test_a_job_need_not_read_its_input(limited):
    assert printed(bash(limited, "echo done", stdin=bytes(10**6))) == "done"


@pytest.mark.parametrize(
    "source",
    [
        "import sys; print(sys.argv, input(), __name__)",
        "import sys; sys.exit('why')",
        "import atexit; atexit.register(print, 'last'); raise SystemExit(3)",
        "import threading; threading.Timer(0.05, print, ['late']).start()",
    ],
)
def test_a_fork_of_the_supervisor_behaves_as_a_new_python(limited, source):
    forked = limited.run(Job(["python", "-c", source, "word"], stdin="line\n"))
    assert forked == limited.run(Job(["env", "python", "-c", source, "word"], stdin="line\n"))


def test_processes_pools_and_loopback_work(limited):
    source = """
        import multiprocessing, socket
        with multiprocessing.Pool(2) as pool, socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(("localhost", server.getsockname()[1])).close()
            print(pool.map(abs, [-1, -2]))
    """
    assert printed(python(limited, source)) == "[1, 2]"


@pytest.mark.parametrize(
    ("line", "exceeded"), [("exit 4", None), ("while :; do :; done", "time")], ids=["dies", "hangs"]
)
def test_a_warm_compiler_stays_until_it_fails(limited, line, exceeded):
    def ask(line):
        return limited.ask(Job(["bash", "-c", COUNTER, str(exceeded)], stdin=line, seconds=0.2))

    assert [printed(ask(":")), printed(ask(":"))] == ["1", "2"]
    failure = ask(line)
    assert failure.exit_code != 0
    assert failure.exceeded == exceeded
    assert printed(ask(":")) == "1"


def test_a_worn_out_compiler_is_not_the_answers_fault(limited):
    job = Job(["bash", "-c", COUNTER, "worn"], stdin='[ -z "$count" ] || exit 1')
    assert [printed(limited.ask(job)), printed(limited.ask(job))] == ["1", "1"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_works_with_no_sandbox(open_sandbox, language):
    right, check = LANGUAGES[language].probe
    assert judge_correctness(open_sandbox(sandbox="none"), language, right, check).passed


def test_a_jobs_files_may_be_in_folders(limited):
    files = {"pkg/a.py": "print(open('pkg/data/b').read())", "pkg/data/b": "deep"}
    script = "python -m pkg.a && echo made > pkg/c"
    outcome = bash(limited, script, files=files, collect=["pkg/c"])
    assert (printed(outcome), outcome.files) == ("deep", {"pkg/c": b"made\n"})
