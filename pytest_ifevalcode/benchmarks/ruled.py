"""Lays a team's rules over any benchmark, and judges and scores all rules of the team's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..core.benchmark import Benchmark
from ..core.checks import Case, Check, Origin, Verdict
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
from .scoring import scorer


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
                checks.append(replace(check, origin=Origin.RULE_FILE))
        if not uses:
            return case
        checks.sort(key=lambda check: check.turn or 1)
        data = {**case.data, "laid_rules": [use.statement for use in uses]}
        return replace(case, checks=checks, data=data)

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
        return scorer(self.__wrapped__)(records)
