"""Runs in the process that the user started. It owns the evaluation, and serves the workers."""

import contextlib
import dataclasses
import pickle
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import pytest

from ..core.errors import Fault, InputError
from ..core.text import as_message
from ..engine.against import evaluation_against
from ..engine.engine import Engine
from ..engine.evaluation import Evaluation
from ..engine.extensions import Extensions
from ..engine.judge import version_hash
from ..models.gateway import WARNING_FILTERS
from .ending import Ending, Estimating
from .invocation import invocation_of, read_settings
from .options import notes_on_options
from .progress import Progress
from .recorder import VerdictRecorder
from .remote import serve
from .session import SESSION, WorkerSession, WorkerSetup

# xdist would hand a worker hundreds of items at once, far ahead of the replies that have come.
# Its `load` scheduling stays, because `loadgroup` changes ids and takes quadratic time.
_ITEMS_AT_ONCE = 8


@contextlib.contextmanager
def _as_pytests_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(as_message(str(error))) from None
    except Fault as fault:
        pytest.exit(as_message(str(fault)), pytest.ExitCode.INTERNAL_ERROR)


class Controller:
    """The hooks of the process that the user started, which owns the `Evaluation`."""

    def __init__(self, config: pytest.Config, pasted_ids: Sequence[str]) -> None:
        self._config = config
        self._pasted_ids = pasted_ids
        with _as_pytests_errors():
            self._settings = read_settings(config)
        if self._settings.output.estimate:
            config.option.dist = "no"  # xdist then starts no worker, and we collect the items
        if getattr(config.option, "maxschedchunk", 0) is None:
            config.option.maxschedchunk = _ITEMS_AT_ONCE

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        config = self._config
        settings = self._settings
        for line in WARNING_FILTERS:
            config.addinivalue_line("filterwarnings", line)

        progress = Progress()
        config.add_cleanup(progress.close)
        engine = Engine(settings, Extensions(config.hook), progress.say)
        config.add_cleanup(engine.close)
        with _as_pytests_errors():
            evaluation = self._plan(engine)
        settings = evaluation.settings
        for note in notes_on_options(config):
            progress.say(note)
        progress.follow(evaluation.bill.progress)

        self._register_ending(evaluation)
        self._evaluation = evaluation
        self._version = version_hash(evaluation.benchmark)
        self._setup = WorkerSetup(
            benchmark=evaluation.benchmark.name,
            labels=[item.label for item in evaluation.items],
            sandbox=settings.sandbox,
            shard=settings.samples.shard,
            xfail=settings.gate.xfail,
        )
        config.stash[SESSION] = WorkerSession(config, self._setup, evaluation)

    def _plan(self, engine: Engine) -> Evaluation:
        only_listed = self._config.option.collectonly
        if not engine.settings.gate.against:
            return Evaluation(engine, self._pasted_ids, only_listed=only_listed)
        invocation = invocation_of(self._config)
        return evaluation_against(engine, invocation, self._pasted_ids, only_listed=only_listed)

    def _register_ending(self, evaluation: Evaluation) -> None:
        register = self._config.pluginmanager.register
        output = evaluation.settings.output
        if output.estimate:
            register(Estimating(evaluation), "ifevalcode-estimating")
            return
        recorder = VerdictRecorder(evaluation)
        register(recorder, "ifevalcode-recorder")
        register(Ending(evaluation, recorder, output.show_failures), "ifevalcode-ending")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """xdist calls this for each worker that it starts."""
        setup = self._setup
        spec = node.gateway.spec
        may_have_other_files = not spec.popen or spec.python or spec.via
        if may_have_other_files:
            setup = dataclasses.replace(setup, judge=self._version)
        channel = node.gateway.newchannel()
        node.workerinput["ifevalcode"] = {"channel": channel, "setup": pickle.dumps(setup)}
        threading.Thread(target=serve, args=(self._evaluation, channel), daemon=True).start()
