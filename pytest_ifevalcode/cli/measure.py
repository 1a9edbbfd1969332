"""`ifevalcode measure`: how far a grader agrees with the labels on some replies."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from ..core.checks import Status, Verdict
from ..core.errors import InputError
from ..core.text import as_message, clip, plural
from ..core.threads import in_order
from ..core.verifier import Context
from ..reports.grading import grader_usage
from ..rules.verdicts import verdict_on
from ..samples.labels import Labelled, read_labelled
from ..samples.loading import load
from ..sandbox.runner import Runner
from ..stats.agreement import Agreement
from .invocation import ERROR, OK, Invocation, notify

_WORDS: dict[Status, str] = {"passed": "followed", "failed": "broken", "skipped": "n/a"}
_SECONDS_BETWEEN_LINES = 30


class _Graded(NamedTuple):
    reply: str
    rule: str
    text: str
    label: Status
    verdict: Verdict


def measure(invocation: Invocation) -> int:
    given, extensions, grader = invocation.arguments, invocation.extensions, invocation.grader
    if grader is None:
        raise InputError("name the grader to measure, with --grader=MODEL")
    samples = given.dataset or str(given.file)
    settings = replace(invocation.settings, dataset=samples, limit=None)
    dataset = load(settings, extensions.benchmarks, extensions.catalog)
    labelled = read_labelled(given.file, given.labels, dataset, settings, notify)
    labelled = labelled[: invocation.settings.limit]
    context = Context(Runner(settings), grader)  # a sandbox that is never started

    def grade(each: Labelled) -> list[_Graded]:
        submission = dataset.benchmark.submission(each.case, each.replies)
        turn = f", turn {len(each.replies)}" * (len(each.replies) > 1)
        name = f"sample {each.case.id}{turn}" + f", epoch {each.epoch}" * (each.epoch > 1)
        return [
            _Graded(
                *(name, check.rule or check.kind, getattr(check.verifier, "text", ""), label),
                verdict_on(check.verifier, submission, context),
            )
            for check, label in each.labels
        ]

    graded, said = [], time.monotonic()
    with ThreadPoolExecutor(settings.max_connections) as threads:
        try:
            for found in in_order(threads, grade, labelled):
                graded.append(found)
                if time.monotonic() - said > _SECONDS_BETWEEN_LINES:
                    notify(f"{len(graded):,} of {len(labelled):,} replies graded")
                    said = time.monotonic()
        finally:
            grader.close()
    every = [each for reply in graded for each in reply]
    lines = [*_differences(every), *_figures(grader.name, graded), *_errors(every)]
    print("\n".join(map(as_message, [*lines, grader_usage(grader.usage)])))
    return ERROR if any(each.verdict.status == "error" for each in every) else OK


def _differences(every: Sequence[_Graded]) -> Iterator[str]:
    for each in every:
        if each.verdict.status not in (each.label, "error"):
            graded = _WORDS[each.verdict.status]
            yield f"{each.reply}, {each.rule}: labelled {_WORDS[each.label]}, graded {graded}"
            quotes = (f"> {place.text}" for place in each.verdict.places)
            for line in (f"rule: {each.text}", each.verdict.detail, *quotes):
                yield f"    {clip(' '.join(line.split()), 1, 400)}"
            yield ""


def _agreement(replies: Sequence[Sequence[_Graded]]) -> Agreement | None:
    return Agreement.of(
        [(each.label, each.verdict.status) for each in reply if each.verdict.status != "error"]
        for reply in replies
    )


def _figures(grader: str, replies: Sequence[Sequence[_Graded]]) -> Iterator[str]:
    found, labels = _agreement(replies), sum(map(len, replies))
    yield (
        f"{grader} graded {len(found.replies) if found else 0:,} of {len(replies):,} replies, "
        f"and {found.total if found else 0:,} of {plural(labels, 'label')}."
    )
    if found is None:
        return
    low, high = found.interval
    yield f"Agreement: {_share(found)}, 95% interval {100 * low:.1f} to {100 * high:.1f}"
    yield f"Cohen's kappa: {_kappa(found)}"
    table = found.table
    yield f"\n{'':18}" + "".join(f"{'graded ' + word:>17}" for word in _WORDS.values())
    for label, word in _WORDS.items():
        yield f"{'labelled ' + word:18}" + "".join(f"{table[label, each]:17,}" for each in _WORDS)
    yield ""
    by_text = defaultdict(list)
    for each in (each for reply in replies for each in reply):
        by_text[each.rule, each.text].append([each])
    for (rule, _), its in by_text.items():
        if len(by_text) > 1 and (part := _agreement(its)) and part.total > 1:
            yield f"{rule}: {_share(part)}, kappa {_kappa(part)}"


def _errors(every: Sequence[_Graded]) -> Iterator[str]:
    errors = [each for each in every if each.verdict.status == "error"]
    if errors:
        yield f"Errors, which are in no figure above: {plural(len(errors), 'label')}"
    for (reply, cause), number in Counter((e.reply, e.verdict.detail) for e in errors).items():
        yield f"    {reply} ({number:,}): {clip(cause, 1, 300)}"


def _share(found: Agreement) -> str:
    return f"{100 * found.agreed / found.total:.1f}% ({found.agreed:,} of {found.total:,})"


def _kappa(found: Agreement) -> str:
    return "undefined, as all are alike" if found.kappa is None else f"{found.kappa:z.2f}"
