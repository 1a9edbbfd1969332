"""Adds a benchmark's scores up into metrics, with their 95% intervals."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..core.names import LANGUAGE_SPELLINGS
from ..core.scores import CORRECTNESS, MetricLabel, Record, Score
from ..runs.run import Run

Scorer = Callable[[Sequence[Record]], Iterable[Score]]
Draw = tuple[float, float]
"""What one sample earned in one epoch, and what was possible."""
Interval = tuple[float, float]
_Z = 1.959963984540054


@dataclass(frozen=True)
class Metric:
    label: MetricLabel
    samples: Mapping[str, Sequence[Draw]]
    percent: bool = True
    higher_is_better: bool = True
    source: str | None = None
    """For a pass@k that was worked out here, the metric whose draws it comes from."""
    ceiling: float = math.inf
    """The most that any of its samples could have scored, if it is not a percentage."""

    @property
    def name(self) -> str:
        return self.label.name

    @property
    def scale(self) -> int:
        """Turns a value into what users read and type."""
        return 100 if self.percent else 1

    @cached_property
    def earned(self) -> float:
        return math.fsum(earned for earned, _ in self._draws())

    @cached_property
    def possible(self) -> float:
        return math.fsum(possible for _, possible in self._draws())

    @property
    def value(self) -> float | None:
        """1 is 100%. None if nothing was possible, as for a regression from a score of 0."""
        return self.earned / self.possible if self.possible else None

    @cached_property
    def pass_fail(self) -> bool:
        return self.percent and set(self._draws()) <= {(0, 1), (1, 1)}

    @cached_property
    def interval(self) -> Interval | None:
        """At 95%, with all the draws and parts of a sample as one cluster."""
        if not self.possible:
            return None
        if self.pass_fail and self.possible == len(self.samples):
            return wilson(self.earned, self.possible)
        draws = set(self._draws())
        values = [earned / (possible or 1) for earned, possible in draws]
        # A draw in which nothing was possible marks a ratio of changes, which can be negative.
        signed = min(values) < 0 or not all(possible for _, possible in draws)
        worst, best = min(-1 if signed else 0, *values), max(1, *values)
        low, high = clustered([total(each) for each in self.samples.values()], worst, best)
        capped = self.percent and all(earned <= possible for earned, possible in draws)
        return low if signed else max(low, 0.0), min(high, 1.0 if capped else self.ceiling)

    def _draws(self) -> Iterator[Draw]:
        return (draw for draws in self.samples.values() for draw in draws)


def total(draws: Sequence[Draw]) -> Draw:
    if len(draws) == 1:
        return draws[0]
    return math.fsum(earned for earned, _ in draws), math.fsum(most for _, most in draws)


def wilson(passed: float, total: float) -> Interval:
    centre = (passed + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(passed * (total - passed) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - margin if passed else 0.0, centre + margin if passed < total else 1.0)


def clustered(samples: Collection[tuple[float, float]], worst: float, best: float) -> Interval:
    """For sum(earned) / sum(possible), given one (earned, possible) for each independent sample.

    This is Agresti and Coull's interval, carried over to clusters: about two imagined samples at
    each end of the scale join the real ones. Without them the interval would shrink to a point
    whenever all the samples agree, as they do at 0% and 100%.
    """
    earned = math.fsum(each for each, _ in samples)
    possible = math.fsum(each for _, each in samples)
    size = math.fsum(each**2 for _, each in samples) / possible
    imagined = _Z**2 / 2
    total = possible + 2 * imagined * size
    centre = (earned + imagined * size * (worst + best)) / total
    squares = math.fsum((got - centre * most) ** 2 for got, most in samples)
    squares += imagined * size**2 * ((worst - centre) ** 2 + (best - centre) ** 2)
    margin = _Z * math.sqrt(squares) / total
    value = earned / possible
    return min(centre - margin, value), max(centre + margin, value)


def measure(run: Run, scorer: Scorer, tagged_as: Run | None = None) -> dict[str, Metric]:
    """Every metric that has data. Whether the run is fit to be scored is the caller's question."""
    groups: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for record in run.decided:
        groups[record.sample, record.epoch].append(record)
    firsts: dict[str, Score] = {}
    ceilings: dict[str, float] = {}
    samples: dict[str, dict[str, list[Draw]]] = defaultdict(dict)
    for (sample, _), records in groups.items():
        parts: dict[str, Draw] = {}
        for score in scorer(records):
            firsts.setdefault(score.metric, score)
            if score.ceiling is not None:
                ceilings[score.metric] = max(score.ceiling, ceilings.get(score.metric, 0))
            earned, possible = parts.get(score.metric, (0.0, 0.0))
            parts[score.metric] = (earned + score.earned, possible + score.possible)
        for name, draw in parts.items():
            samples[name].setdefault(sample, []).append(draw)

    languages = sorted({*LANGUAGE_SPELLINGS, *(record.language for record in run.records)})
    metrics = {
        name: Metric(_label(score, languages), samples[name], score.percent, score.higher_is_better)
        for name, score in firsts.items()
    }
    metrics |= {name: replace(metrics[name], ceiling=most) for name, most in ceilings.items()}
    if run.epochs > 1:
        _add_pass_at_k(metrics, run.epochs)
    return metrics | {each.name: each for each in _by_tag(metrics, (tagged_as or run).records)}


