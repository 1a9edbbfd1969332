"""Every option, in the group of those that one part of the product needs.

The option `max_tokens` is --ifevalcode-max-tokens for pytest, ifevalcode_max_tokens in the ini
file, and --max-tokens for the `ifevalcode` command. docs/reference.md is made from this file.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..core.ceilings import Ceiling
from ..core.names import PLACES
from . import values
from .options import Option, option, repeatable

if TYPE_CHECKING:  # every pytest start imports this module, so it stays light
    from ..core.copies import CommitCopy

REPLAY_PREFIX = "replay:"


def replayed_file(model: str) -> Path | None:
    """The file that a model's name of the form replay:PATH points to."""
    if not model.startswith(REPLAY_PREFIX) or model == REPLAY_PREFIX:
        return None
    return values.path(model.removeprefix(REPLAY_PREFIX))


@dataclass(frozen=True)
class ModelSettings:
    """The model"""

    name: str = option(
        "",
        "turns the plugin on: a litellm name, as PROVIDER/NAME, 'reference' for the data set's "
        "own solutions, or replay:PATH for saved replies",
        "MODEL",
        name="model",
    )
    api_base: str | None = option(None, "the address of the model's server", "URL")
    temperature: float | None = option(None, "default: the benchmark's own", "T", values.amount)
    max_tokens: int | None = option(None, "the longest reply, in tokens", "N", values.count)
    param: Sequence[tuple[str, Any]] = repeatable(
        "any other model parameter, such as reasoning_effort=low; the value may be JSON",
        "NAME=VALUE",
        values.parameter,
    )
    system_prompt: Path | None = option(
        None, "a file that holds a system prompt", "PATH", values.path
    )
    price: tuple[float, ...] | None = option(
        None,
        "the model's price, in US dollars per million tokens; a third and a fourth rate are for "
        "input read from the provider's cache and written to it",
        "INPUT,OUTPUT",
        values.price,
    )
    context_size: int | None = option(
        None,
        "the model's context size, where neither litellm nor its server knows",
        "N",
        values.count,
    )
    revision: str = option(
        "", "a label for cached replies; change it when the model behind a name changes", "LABEL"
    )
    revision_from: Sequence[str] = repeatable(
        "your own wrapper or prompt files; an edit to one fetches new replies", "GLOB", str
    )

    @property
    def replayed(self) -> Path | None:
        return replayed_file(self.name)


@dataclass(frozen=True)
class CallSettings:
    """Limits on calls, for the model and the grader together"""

    max_connections: int = option(
        16,
        "model calls in flight, across all workers; unless it is given, each agent has one",
        "N",
        values.count,
    )
    max_attempts: int = option(6, "tries for one reply before it is an error", "N", values.count)
    request_timeout: float = option(
        600, "how long one model call may take", "SECONDS", values.positive
    )
    max_cost: float | None = option(
        None, "start no model call once the run has cost this much", "DOLLARS", values.amount
    )
    max_total_tokens: int | None = option(
        None, "start no model call once the run has used this many tokens", "N", values.count
    )


@dataclass(frozen=True)
class AgentSettings:
    """The agent"""

    name: str = option(
        "",
        "the coding agent that the model drives: codex, opencode, claude-code, gemini-cli, aider "
        "or mini-swe-agent, each with an optional @VERSION, or cmd:COMMAND",
        "AGENT",
        name="agent",
    )
    files: Sequence[Path] = repeatable(
        "a script of yours to put on the agent's PATH, for cmd:",
        "PATH",
        values.path,
        name="agent_file",
    )
    max_agents: int | None = option(
        None,
        "agents that work at once, whatever -n is; default: as many as the memory or the cluster "
        "has room for",
        "N",
        values.count,
    )
    max_calls: int = option(
        100, "an agent's model calls for one sample", "N", values.count, name="agent_max_calls"
    )
    max_cost: float | None = option(
        None,
        "end an agent once its sample has cost this much",
        "DOLLARS",
        values.positive,
        name="agent_max_cost",
    )
    timeout: float = option(
        1800, "an agent's time for one sample", "SECONDS", values.positive, name="agent_timeout"
    )


@dataclass(frozen=True)
class GuidanceSettings:
    """Guidance"""

    source: str | Path = option(
        "now",
        "where AGENTS.md, skills and the like come from: 'now' for the repository as it is, "
        "'commit' for each sample's own, 'none', git:REF, or a folder",
        "WHERE",
        values.guidance_source,
        name="guidance",
    )
    files: Sequence[str] = repeatable(
        "further files that count as guidance", "GLOB", str, name="guidance_files"
    )
    agents_md: Path | None = option(
        None, "the AGENTS.md that agents find, in place of the repository's", "PATH", values.path
    )
    no_agents_md: bool = option(False, "take AGENTS.md out of the agents' workspace")


