"""What a test runs beside itself. However the test ends, none of it is waited for without limit."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import Future

# Less than CI gives a test, so that the test fails on its own assertion.
_SECONDS_FOR_A_CHILD = 600


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


@contextlib.contextmanager
def child_process(command, **options):
    """A `Popen` whose process group is killed when the block ends, or when it has run too long.

    So assert inside the block that something has ended by itself.
    """
    with subprocess.Popen(command, start_new_session=True, **options) as process:

        def kill_group():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        # Reading from its pipe has no time limit of its own.
        deadline = threading.Timer(_SECONDS_FOR_A_CHILD, kill_group)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            kill_group()


def in_thread(function, *arguments):
    """Return the call's future. A pool would wait for a call that is stuck, and this does not."""
    future = Future()
    future.set_running_or_notify_cancel()

    def call():
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


@contextlib.contextmanager
def served(server):
    """Answer requests for as long as the block runs, and then close the server."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
