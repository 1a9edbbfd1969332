"""Counts how often guidance reached the model, and finds how two runs' guidance differs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..guidance.recorded import estimate_tokens
from ..runs.run import GivenGuidance, Run, conversation_key
from .spending import Spending

_NO_GUIDANCE = GivenGuidance({}, [])


@dataclass(frozen=True)
class GuidanceFileChange:
    """A text is empty where a run had no such file, and None where it did not record the text."""

    kind: Literal["added", "changed", "deleted"]
    before: str | None
    after: str | None


@dataclass
class ReachCounts:
    """In how many of a run's samples each file reached the model. Each epoch counts as one."""

    samples: int = 0
    noun: str = "sample"
    texts: Counter[str] = field(default_factory=Counter)
    descriptions: Counter[str] = field(default_factory=Counter)

    def has_reached(self, path: str) -> bool:
        return bool(self.texts[path] or self.descriptions[path])


@dataclass(frozen=True)
class GuidanceChanges:
    files: Mapping[str, GuidanceFileChange] = field(default_factory=dict)
    reach: ReachCounts | None = None
    """What reached the model in the new run. It is None if no model was asked there."""
    baseline_is_unknown: bool = False
    """The run has guidance, and the baseline is from a release that recorded none."""
    spent_before: Spending | None = None
    spent_after: Spending | None = None
    """On the samples that both runs have, if their guidance differs."""


def count_reach(run: Run) -> ReachCounts:
    last_turns = {}
    for record in sorted(run.records, key=lambda record: len(record.exchanges)):
        if record.exchanges:
            last_turns[conversation_key(record)] = record.exchanges[-1]
    has_epochs = any(epoch > 1 for _, _, epoch in last_turns)
    counts = ReachCounts(noun="draw" if has_epochs else "sample")
    for exchange in last_turns.values():
        reach_by_path = exchange.reply.guidance_seen
        if reach_by_path is None:
            continue
        counts.samples += 1
        for path, reach in reach_by_path.items():
            counts.texts[path] += reach == "text"
            counts.descriptions[path] += reach == "description"
    return counts


def token_sizes(run: Run) -> dict[str, int]:
    """Estimate the size of each guide and skill, and of any other prose that reached the model."""
    reach = count_reach(run)
    sizes: dict[str, int] = {}
    for guidance in run.guidance or ():
        for path in filter(reach.has_reached, guidance.texts):
            sizes[path] = estimate_tokens(guidance.texts[path])
        sizes |= guidance.tokens
    return sizes


def compare_guidance(baseline: Run, run: Run) -> GuidanceChanges:
    if run.guidance is None:
        return GuidanceChanges()
    if baseline.guidance is None:
        return GuidanceChanges(baseline_is_unknown=any(guidance.files for guidance in run.guidance))
    shared = _samples(baseline) & _samples(run)
    files = _differing_files(baseline.guidance, run.guidance, sorted(shared))
    if not files:
        return GuidanceChanges()
    reach = count_reach(run)
    # Saved replies were given under the guidance of their own day.
    is_replayed = str(run.model.get("model")).startswith("replay:")
    return GuidanceChanges(
        files,
        reach if reach.samples and not is_replayed else None,
        spent_before=_spending_on(shared, baseline),
        spent_after=_spending_on(shared, run),
    )


def _spending_on(samples: set[str], run: Run) -> Spending:
    records = [record for record in run.records if record.sample in samples]
    return Spending.of(replace(run, records=records))


def _samples(run: Run) -> set[str]:
    return {record.sample for record in run.records}


def _differing_files(
    before: Sequence[GivenGuidance], after: Sequence[GivenGuidance], samples: Iterable[str]
) -> dict[str, GuidanceFileChange]:
    """Find the files that one of these samples was given in another form, or in only one run."""
    old_by_sample = _by_sample(before)
    new_by_sample = _by_sample(after)
    changes: dict[str, GuidanceFileChange] = {}
    for sample in samples:
        old = old_by_sample.get(sample, _NO_GUIDANCE)
        new = new_by_sample.get(sample, _NO_GUIDANCE)
        for path in old.files.keys() | new.files.keys():
            old_text = old.texts.get(path)
            new_text = new.texts.get(path)
            if path not in old.files:
                changes.setdefault(path, GuidanceFileChange("added", "", new_text))
            elif path not in new.files:
                changes.setdefault(path, GuidanceFileChange("deleted", old_text, ""))
            elif old.files[path] != new.files[path]:
                changes[path] = GuidanceFileChange("changed", old_text, new_text)
    return dict(sorted(changes.items()))


def _by_sample(versions: Sequence[GivenGuidance]) -> dict[str, GivenGuidance]:
    by_sample = {}
    for guidance in versions:
        by_sample.update(dict.fromkeys(guidance.samples, guidance))
    return by_sample