@dataclass(frozen=True)
class GraderSettings:
    """The grader"""

    name: str = option(
        "", "the model that grades rules in words, as PROVIDER/NAME", "MODEL", name="grader"
    )
    api_base: str | None = option(
        None, "the address of the grader's server", "URL", name="grader_api_base"
    )
    param: Sequence[tuple[str, Any]] = repeatable(
        "a parameter for the grader, such as max_tokens=8000",
        "NAME=VALUE",
        values.parameter,
        name="grader_param",
    )
    price: tuple[float, ...] | None = option(
        None,
        "the grader's price, in US dollars per million tokens",
        "INPUT,OUTPUT",
        values.price,
        name="grader_price",
    )


@dataclass(frozen=True)
class CacheSettings:
    """The cache"""

    folder: Path = option(
        Path(".ifevalcode-cache"),
        "where replies and verdicts are kept",
        "PATH",
        values.path,
        name="cache_dir",
    )
    refresh: bool = option(False, "fetch and judge again, and replace what is cached")
    offline: bool = option(False, "forbid model calls: a reply that is not cached is an error")


@dataclass(frozen=True)
class SampleSettings:
    """The samples"""

    dataset: str = option(
        "ifevalcode",
        "ifevalcode, big-swe-if, live-swe-if, codeflow-comp, codeflow-repo, cife, octobench, "
        "swe-bench-verified or swe-bench-lite; starter, or starter-workspace, -big, -live, -comp "
        "or -repo, which are bundled; or a file or folder of samples",
        "NAME|PATH",
    )
    languages: Sequence[str] = option((), "only these, such as java,cpp", "LIST", values.languages)
    samples_per_language: int | None = option(
        None, "the first N of each language", "N", values.count
    )
    limit: int | None = option(None, "the first N samples", "N", values.count)
    shuffle: int | None = option(None, "shuffle the samples before any are taken", "SEED", int)
    exclude: Path | None = option(
        None, "leave out the samples listed by 'ifevalcode audit --save'", "PATH", values.path
    )
    shard: tuple[int, int] | None = option(
        None, "run one of N parts; 'ifevalcode merge' joins their results", "I/N", values.shard
    )
    epochs: int | Literal["auto"] = option(
        1,
        "how many replies are drawn for each sample; 'auto' is up to 5, until the gate is decided",
        "N|auto",
        values.epochs,
    )
    rules: Path | None = option(
        None, "lay these rules over the samples; 'ifevalcode rules' lists them", "PATH", values.path
    )
    follow_up: bool = option(
        False, "state none of your rules at first, and ask for each one that an answer breaks"
    )
    python_package: Sequence[str] = repeatable(
        "a further library for Python answers and checks", "NAME==VERSION", str
    )
    question_language: str = option(
        "english",
        "the language of the questions",
        "english|chinese",
        values.one_of("english", "chinese"),
    )
    mode: Sequence[str] = option(
        (),
        "one mode, or both with a comma; default: the benchmark's own",
        "single-turn|multi-turn",
        values.modes,
    )
    instructions: Sequence[int] = option(
        (),
        "SWE-IF: how many instructions a task gets, such as 0,1,5; default: all that it has",
        "LIST",
        values.instruction_counts,
    )
    shuffle_instructions: int | None = option(
        None, "SWE-IF: shuffle each task's instructions", "SEED", int
    )
    composite_weight: float = option(
        0.5, "SWE-IF: the weight of instruction following in the composite", "0..1", values.share
    )
    clones: Path | None = option(
        None,
        "SWE-bench: holds clones as OWNER/NAME, and gets any that is missing; default: in the "
        "user's cache",
        "FOLDER",
        values.path,
    )

    # A benchmark is given only this group, so `Settings.of` copies in what it needs of the others.
    guidance: GuidanceSettings = GuidanceSettings()
    sandbox: "SandboxSettings" = field(default_factory=lambda: SandboxSettings())
    refresh: bool = False
    run_files: Sequence[Path] = ()
    """What the run itself reads and writes, which is no part of a repository's snapshot."""
    copy: "CommitCopy | None" = None
    """For --ifevalcode-against: the copy of REF that the samples are read from."""
    has_guidance_of_copy: bool = False
    """Whether that commit's guidance stands in for the work tree's."""


