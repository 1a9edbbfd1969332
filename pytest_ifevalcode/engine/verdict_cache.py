"""Remembers verdicts, so that an unchanged answer is not run twice."""

import dataclasses

import msgspec

from ..config.settings import CacheSettings, SandboxSettings
from ..core.checks import Check, Reason, Verdict
from ..core.hashing import digest
from ..core.judge import judge_hash
from ..core.verifier import Submission
from ..data.storage import Store


class VerdictCache:
    def __init__(self, cache: CacheSettings, sandbox: SandboxSettings) -> None:
        self._store = Store(cache.folder, "verdicts")
        self._refresh = cache.refresh
        self._conditions = (judge_hash(), sandbox.kind, sandbox.timeout, sandbox.memory)

    def key(self, check: Check, submission: Submission) -> str:
        workspace = check.verifier.workspace
        workspace_hash = workspace.hash if workspace else None
        return digest(self._conditions, check.hash, workspace_hash, dataclasses.astuple(submission))

    def get(self, key: str) -> Verdict | None:
        try:
            verdict = msgspec.convert(self._store.get(key), Verdict)
        except msgspec.ValidationError:  # absent or damaged
            return None
        verdict = dataclasses.replace(verdict, locations=tuple(verdict.locations))
        return verdict if _is_cacheable(verdict) and not self._refresh else None

    def put(self, key: str, verdict: Verdict) -> None:
        if _is_cacheable(verdict):
            self._store.put(key, dataclasses.asdict(verdict))


def _is_cacheable(verdict: Verdict) -> bool:
    # A grader's answer is in the reply cache, whose key covers the task as well.
    if verdict.grader:
        return False
    # An error or a timeout may say more about the moment than about the answer.
    return verdict.status in ("passed", "failed") and verdict.reason != Reason.TIMEOUT
