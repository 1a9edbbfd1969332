"""`ifevalcode measure`: how far a grader agrees with the labels on some replies."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click

from ..core.checks import Status, Verdict
from ..core.errors import ExitStatus, InputError
from ..core.text import clip, plural
from ..core.threads import in_order
from ..engine.engine import Engine
from ..engine.judge import Judging
from ..reports.notes import grader_usage
from ..samples.labels import Labelled, read_labelled
from ..stats.agreement import Agreement
from .options import GRADER, PATH, with_engine
from .terminal import notify, say, with_progress

_WORDS: dict[Status, str] = {"passed": "followed", "failed": "broken", "skipped": "n/a"}


class LabelledOpinion(NamedTuple):
    """The grader's verdict on one rule for one reply, beside the label."""

    reply_name: str
    rule: str
    rule_text: str
    label: Status
    verdict: Verdict


@click.command()
@click.argument("file", type=PATH)
@click.option("--dataset", metavar="NAME|PATH", help="their samples; default: FILE")
@click.option("--labels", "field", metavar="FIELD", help="the field with them; default: labels")
@with_engine("rules", "limit", "refresh", "offline", *GRADER)
def measure(engine: Engine, file: Path, field: str | None) -> int:
    """Measure a grader against labelled replies.

    FILE holds the replies, with their labels.
    """
    settings = engine.settings
    grader = engine.grader
    if grader is None:
        raise InputError("name the grader to measure, with --grader=MODEL")
    # The limit is on the replies, whose samples may stand anywhere in the data set.
    dataset = engine.load(dataset=settings.given.get("dataset", str(file)), limit=None)
    replies = read_labelled(file, field, dataset, settings.samples, notify)
    replies = replies[: settings.samples.limit]

    grade = functools.partial(_grade, Judging(dataset.benchmark, grader))
    with ThreadPoolExecutor(settings.calls.max_connections) as threads:
        try:
            graded = in_order(threads, grade, replies)
            by_reply = list(with_progress(graded, len(replies), "replies graded"))
        finally:
            grader.close()  # or the threads would go on buying opinions after Ctrl-C

    opinions = list(itertools.chain.from_iterable(by_reply))
    _say_differences(opinions)
    _say_agreement(grader.name, by_reply)
    _say_agreement_by_rule(opinions)
    errors = [opinion for opinion in opinions if opinion.verdict.status == "error"]
    _say_errors(errors)
    say(grader_usage(grader.usage))
    return ExitStatus.ERROR if errors else ExitStatus.OK


def _grade(judging: Judging, labelled: Labelled) -> list[LabelledOpinion]:
    name = f"sample {labelled.case.id}"
    if len(labelled.replies) > 1:
        name += f", turn {len(labelled.replies)}"
    if labelled.epoch > 1:
        name += f", epoch {labelled.epoch}"
    submission = judging.benchmark.submission(labelled.case, labelled.replies)
    opinions = []
    for check, label in labelled.labels:
        rule_text = getattr(check.verifier, "text", "")
        verdict = judging.ask_grader(check, submission)
        opinions.append(LabelledOpinion(name, check.rule or check.kind, rule_text, label, verdict))
    return opinions


def _say_differences(opinions: Sequence[LabelledOpinion]) -> None:
    for opinion in opinions:
        verdict = opinion.verdict
        if verdict.status in (opinion.label, "error"):
            continue
        difference = f"labelled {_WORDS[opinion.label]}, graded {_WORDS[verdict.status]}"
        say(f"{opinion.reply_name}, {opinion.rule}: {difference}")
        quotes = [f"> {location.text}" for location in verdict.locations]
        for line in (f"rule: {opinion.rule_text}", verdict.detail, *quotes):
            say("    " + clip(" ".join(line.split()), lines=1, width=400))
        say("")


def _agreement(by_reply: Sequence[Sequence[LabelledOpinion]]) -> Agreement | None:
    pairs_by_reply = []
    for opinions in by_reply:
        usable_opinions = [opinion for opinion in opinions if opinion.verdict.status != "error"]
        pairs_by_reply.append(
            [(opinion.label, opinion.verdict.status) for opinion in usable_opinions]
        )
    return Agreement.of(pairs_by_reply)


def _say_agreement(grader: str, by_reply: Sequence[Sequence[LabelledOpinion]]) -> None:
    agreement = _agreement(by_reply)
    graded_replies = len(agreement.replies) if agreement else 0
    graded_labels = agreement.total if agreement else 0
    labels = sum(len(opinions) for opinions in by_reply)
    say(
        f"{grader} graded {graded_replies:,} of {len(by_reply):,} replies, "
        f"and {graded_labels:,} of {plural(labels, 'label')}."
    )
    if agreement is None:
        return
    low, high = agreement.interval
    say(f"Agreement: {_share(agreement)}, 95% interval {100 * low:.1f} to {100 * high:.1f}")
    say(f"Cohen's kappa: {_kappa(agreement)}")
    say("")
    headings = [f"graded {word}".rjust(17) for word in _WORDS.values()]
    say(" " * 18 + "".join(headings))
    for label, word in _WORDS.items():
        counts = [f"{agreement.table[label, status]:17,}" for status in _WORDS]
        say(f"labelled {word}".ljust(18) + "".join(counts))
    say("")


def _say_agreement_by_rule(opinions: Sequence[LabelledOpinion]) -> None:
    by_rule = defaultdict(list)
    for opinion in opinions:
        by_rule[opinion.rule, opinion.rule_text].append([opinion])
    if len(by_rule) < 2:
        return
    for (rule, _), by_reply in by_rule.items():
        agreement = _agreement(by_reply)
        if agreement and agreement.total > 1:
            say(f"{rule}: {_share(agreement)}, kappa {_kappa(agreement)}")


def _say_errors(errors: Sequence[LabelledOpinion]) -> None:
    if errors:
        say(f"Errors, which are in no figure above: {plural(len(errors), 'label')}")
    causes = Counter((error.reply_name, error.verdict.detail) for error in errors)
    for (reply_name, cause), number in causes.items():
        say(f"    {reply_name} ({number:,}): {clip(cause, lines=1, width=300)}")


def _share(agreement: Agreement) -> str:
    percent = 100 * agreement.agreed / agreement.total
    return f"{percent:.1f}% ({agreement.agreed:,} of {agreement.total:,})"


def _kappa(agreement: Agreement) -> str:
    if agreement.kappa is None:
        return "undefined, as all are alike"
    return f"{agreement.kappa:z.2f}"
