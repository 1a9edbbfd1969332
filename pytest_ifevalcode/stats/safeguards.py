"""Keeps a gate from holding only because checks are gone, or because nothing could have dropped."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..core.scores import CheckKey
from ..core.text import plural
from ..runs.run import Run
from .change import Change
from .family import Family
from .limits import SLACK, Condition, name_checks
from .metrics import Metric, Scorer, measure

# The options that decide which samples a run has, and which checks a sample has.
_CHOOSE_SAMPLES = ("dataset", "languages", "samples_per_language", "limit", "shuffle", "exclude")
_CHOOSE_CHECKS = ("mode", "instructions", "shuffle_instructions", "follow_up")


def check_vanished(
    baseline: Run, run: Run, offered: Collection[CheckKey] | None
) -> Iterator[Condition]:
    """Object to checks that the baseline passed, and that the data set no longer has.

    `offered` are the data set's checks, selected or not. What an option leaves out is not gone.
    """
    if offered is None:
        if not run.whole or run.shard:
            return
        offered = {record.key for record in run.records}
    if _differ_in(baseline, run, _CHOOSE_CHECKS):
        return
    passed = [record for record in baseline.records if record.verdict.passed]
    gone = [record for record in passed if record.key not in offered]
    if _differ_in(baseline, run, _CHOOSE_SAMPLES):
        samples = {sample for sample, *_ in offered}
        gone = [record for record in gone if record.sample in samples]
    if gone:
        count = plural(len({record.key for record in gone}), "check")
        yield Condition.unmet(
            f"The data set no longer has {count} that the baseline passed: {name_checks(gone)}. "
            "If that is meant, save a new baseline, or allow it with --ifevalcode-min-coverage.",
        )


def _differ_in(baseline: Run, run: Run, options: Sequence[str]) -> bool:
    return any(_option(baseline, name) != _option(run, name) for name in options)


def _option(run: Run, name: str) -> object:
    """Return an option in one form, whether the run was saved, is older, or is in progress."""
    if name == "dataset":  # its path depends on where pytest started
        return run.dataset
    value = run.options.get(name)
    if isinstance(value, list | tuple):
        return list(value) or None
    return None if value is False else value


def can_drop(change: Change, allowed: float) -> bool:
    """Tell whether the baseline leaves room for a drop of more than is allowed."""
    before = change.before
    if math.isfinite(before.ceiling) and before.higher_is_better and before.value == 0:
        return False  # a score that has a ceiling, such as a depth, is counted up from 0
    if not _is_share(change):
        return True
    return change.before.room_to_drop * 100 > allowed + SLACK


def _is_at_worst(metric: Metric) -> bool:
    return not can_drop(Change(metric, metric), allowed=0)


def check_sunk(
    saved: Run, run: Run, scorer: Scorer, gated: Sequence[Change]
) -> Iterator[Condition]:
    """Object to a metric that the saved baseline scored in, and that judging again took to 0."""
    at_floor = [change.before.name for change in gated if not can_drop(change, allowed=0)]
    if not at_floor:
        return
    as_saved = measure(saved.shared_with(run), scorer, tagged_as=run)
    for name in at_floor:
        metric = as_saved.get(name)
        if metric and metric.possible and not _is_at_worst(metric):
            yield Condition.unmet(
                f"{name} could not have dropped: judged again, the baseline has lost all of its "
                "score. Look at the limits and the checks that changed, or save a new baseline.",
                name,
            )


def check_collapsed(gated: Sequence[Change], allowed: float) -> Iterator[Condition]:
    """Object to a score that is wholly lost, if even the worst of runs would pass for noise.

    That happens when the baseline has too few samples for any drop to be significant.
    """
    lost = []
    for change in gated:
        if _is_at_worst(change.after) and can_drop(change, allowed):
            lost.append(change.after.name)
    if not lost:
        return
    worst = [at_worst(change) for change in gated]
    family = Family(change.test for change in worst)
    for change in worst:
        if can_drop(change, allowed) and not family.is_noise(change.p_value):
            return
    for name in lost:
        text = f"{name} lost all of its score, and the baseline is too small to show a lesser drop."
        yield Condition.unmet(text, name)


def at_worst(change: Change) -> Change:
    """Return the change that a run would have had in which everything failed."""
    if not _is_share(change):
        return change
    share = 0 if change.after.higher_is_better else 1
    samples = {}
    for name, draws in change.after.samples.items():
        samples[name] = [(share * possible, possible) for _, possible in draws]
    return Change(change.before, replace(change.after, samples=samples))


def _is_share(change: Change) -> bool:
    """Tell whether the metric runs from 0 to 100%, so that its worst value is known."""
    if not change.before.percent:
        return False
    draws = change.before.draws + change.after.draws
    return all(0 <= earned <= possible for earned, possible in draws)
