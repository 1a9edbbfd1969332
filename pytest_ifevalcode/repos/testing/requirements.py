"""Decides which of the tests that a trusted run showed can be asked of every right answer."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .expectation import Quota
from .names import NO_CASES, case_of, name_words, split_case, stable_name, title_of
from .results import TestResult

_PRIVATE_CASE = re.compile(r"[\[/]_")


@dataclass
class Requirements:
    """Sorts tests into those that are required by name, by number, or not at all."""

    before: Sequence[TestResult]
    """The tests that ran with no edit."""
    test_words: Callable[[TestResult], set[str] | None]
    """The words of the test files that may hold a test. None if it stands in source."""
    is_declared: Callable[[TestResult], bool]
    """Whether a test file spells out its title."""
    has_reference: bool
    passes: list[str] = field(default_factory=list)
    quotas: dict[str, Quota] = field(default_factory=dict)

    def add(self, results: Sequence[TestResult]) -> None:
        """Take the results of the reference or, if there is none, those of no edit."""
        earlier_cases = _cases_by_test(self.before)
        for test, cases in _cases_by_test(results).items():
            if test in earlier_cases or self.test_words(cases[0]) is not None:
                self._add_cases(test, cases, earlier_cases.get(test, []))
        earlier_names = {stable_name(result.name) for result in self.before}
        loaded_files = {result.file for result in self.before if result.file}
        made_up: dict[str, list[TestResult]] = defaultdict(list)
        for result in results:
            name = stable_name(result.name)
            if result.is_a_file or case_of(name):
                continue
            source_words = self.test_words(result)
            if source_words is None:
                is_required = name in earlier_names
            elif not result.file:
                is_required = name in earlier_names or name_words(title_of(name)) <= source_words
            elif not name_words(title_of(name)) <= source_words:
                is_required = False
            else:
                is_new = result.file in loaded_files and name not in earlier_names
                is_required = not is_new or self.is_declared(result)
            if is_required and result.status != "skipped":
                self.passes.append(name)
            elif source_words is not None and result.file:
                made_up[result.file].append(result)
        for path, tests in made_up.items():
            self._add_made_up(path, tests)

    def _add_cases(self, test: str, cases: list[TestResult], earlier: list[TestResult]) -> None:
        words = self.test_words(cases[0]) or set()
        ran = _public_names(cases)
        ran_earlier = _public_names(earlier)
        failed_earlier = {stable_name(case.name) for case in earlier if case.status == "failed"}
        literal_cases = [name for name in ran if name_words(case_of(name)) <= words]
        if earlier:
            # A case that the source names is held to its name only where the task is about it.
            has_grown = set(ran_earlier) < set(ran)
            for name in set(ran) & set(ran_earlier):
                if (
                    name in literal_cases
                    or has_grown
                    or (self.has_reference and name in failed_earlier)
                ):
                    self.passes.append(name)
            least = min(len(ran), len(ran_earlier))
        else:
            least = max(len(literal_cases), 1 if ran else 0)
        self.quotas[test] = Quota(least, _skips(cases))

    def _add_made_up(self, path: str, tests: list[TestResult]) -> None:
        required = set(self.passes)
        in_file = [result for result in self.before if result.file == path]
        earlier = []
        for result in in_file:
            name = stable_name(result.name)
            if name not in required and not case_of(name):
                earlier.append(result)
        ran = len(tests) - _skips(tests)
        least = min(ran, len(earlier) - _skips(earlier) if in_file else 1)
        self.quotas[path] = Quota(least, _skips(tests))


def _cases_by_test(results: Sequence[TestResult]) -> dict[str, list[TestResult]]:
    cases = defaultdict(list)
    for result in results:
        test, case = split_case(stable_name(result.name))
        if case and not result.is_a_file:
            cases[test].append(result)
    return cases


def _public_names(cases: Sequence[TestResult]) -> list[str]:
    """Return the cases that ran, less those of private helpers, which an answer need not have."""
    names = [stable_name(case.name) for case in cases if case.status != "skipped"]
    return [name for name in names if not _PRIVATE_CASE.match(case_of(name))]


def _skips(results: Sequence[TestResult]) -> int:
    skipped = [result.name for result in results if result.status == "skipped"]
    return sum(not name.endswith(NO_CASES) for name in skipped)
