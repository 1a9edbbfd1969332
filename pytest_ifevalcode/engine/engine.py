"""What every caller starts from: the settings, the extensions, the grader and the sandboxes."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Self, TypeVar

from ..config.settings import Settings
from ..core.checks import Case
from ..core.errors import InputError
from ..models.broker import Broker
from ..models.grader import ModelGrader
from ..runs.file import saved_replies
from ..samples import loading
from ..samples.benchmark import Benchmark
from ..samples.loading import Dataset
from ..samples.scoring import scorer
from ..sandbox.cluster import cluster_in_use
from ..sandbox.image_ids import id_of_image
from ..sandbox.local_packages import content_hash
from ..sandbox.toolchains import Notify
from ..stats.metrics import Scorer
from . import ask
from .extensions import Extensions
from .judge import VerdictCache
from .pool import Pool

_Resource = TypeVar("_Resource")


class Engine:
    """Holds what a run needs: settings, extensions, the grader and the sandboxes.

    The plugin, each command and each `Judge` has one. A part is opened when it is first used.
    """

    def __init__(
        self, settings: Settings, extensions: Extensions, notify: Notify, workers: int | None = None
    ) -> None:
        """`workers` is the number of sandboxes in `pool`. With None, `Pool` chooses it."""
        if workers is not None and workers < 1:
            raise InputError(f"workers: {workers}: it must be 1 or more")
        content_hash.cache_clear()  # a local package may have been edited since the last engine
        id_of_image.cache_clear()  # and an image may have been rebuilt
        self.settings = settings
        self.extensions = extensions
        self.notify = notify
        self.workers = workers
        self._opened = contextlib.ExitStack()
        self._judging_engine: Engine | None = None
        if settings.sandbox.cluster:
            self._opened.enter_context(cluster_in_use(settings.sandbox))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def with_settings(self, settings: Settings) -> "Engine":
        """Another engine with the same extensions. It is closed with this one at the latest."""
        return self.keep_open(Engine(settings, self.extensions, self.notify, self.workers))

    def keep_open(self, resource: contextlib.AbstractContextManager[_Resource]) -> _Resource:
        return self._opened.enter_context(resource)

    def judge_with(self, judging_engine: "Engine") -> None:
        """Use that engine's grader and sandboxes, so that two runs are judged alike."""
        self._judging_engine = judging_engine

    @functools.cached_property
    def grader(self) -> ModelGrader | None:
        if self._judging_engine:
            return self._judging_engine.grader
        name = self.settings.grader.name
        if not name:
            return None
        grader = ask.open_grader(self.settings, self.extensions.model(name))
        self._opened.callback(grader.close)
        for warning in grader.warnings:
            self.notify(f"warning: {warning}")
        return grader

    @functools.cached_property
    def pool(self) -> Pool:
        if self._judging_engine:
            return self._judging_engine.pool
        pool = Pool(self.settings.sandbox, self.workers, self.notify)
        self._opened.callback(pool.close)
        return pool

    def pool_for_cluster(self) -> Pool | None:
        """Open a further pool that fills the cluster's slots, if there is a cluster."""
        if not self.settings.sandbox.cluster:
            return None
        pool = Pool(self.settings.sandbox, None, self.notify)
        self._opened.callback(pool.abandon)
        return pool

    def survey(self, **options: object) -> Dataset:
        """Load the samples, with any further options. Rows that cannot be read are only listed."""
        settings = self.settings.with_options(**options)
        return loading.survey(settings, self.extensions.benchmarks, self.extensions.catalog)

    def load(self, **options: object) -> Dataset:
        """Load the samples, with any further options, and refuse a row that cannot be read."""
        settings = self.settings.with_options(**options)
        dataset = loading.load(settings, self.extensions.benchmarks, self.extensions.catalog)
        for note in dataset.notes:
            self.notify(note)
        return dataset

    def open_broker(self, benchmark: Benchmark, cases: Sequence[Case]) -> Broker:
        """Open the broker that gets the replies of the model under test. No call is made yet."""
        broker = ask.open_broker(
            self.settings,
            benchmark,
            cases,
            self.extensions.model(self.settings.model.name),
            saved_replies,
            agents=self.extensions.agents,
            notify=self.notify,
        )
        self._opened.callback(broker.close)
        for warning in broker.warnings:
            self.notify(f"warning: {warning}")
        return broker

    def verdict_cache(self) -> VerdictCache:
        return VerdictCache(self.settings.cache, self.settings.sandbox)

    def scorer(self, benchmark_name: str) -> Scorer:
        """Find the scorer for a saved run, which holds only the name of its benchmark."""
        for benchmark in self.extensions.benchmarks:
            if benchmark.name == benchmark_name:
                return scorer(benchmark)
        raise InputError(
            f"{benchmark_name} is not a built-in benchmark; name its module: --plugin=conftest"
        )
