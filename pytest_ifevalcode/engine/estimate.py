"""Works out what a run will take before it makes any call, for `--ifevalcode-estimate`.

A reply that is cached is free. Any other is expected to be like the earlier replies to its sample,
which come from the baseline and the cache.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

from ..agents.capacity import agents_at_once
from ..config.settings import ModelSettings, Settings
from ..core.replies import Exchange, Reply
from ..core.text import plural
from ..models.broker import Broker, Preview
from ..models.forecast import NOTHING, Forecast, Span, UnpaidTurn, price_of
from ..reports.figures import dollars
from ..runs.run import Run
from ..sandbox.toolchains import Notify
from ..stats.sequential import MOST_DRAWS
from .gate import Gate
from .plan import Item

# Follow-ups of suspects, and the looks at the whole suite, each wait for the round before.
_MOST_ROUNDS = 2 * MOST_DRAWS


class Planned(Protocol):
    """What an estimate needs of an `Evaluation`."""

    settings: Settings
    description: Run
    broker: Broker
    gate: Gate
    notify: Notify

    def possible_items(self) -> list[Item]: ...


@dataclass(frozen=True)
class Estimate:
    """What is still to be bought. The cost is in US dollars, and None if a price is unknown."""

    draws: Span = NOTHING
    cost: Span | None = NOTHING
    minutes: Span = NOTHING
    cached: int = 0
    """How many more draws are sure to be needed, and are in the cache."""
    assumptions: Sequence[str] = ()

    @classmethod
    def total(cls, estimates: Sequence[Self]) -> Self:
        """Add up the estimates of runs that are made one after another."""
        costs = [estimate.cost for estimate in estimates if estimate.cost is not None]
        assumptions: list[str] = []
        for estimate in estimates:
            assumptions += estimate.assumptions
        return cls(
            draws=Span.total(estimate.draws for estimate in estimates),
            cost=Span.total(costs) if len(costs) == len(estimates) else None,
            minutes=Span.total(estimate.minutes for estimate in estimates),
            cached=sum(estimate.cached for estimate in estimates),
            assumptions=list(dict.fromkeys(assumptions)),
        )

    def in_full(self) -> list[str]:
        return [self.line(), *(f"- {assumption}" for assumption in self.assumptions)]

    def line(self) -> str:
        cached = f" ({plural(self.cached, 'draw')} in the cache)" if self.cached else ""
        if not self.draws.high:
            return f"Estimate: no draws to pay for{cached}"
        draws = _from_to(f"{self.draws.low:,.0f}", plural(round(self.draws.high), "draw"))
        cost = "an unknown price"
        if self.cost:
            cost = _from_to(dollars(self.cost.low), dollars(self.cost.high))
        minutes = "under a minute"
        if self.minutes.high > 1:
            fewest = math.floor(self.minutes.low)
            minutes = f"{fewest:,} to {math.ceil(self.minutes.high):,} minutes"
        return f"Estimate: {draws}, {cost}, {minutes}{cached}"


def _from_to(low: str, high: str) -> str:
    """Write a range. `high` may have a unit after its number."""
    high_number, _, _ = high.partition(" ")
    return high if high_number == low else f"{low} to {high}"


class Bill:
    """Tells what a run is going to cost, and what it has cost so far, with its base if any."""

    def __init__(self, evaluation: Planned, base: Planned | None = None) -> None:
        self._evaluation = evaluation
        self._base = base
        self._is_announced = False
        self._lock = threading.Lock()

    def estimate(self) -> Estimate:
        return estimate(self._evaluation, self._base)

    def announce(self) -> None:
        """Print the estimate once, just before the first call that is paid for."""
        with self._lock:
            if not self._is_announced:
                self._is_announced = True
                self._evaluation.notify(self.estimate().line())

    def progress(self) -> tuple[int, int, float | None]:
        """The replies that have come, all that are asked for, and the dollars spent so far."""
        broker = self._evaluation.broker
        done, total = broker.progress
        if self._base:
            base_done, base_wanted = self._base.broker.progress
            done += base_done
            total += base_wanted
        cost = broker.budget.shared_usage().cost if broker.budget else None
        return done, total, cost


@dataclass
class _UnpaidConversation:
    sample: str
    epoch: int
    turns: int
    is_sure: bool
    """Whether it is needed whatever the verdicts are."""
    is_graded: bool
    preview: Preview


@dataclass
class _Survey:
    """The conversations of the run, or of the commit that it is gated against."""

    evaluation: Planned
    unpaid: list[_UnpaidConversation] = field(default_factory=list)
    history: dict[str, list[Exchange]] = field(default_factory=lambda: defaultdict(list))
    """The earlier replies of its model, by sample."""
    cached: set[tuple[str, int]] = field(default_factory=set)


def estimate(evaluation: Planned, against: Planned | None = None) -> Estimate:
    """Estimate the items that are selected, or else all. It calls no model and starts nothing."""
    counted: set[str] = set()
    run = _survey(evaluation, counted)
    sides = [run]
    sources = ["the cache"] if run.history else []
    model = _model_and_agent(evaluation.description)
    if against:
        base = _survey(against, counted)
        sides.append(base)
        if base.history and _model_and_agent(against.description) == model:
            sources = ["the cache"]
            for sample, exchanges in base.history.items():
                run.history[sample] += exchanges
    is_same_model = True
    baseline = evaluation.gate.baseline
    # Another model's replies are a guide only if there is no better one.
    if baseline and (_model_and_agent(baseline) == model or not run.history):
        is_same_model = _model_and_agent(baseline) == model
        sources.insert(0, "the baseline")
        for (sample, _, _), turns in baseline.conversations().items():
            run.history[sample] += turns.values()
    source = " and ".join(sources)
    parts = [_estimate_side(side, source, is_same_model=is_same_model) for side in sides]
    return Estimate.total(parts)


def _model_and_agent(run: Run) -> tuple[object, object]:
    return run.model.get("model"), run.model.get("agent")


def _survey(evaluation: Planned, counted: set[str]) -> _Survey:
    """Look each conversation up in the cache. The requests in `counted` are not counted again."""
    grouped: dict[tuple[str, str, int], list[Item]] = defaultdict(list)
    for item in evaluation.possible_items():
        grouped[item.conversation].append(item)
    side = _Survey(evaluation)
    for (sample, _, epoch), items in grouped.items():
        turns = max(item.turn for item in items)
        preview = evaluation.broker.preview(items[0].case, epoch, turns)
        is_sure = epoch <= evaluation.description.epochs and not items[0].trigger
        if preview.cached:
            side.history[sample] += preview.cached
        if preview.key is None:
            if is_sure and preview.cached:
                side.cached.add((sample, epoch))
        elif preview.key not in counted:
            counted.add(preview.key)
            is_graded = any(item.check.verifier.asks_grader for item in items)
            side.unpaid.append(
                _UnpaidConversation(sample, epoch, turns, is_sure, is_graded, preview)
            )
    return side


def _estimate_side(side: _Survey, source: str, *, is_same_model: bool) -> Estimate:
    if not side.unpaid:
        return Estimate(cached=len(side.cached))
    evaluation = side.evaluation
    settings = evaluation.settings
    is_agent = evaluation.broker.runs_agents
    history = side.history
    forecast = Forecast(settings.model, history, is_agent=is_agent, is_same_model=is_same_model)
    sure = [conversation for conversation in side.unpaid if conversation.is_sure]
    sure_usage = forecast.usage(_turns_of(sure))
    full_usage = forecast.usage(_turns_of(side.unpaid))
    assumptions = [forecast.basis(source)]

    cost = None
    if sure_usage.cost and full_usage.cost:
        cost = Span(sure_usage.cost.low, full_usage.cost.high)
    else:
        assumptions.append("The model's price is unknown; give --ifevalcode-price=INPUT,OUTPUT.")
    graded = [conversation for conversation in side.unpaid if conversation.is_graded]
    if graded:
        grading = _cost_of_grading(settings.grader_model, graded, assumptions)
        cost = Span.total([cost, grading]) if cost and grading else None

    at_once = settings.calls.max_connections
    # A cluster's size is not known without asking it.
    if is_agent and (settings.agent.max_agents or not settings.sandbox.cluster):
        at_once = agents_at_once(settings)
    rounds = _MOST_ROUNDS if evaluation.description.auto else 1
    longest = full_usage.longest * max(conversation.turns for conversation in side.unpaid)
    slowest = full_usage.seconds.high / at_once + rounds * longest
    minutes = Span(sure_usage.seconds.low / at_once / 60, slowest / 60)
    assumptions += _caveats(evaluation, at_once)
    sure_draws = _draws_of(sure)
    draws = Span(len(sure_draws), len(_draws_of(side.unpaid)))
    return Estimate(draws, cost, minutes, len(side.cached - sure_draws), assumptions)


def _caveats(evaluation: Planned, at_once: int) -> Iterator[str]:
    yield f"{at_once:,} at once, and no rate limit. The time to install and to judge is left out."
    if evaluation.description.auto:
        yield f"The gate takes 1 to {MOST_DRAWS} draws of a sample, and about 2 if nothing changed."
    max_cost = evaluation.settings.calls.max_cost
    if max_cost is not None:
        yield f"The run stops at about {dollars(max_cost)}."


def _draws_of(conversations: Sequence[_UnpaidConversation]) -> set[tuple[str, int]]:
    return {(conversation.sample, conversation.epoch) for conversation in conversations}


def _turns_of(conversations: Sequence[_UnpaidConversation]) -> list[UnpaidTurn]:
    """List each unpaid turn's sample and number, with its messages as far as they are known."""
    turns = []
    for conversation in conversations:
        for turn in range(len(conversation.preview.cached) + 1, conversation.turns + 1):
            turns.append(UnpaidTurn(conversation.sample, turn, conversation.preview.messages))
    return turns


def _cost_of_grading(
    grader: ModelSettings, graded: Sequence[_UnpaidConversation], assumptions: list[str]
) -> Span | None:
    price = price_of(grader)
    if price is None:
        assumptions.append("The grader's price is unknown; give --ifevalcode-grader-price.")
        return None
    assumptions.append("The grader reads 300 to 8,000 tokens of a draw, and writes 30 to 1,000.")
    cheapest = price.cost(Reply("", input_tokens=300, output_tokens=30))
    dearest = price.cost(Reply("", input_tokens=8000, output_tokens=1000))
    sure = sum(conversation.is_sure for conversation in graded)
    return Span(sure * cheapest, sum(conversation.turns for conversation in graded) * dearest)
