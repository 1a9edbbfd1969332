"""The `ifevalcode` command. Its options are the plugin's, without the prefix."""

from __future__ import annotations

import argparse
import importlib
import io
import re
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ..config.settings import GATE_OPTIONS, OPTIONS, as_flag, described
from ..core.errors import Fault, InputError
from ..core.text import as_message
from .combinations import AXES, OF_A_RUN
from .invocation import BAD_INPUT, ERROR, Invocation

_SANDBOX = ("sandbox", "timeout", "memory", "docker_base_image", "conda_mirror", "setup_env")
_SAMPLES = ("languages", "samples_per_language", "limit", "shuffle", "question_language")
_MODEL = ("model", "api_base", "param", "max_connections", "max_cost", "price", "cache_dir")
_REPORTS = ("html", "markdown")
_GATE = tuple(name for name in GATE_OPTIONS if name != "compare")
_GRADER = (
    *("grader", "grader_api_base", "grader_param", "grader_price", "cache_dir"),
    *("max_connections", "max_attempts", "request_timeout", "max_cost", "max_total_tokens"),
)
_JUDGING_AGAIN = ("dataset", "rules", "python_package", *_GRADER, *_SANDBOX)
_START = """\
Models are run by pytest; see the section "judging a model's code" in pytest --help. Try:
  pytest --ifevalcode-model=reference --ifevalcode-dataset=starter

Exit status: 0 all is well, 1 a gate fails or flaws were found, 3 an error, 4 bad input."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise InputError(message)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ifevalcode",
        description="Tools for pytest-ifevalcode's samples, sandboxes and saved runs.",
        epilog=_START,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, module: str, help: str, *settings: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=help, description=help, allow_abbrev=False)
        sub.set_defaults(module=module, plugin=[])
        for setting in settings:
            form = OPTIONS[setting].argparse_form
            sub.add_argument(as_flag(setting, prefix=""), help=described(setting), **form)
        return sub

    command("init", "init", "write a sample file, a rule file and a CI workflow").add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="default: this one"
    )
    mine = command("mine", "mine", "make samples from a repository's history", *_SANDBOX)
    mine.add_argument("repository", type=Path, metavar="REPO", help="a git work tree")
    mine.add_argument(
        "--save", "-o", metavar="FILE", required=True, help="a YAML or JSONL file to add them to"
    )
    mine.add_argument(
        "--run",
        metavar="COMMAND",
        help="runs the tests; {tests} stands for the commit's test files. Unless both --run and "
        "--tools are given, what is missing is proposed from each commit's manifests",
    )
    mine.add_argument(
        "--tools", action="append", metavar="SPEC", help="such as python=3.12; repeatable"
    )
    mine.add_argument("--setup", metavar="COMMAND", help="installs what the tests need")
    mine.add_argument("--report", metavar="PATH", help="the JUnit file that COMMAND writes")
    mine.add_argument("--limit", metavar="N", help="stop once FILE holds N mined samples")
    mine.add_argument("--workers", "-n", type=int, metavar="N", help="default: one for each core")
    rerun = command("rerun", "rerun", "run a kept workspace's tests in its sandbox", *_SANDBOX)
    rerun.add_argument(
        "folder", type=Path, metavar="FOLDER", help="one that --ifevalcode-keep-workspaces made"
    )
    rerun.add_argument("--run", metavar="COMMAND", help="in place of the sample's")
    rules = command("rules", "rules", "list the rules that samples can use", "languages")
    doctor = command(
        "doctor",
        "doctor",
        "check the sandbox and each toolchain, or an agent",
        *("languages", "agent", "agent_file", *_SANDBOX),
    )
    cache = command(
        "cache", "cache", "show what the cache holds, or remove the unused", "cache_dir"
    )
    cache.add_argument("--prune", action="store_true", help="remove what has not been used")
    cache.add_argument(
        "--days", type=int, default=30, metavar="N", help="for how long; default: 30"
    )
    audit = command(
        "audit",
        "audit",
        "list the samples that no answer can pass, or that any answer can",
        *(*_SAMPLES, "rules", "mode", "instructions", "python_package", *_GRADER, *_SANDBOX),
    )
    audit.add_argument("dataset", metavar="DATASET", help="a name, a file or a folder")
    audit.add_argument("--save", "-o", metavar="PATH", help="the list, for --ifevalcode-exclude")
    audit.add_argument("--workers", "-n", type=int, metavar="N", help="default: one for each core")
    attach = command(
        "attach", "attach", "give BigCodeBench or LiveCodeBench tasks instructions", *_MODEL
    )
    attach.add_argument("file", type=Path, metavar="FILE")
    attach.add_argument("--save", "-o", metavar="PATH", required=True, help="the new data file")
    attach.add_argument("--count", type=int, choices=range(1, 6), default=5, help="default: 5")
    attach.add_argument("--seed", type=int, default=0, help="chooses them, unless --model does")
    measure = command(
        "measure",
        "measure",
        "measure a grader against labelled replies",
        *("rules", "limit", "refresh", "offline", *_GRADER),
    )
    measure.add_argument("file", type=Path, metavar="FILE", help="replies, with their labels")
    measure.add_argument("--dataset", metavar="NAME|PATH", help="their samples; default: FILE")
    measure.add_argument("--labels", metavar="FIELD", help="the field with them; default: labels")

    draft = command("draft", "draft", "draft a rule file from a guide, such as AGENTS.md", *_GRADER)
    draft.add_argument("guide", type=Path, metavar="GUIDE", help="in Markdown or plain text")
    draft.add_argument("--save", "-o", metavar="PATH", required=True, help="the new rule file")

    matrix = command(
        "matrix", "matrix", "run several models, prompts or agents, and rank them", *_REPORTS
    )
    _add_matrix_options(matrix)

    # compare and merge judge a baseline again under the run's limits, so they take none.
    gating = (*(name for name in _JUDGING_AGAIN if name not in ("timeout", "memory")), *_REPORTS)
    compare = command("compare", "runs", "gate a saved run against a baseline", *_GATE, *gating)
    compare.add_argument("runs", type=Path, nargs=2, metavar="RUN", help="the baseline comes first")
    report = command("report", "runs", "show saved runs' scores, side by side", *_REPORTS)
    report.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    show = command("show", "runs", "show one sample's prompt, reply and verdicts")
    show.add_argument("runs", type=Path, nargs=1, metavar="RUN")
    show.add_argument("sample", metavar="SAMPLE", help="such as 17, java-17 or a node id")
    merge = command("merge", "runs", "join a run's shards, and gate it", *GATE_OPTIONS, *gating)
    merge.add_argument("runs", type=Path, nargs="+", metavar="SHARD")
    merge.add_argument("--save", "-o", metavar="PATH", help="write the joined results file")
    update = command(
        "update", "baselines", "judge a baseline's stored replies again", *_JUDGING_AGAIN
    )
    update.add_argument("baseline", type=Path, metavar="BASELINE", help="it is saved over")

    for sub in (
        rules,
        doctor,
        audit,
        attach,
        measure,
        draft,
        matrix,
        compare,
        report,
        merge,
        update,
    ):
        sub.add_argument(
            "--plugin",
            "-p",
            action="append",
            metavar="MODULE",
            help="use its hooks too, beside those of installed plugins",
        )
    return parser


def _add_matrix_options(matrix: argparse.ArgumentParser) -> None:
    matrix.epilog = (
        "Any other option of a run, such as --dataset, --rules or --epochs, goes to every run, "
        "and the ini file counts. Options for one model alone follow its name, in quotes: "
        "--model='openai/local --api-base=http://localhost:8000/v1 --price=0,0'"
    )
    add = matrix.add_argument
    for axis in AXES:
        add(
            as_flag(axis, prefix=""),
            dest=f"each_{axis}",
            action="append",
            required=axis == "model",
            metavar=OPTIONS[axis].metavar,
            help="as often as you like" + ("" if axis == "model" else "; 'none' runs without"),
        )
    add("--rank-by", type=str.lower, default="", metavar="METRIC", help="default: the first")
    add("--max-cost", metavar="DOLLARS", help="start no model call once all runs cost this much")
    add("--save", "-o", metavar="FOLDER", help="write each run's results file there")
    add("-n", dest="workers", metavar="N", help="as for pytest")
    add("-k", dest="keywords", metavar="EXPRESSION", help="as for pytest")
    add("for_pytest", nargs="*", metavar="-- ARGUMENT", help="these go to pytest as they are")
    for name in OF_A_RUN:
        add(as_flag(name, prefix=""), help=argparse.SUPPRESS, **OPTIONS[name].argparse_form)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # replies hold what a locale may lack
        sys.stdout.reconfigure(errors="backslashreplace")
    words = [*(sys.argv[1:] if arguments is None else arguments)]
    ours = words.index("--") if "--" in words else len(words)
    # An option that is pasted from a pytest command means the same here.
    words[:ours] = [re.sub("^--ifevalcode-", "--", word) for word in words[:ours]]
    try:
        parsed = _parser().parse_args(words or ["--help"])
        module = importlib.import_module(f".{parsed.module}", __name__)
        status: int = getattr(module, parsed.command)(Invocation(parsed))
        return status
    except (InputError, Fault) as error:
        print(f"ifevalcode: {as_message(str(error))}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else ERROR
    except KeyboardInterrupt:
        return 2
    except BrokenPipeError:  # as after `| head`
        return ERROR
    except Exception:  # ours or a plugin's: Python's own status, 1, would say that a gate failed
        traceback.print_exc()
        return ERROR
