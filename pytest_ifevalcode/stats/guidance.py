"""Counts how often guidance reached the model, and finds how two runs' guidance differs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..runs.run import GivenGuidance, Run

FileDifference = Literal["added", "changed", "deleted"]


@dataclass
class ReachCounts:
    """In how many of a run's samples each file reached the model. Each epoch counts as one."""

    samples: int = 0
    texts: Counter[str] = field(default_factory=Counter)
    descriptions: Counter[str] = field(default_factory=Counter)

    def has_reached(self, path: str) -> bool:
        return bool(self.texts[path] or self.descriptions[path])


@dataclass(frozen=True)
class GuidanceChanges:
    files: Mapping[str, FileDifference] = field(default_factory=dict)
    reach: ReachCounts | None = None
    """What reached the model in the new run. It is None if no model was asked there."""
    baseline_is_unknown: bool = False
    """The run has guidance, and the baseline is from a release that recorded none."""


def count_reach(run: Run) -> ReachCounts:
    last_turns = {}
    for record in sorted(run.records, key=lambda record: len(record.exchanges)):
        if record.exchanges:
            last_turns[record.sample, record.variant, record.epoch] = record.exchanges[-1]
    counts = ReachCounts()
    for exchange in last_turns.values():
        seen = exchange.reply.guidance_seen
        if seen is None:
            continue
        counts.samples += 1
        for path, reach in seen.items():
            counts.texts[path] += reach == "text"
            counts.descriptions[path] += reach == "description"
    return counts


def compare_guidance(baseline: Run, run: Run) -> GuidanceChanges:
    if run.guidance is None:
        return GuidanceChanges()
    if baseline.guidance is None:
        return GuidanceChanges(baseline_is_unknown=any(given.files for given in run.guidance))
    shared = _samples(baseline) & _samples(run)
    files = _differing_files(baseline.guidance, run.guidance, sorted(shared))
    reach = count_reach(run)
    # Saved replies were given under the guidance of their own day.
    is_replayed = str(run.model.get("model")).startswith("replay:")
    return GuidanceChanges(files, reach if reach.samples and not is_replayed else None)


def _samples(run: Run) -> set[str]:
    return {record.sample for record in run.records}


def _differing_files(
    before: Sequence[GivenGuidance], after: Sequence[GivenGuidance], samples: Iterable[str]
) -> dict[str, FileDifference]:
    """Find the files that one of these samples was given in another form, or in only one run."""
    old_files = _by_sample(before)
    new_files = _by_sample(after)
    differences: dict[str, FileDifference] = {}
    for sample in samples:
        old = old_files.get(sample, {})
        new = new_files.get(sample, {})
        for path in old.keys() | new.keys():
            if path not in old:
                differences.setdefault(path, "added")
            elif path not in new:
                differences.setdefault(path, "deleted")
            elif old[path] != new[path]:
                differences[path] = "changed"
    return dict(sorted(differences.items()))


def _by_sample(given: Sequence[GivenGuidance]) -> dict[str, dict[str, str]]:
    files = {}
    for guidance in given:
        files.update(dict.fromkeys(guidance.samples, guidance.files))
    return files
