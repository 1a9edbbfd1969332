"""Where replies come from: a provider, a user's own model, a file, or the data set itself."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.benchmark import Benchmark
from ..core.checks import Case
from ..core.errors import InputError
from ..core.replies import without_header_values
from ..core.settings import Settings
from .broker import Broker, ProbesNeeded
from .cache import ReplyCache
from .catalog import cautions, may_have_cost
from .client import Client
from .credentials import Redactor, headers_in
from .custom import Custom, OwnModel
from .endpoint import endpoints, shown
from .fetcher import Fetcher
from .gateway import WARNING_FILTERS
from .prompts import Prompter
from .reference import Reference
from .replay import Replay, ResultsReader

__all__ = ["WARNING_FILTERS", "Broker", "ProbesNeeded", "open_broker"]


def open_broker(
    settings: Settings,
    benchmark: Benchmark,
    cases: Iterable[Case],
    custom: OwnModel | None = None,
    saved: ResultsReader = lambda path: None,
) -> Broker:
    """Check the model's options and return its broker. No call is made and no thread started."""
    if settings.refresh and settings.offline:
        raise InputError(
            "--ifevalcode-refresh needs model calls, which --ifevalcode-offline forbids"
        )
    addresses = endpoints(settings)
    redactor = Redactor(addresses)
    prompter = Prompter(settings, benchmark, redactor)
    description: dict[str, Any] = {
        # A server may name a model by the folder that it was loaded from.
        "model": re.sub(r"^([\w-]+/)?/.*/(?=.)", r"\1", settings.model),
        "endpoint": None,
        "parameters": without_header_values(prompter.parameters),
        "revision": settings.revision,
        "system_prompt": prompter.system and redactor.setting(prompter.system),
    }
    if custom is None and settings.model == "reference":
        return Broker(prompter, Reference(benchmark, cases), description)
    if custom is None and settings.model.partition(":")[0] == "replay":
        name = settings.model.partition(":")[2]
        if not name:
            raise InputError("--ifevalcode-model: give the file of saved replies, as replay:PATH")
        path = Path(name).expanduser()
        description["model"] = f"replay:{path.name}"
        return Broker(prompter, Replay(path, benchmark, settings, saved), description)

    description["endpoint"] = ", ".join(map(shown, addresses)) or None
    redactor = redactor.knowing(headers_in(prompter.parameters), all_secret=True)
    cache = ReplyCache(settings, addresses)
    if custom is not None:
        own = Custom(custom, redactor, settings.request_timeout)
        return Broker(prompter, Fetcher(settings, own, cache), description)
    _require_price(settings)
    warnings = [] if settings.offline else list(cautions(settings.model, prompter.parameters))
    fetcher = Fetcher(settings, Client(settings, redactor), cache)
    return Broker(prompter, fetcher, description, warnings)


def _require_price(settings: Settings) -> None:
    if settings.max_cost is None or settings.price or settings.offline:
        return
    if not may_have_cost(settings.model):
        raise InputError(
            f"--ifevalcode-max-cost: the price of {settings.model} is not known; give "
            "--ifevalcode-price=INPUT,OUTPUT in US dollars per million tokens"
        )
