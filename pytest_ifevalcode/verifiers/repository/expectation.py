"""What an answer's run of the tests must show to pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...core.checks import Reason, Verdict
from ...core.text import clip, plural
from ...languages.proof import over_limit
from .results import TestResult
from .trials import Method, Trial

_MOST_TESTS_NAMED = 10


@dataclass(frozen=True)
class Expectation:
    """What a pass takes, as learnt from a run with the reference or with no edit."""

    passes: list[str]
    excused: list[str]
    """The tests that the reference fails too."""
    exits_with_0: bool = True
    method: Method = field(default_factory=Method)

    def failed_in(self, trial: Trial) -> list[TestResult]:
        excused = set(self.excused)
        return [r for r in trial.results or () if r.status == "failed" and r.name not in excused]

    def judge(self, trial: Trial) -> Verdict:
        if verdict := over_limit(trial.outcome):
            return verdict
        if trial.tampering:
            return _failed(Reason.TAMPERING, trial.tampering)
        code = trial.outcome.exit_code
        ending = f"the tests ended with status {code}\n{trial.last_words}"
        if trial.results is None:
            return _failed(Reason.WRONG_RESULT, ending) if code else Verdict("passed")
        if trial.unread:
            reason = Reason.RUNTIME_ERROR if code else Reason.EARLY_EXIT
            return _failed(reason, f"{trial.unread}, and {ending}")
        if failed := self.failed_in(trial):
            loaded = not all(each.is_a_file for each in failed)
            reason = Reason.WRONG_RESULT if loaded else Reason.RUNTIME_ERROR
            return _failed(reason, failures(failed))
        passed = trial.named("passed")
        if missing := list(Counter(self.passes) - Counter(passed)):
            states = {each.name: each.status for each in trial.results}
            listed = [f"{name} ({states.get(name, 'not run')})" for name in missing]
            lines = [f"{plural(len(missing), 'test')} did not pass:", *listed]
            return _failed(Reason.EARLY_EXIT, clip("\n".join(lines), _MOST_TESTS_NAMED + 1))
        if not passed:
            return _failed(Reason.EARLY_EXIT, f"no test passed, and {ending}")
        if code and self.exits_with_0:
            return _failed(Reason.RUNTIME_ERROR, f"no test failed, but {ending}")
        return Verdict("passed")


def failures(failed: Sequence[TestResult]) -> str:
    lines = [f"{plural(len(failed), 'test')} failed"]
    for each in failed[:_MOST_TESTS_NAMED]:
        lines.append(each.name[:200])
        lines += [f"    {line}" for line in clip(_gist(each.message), lines=6).split("\n")]
    return "\n".join(lines)


def _gist(message: str) -> str:
    """pytest gives the test's whole source, with the failing line and its values marked."""
    lines = [line for line in message.split("\n") if line.strip()]
    marked = [line for line in lines if line.startswith(("> ", "E "))]
    return "\n".join([*marked[:5], lines[-1]] if marked and marked[-1] != lines[-1] else lines)


def _failed(reason: Reason, detail: str) -> Verdict:
    return Verdict("failed", reason, detail.strip())
