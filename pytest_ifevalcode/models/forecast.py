"""Says what replies that have not been bought yet will cost, and how long they will take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import NamedTuple, Self

from ..config.settings import ModelSettings
from ..core.replies import Exchange, Message, Reply
from .budget import is_measured
from .catalog import Price, given_price, listed_price

_CHARACTERS_PER_TOKEN = 4
_MOST_CACHED = 0.9
"""The share of its input that a provider's cache may serve, once it has seen a prompt."""
_DRIFT = 0.2
"""How far a change under test may move the mean cost, apart from chance."""
_DRIFT_TO_ANOTHER_MODEL = 1.5
_STANDARD_ERRORS = 2.5

# With nothing to go by: a small and a large reply, on top of the prompt's own tokens.
_USUAL_CHAT = (Reply("", output_tokens=50, seconds=1), Reply("", output_tokens=2000, seconds=60))
_USUAL_AGENT = (
    Reply("", input_tokens=20_000, output_tokens=500, seconds=20),
    Reply("", input_tokens=1_000_000, cached_tokens=700_000, output_tokens=20_000, seconds=600),
)


class UnpaidTurn(NamedTuple):
    sample: str
    number: int
    messages: Sequence[Message]
    """As many of its messages as are known."""


class Span(NamedTuple):
    """The range in which a figure is expected to lie."""

    low: float
    high: float

    @classmethod
    def total(cls, spans: Iterable[Self]) -> Self:
        parts = list(spans)
        return cls(sum(span.low for span in parts), sum(span.high for span in parts))


NOTHING = Span(0, 0)


@dataclass(frozen=True)
class Expected:
    cost: Span | None
    """It is None if the price is unknown."""
    seconds: Span
    """The time that the replies would take one after another."""
    longest: float


def price_of(model: ModelSettings) -> Price | None:
    return given_price(model.name, model.price) if model.price else listed_price(model.name)


