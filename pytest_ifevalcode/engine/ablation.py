"""Runs the samples with all of the guidance, and then without each of its parts in turn."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.checks import Case
from ..core.errors import InputError
from ..guidance.parts import Part, parts_of
from ..runs.run import Run
from . import plan
from .engine import Engine
from .evaluation import Evaluation
from .keywords import select_labels


@dataclass(frozen=True)
class Omission:
    """One part of the guidance, and the cases to run without it."""

    name: str
    tokens: int
    cases: Sequence[Case]

    @property
    def samples(self) -> int:
        return len({case.id for case in self.cases})


class Ablation:
    """Plans the runs of `ifevalcode ablate`. They share one budget."""

    def __init__(self, engine: Engine, keywords: str = "") -> None:
        self._engine = engine
        dataset = engine.load()
        labels = [item.label for item in plan.list_items(dataset.cases, 1)]
        selected = {label.sample for label in select_labels(keywords, labels)}
        cases = [case for case in dataset.cases if case.id in selected]
        self._dataset = replace(dataset, cases=cases)
        self._parts = _parts_by_name(self._dataset.cases)
        if selected and not self._parts:
            raise InputError(
                "these samples get no guide or skill, so there is nothing to leave out; "
                "samples that have a 'repo' get that repository's"
            )
        self.whole = Evaluation(engine, dataset=self._dataset)

    def omissions(self, whole: Run | None = None) -> list[Omission]:
        """Pair each part with the samples that it reached in `whole`, or else with all samples."""
        reached = _files_reaching(whole) if whole else None
        omissions = []
        for name, forms in self._parts.items():
            cases = []
            for case in self._dataset.cases:
                if not case.guidance or case.guidance.files.digest not in forms:
                    continue
                part = forms[case.guidance.files.digest]
                if reached is None or part.carriers & reached[case.id]:
                    cases.append(replace(case, guidance=part.left_out_of(case.guidance)))
            tokens = max(part.tokens for part in forms.values())
            omissions.append(Omission(name, tokens, cases))
        return omissions

    def evaluation_of(self, omission: Omission) -> Evaluation:
        evaluation = Evaluation(self._engine, dataset=replace(self._dataset, cases=omission.cases))
        if evaluation.broker.budget and self.whole.broker.budget:
            evaluation.broker.budget.share(self.whole.broker.budget)
        return evaluation


def _parts_by_name(cases: Sequence[Case]) -> Mapping[str, Mapping[str, Part]]:
    """Map each part's name to its form in each set of guidance files, by the set's digest."""
    snapshots = {case.guidance.files.digest: case.guidance.files for case in cases if case.guidance}
    parts: dict[str, dict[str, Part]] = defaultdict(dict)
    for digest, files in snapshots.items():
        for part in parts_of(files):
            parts[part.name][digest] = part
    return parts


def _files_reaching(run: Run) -> Mapping[str, set[str]]:
    """Find each sample's files that reached the model in any draw, if only as descriptions."""
    reached = defaultdict(set)
    for (sample, _, _), turns in run.conversations().items():
        for exchange in turns.values():
            for path, reach in (exchange.reply.guidance_seen or {}).items():
                if reach != "nothing":
                    reached[sample].add(path)
    return reached
