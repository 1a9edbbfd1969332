"""The fixtures behind every item, and the way that a verdict gets onto its report."""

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
from .session import SESSION

_VERDICT = pytest.StashKey[Verdict]()


@pytest.fixture
def ifevalcode_case(request: pytest.FixtureRequest, ifevalcode_label: Label) -> Case:
    """The item's sample, without its checks."""
    return request.config.stash[SESSION].evaluation.case(ifevalcode_label.position)


@pytest.fixture
def ifevalcode_messages(
    request: pytest.FixtureRequest, ifevalcode_label: Label
) -> Sequence[Message]:
    """The benchmark's prompt for the first turn."""
    return request.config.stash[SESSION].evaluation.messages(ifevalcode_label.position)


@pytest.fixture
def ifevalcode_completion(request: pytest.FixtureRequest, ifevalcode_label: Label) -> list[Reply]:
    """The model's replies up to the item's turn, from the cache where it has them.

    An override may return a text or a Reply, or a list of them with one for each turn. It is
    asked once for each conversation.
    """
    try:
        return request.config.stash[SESSION].worker.replies(ifevalcode_label.position)
    except Fault as fault:
        _end_with_fault(request, Reason.NO_REPLY, fault)


@pytest.fixture
def ifevalcode_verdict(request: pytest.FixtureRequest, ifevalcode_label: Label) -> Verdict:
    """The judge's verdict on those replies: passed or failed."""
    try:
        verdict = _judge(request, ifevalcode_label)
    except Fault as fault:
        _end_with_fault(request, Reason.JUDGE, fault)
    if verdict.status == "error":
        _end_with_error(request, verdict)
    request.node.stash[_VERDICT] = verdict
    if verdict.status == "failed" and request.config.pluginmanager.hasplugin("rerunfailures"):
        # The verdict stands, so a rerun would only cost its delay.
        request.node.add_marker(pytest.mark.flaky(rerun_except=["."]), append=False)
    if verdict.status == "skipped":
        pytest.skip(explain(verdict))
    return verdict


def _judge(request: pytest.FixtureRequest, label: Label) -> Verdict:
    session = request.config.stash[SESSION]
    if label.trigger is not None and session.supplies_replies:
        raise FatalFault("a follow-up needs a model, not your own ifevalcode_completion")
    verdict = session.worker.verdict_if_not_due(label)
    if verdict:
        return verdict
    if not session.supplies_replies:
        _completion(request)
    elif session.evaluation.claim_fixture(label.position):
        replies = [dataclasses.asdict(reply) for reply in _completion(request)]
        session.evaluation.take_fixture_replies(label.position, replies)
    return session.worker.verdict(label.position)


def _completion(request: pytest.FixtureRequest) -> list[Reply]:
    """Run `ifevalcode_completion`, which may be the team's own."""
    completion = request.getfixturevalue("ifevalcode_completion")
    turns = completion if isinstance(completion, list | tuple) else [completion]
    replies = [Reply(turn) if isinstance(turn, str) else turn for turn in turns]
    if not replies or not all(isinstance(reply, Reply) for reply in replies):
        _end_with_fault(
            request, Reason.NO_REPLY, Fault(f"ifevalcode_completion gave {completion!r}")
        )
    return replies


def _end_with_fault(request: pytest.FixtureRequest, reason: Reason, fault: Fault) -> NoReturn:
    if isinstance(fault, FatalFault):
        request.session.shouldfail = "stopping, as this error would hit every item"
    _end_with_error(request, Verdict("error", reason, str(fault)))


def _end_with_error(request: pytest.FixtureRequest, verdict: Verdict) -> NoReturn:
    request.node.stash[_VERDICT] = verdict
    raise pytest.fail.Exception(explain(verdict), pytrace=False) from None


def explain(verdict: Verdict, excerpt: Iterable[str] = ()) -> str:
    cause = clip(f"{verdict.reason}: {verdict.detail}")
    lines = [cause]
    for location in verdict.locations[:3]:
        if location.text[:100] not in cause:
            lines.append(clip(str(location)))
    return as_message("\n".join([*lines, *excerpt]))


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
