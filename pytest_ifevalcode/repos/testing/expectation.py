"""What an answer's run of the tests must show to pass."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ...core.checks import Reason, Verdict
from ...core.text import clip, plural
from ...languages.proof import over_limit
from .names import NO_CASES, endings, split_case, stable_name
from .results import TestResult
from .trials import RunMethod, Trial

_MOST_TESTS_NAMED = 10


@dataclass(frozen=True)
class Quota:
    """What is asked of a group of tests whose names an answer may rightly change."""

    least_passed: int
    most_skipped: int = 0


@dataclass(frozen=True)
class Expectation:
    """What a pass takes. It is a plain value, which `learning` makes from a sample's own runs.

    Names are as `stable_name` gives them.
    """

    passes: list[str]
    excused: list[str]
    """The tests that may fail, as they do with the reference."""
    exits_with_0: bool = True
    method: RunMethod = field(default_factory=RunMethod)
    quotas: dict[str, Quota] = field(default_factory=dict)
    """For the cases of one test, by its name, and for tests with made-up titles, by their file."""
    titles: dict[str, list[str]] = field(default_factory=dict)
    """By hidden file, the tests that it declares but that no run has shown. They must pass."""
    unskipped: dict[str, list[str]] = field(default_factory=dict)
    """Likewise, those that need not run but may not be skipped."""

    def failed_in(self, trial: Trial) -> list[TestResult]:
        excused = set(self.excused)
        failed = [result for result in trial.results or () if result.status == "failed"]
        return [result for result in failed if not _is_among(result, excused)]

    def judge(self, trial: Trial) -> Verdict:
        verdict = over_limit(trial.outcome)
        if verdict:
            return verdict
        if trial.missing_package:
            return _failed_verdict(Reason.MISSING_PACKAGE, trial.missing_package)
        if trial.tampering:
            return _failed_verdict(Reason.TAMPERING, trial.tampering)
        code = trial.outcome.exit_code
        ending = f"the tests ended with status {code}\n{trial.last_words}"
        if trial.results is None:
            return _failed_verdict(Reason.WRONG_RESULT, ending) if code else Verdict("passed")
        if trial.unread:
            reason = Reason.RUNTIME_ERROR if code else Reason.EARLY_EXIT
            return _failed_verdict(reason, f"{trial.unread}, and {ending}")
        failed = self.failed_in(trial)
        if failed:
            loaded = not all(result.is_a_file for result in failed)
            reason = Reason.WRONG_RESULT if loaded else Reason.RUNTIME_ERROR
            return _failed_verdict(reason, failures(failed))
        missing = [
            *self._missing_names(trial.results),
            *self._missed_quotas(trial.results),
            *self._missing_titles(trial.results),
        ]
        if missing:
            lines = [f"{plural(len(missing), 'test')} did not pass:", *missing]
            return _failed_verdict(Reason.EARLY_EXIT, clip("\n".join(lines), _MOST_TESTS_NAMED + 1))
        if not trial.names_with("passed"):
            return _failed_verdict(Reason.EARLY_EXIT, f"no test passed, and {ending}")
        if code and self.exits_with_0:
            return _failed_verdict(Reason.RUNTIME_ERROR, f"no test failed, but {ending}")
        return Verdict("passed")

    def _missing_names(self, results: Sequence[TestResult]) -> Iterator[str]:
        passed = Counter(
            stable_name(result.name) for result in results if result.status == "passed"
        )
        skipped = {stable_name(result.name) for result in results if result.status == "skipped"}
        for name in Counter(self.passes) - passed:
            yield f"{name} ({'skipped' if name in skipped else 'not run'})"

    def _missed_quotas(self, results: Sequence[TestResult]) -> Iterator[str]:
        required = set(self.passes)
        counts: Counter[tuple[str, str]] = Counter()
        for result in results:
            test, case = split_case(stable_name(result.name))
            if case and test in self.quotas:
                counts[test, result.status] += case != NO_CASES
            elif stable_name(result.name) not in required:
                counts[result.file, result.status] += 1
        for group, quota in self.quotas.items():
            passed = counts[group, "passed"]
            skipped = counts[group, "skipped"]
            if skipped > quota.most_skipped:
                yield f"{group} ({plural(skipped, 'case')} skipped)"
            elif passed < quota.least_passed:
                yield f"{group} ({passed} of {plural(quota.least_passed, 'case')} run)"

    def _missing_titles(self, results: Sequence[TestResult]) -> Iterator[str]:
        statuses: dict[tuple[str, str], set[str]] = defaultdict(set)
        for result in results:
            for title in endings(result.name):
                statuses[result.file, title].add(result.status)
        for path in sorted({*self.titles, *self.unskipped}):
            required = self.titles.get(path, [])
            for title in [*required, *self.unskipped.get(path, [])]:
                title_statuses = statuses[path, title] or statuses["", title]
                if "skipped" in title_statuses:
                    yield f"{path}::{title} (skipped)"
                elif title in required and not title_statuses:
                    yield f"{path}::{title} (not run)"


def _is_among(result: TestResult, names: Collection[str]) -> bool:
    """Tell whether a test is listed. A name without a case stands for all of its cases."""
    name = stable_name(result.name)
    test, case = split_case(name)
    return name in names or (case.startswith("[") and test in names)


def failures(failed: Sequence[TestResult]) -> str:
    lines = [f"{plural(len(failed), 'test')} failed"]
    for result in failed[:_MOST_TESTS_NAMED]:
        lines.append(result.name[:200])
        lines += [f"    {line}" for line in clip(_gist(result.message), lines=6).split("\n")]
    return "\n".join(lines)


def _gist(message: str) -> str:
    """Cut pytest's message, which quotes the whole test, down to the lines that it marks."""
    lines = [line for line in message.split("\n") if line.strip()]
    marked = [line for line in lines if line.startswith(("> ", "E "))]
    return "\n".join([*marked[:5], lines[-1]] if marked and marked[-1] != lines[-1] else lines)


def _failed_verdict(reason: Reason, detail: str) -> Verdict:
    return Verdict("failed", reason, detail.strip())
