"""Step 2: chooses where the replies come from, and opens the broker that fetches them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..agents import Agent
from ..agents.bridge import ModelConnection
from ..agents.cache import TurnFormat
from ..agents.capacity import agents_at_once, calls_at_once
from ..agents.choice import AgentChooser
from ..agents.source import AgentSource, Sandboxes
from ..agents.turn import Limits
from ..config.settings import REPLAY_PREFIX, ModelSettings, Settings
from ..core.checks import Case
from ..core.errors import InputError
from ..core.replies import without_header_values
from ..guidance import describe_options, given_options
from ..models.broker import Broker
from ..models.cache import ReplyFormat
from ..models.caller import ModelSource, Provider
from ..models.catalog import cautions, may_have_cost
from ..models.client import Client
from ..models.credentials import Redactor, headers_in
from ..models.custom import HookProvider, OwnModel
from ..models.direct import plain_server
from ..models.endpoint import endpoints, without_credentials
from ..models.fetcher import Fetcher
from ..models.grader import ModelGrader, StructuredClient
from ..models.prompts import Prompter, check_parameter
from ..models.reference import Reference
from ..models.replay import Replay, ResultsReader
from ..samples.benchmark import Benchmark
from ..sandbox.toolchains import Notify

_REFERENCE = "reference"
_REPLAY_WITHOUT_FILE = ("replay", REPLAY_PREFIX)


def open_broker(
    settings: Settings,
    benchmark: Benchmark,
    cases: Iterable[Case],
    own_model: OwnModel | None = None,
    saved: ResultsReader = lambda path: None,
    *,
    agents: Sequence[Agent] = (),
    notify: Notify = lambda message: None,
) -> Broker:
    """Check the model's options and return its broker. No call is made and no thread started."""
    _require_calls_for_refresh(settings)
    model = settings.model
    addresses = endpoints(model)
    redactor = Redactor(addresses)
    prompter = Prompter(model, benchmark, redactor)
    description = _describe(model, prompter.parameters)
    description["revision"] = model.revision
    description["system_prompt"] = redactor.setting(prompter.system) if prompter.system else None
    cases = list(cases)

    if own_model is None and _makes_no_calls(model):
        warnings = [f"{model.name} needs no agent, so none is run"] if settings.agent.name else []
        if model.name == _REFERENCE:
            return Broker(prompter, Reference(benchmark, cases), description, warnings)
        path = model.replayed
        if not path:
            raise InputError("--ifevalcode-model: give the file of saved replies, as replay:PATH")
        description["model"] = REPLAY_PREFIX + path.name
        replay = Replay(path, benchmark, settings.samples, saved)
        prompter.for_agent = replay.by_agent
        return Broker(prompter, replay, description, warnings)

    if addresses:
        description["endpoint"] = ", ".join(without_credentials(address) for address in addresses)
    description |= describe_options(settings.guidance)
    redactor = redactor.with_header_keys(headers_in(prompter.parameters), all_secret=True)
    prompter.for_agent = bool(settings.agent.name) or any(benchmark.agent(case) for case in cases)
    _require_agent_to_fit(settings, own_model, has_agent=prompter.for_agent)
    _require_guidance_to_apply(settings, cases)
    warnings = []
    if own_model is None and not settings.cache.offline:
        _require_price(model, settings.calls.max_cost, "max-cost")
        if prompter.for_agent:
            _require_price(model, settings.agent.max_cost, "agent-max-cost")
        warnings = list(cautions(model.name, prompter.parameters))

    reply_format = ReplyFormat(model, addresses)
    if prompter.for_agent:
        choice = AgentChooser(settings.agent, benchmark, agents)
        description |= choice.description
        description["agent"] = redactor.setting(description["agent"])
        warnings += choice.cautions(cases)
        fetcher = _agent_fetcher(settings, choice, reply_format, redactor, notify)
    else:
        provider = _provider(settings, model, redactor, own_model, Client)
        fetcher = Fetcher(
            ModelSource(provider, model, settings.calls), reply_format, settings.cache
        )
    return Broker(prompter, fetcher, description, warnings)


