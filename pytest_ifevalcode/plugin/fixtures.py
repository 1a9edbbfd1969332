"""The fixtures behind every item, and the way that a verdict gets onto its report."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Generator, Iterable, Sequence
from typing import NoReturn

import pytest

from ..core.checks import Case, Reason, Verdict
from ..core.errors import FatalFault, Fault
from ..core.replies import Message, Reply
from ..core.text import as_message, clip
from ..engine.plan import Label
from .worker import WORKER

_VERDICT = pytest.StashKey[Verdict]()


def explain(verdict: Verdict, excerpt: Iterable[str] = ()) -> str:
    said = clip(f"{verdict.reason}: {verdict.detail}")
    unquoted = [str(place) for place in verdict.places[:3] if place.text[:100] not in said]
    return as_message("\n".join([said, *map(clip, unquoted), *excerpt]))


def _err(request: pytest.FixtureRequest, verdict: Verdict, *, fatal: bool = False) -> NoReturn:
    request.node.stash[_VERDICT] = verdict
    if fatal:
        request.session.shouldfail = "stopping, as this error would hit every item"
    raise pytest.fail.Exception(explain(verdict), pytrace=False) from None


@pytest.fixture
def ifevalcode_case(request: pytest.FixtureRequest, ifevalcode_label: Label) -> Case:
    """The item's sample, without its checks."""
    return request.config.stash[WORKER].dispatcher.case(ifevalcode_label.position)


@pytest.fixture
def ifevalcode_messages(
    request: pytest.FixtureRequest, ifevalcode_label: Label
) -> Sequence[Message]:
    """The benchmark's prompt for the first turn."""
    return request.config.stash[WORKER].dispatcher.messages(ifevalcode_label.position)


@pytest.fixture
def ifevalcode_completion(request: pytest.FixtureRequest, ifevalcode_label: Label) -> list[Reply]:
    """The model's replies up to the item's turn, from the cache where it has them.

    An override may return a text or a Reply, or a list of them with one for each turn. It is
    asked once for each conversation.
    """
    try:
        return request.config.stash[WORKER].replies(ifevalcode_label)
    except Fault as fault:
        _err(
            request,
            Verdict("error", Reason.NO_REPLY, str(fault)),
            fatal=isinstance(fault, FatalFault),
        )


def _obtain_replies(request: pytest.FixtureRequest, label: Label) -> None:
    """After this, the controller has the replies that count."""
    worker = request.config.stash[WORKER]
    if worker.overridden and worker.dispatcher.conversation(label.position):
        return
    given = request.getfixturevalue("ifevalcode_completion")
    turns = given if isinstance(given, list | tuple) else [given]
    replies = [Reply(each) if isinstance(each, str) else each for each in turns]
    if not replies or not all(isinstance(each, Reply) for each in replies):
        _err(request, Verdict("error", Reason.NO_REPLY, f"ifevalcode_completion gave {given!r}"))
    if worker.overridden:
        worker.dispatcher.offer(label.position, [dataclasses.asdict(each) for each in replies])


@pytest.fixture
def ifevalcode_verdict(request: pytest.FixtureRequest, ifevalcode_label: Label) -> Verdict:
    """The judge's verdict on those replies: passed or failed."""
    try:
        worker = request.config.stash[WORKER]
        if (verdict := worker.unasked(ifevalcode_label)) is None:
            _obtain_replies(request, ifevalcode_label)
            verdict = worker.verdict(ifevalcode_label)
    except Fault as fault:
        _err(
            request, Verdict("error", Reason.JUDGE, str(fault)), fatal=isinstance(fault, FatalFault)
        )
    if verdict.status == "error":
        _err(request, verdict)
    request.node.stash[_VERDICT] = verdict
    if verdict.status == "failed" and request.config.pluginmanager.hasplugin("rerunfailures"):
        # The verdict stands, so a rerun would only cost its delay.
        request.node.add_marker(pytest.mark.flaky(rerun_except=["."]), append=False)
    if verdict.status == "skipped":
        pytest.skip(explain(verdict))
    return verdict


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if _VERDICT in item.stash and (report.when == "call" or not report.passed):
        # As JSON, since xdist cannot send a lone surrogate.
        vars(report)["ifevalcode_verdict"] = json.dumps(dataclasses.asdict(item.stash[_VERDICT]))
        del item.stash[_VERDICT]
    return report
