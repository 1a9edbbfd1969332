"""Every option, as users see it. Each is also a field of one group in `settings.py`.

The option `max_tokens` is --ifevalcode-max-tokens for pytest, ifevalcode_max_tokens in the ini
file, and --max-tokens for the `ifevalcode` command. docs/reference.md is made from this table.

pytest imports this module at every start, even with the plugin off. So it imports little, and
defines no dataclass, each of which takes a millisecond.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..core.names import AGENT_NAMES, PLACES
from . import values


class Option(NamedTuple):
    help: str
    metavar: str = ""
    """It is empty for a flag, which takes no value."""
    parse: Callable[[str], Any] = str
    default: Any = None
    repeatable: bool = False

    @property
    def is_flag(self) -> bool:
        return not self.metavar

    @property
    def description(self) -> str:
        if self.default:
            return f"{self.help} (default: {self.default})"
        return self.help

    def read(self, raw_value: object) -> Any:
        """Parse what a command line, an ini file, a results file or a `Judge` gives for it."""
        if self.is_flag:
            return bool(raw_value)
        entries = raw_value if isinstance(raw_value, list | tuple) else [raw_value]
        texts = [str(entry) for entry in entries]
        if self.repeatable:
            return tuple(self._read_text(text) for text in texts)
        return self._read_text(",".join(texts))

    def _read_text(self, text: str) -> Any:
        try:
            if not text.strip():  # such as an unset variable in a CI script
                raise ValueError("it is empty")
            return self.parse(text.strip())
        except ValueError as error:
            raise ValueError(f"{text!r}: {error}") from None


def _flag(help: str) -> Option:
    return Option(help, default=False)


def _repeatable_option(help: str, metavar: str, parse: Callable[[str], Any] = str) -> Option:
    return Option(help, metavar, parse, default=(), repeatable=True)


def as_flag(name: str, prefix: str = "ifevalcode-") -> str:
    return f"--{prefix}{name.replace('_', '-')}"


OPTIONS: Mapping[str, Option] = {
    # The model
    "model": Option(
        "turns the plugin on: a litellm name, as PROVIDER/NAME, 'reference' for the data set's "
        "own solutions, or replay:PATH for saved replies",
        "MODEL",
        default="",
    ),
    "api_base": Option("the address of the model's server", "URL"),
    "temperature": Option("default: the benchmark's own", "T", values.amount),
    "max_tokens": Option("the longest reply, in tokens", "N", values.count),
    "param": _repeatable_option(
        "any other model parameter, such as reasoning_effort=low; the value may be JSON",
        "NAME=VALUE",
        values.parameter,
    ),
    "system_prompt": Option("a file that holds a system prompt", "PATH", values.path),
    "price": Option(
        "the model's price, in US dollars per million tokens; a third and a fourth rate are for "
        "input read from the provider's cache and written to it",
        "INPUT,OUTPUT",
        values.price,
    ),
    "context_size": Option(
        "the model's context size, where neither litellm nor its server knows", "N", values.count
    ),
    "revision": Option(
        "a label for cached replies; change it when the model behind a name changes",
        "LABEL",
        default="",
    ),
    "revision_from": _repeatable_option(
        "your own wrapper or prompt files; an edit to one fetches new replies", "GLOB"
    ),
    # Limits on calls, for the model and the grader together
    "max_connections": Option(
        "model calls in flight, across all workers; unless it is given, each agent has one",
        "N",
        values.count,
        default=16,
    ),
    "max_attempts": Option(
        "tries for one reply before it is an error", "N", values.count, default=6
    ),
    "request_timeout": Option(
        "how long one model call may take", "SECONDS", values.positive, default=600
    ),
    "max_cost": Option(
        "start no model call once the run has cost this much", "DOLLARS", values.amount
    ),
    "max_total_tokens": Option(
        "start no model call once the run has used this many tokens", "N", values.count
    ),
    # The agent
    "agent": Option(
        f"the coding agent that the model drives: {', '.join(AGENT_NAMES)}, each with an optional "
        "@VERSION; or cmd:COMMAND",
        "AGENT",
        default="",
    ),
    "agent_file": _repeatable_option(
        "a script of yours to put on the agent's PATH, for cmd:", "PATH", values.path
    ),
    "max_agents": Option(
        "agents that work at once, whatever -n is; default: as many as the memory or the cluster "
        "has room for",
        "N",
        values.count,
    ),
    "agent_max_calls": Option(
        "an agent's model calls for one sample", "N", values.count, default=100
    ),
    "agent_max_cost": Option(
        "end an agent once its sample has cost this much", "DOLLARS", values.positive
    ),
    "agent_timeout": Option(
        "an agent's time for one sample", "SECONDS", values.positive, default=1800
    ),
    # Guidance
    "guidance": Option(
        "where AGENTS.md, skills and the like come from: 'now' for the repository as it is, "
        "'commit' for each sample's own, 'none', git:REF, or a folder",
        "WHERE",
        values.guidance_source,
        default="now",
    ),
    "guidance_files": _repeatable_option("further files that count as guidance", "GLOB"),
    "agents_md": Option(
        "the AGENTS.md that agents find, in place of the repository's", "PATH", values.path
    ),
    "no_agents_md": _flag("take AGENTS.md out of the agents' workspace"),
    # The grader
    "grader": Option("the model that grades rules in words, as PROVIDER/NAME", "MODEL", default=""),
    "grader_api_base": Option("the address of the grader's server", "URL"),
    "grader_param": _repeatable_option(
        "a parameter for the grader, such as max_tokens=8000", "NAME=VALUE", values.parameter
    ),
    "grader_price": Option(
        "the grader's price, in US dollars per million tokens", "INPUT,OUTPUT", values.price
    ),
    # The cache
    "cache_dir": Option(
        "where replies and verdicts are kept",
        "PATH",
        values.path,
        default=Path(".ifevalcode-cache"),
    ),
    "refresh": _flag("fetch and judge again, and replace what is cached"),
    "offline": _flag("forbid model calls: a reply that is not cached is an error"),
    # The samples
    "dataset": Option(
        "a public data set, such as big-swe-if or swe-bench-verified, or a bundled one, such as "
        "starter (docs/benchmarks.md lists them); or a file or folder of samples",
        "NAME|PATH",
        default="ifevalcode",
    ),
    "languages": Option("only these, such as java,cpp", "LIST", values.languages, default=()),
    "samples_per_language": Option("the first N of each language", "N", values.count),
    "limit": Option("the first N samples", "N", values.count),
    "shuffle": Option("shuffle the samples before any are taken", "SEED", int),
    "exclude": Option(
        "leave out the samples listed by 'ifevalcode audit --save'", "PATH", values.path
    ),
    "shard": Option(
        "run one of N parts; 'ifevalcode merge' joins their results", "I/N", values.shard
    ),
    "epochs": Option(
        "how many replies are drawn for each sample; 'auto' is up to 5, until the gate is decided",
        "N|auto",
        values.epochs,
        default=1,
    ),
    "rules": Option(
        "lay these rules over the samples; 'ifevalcode rules' lists them", "PATH", values.path
    ),
    "follow_up": _flag(
        "state none of your rules at first, and ask for each one that an answer breaks"
    ),
    "python_package": _repeatable_option(
        "a further library for Python answers and checks", "NAME==VERSION"
    ),
    "question_language": Option(
        "the language of the questions",
        "english|chinese",
        values.one_of("english", "chinese"),
        default="english",
    ),
    "mode": Option(
        "one mode, or both with a comma; default: the benchmark's own",
        "single-turn|multi-turn",
        values.modes,
        default=(),
    ),
    "instructions": Option(
        "SWE-IF: how many instructions a task gets, such as 0,1,5; default: all that it has",
        "LIST",
        values.instruction_counts,
        default=(),
    ),
    "shuffle_instructions": Option("SWE-IF: shuffle each task's instructions", "SEED", int),
    "composite_weight": Option(
        "SWE-IF: the weight of instruction following in the composite",
        "0..1",
        values.share,
        default=0.5,
    ),
    "clones": Option(
        "SWE-bench: holds clones as OWNER/NAME, and gets any that is missing; default: in the "
        "user's cache",
        "FOLDER",
        values.path,
    ),
    # The sandbox
    "sandbox": Option(
        "where code runs; 'none' runs it on this machine, unprotected",
        "|".join(["auto", *PLACES]),
        values.one_of("auto", *PLACES),
        default="auto",
    ),
    "timeout": Option(
        "time that an answer may spend computing or sleeping; default: the benchmark's own",
        "SECONDS",
        values.positive,
    ),
    "memory": Option("memory that an answer may use", "MB", values.count, default=1024),
    "setup_env": _repeatable_option(
        "a variable that a repository's setup may see, as for a private registry",
        "NAME",
        values.variable_name,
    ),
    "setup_port": _repeatable_option(
        "a TCP port that a setup may connect to, as it may to those in its registries' variables; "
        "default: any, but only 22, 53, 80 and 443 on a cluster without TLS",
        "PORT",
        values.port,
    ),
    "docker_base_image": Option(
        "the Debian or Ubuntu image that ours is built on", "IMAGE", default="debian:bookworm-slim"
    ),
    "conda_mirror": Option(
        "a copy of the conda-forge channel, to install the toolchains from",
        "URL",
        values.address,
        default="",
    ),
    "cluster": Option(
        "a Dask scheduler, such as tcp://HOST:8786, whose workers run the code in their sandboxes",
        "ADDRESS",
        values.scheduler,
        default="",
    ),
    # Results and reports
    "save": Option("write the results file", "PATH", values.path),
    "html": Option("write a report as one HTML page", "PATH", values.path),
    "markdown": Option(
        "write a Markdown summary, such as to $GITHUB_STEP_SUMMARY", "PATH", values.path
    ),
    "keep_workspaces": Option(
        "keep the workspace of each edit that does not pass, in this folder", "PATH", values.path
    ),
    "estimate": _flag("print the draws, dollars and minutes, and call no model"),
    "show_failures": Option(
        "how many failures and errors are printed in full", "N", values.whole_number, default=10
    ),
    # The gate
    "fail_under": _repeatable_option(
        "the gate: fail if a metric, such as correctness or java_instruction, is lower",
        "METRIC=PERCENT",
        values.floor,
    ),
    "against": Option(
        "the gate: run this branch's or commit's guidance too, on its own samples and rules, and "
        "fail on a drop from it that is not noise",
        "REF",
    ),
    "compare": Option(
        "the gate: fail on a drop from this results file that is not noise", "PATH", values.path
    ),
    "max_drop": Option(
        "the drop from the baseline that is allowed", "POINTS", values.amount, default=0
    ),
    "gate_metric": _repeatable_option(
        "a metric to gate against the baseline; default: the headline ones", "METRIC", str.lower
    ),
    "rule_out_drop": _flag("pass only when a drop of max-drop points is ruled out"),
    "max_broken": Option(
        "fail if more samples than this plainly broke, whatever was fixed", "N", values.whole_number
    ),
    "min_coverage": Option(
        "fail if the run has less of the baseline's checks", "PERCENT", values.percent
    ),
    "fail_over": _repeatable_option(
        "the gate: fail if cost_per_sample, cost_per_pass, latency_median or latency_p95 is "
        "higher; in dollars, in seconds, or as a rise in percent from the baseline",
        "FIGURE=LIMIT",
        values.ceiling,
    ),
    "xfail": _flag(
        "report the model's failures as xfailed, so that JUnit is red only when the gate is"
    ),
}
BASELINE_OPTIONS = ("max_drop", "gate_metric", "rule_out_drop", "max_broken", "min_coverage")
GATE_OPTIONS = ("fail_under", "fail_over", "compare", *BASELINE_OPTIONS)
