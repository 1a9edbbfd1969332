"""The options' parsed values, in groups of those that one part of the product needs.

`options.py` has each option's meaning and default. A group's docstring is its heading in
docs/reference.md.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ..core.ceilings import Ceiling
from ..core.copies import CommitCopy
from . import values
from .options import OPTIONS

REPLAY_PREFIX = "replay:"


def _option(name: str) -> Any:
    """Make a field that holds the value of the option of this name."""
    return field(default=OPTIONS[name].default, metadata={"option": name})


def replayed_file(model: str) -> Path | None:
    """The file that a model's name of the form replay:PATH points to."""
    if not model.startswith(REPLAY_PREFIX) or model == REPLAY_PREFIX:
        return None
    return values.path(model.removeprefix(REPLAY_PREFIX))


@dataclass(frozen=True)
class ModelSettings:
    """The model"""

    name: str = _option("model")
    api_base: str | None = _option("api_base")
    temperature: float | None = _option("temperature")
    max_tokens: int | None = _option("max_tokens")
    param: Sequence[tuple[str, Any]] = _option("param")
    system_prompt: Path | None = _option("system_prompt")
    price: tuple[float, ...] | None = _option("price")
    context_size: int | None = _option("context_size")
    revision: str = _option("revision")
    revision_from: Sequence[str] = _option("revision_from")

    @property
    def replayed(self) -> Path | None:
        return replayed_file(self.name)


@dataclass(frozen=True)
class CallSettings:
    """Limits on calls, for the model and the grader together"""

    max_connections: int = _option("max_connections")
    max_attempts: int = _option("max_attempts")
    request_timeout: float = _option("request_timeout")
    max_cost: float | None = _option("max_cost")
    max_total_tokens: int | None = _option("max_total_tokens")


@dataclass(frozen=True)
class AgentSettings:
    """The agent"""

    name: str = _option("agent")
    files: Sequence[Path] = _option("agent_file")
    max_agents: int | None = _option("max_agents")
    max_calls: int = _option("agent_max_calls")
    max_cost: float | None = _option("agent_max_cost")
    timeout: float = _option("agent_timeout")


@dataclass(frozen=True)
class GuidanceSettings:
    """Guidance"""

    source: str | Path = _option("guidance")
    files: Sequence[str] = _option("guidance_files")
    agents_md: Path | None = _option("agents_md")
    no_agents_md: bool = _option("no_agents_md")


@dataclass(frozen=True)
class GraderSettings:
    """The grader"""

    name: str = _option("grader")
    api_base: str | None = _option("grader_api_base")
    param: Sequence[tuple[str, Any]] = _option("grader_param")
    price: tuple[float, ...] | None = _option("grader_price")


@dataclass(frozen=True)
class CacheSettings:
    """The cache"""

    folder: Path = _option("cache_dir")
    refresh: bool = _option("refresh")
    offline: bool = _option("offline")


@dataclass(frozen=True)
class SampleSettings:
    """The samples"""

    dataset: str = _option("dataset")
    languages: Sequence[str] = _option("languages")
    samples_per_language: int | None = _option("samples_per_language")
    limit: int | None = _option("limit")
    shuffle: int | None = _option("shuffle")
    exclude: Path | None = _option("exclude")
    shard: tuple[int, int] | None = _option("shard")
    epochs: int | Literal["auto"] = _option("epochs")
    rules: Path | None = _option("rules")
    follow_up: bool = _option("follow_up")
    python_package: Sequence[str] = _option("python_package")
    question_language: str = _option("question_language")
    mode: Sequence[str] = _option("mode")
    instructions: Sequence[int] = _option("instructions")
    shuffle_instructions: int | None = _option("shuffle_instructions")
    composite_weight: float = _option("composite_weight")
    clones: Path | None = _option("clones")

    # A benchmark is given only this group, so `Settings.of` copies in what it needs of the others.
    guidance: GuidanceSettings = GuidanceSettings()
    sandbox: "SandboxSettings" = field(default_factory=lambda: SandboxSettings())
    refresh: bool = False
    run_files: Sequence[Path] = ()
    """What the run itself reads and writes, which is no part of a repository's snapshot."""
    copy: CommitCopy | None = None
    """For --ifevalcode-against: the copy of REF that the samples are read from."""
    has_guidance_of_copy: bool = False
    """Whether that commit's guidance stands in for the work tree's."""


