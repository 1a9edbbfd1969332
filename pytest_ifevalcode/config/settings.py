"""Every setting, declared once. The pytest options, ini keys and CLI flags are made from this."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ..core.ceilings import COSTS, LATENCIES, Ceiling
from ..core.names import any_language, unknown

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str = ""
    """Empty for a flag."""
    parse: Callable[[str], Any] = str
    """Raises ValueError with the cause."""
    repeatable: bool = False

    def read(self, given: Any) -> Any:
        """The value for a flag's state, a text, or a repeatable option's list of texts."""
        if not self.metavar:
            return bool(given)
        return tuple(map(self._read_one, given)) if self.repeatable else self._read_one(given)

    def read_recorded(self, value: Any) -> Any:
        """The value for what a results file holds, which is checked like anything typed."""
        if not self.metavar:
            return self.read(value)
        texts = [*map(str, value)] if isinstance(value, list) else [str(value)]
        return self.read(texts if self.repeatable else ",".join(texts))

    def _read_one(self, text: str) -> Any:
        try:
            if not text.strip():  # such as an unset variable in a CI script
                raise ValueError("it is empty")
            return self.parse(text.strip())
        except ValueError as error:
            raise ValueError(f"{text!r}: {error}") from None

    @property
    def argparse_form(self) -> dict[str, Any]:
        if not self.metavar:
            return {"action": "store_true", "default": None}
        return {"action": "append" if self.repeatable else "store", "metavar": self.metavar}


def _option(default: T, help: str, metavar: str = "", parse: Callable[[str], Any] = str) -> T:
    return field(default=default, metadata={"option": Option(help, metavar, parse)})


def _repeatable(help: str, metavar: str, parse: Callable[[str], T]) -> Sequence[T]:
    return field(default=(), metadata={"option": Option(help, metavar, parse, repeatable=True)})


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ValueError("it must be a whole number, 1 or more")
    return int(text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError("it is not a number") from None


def _amount(text: str) -> float:
    if not 0 <= _number(text) < math.inf:
        raise ValueError("it must be a number, 0 or more")
    return float(text)


def _seconds(text: str) -> float:
    if not 0 < _number(text) < math.inf:
        raise ValueError("it must be more than 0")
    return float(text)


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(unknown("value", text, choices))
        return text.lower()

    return parse


def _languages(text: str) -> tuple[str, ...]:
    return tuple(any_language(name) for name in text.replace(",", " ").split())


def _modes(text: str) -> tuple[str, ...]:
    parse = _one_of("single-turn", "multi-turn")
    return tuple(sorted({parse(each.strip()) for each in text.split(",")}))


def _instruction_counts(text: str) -> tuple[int, ...]:
    parse = _one_of(*map(str, range(6)))
    return tuple(sorted({int(parse(each.strip())) for each in text.split(",")}))


def _share(text: str) -> float:
    if not 0 <= _number(text) <= 1:
        raise ValueError("it must be from 0 to 1")
    return float(text)


def _shard(text: str) -> tuple[int, int]:
    index, slash, count = text.partition("/")
    if not slash or _count(index) > _count(count):
        raise ValueError("it must have the form I/N, with I from 1 to N")
    return int(index), int(count)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ValueError("it must have the form NAME=VALUE")
    return name.strip(), value.strip()


def _parameter(text: str) -> tuple[str, Any]:
    name, value = _assignment(text)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _price(text: str) -> tuple[float, ...]:
    rates = text.split(",")
    if not 2 <= len(rates) <= 4:
        raise ValueError("it must have the form INPUT,OUTPUT[,CACHED[,WRITTEN]], such as 1.25,10")
    return tuple(_amount(rate) for rate in rates)


def _bound(text: str) -> tuple[str, float]:
    metric, equals, value = text.rpartition("=")
    if not equals or not 0 <= _number(value.removesuffix("%")) <= 100:
        raise ValueError("it must have the form METRIC=PERCENT, from 0 to 100")
    return metric.strip().lower(), float(value.removesuffix("%"))


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("it must be a whole number, 0 or more")
    return int(text)


def _percent(text: str) -> float:
    if not 0 <= (value := _number(text.removesuffix("%"))) <= 100:
        raise ValueError("it must be from 0 to 100")
    return value


def _ceiling(text: str) -> Ceiling:
    name, limit = _assignment(text)
    figure, relative = _one_of(*COSTS, *LATENCIES)(name), limit.startswith("+")
    if relative != limit.endswith("%"):
        raise ValueError("the limit must be an amount, as 0.02, or a rise, as +20%")
    return Ceiling(figure, _amount(limit.removesuffix("%")), relative)


def _address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with https:// or http://")
    return text


def _variable(text: str) -> str:
    if not text.isidentifier():
        raise ValueError("it must be the name of a variable, without its value")
    return text


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _guidance(text: str) -> str | Path:
    if text.lower() in ("now", "commit", "none"):
        return text.lower()
    if not text.lower().startswith("git:"):
        return _path(text)
    reference = text.partition(":")[2].strip()
    if not reference:
        raise ValueError("it must name a branch, tag or commit, as in git:main")
    return f"git:{reference}"


@dataclass(frozen=True)
class Settings:
    """`max_tokens` is the option --ifevalcode-max-tokens and the ini key ifevalcode_max_tokens."""

    # The model
    model: str = _option(
        "",
        "turns the plugin on: a litellm name, as PROVIDER/NAME, 'reference' for the data set's "
        "own solutions, or replay:PATH for saved replies",
        "MODEL",
    )
    api_base: str | None = _option(None, "the address of the model's server", "URL")
    temperature: float | None = _option(None, "default: the benchmark's own", "T", _amount)
    max_tokens: int | None = _option(None, "the longest reply, in tokens", "N", _count)
    param: Sequence[tuple[str, Any]] = _repeatable(
        "any other model parameter, such as reasoning_effort=low; the value may be JSON",
        "NAME=VALUE",
        _parameter,
    )
    system_prompt: Path | None = _option(None, "a file that holds a system prompt", "PATH", _path)
    max_connections: int = _option(16, "model calls in flight, across all workers", "N", _count)
    max_attempts: int = _option(6, "tries for one reply before it is an error", "N", _count)
    request_timeout: float = _option(600, "how long one model call may take", "SECONDS", _seconds)
    epochs: int = _option(1, "how many replies are drawn for each sample", "N", _count)
    max_cost: float | None = _option(
        None, "start no model call once the run has cost this much", "DOLLARS", _amount
    )
    max_total_tokens: int | None = _option(
        None, "start no model call once the run has used this many tokens", "N", _count
    )
    price: tuple[float, ...] | None = _option(
        None,
        "the model's price, in US dollars per million tokens; a third and a fourth rate are for "
        "input read from the provider's cache and written to it",
        "INPUT,OUTPUT",
        _price,
    )

    # The agent
    agent: str = _option(
        "",
        "the coding agent that the model drives: codex, opencode, claude-code, aider or "
        "mini-swe-agent, each with an optional @VERSION, or cmd:COMMAND",
        "AGENT",
    )
    agent_file: Sequence[Path] = _repeatable(
        "a script of yours to put on the agent's PATH, for cmd:", "PATH", _path
    )
    guidance: str | Path = _option(
        "now",
        "where AGENTS.md, skills and the like come from: 'now' for the repository as it is, "
        "'commit' for each sample's own, 'none', git:REF, or a folder",
        "WHERE",
        _guidance,
    )
    guidance_files: Sequence[str] = _repeatable("further files that count as guidance", "GLOB", str)
    agents_md: Path | None = _option(
        None, "the AGENTS.md that agents find, in place of the repository's", "PATH", _path
    )
    no_agents_md: bool = _option(False, "take AGENTS.md out of the agents' workspace")
    context_size: int | None = _option(
        None, "the model's context size, where neither litellm nor its server knows", "N", _count
    )
    max_agents: int = _option(16, "agents that work at once, whatever -n is", "N", _count)
    agent_max_calls: int = _option(100, "an agent's model calls for one sample", "N", _count)
    agent_max_cost: float | None = _option(
        None, "end an agent once its sample has cost this much", "DOLLARS", _seconds
    )
    agent_timeout: float = _option(1800, "an agent's time for one sample", "SECONDS", _seconds)

    # The grader
    grader: str = _option("", "the model that grades rules in words, as PROVIDER/NAME", "MODEL")
    grader_api_base: str | None = _option(None, "the address of the grader's server", "URL")
    grader_param: Sequence[tuple[str, Any]] = _repeatable(
        "a parameter for the grader, such as max_tokens=8000", "NAME=VALUE", _parameter
    )
    grader_price: tuple[float, ...] | None = _option(
        None, "the grader's price, in US dollars per million tokens", "INPUT,OUTPUT", _price
    )

    # The cache
    cache_dir: Path = _option(
        Path(".ifevalcode-cache"), "where replies and verdicts are kept", "PATH", _path
    )
    revision: str = _option(
        "", "a label for cached replies; change it when the model behind a name changes", "LABEL"
    )
    revision_from: Sequence[str] = _repeatable(
        "your own wrapper or prompt files; an edit to one fetches new replies", "GLOB", str
    )
    refresh: bool = _option(False, "fetch and judge again, and replace what is cached")
    offline: bool = _option(False, "forbid model calls: a reply that is not cached is an error")

    # The samples
    dataset: str = _option(
        "ifevalcode",
        "ifevalcode, big-swe-if, live-swe-if, codeflow-comp, codeflow-repo, cife or octobench; "
        "starter, or starter-workspace, -big, -live, -comp or -repo, which are bundled; or a file "
        "or folder of samples",
        "NAME|PATH",
    )
    languages: Sequence[str] = _option((), "only these, such as java,cpp", "LIST", _languages)
    samples_per_language: int | None = _option(None, "the first N of each language", "N", _count)
    limit: int | None = _option(None, "the first N samples", "N", _count)
    shuffle: int | None = _option(None, "shuffle the samples before any are taken", "SEED", int)
    question_language: str = _option(
        "english", "the language of the questions", "english|chinese", _one_of("english", "chinese")
    )
    exclude: Path | None = _option(
        None, "leave out the samples listed by 'ifevalcode audit --save'", "PATH", _path
    )
    shard: tuple[int, int] | None = _option(
        None, "run one of N parts; 'ifevalcode merge' joins their results", "I/N", _shard
    )
    rules: Path | None = _option(
        None, "lay these rules over the samples; 'ifevalcode rules' lists them", "PATH", _path
    )

    # Turns and instructions
    follow_up: bool = _option(
        False, "state none of your rules at first, and ask for each one that an answer breaks"
    )
    mode: Sequence[str] = _option(
        (),
        "one mode, or both with a comma; default: the benchmark's own",
        "single-turn|multi-turn",
        _modes,
    )
    instructions: Sequence[int] = _option(
        (),
        "SWE-IF: how many instructions a task gets, such as 0,1,5; default: all that it has",
        "LIST",
        _instruction_counts,
    )
    shuffle_instructions: int | None = _option(
        None, "SWE-IF: shuffle each task's instructions", "SEED", int
    )
    composite_weight: float = _option(
        0.5, "SWE-IF: the weight of instruction following in the composite", "0..1", _share
    )

    # Judging
    sandbox: str = _option(
        "auto",
        "where code runs; 'none' runs it on this machine, unprotected",
        "auto|bubblewrap|docker|none",
        _one_of("auto", "bubblewrap", "docker", "none"),
    )
    timeout: float | None = _option(
        None,
        "time that an answer may spend computing or sleeping; default: the benchmark's own",
        "SECONDS",
        _seconds,
    )
    memory: int = _option(1024, "memory that an answer may use", "MB", _count)
    python_package: Sequence[str] = _repeatable(
        "a further library for Python answers and checks", "NAME==VERSION", str
    )
    setup_env: Sequence[str] = _repeatable(
        "a variable that a repository's setup may see, as for a private registry", "NAME", _variable
    )
    docker_base_image: str = _option(
        "debian:bookworm-slim", "the Debian or Ubuntu image that ours is built on", "IMAGE"
    )
    conda_mirror: str = _option(
        "", "a copy of the conda-forge channel, to install the toolchains from", "URL", _address
    )

    # Results
    save: Path | None = _option(None, "write the results file", "PATH", _path)
    html: Path | None = _option(None, "write a report as one HTML page", "PATH", _path)
    markdown: Path | None = _option(
        None, "write a Markdown summary, such as to $GITHUB_STEP_SUMMARY", "PATH", _path
    )
    keep_workspaces: Path | None = _option(
        None, "keep the workspace of each edit that does not pass, in this folder", "PATH", _path
    )
    show_failures: int = _option(
        10, "how many failures and errors are printed in full", "N", lambda text: int(_amount(text))
    )

    # The gate
    fail_under: Sequence[tuple[str, float]] = _repeatable(
        "the gate: fail if a metric, such as correctness or java_instruction, is lower",
        "METRIC=PERCENT",
        _bound,
    )
    compare: Path | None = _option(
        None, "the gate: fail on a drop from this results file that is not noise", "PATH", _path
    )
    max_drop: float = _option(0, "the drop from the baseline that is allowed", "POINTS", _amount)
    gate_metric: Sequence[str] = _repeatable(
        "a metric to gate against the baseline; default: the headline ones", "METRIC", str.lower
    )
    rule_out_drop: bool = _option(False, "pass only when a drop of max-drop points is ruled out")
    max_broken: int | None = _option(
        None,
        "fail if more samples than this plainly broke, whatever was fixed",
        "N",
        _whole,
    )
    min_coverage: float | None = _option(
        None, "fail if the run has less of the baseline's checks", "PERCENT", _percent
    )
    fail_over: Sequence[Ceiling] = _repeatable(
        "the gate: fail if cost_per_sample, cost_per_pass, latency_median or latency_p95 is "
        "higher; in dollars, in seconds, or as a rise in percent from the baseline",
        "FIGURE=LIMIT",
        _ceiling,
    )
    xfail: bool = _option(
        False, "report the model's failures as xfailed, so that JUnit is red only when the gate is"
    )

    def for_grader(self) -> Settings:
        """With the grader as the model. It shares the limits and the cache, and nothing else."""
        limits = ("max_connections", "max_attempts", "request_timeout", "max_cost")
        shared = (*limits, "max_total_tokens", "cache_dir", "refresh", "offline")
        return Settings(
            model=self.grader,
            api_base=self.grader_api_base,
            param=self.grader_param,
            price=self.grader_price or (self.price if self.grader == self.model else None),
            **{name: getattr(self, name) for name in shared},
        )

    def for_workers(self) -> Settings:
        """Only what judging needs, as a worker may be on another machine."""
        names = ("sandbox", "timeout", "memory", "docker_base_image", "conda_mirror", "setup_env")
        return Settings(**{name: getattr(self, name) for name in (*names, "xfail", "shard")})


BASELINE_OPTIONS = ("max_drop", "gate_metric", "rule_out_drop", "max_broken", "min_coverage")
GATE_OPTIONS = ("fail_under", "fail_over", "compare", *BASELINE_OPTIONS)
# The results file records these, as it takes them to judge its replies again.
RECORDED = (
    *("dataset", "languages", "samples_per_language", "limit", "shuffle", "question_language"),
    *("exclude", "timeout", "memory", "python_package", "rules", "mode", "instructions"),
    *("shuffle_instructions", "composite_weight", "follow_up"),
)

OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}


def as_flag(name: str, prefix: str = "ifevalcode-") -> str:
    return f"--{prefix}{name.replace('_', '-')}"


def described(name: str) -> str:
    """The option's help, with its default."""
    default = getattr(Settings, name)
    return OPTIONS[name].help + (f" (default: {default})" if default else "")
