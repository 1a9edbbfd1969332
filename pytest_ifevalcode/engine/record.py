"""Step 4: writes down each verdict, and the conditions under which the run was made."""

import dataclasses
import datetime
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import __version__
from ..config.settings import Settings
from ..core.checks import Case, Origin, Verdict
from ..core.hashing import digest
from ..core.jobs import Toolchain
from ..core.replies import Exchange, Reply
from ..core.scores import Record
from ..models.broker import Broker
from ..models.grader import ModelGrader
from ..runs.run import Run, environments_of, guidance_of
from ..samples.benchmark import Benchmark, prompt_of
from ..samples.loading import Dataset
from ..sandbox.toolchains import BASE
from .judge import run_judge_hash
from .plan import Item

# The options that are needed to load a saved run's samples, and to judge its replies again.
RECORDED_OPTIONS = (
    "dataset",
    "languages",
    "samples_per_language",
    "limit",
    "shuffle",
    "question_language",
    "exclude",
    "timeout",
    "memory",
    "python_package",
    "rules",
    "mode",
    "instructions",
    "shuffle_instructions",
    "composite_weight",
    "follow_up",
)


def describe(
    settings: Settings,
    dataset: Dataset,
    items: Sequence[Item],
    broker: Broker,
    grader: ModelGrader | None,
) -> Run:
    """The run as it starts, with no records yet."""
    cases = [item.case for item in items]
    shard = settings.samples.shard
    return Run(
        benchmark=dataset.benchmark.name,
        dataset=dataset.name,
        model=broker.description,
        grader=grader.description if grader else {},
        judge=run_judge_hash(dataset.benchmark),
        toolchains={toolchain.name: toolchain.hash for toolchain in toolchains_of(items)},
        environments=environments_of(cases),
        guidance=guidance_of(cases),
        limits=settings.sandbox.limits,
        options=_recorded_options(settings, dataset),
        shard=list(shard) if shard else None,
        excluded=dataset.excluded,
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        version=__version__,
    )


def _recorded_options(settings: Settings, dataset: Dataset) -> dict[str, Any]:
    """Return the options to save, with relative paths, so that none names this machine."""
    options = {name: settings.value_of(name) for name in RECORDED_OPTIONS}
    if dataset.name != settings.samples.dataset:
        options["dataset"] = Path(settings.samples.dataset).expanduser()
    for name, value in options.items():
        if isinstance(value, Path):
            options[name] = os.path.relpath(value)
    return options


def toolchains_of(items: Iterable[Item]) -> list[Toolchain]:
    by_folder = {BASE.folder: BASE}
    for item in items:
        for toolchain in item.check.verifier.toolchains:
            by_folder[toolchain.folder] = toolchain
    return list(by_folder.values())


def record_of(item: Item, verdict: Verdict, exchanges: Sequence[Exchange] = ()) -> Record:
    case = item.case
    check = item.check
    kinds: Counter[str] = Counter(
        peer.kind for peer in case.checks if peer.origin is not Origin.RULE_FILE
    )
    origins: Counter[Origin] = Counter(
        peer.origin for peer in case.checks if peer.origin is not Origin.BENCHMARK
    )
    return Record(
        item=item.label.nodeid,
        sample=case.id,
        language=case.language,
        check=check.kind,
        verdict=dataclasses.replace(verdict, facts={**check.recorded_facts, **verdict.facts}),
        case_checks=dict(kinds),
        check_hash=check.hash,
        sample_hash=digest(case.data),
        exchanges=exchanges,
        variant=case.variant,
        turn=check.turn,
        rule=check.rule,
        epoch=item.epoch,
        tags=tuple(case.tags),
        repository=case.workspace.snapshot.digest if case.workspace else "",
        origin=check.origin,
        definition=check.definition,
        case_rules=dict(origins),
    )


def exchanges_of(benchmark: Benchmark, case: Case, replies: Sequence[Reply]) -> list[Exchange]:
    """Pair each reply that a fixture supplied with the prompt that the benchmark would send."""
    exchanges = []
    earlier: list[str] = []
    for turn, reply in enumerate(replies, 1):
        prompt = prompt_of(benchmark, case, list(earlier))
        exchanges.append(Exchange(turn, prompt.messages, reply))
        earlier.append(reply.text)
    return exchanges