def open_grader(settings: Settings, own_model: OwnModel | None = None) -> ModelGrader:
    """Check the grader's options and return it. No call is made and no thread started."""
    _require_calls_for_refresh(settings)
    model = settings.grader_model
    if own_model is None and _makes_no_calls(model):
        raise InputError("--ifevalcode-grader must be a model that can be called")
    addresses = endpoints(model, "grader-api-base")
    parameters = dict(model.param)
    redactor = Redactor(addresses)
    for name, value in parameters.items():
        check_parameter(name, value, redactor, "grader-param")
    redactor = redactor.with_header_keys(headers_in(parameters), all_secret=True)
    description = _describe(model, parameters)
    if model.api_base:
        description["endpoint"] = without_credentials(model.api_base)
    warnings = []
    if own_model is None and not settings.cache.offline:
        _require_price(model, settings.calls.max_cost, "max-cost", "grader-price")
        warnings = list(cautions(model.name, parameters, "grader-param"))
    provider = _provider(settings, model, redactor, own_model, StructuredClient)
    source = ModelSource(provider, model, settings.calls)
    fetcher = Fetcher(source, ReplyFormat(model, addresses), settings.cache)
    return ModelGrader(fetcher, parameters, description, warnings)


def _provider(
    settings: Settings,
    model: ModelSettings,
    redactor: Redactor,
    own_model: OwnModel | None,
    client_class: type[Client],
) -> Provider:
    if own_model is not None:
        return HookProvider(own_model, redactor, settings.calls.request_timeout)
    return client_class(model, settings.calls.request_timeout, redactor, plain_server(model))


def _agent_fetcher(
    settings: Settings,
    choice: AgentChooser,
    reply_format: ReplyFormat,
    redactor: Redactor,
    notify: Notify,
) -> Fetcher:
    agent = settings.agent
    limits = Limits(agent.max_calls, agent.max_cost, agent.timeout, settings.sandbox.memory)
    at_once = agents_at_once(settings)
    calls = replace(settings.calls, max_connections=calls_at_once(settings, at_once))
    connection = ModelConnection(settings.model, calls, redactor)
    sandboxes = Sandboxes(settings.sandbox, notify)
    source = AgentSource(agent, choice, limits, connection, sandboxes, at_once)
    return Fetcher(
        source, TurnFormat(choice, limits, reply_format, connection.budget), settings.cache
    )


def _makes_no_calls(model: ModelSettings) -> bool:
    return model.name == _REFERENCE or model.name in _REPLAY_WITHOUT_FILE or bool(model.replayed)


def _describe(model: ModelSettings, parameters: dict[str, Any]) -> dict[str, Any]:
    """Return what the results file records of any model."""
    # A server may name a model by the folder that it was loaded from, which is left out.
    name = re.sub(r"^([\w-]+/)?/.*/(?=.)", r"\1", model.name)
    return {"model": name, "endpoint": None, "parameters": without_header_values(parameters)}


def _require_calls_for_refresh(settings: Settings) -> None:
    if settings.cache.refresh and settings.cache.offline:
        raise InputError(
            "--ifevalcode-refresh needs model calls, which --ifevalcode-offline forbids"
        )


def _require_agent_to_fit(
    settings: Settings, own_model: OwnModel | None, *, has_agent: bool
) -> None:
    if has_agent and own_model is not None:
        raise InputError(
            "an agent needs a model that takes tool calls, which one from pytest_ifevalcode_model "
            "does not; serve it over HTTP, and give --ifevalcode-api-base"
        )
    if settings.agent.files and not settings.agent.name:
        raise InputError("--ifevalcode-agent-file needs --ifevalcode-agent")


def _require_guidance_to_apply(settings: Settings, cases: Sequence[Case]) -> None:
    """Refuse guidance options that no case would use, or two guides would seem not to matter."""
    options = given_options(settings.guidance)
    if not options or not cases or any(case.guidance for case in cases):
        return
    if any(case.workspace for case in cases):
        raise InputError(f"{options[0]}: this benchmark's tasks bring their own guidance")
    agent = "" if settings.agent.name else "--ifevalcode-agent, or "
    raise InputError(f"{options[0]} needs {agent}samples that have a 'repo'")


def _require_price(
    model: ModelSettings, limit: float | None, limit_option: str, price_option: str = "price"
) -> None:
    """Refuse a limit on cost for a model whose price is unknown."""
    if limit is None or model.price or may_have_cost(model.name):
        return
    raise InputError(
        f"--ifevalcode-{limit_option}: the price of {model.name} is not known; "
        f"give --ifevalcode-{price_option}=INPUT,OUTPUT in US dollars per million tokens"
    )
