"""The record of what a job executed and changed, in each sandbox."""

import pytest

from pytest_ifevalcode.core.workspaces import Workspace
from tests.sandbox.support import bash, printed

# The Python program hides its memory from its own user, as codex does, and then makes the system
# call itself, from a thread, as a static program would.
SCRIPT = """
    false && uname -a
    echo 1 > a; /bin/true first; echo 2 > a
    mkdir -p new/deep; echo 1 > new/deep/b
    env nothing-like-it now 2> /dev/null
    python -c 'if True:
        import ctypes, os, threading
        libc = ctypes.CDLL(None)
        libc.prctl(4, 0, 0, 0, 0)
        words = (ctypes.c_char_p * 3)(b"true", b"raw", None)
        number = 59 if os.uname().machine == "x86_64" else 221
        threading.Thread(target=libc.syscall, args=(number, b"/bin/true", words, None)).start()
        threading.Event().wait()
    '
    echo ended
"""


def recorded(sandbox, script):
    return bash(sandbox, script, workspace=Workspace(), changes=True, record=True)


def test_programs_and_edits_are_recorded_in_their_order(protected):
    outcome = recorded(protected, SCRIPT)

    assert printed(outcome) == "ended"
    trace = outcome.trace
    assert trace.gap == ""
    programs = {program.words[-1]: program for program in trace.programs}
    assert "-a" not in programs
    first = programs["first"]
    assert first.parent == programs[SCRIPT].started
    moments = [edit.moment for edit in trace.edits if edit.path == "a"]
    assert moments[0] < first.started < first.ended < moments[1]
    assert [edit.path for edit in trace.edits] == ["a", "a", "new/deep/b"]
    assert (programs["now"].words[0], programs["now"].found) == ("nothing-like-it", False)
    assert programs["raw"].words == ("true", "raw")
    assert {"bash", "sed"} <= trace.installed
    assert bash(protected, "true", workspace=Workspace()).trace is None


@pytest.mark.parametrize("kind", ["bubblewrap", "none"])
def test_a_recorded_job_can_trace_its_own_children(shared_runner_of, kind):
    script = """python -c 'if True:
        import ctypes, os, signal
        child = os.fork()
        if not child:
            ctypes.CDLL(None).ptrace(0, 0, 0, 0)
            os.execv("/bin/true", ["true"])
        print(os.WSTOPSIG(os.waitpid(child, 0)[1]) == signal.SIGTRAP)
    '"""
    assert printed(recorded(shared_runner_of(kind), script)) == "True"
