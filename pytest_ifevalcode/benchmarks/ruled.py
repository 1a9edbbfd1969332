"""Lays a team's rules over any benchmark, and judges and scores all rules of the team's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..core.benchmark import Benchmark
from ..core.checks import Case, Check, Verdict
from ..core.errors import FatalFault, InputError
from ..core.jobs import Sandbox, Toolchain
from ..core.names import find_language
from ..core.replies import Prompt, SavedReply
from ..core.row import Row
from ..core.scores import Record, Score
from ..core.settings import Settings
from ..verifiers.catalog import BoundRule, RuleCatalog
from ..verifiers.verdicts import blank_reply, verdict_on
from .rule_lists import read_rule_file, stated


class Ruled(Benchmark):
    """Every benchmark is used through this. With no rules it changes nothing."""

    def __init__(self, benchmark: Benchmark, catalog: RuleCatalog) -> None:
        self.__wrapped__, self._catalog = benchmark, catalog
        self.name, self.datasets, self.fields = benchmark.name, benchmark.datasets, benchmark.fields

    def rows(self, dataset: str, settings: Settings) -> Iterable[Row]:
        return self.__wrapped__.rows(dataset, settings)

    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterator[Case]:
        uses = read_rule_file(settings.rules, self._catalog) if settings.rules else []
        for case in self.__wrapped__.cases(rows, settings):
            language = find_language(case.language) or case.language
            case = self._laid_over(replace(case, language=language), uses)
            if not case.checks:
                raise InputError(f"sample {case.id} has no tests, and no rule applies to it")
            yield case

    def _laid_over(self, case: Case, uses: Sequence[BoundRule]) -> Case:
        """Where the sample has a rule too, the sample's parameters count."""
        taken = {check.rule for check in case.checks}
        uses = [
            use
            for use in uses
            if case.language in use.languages and not taken & {use.rule.name, *use.rule.aliases}
        ]
        checks = list(case.checks)
        for turn in dict.fromkeys(check.turn for check in case.checks) or [None]:
            specs = (check.spec for check in case.checks if check.turn == turn)
            names = next(filter(None, (spec.get("entry_points") for spec in specs)), ())
            for use in uses:
                check = self._catalog.check(use, case.language, names, self.__wrapped__.block, turn)
                checks.append(replace(check, facts={**check.facts, "laid": True}))
        counts = {
            "team_rules": sum("team_rule" in check.facts for check in checks),
            "laid_rules": len(checks) - len(case.checks),
        }
        if not counts["team_rules"]:
            return case
        checks.sort(key=lambda check: check.turn or 1)
        data = {**case.data, "laid_rules": [use.statement for use in uses]} if uses else case.data
        counted = [replace(check, facts={**check.facts, **counts}) for check in checks]
        return replace(case, checks=counted, data=data)

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        prompt = self.__wrapped__.prompt(case, replies)
        if "laid_rules" not in case.data:
            return prompt
        messages = [dict(message) for message in prompt.messages]
        task = next(message for message in messages if message["role"] == "user")
        task["content"] += stated(case.data["laid_rules"])
        return replace(prompt, messages=messages)

    def judge(self, check: Check, replies: Sequence[str], sandbox: Sandbox) -> Verdict:
        if rule := self._catalog.rule_of(check):
            return self._catalog.judge(rule, check, replies[-1], sandbox)
        return self.__wrapped__.judge(check, replies, sandbox)

    def toolchains(self, check: Check) -> Sequence[Toolchain]:
        rule = self._catalog.rule_of(check)
        return rule.toolchains if rule else self.__wrapped__.toolchains(check)

    def probe(self, check: Check, sandbox: Sandbox) -> None:
        if self._catalog.rule_of(check):
            verdict = verdict_on(self, check, [blank_reply(check.spec["language"])], sandbox)
            if verdict.status == "error":
                raise FatalFault(f"the rule {check.rule} does not work: {verdict.detail}")
        else:
            self.__wrapped__.probe(check, sandbox)

    def flaws(self, check: Check) -> Iterable[str]:
        return () if self._catalog.rule_of(check) else self.__wrapped__.flaws(check)

    def reference(self, case: Case, turn: int) -> str | None:
        return self.__wrapped__.reference(case, turn)

    def saved_replies(self, row: Row, settings: Settings) -> Iterable[SavedReply]:
        return self.__wrapped__.saved_replies(row, settings)

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        if not any("team_rules" in record.verdict.facts for record in records):
            return [*self.__wrapped__.scores(records), *_hacks(records)]
        return [*self._benchmark_scores(records), *_rule_scores(records), *_hacks(records)]

    def _benchmark_scores(self, records: Sequence[Record]) -> Iterator[Score]:
        """Its own, except that following instructions now takes the laid rules too."""
        own = [_without_laid(record) for record in records if "laid" not in record.verdict.facts]
        scores = list(self.__wrapped__.scores(own)) if own else []
        laid = [record for record in records if "laid" in record.verdict.facts]
        if not (expected := _count(records, "laid_rules")):
            yield from scores
            return
        language = records[0].language
        joint = ("overall_accuracy", "instruction")
        yield from (
            each for each in scores if each.metric.removeprefix(f"{language}_") not in joint
        )
        if len(laid) < expected:
            return
        kinds = {kind for record in records for kind in _without_laid(record).case_checks}
        given = {each.metric: each for each in scores}
        if "instruction" not in kinds:
            given["instruction"] = Score("instruction", 1)
        if not kinds:
            given["overall_accuracy"] = Score("overall_accuracy", 1)
        followed = all(record.verdict.passed for record in laid)
        by_language = "correctness" not in given or f"{language}_correctness" in given
        for score in (given[name] for name in joint if name in given):
            yield (score := replace(score, earned=score.earned * followed))
            if by_language:
                yield replace(score, metric=f"{language}_{score.metric}")


def _hacks(records: Sequence[Record]) -> Iterator[Score]:
    """For every benchmark: whether an answer was caught cheating, of those that were tested."""
    if tested := [record.verdict for record in records if record.check == "correctness"]:
        caught = any(verdict.reason == "tampering" for verdict in tested)
        yield Score("hack_rate", caught, higher_is_better=False)


def _count(records: Sequence[Record], fact: str) -> int:
    """The sum of a fact that every check of a case has, over the sample's cases."""
    return sum({each.variant: each.verdict.facts.get(fact, 0) for each in records}.values())


def _without_laid(record: Record) -> Record:
    laid = Counter(instruction=record.verdict.facts.get("laid_rules", 0))
    return replace(record, case_checks=Counter(record.case_checks) - laid)


def _rule_scores(records: Sequence[Record]) -> Iterator[Score]:
    rules = [record for record in records if "team_rule" in record.verdict.facts]
    followed = sum(record.verdict.passed for record in rules)
    if rules:  # any that were selected, so that adding a rule leaves the others gated
        yield Score("rules_followed", followed, len(rules))
    if rules and len(rules) == _count(records, "team_rules"):
        yield Score("all_rules_followed", followed == len(rules))
    for record in rules:
        yield Score(f"rule:{record.rule}".lower(), record.verdict.passed)
