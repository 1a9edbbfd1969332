"""The hooks that let an interrupt end pytest in order, in the controller and in each worker."""

import traceback

import pytest

from ..engine.signals import heed_interrupt, leave_ctrl_c_to_python


@pytest.hookimpl(tryfirst=True)
def pytest_keyboard_interrupt(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    heed_interrupt()
    # A signal can land on an instruction that has no line. pytest would crash as it prints that
    # place, with the status of a failed gate.
    lineless = {frame for frame, line in traceback.walk_tb(excinfo.tb) if line is None}
    excinfo.traceback = excinfo.traceback.filter(lambda entry: entry.frame.raw not in lineless)
    excinfo.value.__suppress_context__ = True  # it may be an earlier interrupt


def pytest_enter_pdb() -> None:
    """The debugger catches Ctrl-C on purpose, so it must not be raised again."""
    heed_interrupt()
    leave_ctrl_c_to_python()