@dataclass(frozen=True)
class SandboxSettings:
    """The sandbox"""

    kind: str = option(
        "auto",
        "where code runs; 'none' runs it on this machine, unprotected",
        "|".join(["auto", *PLACES]),
        values.one_of("auto", *PLACES),
        name="sandbox",
    )
    timeout: float | None = option(
        None,
        "time that an answer may spend computing or sleeping; default: the benchmark's own",
        "SECONDS",
        values.positive,
    )
    memory: int = option(1024, "memory that an answer may use", "MB", values.count)
    setup_env: Sequence[str] = repeatable(
        "a variable that a repository's setup may see, as for a private registry",
        "NAME",
        values.variable_name,
    )
    setup_port: Sequence[int] = repeatable(
        "a TCP port that a setup may connect to, as it may to those in its registries' variables; "
        "default: any, but only 22, 53, 80 and 443 on a cluster without TLS",
        "PORT",
        values.port,
    )
    docker_base_image: str = option(
        "debian:bookworm-slim", "the Debian or Ubuntu image that ours is built on", "IMAGE"
    )
    conda_mirror: str = option(
        "",
        "a copy of the conda-forge channel, to install the toolchains from",
        "URL",
        values.address,
    )
    cluster: str = option(
        "",
        "a Dask scheduler, such as tcp://HOST:8786, whose workers run the code in their sandboxes",
        "ADDRESS",
        values.scheduler,
    )

    @property
    def limits(self) -> dict[str, Any]:
        """The limits that a verdict depends on, as the results file records them."""
        return {"timeout": self.timeout, "memory": self.memory}


@dataclass(frozen=True)
class OutputSettings:
    """Results and reports"""

    save: Path | None = option(None, "write the results file", "PATH", values.path)
    html: Path | None = option(None, "write a report as one HTML page", "PATH", values.path)
    markdown: Path | None = option(
        None, "write a Markdown summary, such as to $GITHUB_STEP_SUMMARY", "PATH", values.path
    )
    keep_workspaces: Path | None = option(
        None,
        "keep the workspace of each edit that does not pass, in this folder",
        "PATH",
        values.path,
    )
    estimate: bool = option(False, "print the draws, dollars and minutes, and call no model")
    show_failures: int = option(
        10, "how many failures and errors are printed in full", "N", values.whole_number
    )

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.save, self.html, self.markdown) if path]


@dataclass(frozen=True)
class GateSettings:
    """The gate"""

    fail_under: Sequence[tuple[str, float]] = repeatable(
        "the gate: fail if a metric, such as correctness or java_instruction, is lower",
        "METRIC=PERCENT",
        values.floor,
    )
    against: str | None = option(
        None,
        "the gate: run this branch's or commit's guidance too, on its own samples and rules, and "
        "fail on a drop from it that is not noise",
        "REF",
    )
    compare: Path | None = option(
        None,
        "the gate: fail on a drop from this results file that is not noise",
        "PATH",
        values.path,
    )
    max_drop: float = option(
        0, "the drop from the baseline that is allowed", "POINTS", values.amount
    )
    gate_metric: Sequence[str] = repeatable(
        "a metric to gate against the baseline; default: the headline ones", "METRIC", str.lower
    )
    rule_out_drop: bool = option(False, "pass only when a drop of max-drop points is ruled out")
    max_broken: int | None = option(
        None,
        "fail if more samples than this plainly broke, whatever was fixed",
        "N",
        values.whole_number,
    )
    min_coverage: float | None = option(
        None, "fail if the run has less of the baseline's checks", "PERCENT", values.percent
    )
    fail_over: Sequence[Ceiling] = repeatable(
        "the gate: fail if cost_per_sample, cost_per_pass, latency_median or latency_p95 is "
        "higher; in dollars, in seconds, or as a rise in percent from the baseline",
        "FIGURE=LIMIT",
        values.ceiling,
    )
    xfail: bool = option(
        False, "report the model's failures as xfailed, so that JUnit is red only when the gate is"
    )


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


def _options_in(group: Any) -> dict[str, tuple[str, Option]]:
    """Map the name that users type for each option to its field's name and its declaration."""
    found = {}
    for group_field in dataclasses.fields(group):
        declared = group_field.metadata.get("option")
        if declared:
            found[declared.name or group_field.name] = group_field.name, declared
    return found


def option_names(group: Any) -> tuple[str, ...]:
    return tuple(_options_in(group))


def _all_options() -> dict[str, Option]:
    options = {}
    for group in GROUPS.values():
        for name, (_, declared) in _options_in(group).items():
            options[name] = declared
    return options


OPTIONS: Mapping[str, Option] = _all_options()
BASELINE_OPTIONS = ("max_drop", "gate_metric", "rule_out_drop", "max_broken", "min_coverage")
GATE_OPTIONS = ("fail_under", "fail_over", "compare", *BASELINE_OPTIONS)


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
    def of(cls, **given: Any) -> "Settings":
        """Build the settings from parsed values, given by the names that users type."""
        unknown = given.keys() - OPTIONS.keys()
        if unknown:
            raise TypeError(f"no such options: {sorted(unknown)}")
        groups = {}
        for group_name, group in GROUPS.items():
            field_values = {}
            for name, (field_name, _) in _options_in(group).items():
                if name in given:
                    field_values[field_name] = given[name]
            groups[group_name] = group(**field_values)
        settings = cls(**groups, given=given)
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
