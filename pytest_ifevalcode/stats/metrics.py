"""Adds a benchmark's scores up into metrics, with their 95% intervals."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from ..core.names import LANGUAGE_SPELLINGS
from ..core.scores import CORRECTNESS, MetricLabel, Record, Score
from ..runs.run import Run

Scorer = Callable[[Sequence[Record]], Iterable[Score]]
Draw = tuple[float, float]
"""What one sample earned in one epoch, and what was possible."""
Interval = tuple[float, float]
_Z = 1.959963984540054  # for 95%
_USUAL_K = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 100)


@dataclass(frozen=True)
class Metric:
    """One score of a run, with the draws of every sample behind it."""

    label: MetricLabel
    samples: Mapping[str, Sequence[Draw]]
    percent: bool = True
    higher_is_better: bool = True
    source: str | None = None
    """For a pass@k that was worked out here, this names the metric whose draws it comes from."""
    ceiling: float = math.inf
    """The most that any of its samples could have scored, if it is not a percentage."""

    @property
    def name(self) -> str:
        return self.label.name

    @property
    def scale(self) -> int:
        """The factor that turns a value into what users read and type."""
        return 100 if self.percent else 1

    @property
    def sign(self) -> int:
        """The factor that turns a value into one of which more is better."""
        return 1 if self.higher_is_better else -1

    @property
    def draws(self) -> list[Draw]:
        return list(itertools.chain.from_iterable(self.samples.values()))

    @property
    def sample_totals(self) -> list[Draw]:
        return [total(draws) for draws in self.samples.values()]

    @cached_property
    def earned(self) -> float:
        return math.fsum(earned for earned, _ in self.draws)

    @cached_property
    def possible(self) -> float:
        return math.fsum(possible for _, possible in self.draws)

    @property
    def ratio(self) -> float:
        """The value, for a caller that knows there is one."""
        return self.earned / self.possible

    @property
    def value(self) -> float | None:
        """1 is 100%. It is None if nothing was possible, as for a regression from a score of 0."""
        return self.ratio if self.possible else None

    @property
    def room_to_drop(self) -> float:
        """How much worse a percentage could get."""
        return self.ratio if self.higher_is_better else 1 - self.ratio

    @cached_property
    def is_pass_fail(self) -> bool:
        return self.percent and set(self.draws) <= {(0, 1), (1, 1)}

    @cached_property
    def interval(self) -> Interval | None:
        """The 95% interval, with all the draws and parts of a sample as one cluster."""
        if not self.possible:
            return None
        if self.is_pass_fail and self.possible == len(self.samples):
            return wilson(self.earned, self.possible)
        distinct = set(self.draws)
        values = [earned / (possible or 1) for earned, possible in distinct]
        # A draw in which nothing was possible marks a ratio of changes, which can be negative.
        is_signed = min(values) < 0 or not all(possible for _, possible in distinct)
        worst = min(-1, *values) if is_signed else 0
        best = max(1, *values)
        low, high = clustered_interval(self.sample_totals, worst, best)
        if not is_signed:
            low = max(low, 0.0)
        is_capped = self.percent and all(earned <= possible for earned, possible in distinct)
        return low, min(high, 1.0 if is_capped else self.ceiling)


def headline_names(metrics: Mapping[str, Metric]) -> list[str]:
    """Name the metrics that are gated, and shown first, by default."""
    return [name for name, metric in metrics.items() if metric.label.headline]


def total(draws: Collection[Draw]) -> Draw:
    earned = math.fsum(earned for earned, _ in draws)
    possible = math.fsum(possible for _, possible in draws)
    return earned, possible


def wilson(passed: float, trials: float) -> Interval:
    centre = (passed + _Z**2 / 2) / (trials + _Z**2)
    margin = _Z * math.sqrt(passed * (trials - passed) / trials + _Z**2 / 4) / (trials + _Z**2)
    low = centre - margin if passed else 0.0
    high = centre + margin if passed < trials else 1.0
    return low, high


def clustered_interval(samples: Collection[Draw], worst: float, best: float) -> Interval:
    """Find the interval of sum(earned) / sum(possible), given each independent sample's totals.

    This is Agresti and Coull's interval, carried over to clusters: about two imagined samples at
    each end of the scale join the real ones. Without them the interval would shrink to a point
    whenever all the samples agree, as they do at 0% and 100%.
    """
    all_earned, all_possible = total(samples)
    size = math.fsum(possible**2 for _, possible in samples) / all_possible
    imagined = _Z**2 / 2
    weight = all_possible + 2 * imagined * size
    centre = (all_earned + imagined * size * (worst + best)) / weight
    squares = math.fsum((earned - centre * possible) ** 2 for earned, possible in samples)
    squares += imagined * size**2 * ((worst - centre) ** 2 + (best - centre) ** 2)
    margin = _Z * math.sqrt(squares) / weight
    value = all_earned / all_possible
    return min(centre - margin, value), max(centre + margin, value)


def measure(run: Run, scorer: Scorer, tagged_as: Run | None = None) -> dict[str, Metric]:
    """Work out every metric that has data. The caller decides whether the run is fit to score.

    The samples' tags are taken from `tagged_as`, if it is given.
    """
    metrics = _add_up(run, scorer)
    if run.epochs > 1:
        _add_pass_at_k(metrics, run.epochs)
    _add_by_tag(metrics, (tagged_as or run).records)
    return metrics


def _add_up(run: Run, scorer: Scorer) -> dict[str, Metric]:
    trials: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for record in run.decided:
        if not run.auto or record.epoch <= run.epochs:
            trials[record.sample, record.epoch].append(record)

    first_scores: dict[str, Score] = {}
    ceilings: dict[str, float] = {}
    samples: dict[str, dict[str, list[Draw]]] = defaultdict(dict)
    for (sample, _), records in trials.items():
        draws: dict[str, Draw] = {}
        for score in scorer(records):
            first_scores.setdefault(score.metric, score)
            if score.ceiling is not None:
                ceilings[score.metric] = max(score.ceiling, ceilings.get(score.metric, 0))
            earned, possible = draws.get(score.metric, (0.0, 0.0))
            draws[score.metric] = (earned + score.earned, possible + score.possible)
        for name, draw in draws.items():
            samples[name].setdefault(sample, []).append(draw)

    used_languages = {record.language for record in run.records}
    languages = sorted(used_languages.union(LANGUAGE_SPELLINGS))
    metrics = {}
    for name, score in first_scores.items():
        label = _label(score, languages)
        ceiling = ceilings.get(name, math.inf)
        metrics[name] = Metric(
            label, samples[name], score.percent, score.higher_is_better, ceiling=ceiling
        )
    return metrics


def _add_by_tag(metrics: dict[str, Metric], records: Iterable[Record]) -> None:
    """Break each headline metric down by the samples' tags."""
    tagged: dict[str, list[str]] = defaultdict(list)
    for record in records:
        for tag in record.tags:
            tagged[tag.lower()].append(record.sample)
    headline = [metric for metric in metrics.values() if metric.label.headline]
    for metric in headline:
        for tag, names in tagged.items():
            samples = {name: metric.samples[name] for name in names if name in metric.samples}
            if samples:
                label = metric.label.for_tag(tag)
                metrics[label.name] = replace(metric, label=label, samples=samples)


