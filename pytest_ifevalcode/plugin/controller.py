"""Runs in the process that the user started: loads the data, serves the workers, and concludes."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import os
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from .. import __version__
from ..config.settings import RECORDED, Settings
from ..core.errors import Fault, InputError
from ..core.replies import Usage
from ..core.text import as_message
from ..engine.extensions import Extensions
from ..engine.grading import Grading
from ..engine.identity import run_judge_hash, version_hash
from ..engine.plan import Item, list_items, matching, with_occasions
from ..engine.rejudge import Rejudge
from ..engine.verdict_cache import VerdictCache
from ..models import WARNING_FILTERS, ModelGrader, open_broker, open_grader
from ..runs.file import saved_replies
from ..runs.guidance import guidance_of
from ..runs.run import Run, environments_of
from ..samples.grading import require_grader
from ..samples.loading import Dataset, load
from ..samples.scoring import scorer
from ..sandbox.toolchains import BASE
from .conclusion import Conclusion
from .dispatcher import Dispatcher
from .gate import Gate
from .keeper import Keeper
from .options import which_model_counts
from .progress import Progress
from .recorder import Recorder
from .remote import serve
from .worker import WORKER, Worker, WorkerSetup

# xdist would hand a worker hundreds of items at once, far ahead of the replies that have come.
_ITEMS_AT_ONCE = 8


@contextlib.contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(as_message(str(error))) from None
    except Fault as fault:
        pytest.exit(as_message(str(fault)), pytest.ExitCode.INTERNAL_ERROR)


class Controller:
    def __init__(self, config: pytest.Config, settings: Settings, pasted: Sequence[str]) -> None:
        self._config, self._settings, self._pasted = config, settings, pasted
        self._started = time.monotonic()
        if getattr(config.option, "maxschedchunk", 0) is None:
            config.option.maxschedchunk = _ITEMS_AT_ONCE

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        config, settings = self._config, self._settings
        for line in WARNING_FILTERS:
            config.addinivalue_line("filterwarnings", line)
        with _exit_statuses():
            extensions = Extensions(config.hook)
            dataset = load(settings, extensions.benchmarks, extensions.catalog)
            benchmark = dataset.benchmark
            every = list_items(dataset.cases, settings.epochs)
            self._item_count = len(every)
            items = {item.label.nodeid: item for item in matching(every, self._pasted)}
            own = extensions.model(settings.model)
            progress = Progress()
            config.add_cleanup(progress.close)
            self._broker = open_broker(
                *(settings, benchmark, dataset.cases, own, saved_replies),
                agents=extensions.agents,
                notify=progress.say,
            )
            self._grader = self._open_grader(with_occasions(items.values()), extensions)
            self._grading = Grading(settings, self._grader)
            self._run = self._describe(dataset, list(items.values()))
            config.add_cleanup(self._broker.close)
            rejudge = Rejudge(benchmark, dataset.cases, settings, progress.say, self._grader)
            gate = Gate(settings, self._run, every, scorer(benchmark), rejudge)
            verdicts = VerdictCache(settings)
            keeper = Keeper(settings.keep_workspaces, progress.say)
            self._dispatcher = Dispatcher(
                benchmark,
                list(items.values()),
                self._broker,
                verdicts,
                self._grading,
                keeper,
                progress.say,
            )
            self._recorder = Recorder(items, self._dispatcher)
            conclusion = Conclusion(settings, benchmark, gate, self._recorder, self._finish)
        for note in [*which_model_counts(config), *dataset.notes]:
            progress.say(note)
        for warning in (*self._broker.warnings, *(self._grader.warnings if self._grader else ())):
            progress.say(f"warning: {warning}")
        progress.follow(lambda: self._broker.progress)
        config.pluginmanager.register(self._recorder, "ifevalcode-recorder")
        config.pluginmanager.register(conclusion, "ifevalcode-conclusion")
        labels = [item.label for item in items.values()]
        self._setup = WorkerSetup(benchmark.name, None, labels, settings.for_workers())
        self._version = version_hash(benchmark)
        config.stash[WORKER] = Worker(config, self._setup, self._dispatcher)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel, spec, setup = node.gateway.newchannel(), node.gateway.spec, self._setup
        if not spec.popen or spec.python or spec.via:
            setup = dataclasses.replace(setup, judge=self._version)
        node.workerinput["ifevalcode"] = {
            "channel": channel,
            "setup": pickle.dumps(setup),
        }
        threading.Thread(target=serve, args=(self._dispatcher, channel), daemon=True).start()

    def _open_grader(self, items: Sequence[Item], extensions: Extensions) -> ModelGrader | None:
        settings = self._settings
        graded = [item.case for item in items if item.check.verifier.asks_grader]
        if not self._config.option.collectonly:
            require_grader(graded, settings)
        if not (graded and settings.grader):
            return None
        grader = open_grader(settings, extensions.model(settings.grader), beside=self._broker)
        self._config.add_cleanup(grader.close)
        return grader

    def _describe(self, dataset: Dataset, items: Sequence[Item]) -> Run:
        settings, benchmark = self._settings, dataset.benchmark
        toolchains = [BASE, *(each for item in items for each in item.check.verifier.toolchains)]
        options = {name: getattr(settings, name) for name in RECORDED}
        if dataset.name != settings.dataset:
            options["dataset"] = Path(settings.dataset).expanduser()
        return Run(
            benchmark=benchmark.name,
            dataset=dataset.name,
            model=self._broker.description,
            grader=self._grader.description if self._grader else {},
            judge=run_judge_hash(benchmark),
            toolchains={each.name: each.hash for each in toolchains},
            environments=environments_of(item.case for item in items),
            guidance=guidance_of(item.case for item in items),
            limits={"timeout": settings.timeout, "memory": settings.memory},
            options={
                k: os.path.relpath(v) if isinstance(v, Path) else v for k, v in options.items()
            },
            epochs=settings.epochs,
            shard=list(settings.shard) if settings.shard else None,
            excluded=dataset.excluded,
            created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            version=__version__,
        )

    def _finish(self) -> Run:
        self._grading.stop()
        self._broker.close()
        rerun = any(self._config.getoption(name, False) for name in ("lf", "stepwise"))
        return dataclasses.replace(
            self._run,
            records=self._recorder.records,
            selected=len(self._dispatcher.selected),
            whole=self._dispatcher.planned == self._item_count,
            plan=self._dispatcher.plan,
            unfinished=["--lf and --sw choose items by an earlier run's verdicts"] if rerun else [],
            sandbox=self._dispatcher.sandbox or self._settings.sandbox,
            usage=self._broker.usage,
            grader_usage=self._grader.usage if self._grader else Usage(),
            seconds=time.monotonic() - self._started,
        )
