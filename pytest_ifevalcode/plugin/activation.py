"""Registers the parts of the plugin that a run needs."""

import contextlib
import pickle

import pytest

from ..core.names import LANGUAGE_SPELLINGS
from ..engine.extensions import Extensions
from ..engine.signals import ending_on_signals
from . import fixtures, interrupts
from .collection import Collection, take_pasted_ids
from .remote import RemoteEvaluation
from .session import SESSION, WorkerSession


def activate(config: pytest.Config) -> None:
    cleanup = contextlib.ExitStack()
    cleanup.enter_context(ending_on_signals())
    config.add_cleanup(cleanup.close)
    for marker in ("ifevalcode", "correctness", "instruction", *LANGUAGE_SPELLINGS):
        config.addinivalue_line("markers", f"{marker}: on items made by pytest-ifevalcode")
    pasted_ids = take_pasted_ids(config)
    config.pluginmanager.register(fixtures, "ifevalcode-fixtures")
    config.pluginmanager.register(interrupts, "ifevalcode-interrupts")
    config.pluginmanager.register(Collection(), "ifevalcode-collection")

    from_controller = getattr(config, "workerinput", {}).get("ifevalcode")
    if from_controller:
        config.option.no_summary = True  # nobody sees a worker's, and it takes quadratic time
        evaluation = RemoteEvaluation(from_controller["channel"], Extensions(config.hook))
        config.stash[SESSION] = WorkerSession(
            config, pickle.loads(from_controller["setup"]), evaluation
        )
    else:
        from .controller import Controller  # a worker has no use for all that it imports

        config.pluginmanager.register(Controller(config, pasted_ids), "ifevalcode-controller")
