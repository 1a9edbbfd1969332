import random

import pytest

from pytest_ifevalcode.config.settings import ModelSettings
from pytest_ifevalcode.core.replies import Exchange, Reply
from pytest_ifevalcode.models.forecast import Forecast, UnpaidTurn, price_of

MODEL = ModelSettings(name="openai/stand-in", price=(3, 15, 0.3))
PROMPT = [{"role": "user", "content": "Write it."}]


def reply(rng, size, cached_share):
    tokens = round(size * rng.lognormvariate(0, 0.6))
    cached = round(tokens * cached_share)
    return Reply("", input_tokens=tokens, cached_tokens=cached, output_tokens=tokens // 30)


@pytest.mark.parametrize(
    ("samples", "before", "now"), [(3, 0.8, 0.8), (30, 0.8, 0.85), (30, 0, 0.7)]
)
def test_the_bill_is_within_the_range(samples, before, now):
    rng = random.Random(0)
    within = 0
    for _ in range(30):
        sizes = {str(sample): rng.lognormvariate(11, 1) for sample in range(samples)}
        history = {name: [Exchange(1, PROMPT, reply(rng, sizes[name], before))] for name in sizes}
        forecast = Forecast(MODEL, history, is_agent=True, is_same_model=True)
        low, high = forecast.usage([UnpaidTurn(name, 1, PROMPT) for name in sizes]).cost
        bill = sum(price_of(MODEL).cost(reply(rng, size, now)) for size in sizes.values())
        within += low < bill < high
    assert within >= 27


def test_a_longer_prompt_costs_more_and_an_unknown_price_is_not_zero():
    history = {"a": [Exchange(1, PROMPT, Reply("", input_tokens=10, output_tokens=10))]}
    longer = [{"role": "system", "content": "Mind this. " * 4000}, *PROMPT]
    forecast = Forecast(MODEL, history, is_agent=False, is_same_model=True)
    assert forecast.usage([UnpaidTurn("a", 1, longer)]).cost.high > 10_000 * 3 / 1e6
    assert forecast.usage([UnpaidTurn("a", 1, PROMPT)]).cost.high < 0.001
    unpriced = Forecast(
        ModelSettings(name="openai/stand-in"), history, is_agent=False, is_same_model=True
    )
    assert unpriced.usage([UnpaidTurn("a", 1, PROMPT)]).cost is None