def _by_tag(metrics: Mapping[str, Metric], records: Iterable[Record]) -> Iterator[Metric]:
    tagged: dict[str, dict[str, None]] = defaultdict(dict)
    for record in records:
        for tag in record.tags:
            tagged[tag.lower()][record.sample] = None
    for metric in (each for each in metrics.values() if each.label.headline):
        for tag, names in tagged.items():
            if samples := {name: metric.samples[name] for name in names if name in metric.samples}:
                yield replace(metric, label=metric.label.for_tag(tag), samples=samples)


def _label(score: Score, languages: Sequence[str]) -> MetricLabel:
    """A team's benchmark says what a metric is by its name. No other place reads a name."""
    name = score.metric
    if score.label and score.label.name == name:  # unless it has renamed one of ours
        return score.label
    language = next((each for each in languages if name.startswith(f"{each}_")), None)
    rest = name if language is None else name.removeprefix(f"{language}_")
    subject, grouped, member = rest.partition(":")
    around = re.split(r"pass@1(?!\d)", name)
    return MetricLabel(
        subject,
        language,
        member if grouped else None,
        headline=language is None and not grouped and "pass@" not in name,
        around_pass_at=tuple(around) if len(around) > 1 else (),
    )


def pass_at_k(draws: int, passed: int, k: int) -> float:
    """The chance that k of the draws, taken without replacement, include a pass."""
    return 1 - math.comb(draws - passed, k) / math.comb(draws, k)


def _add_pass_at_k(metrics: dict[str, Metric], epochs: int) -> None:
    ks = sorted({k for k in (*range(1, 11), 20, 50, 100, epochs) if k <= epochs})
    for metric in [each for each in metrics.values() if each.pass_fail and each.higher_is_better]:
        counts = {name: (len(each), int(total(each)[0])) for name, each in metric.samples.items()}
        for k in ks:
            draws = {
                (n, passed): [(pass_at_k(n, passed, k), 1.0)]
                for n, passed in set(counts.values())
                if n >= k
            }
            samples = {name: draws[each] for name, each in counts.items() if each in draws}
            label = metric.label.at(k)
            if samples and label.name not in metrics:
                metrics[label.name] = Metric(label, samples, source=metric.name)
    for k in ks:
        if found := metrics.get(CORRECTNESS.at(k).name):
            short = MetricLabel.pass_at_1().at(k)
            metrics.setdefault(short.name, replace(found, label=short))
