"""Reads rules as people write them, in a sample or in a rule file, and makes checks of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ..core.benchmark import LAID_RULES
from ..core.checks import Case, Check, Origin
from ..core.errors import InputError
from ..core.names import language_named
from ..core.row import Row
from ..data.rows import DOCUMENT_SUFFIXES, read_document
from ..verifiers.catalog import RuleCatalog, RuleVerifier
from ..verifiers.rule import Rule
from .fields import file_beside, names_in


@dataclass(frozen=True)
class BoundRule:
    """A rule as a sample or a rule file asks for it."""

    catalog: RuleCatalog
    name: str
    rule: Rule
    parameters: Mapping[str, Any]
    languages: Sequence[str]
    statement: str

    def check(
        self,
        origin: Origin,
        language: str,
        entry_points: Sequence[str],
        turn: int | None,
        block: Literal["first", "last"],
    ) -> Check:
        verifier = RuleVerifier(
            self.catalog,
            self.name,
            self.parameters,
            block,
            language=language,
            entry_points=entry_points,
        )
        return Check("instruction", verifier, turn, self.name, origin=origin)


def lay_rules(case: Case, rules: Sequence[BoundRule], block: Literal["first", "last"]) -> Case:
    """With a check for each rule in each turn. Where the sample has a rule too, its own counts."""
    taken = {check.rule for check in case.checks}
    rules = [
        each
        for each in rules
        if case.language in each.languages and not taken & {each.rule.name, *each.rule.aliases}
    ]
    if not rules:
        return case
    checks = list(case.checks)
    for turn in dict.fromkeys(check.turn for check in case.checks) or [None]:
        prescribed = (check.verifier.entry_points for check in case.checks if check.turn == turn)
        names = next(filter(None, prescribed), ())
        checks += [
            each.check(Origin.RULE_FILE, case.language, names, turn, block) for each in rules
        ]
    checks.sort(key=lambda check: check.turn or 1)
    data = {**case.data, LAID_RULES: [each.statement for each in rules]}
    return replace(case, checks=checks, data=data)


def read_rule_file(path: Path, catalog: RuleCatalog) -> list[BoundRule]:
    if path.suffix.lower() not in (*DOCUMENT_SUFFIXES, ".json"):
        raise InputError(f"{path}: a rule file must be YAML, TOML or JSON")
    entries = list(read_document(path, "rules"))  # JSON is YAML
    if not entries:
        raise InputError(f"{path}: it holds no rules")
    return read_rules(entries, catalog, trusted=True)


def read_rules(
    entries: Iterable[tuple[Any, Row]], catalog: RuleCatalog, *, trusted: bool
) -> list[BoundRule]:
    """Each entry comes with its place. Only a `trusted` file may name files outside its folder."""
    uses: list[BoundRule] = []
    for entry, row in entries:
        for written, given in _named(entry, row):
            try:
                use = _bind(catalog, written, given, row, trusted)
            except ValueError as error:
                keys = given if isinstance(given, dict) else ()
                raise row.error(
                    error, *(key for key in keys if repr(key) in str(error)), written
                ) from None
            if any(use.rule is each.rule and {*use.languages} & {*each.languages} for each in uses):
                raise row.error(f"the rule {use.name!r} is given twice", written)
            uses.append(use)
    return uses


def _named(entry: Any, row: Row) -> Iterator[tuple[str, Any]]:
    if isinstance(entry, str):
        yield entry, None
    elif isinstance(entry, dict) and entry:
        yield from entry.items()
    else:
        raise row.error("write a rule as its name, or as {name: value}", "rules")


def _bind(catalog: RuleCatalog, written: str, given: Any, row: Row, trusted: bool) -> BoundRule:
    name, rule = catalog.named(written)
    if given is None or str(given).lower() == "true":
        given = {}
    elif str(given).lower() == "false":
        raise ValueError(f"to turn {name} off, leave it out")
    elif not isinstance(given, dict):
        if not rule.parameters:
            raise ValueError(f"{name} takes no value, but has {given!r}")
        given = {next(iter(rule.parameters)): given}
    languages = list(rule.languages)
    for key in [key for key in given if key.strip().lower() == "languages"]:
        languages = [language_named(each) for each in names_in(given[key], "languages")]
        require_languages(name, rule, languages)
        given = {other: value for other, value in given.items() if other != key}
    parameters = rule.bind(given)
    for key in rule.files:
        parameters[key] = file_beside(row, parameters[key], trusted=trusted)
    return BoundRule(catalog, name, rule, parameters, languages, rule.state(parameters))


def require_languages(name: str, rule: Rule, languages: Sequence[str]) -> None:
    for language in languages:
        if language not in rule.languages:
            raise ValueError(f"{name} is not for {language}, only {', '.join(rule.languages)}")