def _label(score: Score, languages: Sequence[str]) -> MetricLabel:
    """Work out a metric's label from its name, which is all that a team's benchmark gives."""
    name = score.metric
    if score.label and score.label.name == name:  # unless the team has renamed one of ours
        return score.label
    language = next((prefix for prefix in languages if name.startswith(f"{prefix}_")), None)
    rest = name if language is None else name.removeprefix(f"{language}_")
    subject, colon, member = rest.partition(":")
    around = re.split(r"pass@1(?!\d)", name)
    return MetricLabel(
        subject,
        language,
        member if colon else None,
        headline=language is None and not colon and "pass@" not in name,
        around_pass_at=tuple(around) if len(around) > 1 else (),
    )


@cache
def pass_at_k(draws: int, passed: int, k: int) -> float:
    """Return the chance that k of the draws, taken without replacement, include a pass."""
    return 1 - math.comb(draws - passed, k) / math.comb(draws, k)


def _add_pass_at_k(metrics: dict[str, Metric], epochs: int) -> None:
    ks = [k for k in _USUAL_K if k < epochs] + [epochs]
    for metric in list(metrics.values()):
        if not (metric.is_pass_fail and metric.higher_is_better):
            continue
        passes = {name: int(total(draws)[0]) for name, draws in metric.samples.items()}
        for k in ks:
            samples = {}
            for name, draws in metric.samples.items():
                if len(draws) >= k:
                    samples[name] = [(pass_at_k(len(draws), passes[name], k), 1.0)]
            label = metric.label.at(k)
            if samples and label.name not in metrics:
                metrics[label.name] = Metric(label, samples, source=metric.name)
    # The pass@k of correctness also goes by the short name that papers use.
    for k in ks:
        correctness = metrics.get(CORRECTNESS.at(k).name)
        if correctness:
            short = MetricLabel.pass_at_1().at(k)
            metrics.setdefault(short.name, replace(correctness, label=short))
