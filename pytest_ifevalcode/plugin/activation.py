"""Registers the parts of the plugin that a run needs."""

from __future__ import annotations

import pickle
import signal
import threading

import pytest

from ..core.names import LANGUAGE_SPELLINGS
from ..engine.extensions import Extensions
from ..sandbox.local_packages import content_hash
from . import fixtures
from .collection import Collection, take_pasted_ids
from .options import read_settings
from .remote import RemoteDispatcher
from .worker import WORKER, Worker


def _treat_sigterm_as_ctrl_c(config: pytest.Config) -> None:
    """CI cancels a job with it, and what was paid for must be kept."""

    def interrupt(*_: object) -> None:
        # Only once: `timeout` signals both the process and its group.
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    def restore() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, interrupt)
        config.add_cleanup(restore)


def activate(config: pytest.Config) -> None:
    _treat_sigterm_as_ctrl_c(config)
    content_hash.cache_clear()  # this process may have made a run before
    for marker in ("ifevalcode", "correctness", "instruction", *LANGUAGE_SPELLINGS):
        config.addinivalue_line("markers", f"{marker}: on items made by pytest-ifevalcode")
    pasted = take_pasted_ids(config)
    config.pluginmanager.register(fixtures, "ifevalcode-fixtures")
    config.pluginmanager.register(Collection(), "ifevalcode-collection")
    if given := getattr(config, "workerinput", {}).get("ifevalcode"):
        dispatcher = RemoteDispatcher(given["channel"], Extensions(config.hook))
        config.stash[WORKER] = Worker(config, pickle.loads(given["setup"]), dispatcher)
    else:
        from .controller import Controller

        controller = Controller(config, read_settings(config), pasted)
        config.pluginmanager.register(controller, "ifevalcode-controller")
