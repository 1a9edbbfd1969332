"""Decides which draws `--ifevalcode-epochs=auto` makes next, and when it has seen enough.

Every sample is drawn once. Those that seem to have broken are drawn again, and tested on their
fresh draws. Then the whole suite is drawn again for as long as a drop remains in question.

`examine` reads nothing but the two runs' records. The engine calls it after each round of draws,
and the gate calls it once more, so saved results lead to the same decision.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ..config.settings import GateSettings
from ..runs.pairing import on_shared_checks
from ..runs.run import Run
from . import retest
from .change import Change, gated_changes
from .comparison import changes_between, group_by_check, pass_rate
from .family import Family
from .metrics import Scorer
from .significance import pooled_variance

MOST_DRAWS = 5
RETEST_ALLOWANCE = 0.01
"""The share of false alarms that goes to the samples which were drawn again."""
LOOK_ALLOWANCES = {1: 0.0005, 2: 0.001, 3: 0.002, 4: 0.005, 5: 0.038}
"""The level of the whole suite's test, by its number of draws.

The looks share most of their draws, so together they spend under the 0.04 that is left.
"""
_DROP_TO_RULE_OUT = 0.15
_STANDARD_ERRORS = 1.7
"""How many standard errors it takes to rule a drop out."""
_SUSPICIOUS_P_VALUE = 0.06
"""The p-value under which a drop of any size is worth another draw."""


@dataclass(frozen=True)
class DrawsWanted:
    """The gate cannot be decided until each of these samples has been drawn so many times."""

    samples: Collection[str]
    draws: int


@dataclass(frozen=True)
class Breakage:
    """Samples that broke beyond what noise explains, and the gated metrics that this lowers."""

    drops: Mapping[str, float]
    """How far these samples alone lower each of those metrics."""
    samples: Sequence[str]
    fixed: int
    p_value: float


@dataclass(frozen=True)
class SequentialResult:
    """The last look at the whole suite, and what the retest of single samples found."""

    draws: int
    """How many draws of every sample were compared."""
    changes: Mapping[str, Change]
    """How each metric moved in those."""
    used: Mapping[str, int]
    """How many draws of each sample it took."""
    breakage: Breakage | None = None

    @property
    def allowance(self) -> float:
        return LOOK_ALLOWANCES[self.draws]


class _TooFewDraws(Exception):
    """Leaves the examination at whichever step first lacks its draws."""

    def __init__(self, demand: DrawsWanted) -> None:
        self.demand = demand


def examine(
    baseline: Run, run: Run, scorer: Scorer, settings: GateSettings
) -> DrawsWanted | SequentialResult:
    """Follow the scheme from its start, as far as the records go. Both runs must be complete."""
    try:
        return _Examination(baseline, run, scorer, settings).result()
    except _TooFewDraws as shortage:
        return shortage.demand


class _Examination:
    """Each step sees only the draws that it asked for, whatever else the runs hold by now."""

    def __init__(self, baseline: Run, run: Run, scorer: Scorer, settings: GateSettings) -> None:
        self._baseline = on_shared_checks(baseline, run)
        self._run = on_shared_checks(run, baseline)
        self._scorer = scorer
        self._settings = settings
        self._draws_both = run.auto == baseline.auto == "both"
        self._drawn = _draws_by_sample(run)
        self._used = dict.fromkeys(self._drawn, 1)
        self._samples = {record.sample for record in self._run.records}
        if self._draws_both:
            stored = _draws_by_sample(baseline)
            for sample in self._samples:
                self._drawn[sample] = min(self._drawn[sample], stored[sample])

    def result(self) -> SequentialResult:
        look = self._look_at_suite(1)
        if self._shows_drop(look):
            return look
        suspects = self._redraw_movers(direction=-1)
        has_later_draws = self._draws_both or self._baseline.epochs > 1
        # Only the whole suite can show that a drop is more than is allowed.
        if suspects and has_later_draws and not self._settings.max_drop:
            breakage = self._retest(look, suspects)
            if breakage:
                return replace(look, breakage=breakage)
        while look.draws < MOST_DRAWS and self._is_in_question(look):
            look = self._look_at_suite(look.draws + 1)
            if self._shows_drop(look):
                break
        return look

    # The whole suite

    def _look_at_suite(self, draws: int) -> SequentialResult:
        baseline, run = self._sides(self._samples, draws)
        return SequentialResult(draws, self._changes(baseline, run), self._used)

    def _changes(self, baseline: Run, run: Run) -> dict[str, Change]:
        """Compare the two as runs of one epoch, so that no pass@k is computed. The run has none."""
        return changes_between(replace(baseline, epochs=1), replace(run, epochs=1), self._scorer)

    def _gated_changes(self, changes: Mapping[str, Change]) -> dict[str, Change]:
        return gated_changes(changes, self._settings.gate_metric)

    def _allowed_drop(self, change: Change) -> float:
        return self._settings.max_drop / change.after.scale

    def _shows_drop(self, look: SequentialResult) -> bool:
        gated = self._gated_changes(look.changes).values()
        family = Family((change.test for change in gated), look.allowance)
        for change in gated:
            allowed = self._allowed_drop(change)
            # Noise alone may take an early figure past what is allowed.
            margin = _STANDARD_ERRORS * math.sqrt(_variance(change)) if allowed else 0
            if change.drop > allowed + margin and not family.is_noise(change.p_value):
                return True
        return False

    def _is_in_question(self, look: SequentialResult) -> bool:
        """Whether a drop is still likely enough to draw again.

        Stopping can only spare an alarm, so a rough rule does no harm to the test's level.
        """
        for change in self._gated_changes(look.changes).values():
            allowed = self._allowed_drop(change)
            largest = change.drop + _STANDARD_ERRORS * math.sqrt(_variance(change))
            if change.drop > 0 and largest > allowed and change.p_value < _SUSPICIOUS_P_VALUE:
                return True
            if self._may_hide_drop(change, allowed + _DROP_TO_RULE_OUT, look.draws):
                return True
        return False

    def _may_hide_drop(self, change: Change, drop: float, draws: int) -> bool:
        """Whether a true drop of this size, spread over the samples, could look as mild."""
        if not change.after.percent:  # it has no scale on which to say what drop matters
            return change.drop > 0
        # Such a drop would bring noise of its own, which a lucky draw does not show.
        own_variance = _DROP_TO_RULE_OUT * (1 - _DROP_TO_RULE_OUT) / (len(change.gains) * draws)
        # A baseline that is still being drawn may have more to lose than it shows.
        unseen_room = _STANDARD_ERRORS * math.sqrt(own_variance) if self._draws_both else 0
        if change.before.room_to_drop + unseen_room < drop:
            return False
        return change.drop + _STANDARD_ERRORS * math.sqrt(_variance(change) + own_variance) > drop

    # The samples that seem to have broken

    def _redraw_movers(self, direction: int) -> set[str]:
        """Draw a sample again for as long as one of its checks seems to have moved this way.

        Returns those that got all their draws. This also keeps flukes off the list of what broke.
        """
        samples = self._samples
        for draws in (1, 2, 3):
            baseline, run = self._sides(samples, draws)
            before = group_by_check(baseline.decided)
            samples = set()
            for key, after in group_by_check(run.decided).items():
                gain = pass_rate(after) - pass_rate(before.get(key, after))
                if direction * gain >= 0.5:
                    samples.add(after[0].sample)
        self._require(samples, MOST_DRAWS)
        return samples

    def _retest(self, first: SequentialResult, suspects: set[str]) -> Breakage | None:
        gated = self._gated_changes(first.changes)
        baseline, run = self._sides(suspects, MOST_DRAWS)
        before = retest.trials_of(baseline, self._scorer, gated)
        after = retest.trials_of(run, self._scorer, gated)
        losses = {sample: retest.later_loss(before[sample], after[sample]) for sample in suspects}
        broken = sorted(sample for sample in suspects if losses[sample] >= retest.PLAIN_MOVE)
        if not broken:
            return None
        candidates = self._count_candidates(gated)
        later_draws = (baseline.epochs - 1, MOST_DRAWS - 1)
        evidence = sorted(losses[sample] for sample in broken)
        if retest.p_value(evidence, candidates, later_draws) > RETEST_ALLOWANCE:
            return None

        # As in a score, a fixed sample makes up for a broken one.
        improved = self._redraw_movers(direction=+1)
        retested_changes = self._gated_changes(
            self._changes(*self._sides({*broken, *improved}, MOST_DRAWS))
        )
        fixed = set()
        for change in retested_changes.values():
            fixed |= {name for name, gain in change.gains.items() if gain >= retest.PLAIN_MOVE}
        unanswered = evidence[: max(0, len(evidence) - len(fixed))]
        p_value = retest.p_value(unanswered, candidates, later_draws)
        drops = {}
        for name, change in retested_changes.items():
            loss = -math.fsum(change.gains.get(sample, 0) for sample in {*broken, *fixed})
            if loss > 0.4:
                drops[name] = loss / len(gated.get(name, change).gains)
        if p_value > RETEST_ALLOWANCE or not drops:
            return None
        return Breakage(drops, broken, len(fixed), p_value)

    def _count_candidates(self, gated: Collection[str]) -> int:
        before = retest.trials_of(
            _first_draws(self._baseline, self._samples, 1), self._scorer, gated
        )
        after = retest.trials_of(_first_draws(self._run, self._samples, 1), self._scorer, gated)
        return sum(bool(retest.lost_scores(before[name][0], after[name][0])) for name in after)

    # The draws

    def _require(self, samples: Collection[str], draws: int) -> None:
        lacking = [sample for sample in samples if self._drawn[sample] < draws]
        if lacking:
            raise _TooFewDraws(DrawsWanted(sorted(lacking), draws))
        for sample in samples:
            self._used[sample] = max(draws, self._used[sample])

    def _sides(self, samples: Collection[str], draws: int) -> tuple[Run, Run]:
        """The baseline and the run, as plain runs of these samples with so many draws."""
        self._require(samples, draws)
        stored = draws if self._draws_both else self._baseline.epochs
        return _first_draws(self._baseline, samples, stored), _first_draws(
            self._run, samples, draws
        )


def _draws_by_sample(run: Run) -> dict[str, int]:
    draws: dict[str, int] = {}
    for record in run.records:
        draws[record.sample] = max(record.epoch, draws.get(record.sample, 0))
    return draws


def _first_draws(run: Run, samples: Collection[str], draws: int) -> Run:
    early = [record for record in run.records if record.epoch <= draws]
    records = [record for record in early if record.sample in samples]
    return replace(run, records=records, epochs=draws, auto=None)


def _variance(change: Change) -> float:
    """The variance that the drop would have if nothing had changed."""
    parts = [pooled_variance(before, after) for before, after in change.merits.values()]
    return math.fsum(parts) / len(parts) ** 2