class Forecast:
    """Predicts what one model's remaining calls will take.

    The estimate of a run makes one for each model. `history` has earlier replies by sample.
    """

    def __init__(
        self,
        model: ModelSettings,
        history: Mapping[str, Sequence[Exchange]],
        *,
        is_agent: bool,
        is_same_model: bool,
    ) -> None:
        self._price = price_of(model)
        self._is_same_model = is_same_model
        self._usual = _USUAL_AGENT if is_agent else _USUAL_CHAT
        self._is_agent = is_agent
        self._measured: list[Exchange] = []
        self._by_turn: dict[tuple[str, int], list[Exchange]] = {}
        for sample, exchanges in history.items():
            for exchange in exchanges:
                if is_measured(exchange.reply):
                    self._measured.append(exchange)
                    self._by_turn.setdefault((sample, exchange.turn), []).append(exchange)

    def basis(self, source: str) -> str:
        """Say in a sentence what the figures rest on."""
        if self._measured:
            caveat = "" if self._is_same_model else ", which another model or agent gave"
            return (
                f"Replies are like those in {source}{caveat}. The provider's cache serves between "
                f"its least share there and {_MOST_CACHED:.0%} of the input."
            )
        small, large = self._usual
        reads = "its prompt"
        if self._is_agent:
            reads = f"{small.input_tokens:,} to {large.input_tokens:,} tokens, most of them cached"
        return (
            f"With no earlier reply to go by, each reads {reads}, writes {small.output_tokens:,} "
            f"to {large.output_tokens:,} tokens, and takes {small.seconds} to {large.seconds} s."
        )

    def usage(self, turns: Sequence[UnpaidTurn]) -> Expected:
        if not turns:
            return Expected(NOTHING, NOTHING, 0)
        if self._measured:
            return self._from_history(turns)
        small, large = self._usual
        prompts = [_tokens_in(turn.messages) for turn in turns]
        cheap = [_mostly_cached(_with_more_input(small, tokens // 2)) for tokens in prompts]
        dear = [_with_more_input(large, tokens * 2) for tokens in prompts]
        seconds = Span((small.seconds or 0) * len(turns), (large.seconds or 0) * len(turns))
        return Expected(self._cost_between(cheap, dear), seconds, large.seconds or 0)

    def _from_history(self, turns: Sequence[UnpaidTurn]) -> Expected:
        replies = [exchange.reply for exchange in self._measured]
        typical = _mean_of(replies)
        least_cached = min(reply.cached_tokens / max(reply.input_tokens, 1) for reply in replies)
        expected = []
        for sample, turn, messages in turns:
            earlier = self._by_turn.get((sample, turn))
            if not earlier:
                expected.append(typical)
                continue
            reply = _mean_of([exchange.reply for exchange in earlier])
            if turn == 1:  # the change under test is often one of the prompt
                reply = _with_more_input(
                    reply, _tokens_in(messages) - _tokens_in(earlier[0].messages)
                )
            expected.append(reply)

        factor = self._uncertainty(replies, len(turns))
        cheap = [_mostly_cached(reply) for reply in expected]
        dear = [_with_cached(reply, least_cached) for reply in expected]
        cost = self._cost_between(cheap, dear)
        if cost:
            cost = Span(cost.low / factor, cost.high * factor)
        _, large = self._usual
        slow_seconds = large.seconds or 0
        fastest = math.fsum(reply.seconds or 0 for reply in expected) / factor / 2
        times = [slow_seconds if reply.seconds is None else reply.seconds for reply in expected]
        return Expected(cost, Span(fastest, math.fsum(times) * factor * 2), max(times) * factor)

    def _uncertainty(self, replies: Sequence[Reply], count: int) -> float:
        """The factor by which a total may be off. It is larger for fewer or less even replies."""
        spread = 1.0
        if len(replies) > 2:
            inputs = _relative_spread([reply.input_tokens for reply in replies])
            spread = max(inputs, _relative_spread([reply.output_tokens for reply in replies]))
        chance = _STANDARD_ERRORS * spread * math.sqrt(1 / count + 1 / len(replies))
        return 1 + chance + (_DRIFT if self._is_same_model else _DRIFT_TO_ANOTHER_MODEL)

    def _cost_between(self, cheap: Sequence[Reply], dear: Sequence[Reply]) -> Span | None:
        price = self._price
        if price:
            lowest = math.fsum(price.cost(reply) for reply in cheap)
            highest = math.fsum(price.cost(reply) for reply in dear)
            return Span(lowest, highest)
        costs = [reply.cost for reply in dear if reply.cost is not None]  # as a provider stated
        if len(costs) < len(dear) or not self._is_same_model:
            return None
        return Span(math.fsum(costs) / 2, math.fsum(costs))


def _tokens_in(messages: Sequence[Message]) -> int:
    return sum(len(str(message.get("content"))) for message in messages) // _CHARACTERS_PER_TOKEN


def _with_more_input(reply: Reply, tokens: int) -> Reply:
    return replace(reply, input_tokens=max(1, reply.input_tokens + tokens))


def _with_cached(reply: Reply, share: float) -> Reply:
    return replace(reply, cached_tokens=round(share * reply.input_tokens))


def _mostly_cached(reply: Reply) -> Reply:
    share = max(_MOST_CACHED, reply.cached_tokens / max(reply.input_tokens, 1))
    return replace(_with_cached(reply, share), cache_write_tokens=0)


def _mean_of(replies: Sequence[Reply]) -> Reply:
    costs = [reply.cost for reply in replies if reply.cost is not None]
    times = [reply.seconds for reply in replies if reply.seconds is not None]
    return Reply(
        "",
        input_tokens=round(fmean(reply.input_tokens for reply in replies)),
        output_tokens=round(fmean(reply.output_tokens for reply in replies)),
        cached_tokens=round(fmean(reply.cached_tokens for reply in replies)),
        cache_write_tokens=round(fmean(reply.cache_write_tokens for reply in replies)),
        cost=fmean(costs) if costs else None,
        seconds=fmean(times) if times else None,
    )


def _relative_spread(counts: Sequence[int]) -> float:
    return stdev(counts) / max(fmean(counts), 1)
