"""Where replies come from: a provider, an agent, a user's own model, a file, or the data set."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..agents import Agent, AgentFetcher, Choice
from ..agents.bridge import Line
from ..config.settings import Settings
from ..core.checks import Case
from ..core.errors import InputError
from ..core.replies import without_header_values
from ..guidance import describe_options, given_options
from ..models.broker import Broker, ProbesNeeded
from ..models.cache import ReplyCache
from ..models.catalog import cautions, may_have_cost
from ..models.client import Client
from ..models.credentials import Redactor, headers_in
from ..models.custom import Custom, OwnModel
from ..models.endpoint import endpoints, shown
from ..models.fetcher import Fetcher
from ..models.gateway import WARNING_FILTERS
from ..models.grader import ModelGrader, StructuredClient
from ..models.prompts import Prompter, check_parameter
from ..models.reference import Reference
from ..models.replay import Replay, ResultsReader
from ..samples.benchmark import Benchmark
from ..sandbox.toolchains import Notify


def open_broker(
    settings: Settings,
    benchmark: Benchmark,
    cases: Iterable[Case],
    custom: OwnModel | None = None,
    saved: ResultsReader = lambda path: None,
    *,
    agents: Sequence[Agent] = (),
    notify: Notify = lambda message: None,
) -> Broker:
    """Check the model's options and return its broker. No call is made and no thread started."""
    _require_calls_for_refresh(settings)
    addresses = endpoints(settings)
    redactor = Redactor(addresses)
    prompter = Prompter(settings, benchmark, redactor)
    description: dict[str, Any] = {
        "model": _name(settings),
        "endpoint": None,
        "parameters": without_header_values(prompter.parameters),
        "revision": settings.revision,
        "system_prompt": prompter.system and redactor.setting(prompter.system),
    }
    cases = list(cases)
    unused = [f"{settings.model} needs no agent, so none is run"] if settings.agent else []
    if custom is None and settings.model == "reference":
        return Broker(prompter, Reference(benchmark, cases), description, unused)
    if custom is None and settings.model.partition(":")[0] == "replay":
        name = settings.model.partition(":")[2]
        if not name:
            raise InputError("--ifevalcode-model: give the file of saved replies, as replay:PATH")
        path = Path(name).expanduser()
        description["model"] = f"replay:{path.name}"
        replay = Replay(path, benchmark, settings, saved)
        prompter.for_agent = replay.by_agent
        return Broker(prompter, replay, description, unused)

    description["endpoint"] = ", ".join(map(shown, addresses)) or None
    redactor = redactor.knowing(headers_in(prompter.parameters), all_secret=True)
    cache = ReplyCache(settings, addresses)
    prompter.for_agent = bool(settings.agent) or any(map(benchmark.agent, cases))
    _require_agent_to_fit(settings, prompter.for_agent, custom)
    _require_guidance_to_apply(settings, cases)
    description |= describe_options(settings)
    if custom is not None:
        own = Custom(custom, redactor, settings.request_timeout)
        return Broker(prompter, Fetcher(settings, own, cache), description)
    _require_price(settings, "max_cost")
    if prompter.for_agent:
        _require_price(settings, "agent_max_cost")
    warnings = [] if settings.offline else list(cautions(settings.model, prompter.parameters))
    if not prompter.for_agent:
        fetcher = Fetcher(settings, Client(settings, redactor), cache)
        return Broker(prompter, fetcher, description, warnings)
    choice = Choice(settings, benchmark, agents)
    description |= choice.description
    description["agent"] = redactor.setting(description["agent"])
    source = AgentFetcher(settings, choice, Line(settings, redactor), cache, notify)
    return Broker(prompter, source, description, warnings)


def open_grader(
    settings: Settings, custom: OwnModel | None = None, beside: Broker | None = None
) -> ModelGrader:
    """As `open_broker`. The limits on spending hold for it and the broker `beside` together."""
    _require_calls_for_refresh(settings)
    settings = settings.for_grader()
    if custom is None and settings.model.partition(":")[0] in ("reference", "replay"):
        raise InputError("--ifevalcode-grader must be a model that can be called")
    addresses, parameters = endpoints(settings, "grader-api-base"), dict(settings.param)
    redactor = Redactor(addresses)
    for name, value in parameters.items():
        check_parameter(name, value, redactor, "grader-param")
    redactor = redactor.knowing(headers_in(parameters), all_secret=True)
    description = {
        "model": _name(settings),
        "endpoint": settings.api_base and shown(settings.api_base),
        "parameters": without_header_values(parameters),
    }
    cache = ReplyCache(settings, addresses)
    if custom is not None:
        own = Custom(custom, redactor, settings.request_timeout)
        grader = ModelGrader(settings, own, cache, description)
    else:
        _require_price(settings, "max_cost", "grader-price")
        warnings = [] if settings.offline else cautions(settings.model, parameters, "grader-param")
        client = StructuredClient(settings, redactor)
        grader = ModelGrader(settings, client, cache, description, list(warnings))
    if beside and beside.budget:
        grader.budget.share(beside.budget)
    return grader


def _name(settings: Settings) -> str:
    """A server may name a model by the folder that it was loaded from."""
    return re.sub(r"^([\w-]+/)?/.*/(?=.)", r"\1", settings.model)


def _require_calls_for_refresh(settings: Settings) -> None:
    if settings.refresh and settings.offline:
        raise InputError(
            "--ifevalcode-refresh needs model calls, which --ifevalcode-offline forbids"
        )


def _require_agent_to_fit(settings: Settings, has_agent: bool, custom: OwnModel | None) -> None:
    if has_agent and custom is not None:
        raise InputError(
            "an agent needs a model that takes tool calls, which one from pytest_ifevalcode_model "
            "does not; serve it over HTTP, and give --ifevalcode-api-base"
        )
    if settings.agent_file and not settings.agent:
        raise InputError("--ifevalcode-agent-file needs --ifevalcode-agent")


def _require_guidance_to_apply(settings: Settings, cases: Sequence[Case]) -> None:
    """A comparison of two guides would otherwise find, wrongly, that they do not matter."""
    options = given_options(settings)
    if not options or not cases or any(case.guidance for case in cases):
        return
    if any(case.workspace for case in cases):
        raise InputError(f"{options[0]}: this benchmark's tasks bring their own guidance")
    agent = "" if settings.agent else "--ifevalcode-agent, or "
    raise InputError(f"{options[0]} needs {agent}samples that have a 'repo'")


def _require_price(settings: Settings, limit: str, option: str = "price") -> None:
    if getattr(settings, limit) is None or settings.price or settings.offline:
        return
    if not may_have_cost(settings.model):
        raise InputError(
            f"--ifevalcode-{limit.replace('_', '-')}: the price of {settings.model} is not known; "
            f"give --ifevalcode-{option}=INPUT,OUTPUT in US dollars per million tokens"
        )