@dataclass(frozen=True)
class SandboxSettings:
    """The sandbox"""

    kind: str = _option("sandbox")
    timeout: float | None = _option("timeout")
    memory: int = _option("memory")
    setup_env: Sequence[str] = _option("setup_env")
    setup_port: Sequence[int] = _option("setup_port")
    docker_base_image: str = _option("docker_base_image")
    conda_mirror: str = _option("conda_mirror")
    cluster: str = _option("cluster")

    @property
    def limits(self) -> dict[str, Any]:
        """The limits that a verdict depends on, as the results file records them."""
        return {"timeout": self.timeout, "memory": self.memory}


@dataclass(frozen=True)
class OutputSettings:
    """Results and reports"""

    save: Path | None = _option("save")
    html: Path | None = _option("html")
    markdown: Path | None = _option("markdown")
    keep_workspaces: Path | None = _option("keep_workspaces")
    estimate: bool = _option("estimate")
    show_failures: int = _option("show_failures")

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.save, self.html, self.markdown) if path]


@dataclass(frozen=True)
class GateSettings:
    """The gate"""

    fail_under: Sequence[tuple[str, float]] = _option("fail_under")
    against: str | None = _option("against")
    compare: Path | None = _option("compare")
    max_drop: float = _option("max_drop")
    gate_metric: Sequence[str] = _option("gate_metric")
    rule_out_drop: bool = _option("rule_out_drop")
    max_broken: int | None = _option("max_broken")
    min_coverage: float | None = _option("min_coverage")
    fail_over: Sequence[Ceiling] = _option("fail_over")
    xfail: bool = _option("xfail")


GROUPS: Mapping[str, Any] = {
    "model": ModelSettings,
    "calls": CallSettings,
    "agent": AgentSettings,
    "guidance": GuidanceSettings,
    "grader": GraderSettings,
    "cache": CacheSettings,
    "samples": SampleSettings,
    "sandbox": SandboxSettings,
    "output": OutputSettings,
    "gate": GateSettings,
}


def _field_names(group: Any) -> dict[str, str]:
    """Map the name of each of a group's options to that of its field."""
    names = {}
    for group_field in dataclasses.fields(group):
        if "option" in group_field.metadata:
            names[group_field.metadata["option"]] = group_field.name
    return names


def option_names(group: Any) -> tuple[str, ...]:
    return tuple(_field_names(group))


@dataclass(frozen=True)
class Settings:
    """All the groups. The engine has this, and hands each part the group that it needs."""

    model: ModelSettings
    calls: CallSettings
    agent: AgentSettings
    guidance: GuidanceSettings
    grader: GraderSettings
    cache: CacheSettings
    samples: SampleSettings
    sandbox: SandboxSettings
    output: OutputSettings
    gate: GateSettings
    given: Mapping[str, Any] = field(compare=False)
    """The options that were set, by name."""

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """Build the settings from parsed values, given by the names that users type."""
        unknown = options.keys() - OPTIONS.keys()
        if unknown:
            raise TypeError(f"no such options: {sorted(unknown)}")
        groups = {}
        for group_name, group in GROUPS.items():
            field_values = {}
            for name, field_name in _field_names(group).items():
                if name in options:
                    field_values[field_name] = options[name]
            groups[group_name] = group(**field_values)
        settings = cls(**groups, given=options)
        samples = dataclasses.replace(
            settings.samples,
            guidance=settings.guidance,
            sandbox=settings.sandbox,
            refresh=settings.cache.refresh,
            run_files=settings.run_files,
        )
        return dataclasses.replace(settings, samples=samples)

    def with_options(self, **options: Any) -> "Settings":
        return Settings.of(**{**self.given, **options})

    def value_of(self, name: str) -> Any:
        """Look up an option's value by the name that users type."""
        return self.given.get(name, OPTIONS[name].default)

    @property
    def run_files(self) -> tuple[Path, ...]:
        inputs = (self.samples.rules, self.samples.exclude, self.model.replayed, self.gate.compare)
        paths = (*inputs, *self.output.files, self.cache.folder)
        return tuple(path for path in paths if path)

    @property
    def grader_model(self) -> ModelSettings:
        """The grader as a model to call. It has the model's price if it is the same model."""
        grader = self.grader
        price = grader.price
        if price is None and grader.name == self.model.name:
            price = self.model.price
        return ModelSettings(grader.name, grader.api_base, param=grader.param, price=price)
