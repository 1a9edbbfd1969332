"""Lines runs up for a report: a name and the scores of each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..runs.run import Run
from ..stats.metrics import Metric, Scorer, measure
from .figures import in_number_order
from .notes import Note, caveats, model_name

_LONGEST_LABEL = 48


@dataclass(frozen=True)
class Contender:
    label: str
    run: Run
    metrics: Mapping[str, Metric]


def scores_of(run: Run, scorer: Scorer) -> dict[str, Metric]:
    """None at all for a run with an error."""
    return {} if run.statuses["error"] else measure(run, scorer)


def contenders(runs: Sequence[Run], scorer: Scorer) -> list[Contender]:
    """Labelled by model; failing that, by file; failing that, by number."""
    labels = [_short(model_name(run)) for run in runs]
    labels = _told_apart(labels, [_short(run.path.stem) if run.path else "" for run in runs])
    labels = _told_apart(labels, [f"run {number}" for number in range(1, len(runs) + 1)])
    return [
        Contender(label, run, scores_of(run, scorer))
        for label, run in zip(labels, runs, strict=True)
    ]


def warnings(entries: Sequence[Contender]) -> Iterator[Note]:
    """What a reader must know before trusting the scores, or setting them against each other."""
    for entry in entries:
        for note in caveats(entry.run):
            named = len(entries) > 1 and not note.indent
            yield note._replace(text=f"{entry.label}: {note.text}") if named else note
    hashes = [
        {(r.sample, r.variant, r.turn, r.check, r.rule, r.check_hash) for r in entry.run.judged}
        for entry in entries
        if entry.metrics
    ]
    if any(each != hashes[0] for each in hashes):
        shared, every = set.intersection(*hashes), set.union(*hashes)
        yield Note(
            f"These runs were not judged on the same checks: they share {len(shared):,} of "
            f"{len(every):,}. Each score is for the run's own.",
            "yellow",
        )
    if len({entry.run.judge for entry in entries}) > 1:
        yield Note("These runs were judged by different versions of the judge.", "yellow")


def sections(entries: Sequence[Contender]) -> dict[str, dict[str, str]]:
    """Metric names, by section and then by label. The first section, "", has the main ones."""
    main: dict[str, str] = {}
    groups: dict[str, dict[str, str]] = {}
    metrics = {name: metric for entry in entries for name, metric in entry.metrics.items()}
    for name, metric in metrics.items():
        if metric.source is not None:
            # There is a pass@k for every k, language and group: too many to show.
            if metrics[metric.source].headline and name.startswith(f"{metric.source}_"):
                groups.setdefault(f"{metric.source} pass@k", {})[name.rpartition("@")[2]] = name
        elif ":" in name:
            group, _, member = name.partition(":")
            groups.setdefault(group, {})[member] = name
        elif metric.language:
            whole = name.removeprefix(f"{metric.language}_")
            groups.setdefault(f"{whole} by language", {})[metric.language] = name
        else:
            main[name] = name
    return {"": main} | {
        group: {label: members[label] for label in sorted(members, key=in_number_order)}
        for group, members in groups.items()
        # A single language's score is the main one again.
        if len(members) > 1 or not group.endswith(" by language")
    }


def _short(name: str) -> str:
    """The end of a long path or name tells the most."""
    return name if len(name) <= _LONGEST_LABEL else "..." + name[3 - _LONGEST_LABEL :]


def _told_apart(labels: Sequence[str], marks: Sequence[str]) -> list[str]:
    uses = Counter(labels)
    return [
        f"{label} ({mark})" if uses[label] > 1 and mark else label
        for label, mark in zip(labels, marks, strict=True)
    ]
