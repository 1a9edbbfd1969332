"""Step 2: chooses where the replies come from, and opens the broker that fetches them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..agents import Agent, AgentFetcher, Choice
from ..agents.bridge import Line
from ..config.settings import Settings
from ..core.checks import Case
from ..core.errors import InputError
from ..core.replies import without_header_values
from ..guidance import describe_options, given_options
from ..models.broker import Broker
from ..models.cache import ReplyCache
from ..models.catalog import cautions, may_have_cost
from ..models.client import Client
from ..models.credentials import Redactor, headers_in
from ..models.custom import Custom, OwnModel
from ..models.endpoint import endpoints, shown
from ..models.fetcher import Fetcher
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
        "revision": settings.model.revision,
        "system_prompt": prompter.system and redactor.setting(prompter.system),
    }
    cases = list(cases)
    unused = (
        [f"{settings.model.name} needs no agent, so none is run"] if settings.agent.name else []
    )
    if custom is None and settings.model.name == "reference":
        return Broker(prompter, Reference(benchmark, cases), description, unused)
    if custom is None and settings.model.name.partition(":")[0] == "replay":
        path = settings.model.replayed
        if not path:
            raise InputError("--ifevalcode-model: give the file of saved replies, as replay:PATH")
        description["model"] = f"replay:{path.name}"
        replay = Replay(path, benchmark, settings.samples, saved)
        prompter.for_agent = replay.by_agent
        return Broker(prompter, replay, description, unused)

    description["endpoint"] = ", ".join(map(shown, addresses)) or None
    redactor = redactor.knowing(headers_in(prompter.parameters), all_secret=True)
    cache = ReplyCache(settings, addresses)
    prompter.for_agent = bool(settings.agent.name) or any(map(benchmark.agent, cases))
    _require_agent_to_fit(settings, prompter.for_agent, custom)
    _require_guidance_to_apply(settings, cases)
    description |= describe_options(settings.guidance)
    if custom is not None:
        own = Custom(custom, redactor, settings.calls.request_timeout)
        return Broker(prompter, Fetcher(settings, own, cache), description)
    _require_price(settings, "max_cost")
    if prompter.for_agent:
        _require_price(settings, "agent_max_cost")
    warnings = (
        [] if settings.cache.offline else list(cautions(settings.model.name, prompter.parameters))
    )
    if not prompter.for_agent:
        fetcher = Fetcher(settings, Client(settings, redactor), cache)
        return Broker(prompter, fetcher, description, warnings)
    choice = Choice(settings, benchmark, agents)
    description |= choice.description
    description["agent"] = redactor.setting(description["agent"])
    source = AgentFetcher(settings, choice, Line(settings, redactor), cache, notify)
    return Broker(prompter, source, description, warnings)


def open_grader(settings: Settings, custom: OwnModel | None = None) -> ModelGrader:
    """As `open_broker`, for the model that grades."""
    _require_calls_for_refresh(settings)
    settings = replace(settings, model=settings.grader_model)
    if custom is None and settings.model.name.partition(":")[0] in ("reference", "replay"):
        raise InputError("--ifevalcode-grader must be a model that can be called")
    addresses, parameters = endpoints(settings, "grader-api-base"), dict(settings.model.param)
    redactor = Redactor(addresses)
    for name, value in parameters.items():
        check_parameter(name, value, redactor, "grader-param")
    redactor = redactor.knowing(headers_in(parameters), all_secret=True)
    description = {
        "model": _name(settings),
        "endpoint": settings.model.api_base and shown(settings.model.api_base),
        "parameters": without_header_values(parameters),
    }
    cache = ReplyCache(settings, addresses)
    if custom is not None:
        own = Custom(custom, redactor, settings.calls.request_timeout)
        grader = ModelGrader(settings, own, cache, description)
    else:
        _require_price(settings, "max_cost", "grader-price")
        warnings = (
            []
            if settings.cache.offline
            else cautions(settings.model.name, parameters, "grader-param")
        )
        client = StructuredClient(settings, redactor)
        grader = ModelGrader(settings, client, cache, description, list(warnings))
    return grader


def _name(settings: Settings) -> str:
    """A server may name a model by the folder that it was loaded from."""
    return re.sub(r"^([\w-]+/)?/.*/(?=.)", r"\1", settings.model.name)


def _require_calls_for_refresh(settings: Settings) -> None:
    if settings.cache.refresh and settings.cache.offline:
        raise InputError(
            "--ifevalcode-refresh needs model calls, which --ifevalcode-offline forbids"
        )


def _require_agent_to_fit(settings: Settings, has_agent: bool, custom: OwnModel | None) -> None:
    if has_agent and custom is not None:
        raise InputError(
            "an agent needs a model that takes tool calls, which one from pytest_ifevalcode_model "
            "does not; serve it over HTTP, and give --ifevalcode-api-base"
        )
    if settings.agent.files and not settings.agent.name:
        raise InputError("--ifevalcode-agent-file needs --ifevalcode-agent")


def _require_guidance_to_apply(settings: Settings, cases: Sequence[Case]) -> None:
    """A comparison of two guides would otherwise find, wrongly, that they do not matter."""
    options = given_options(settings.guidance)
    if not options or not cases or any(case.guidance for case in cases):
        return
    if any(case.workspace for case in cases):
        raise InputError(f"{options[0]}: this benchmark's tasks bring their own guidance")
    agent = "" if settings.agent.name else "--ifevalcode-agent, or "
    raise InputError(f"{options[0]} needs {agent}samples that have a 'repo'")


def _require_price(settings: Settings, limit: str, option: str = "price") -> None:
    if settings.value_of(limit) is None or settings.model.price or settings.cache.offline:
        return
    if not may_have_cost(settings.model.name):
        raise InputError(
            f"--ifevalcode-{limit.replace('_', '-')}: the price of {settings.model.name} is not "
            f"known; give --ifevalcode-{option}=INPUT,OUTPUT in US dollars per million tokens"
        )
