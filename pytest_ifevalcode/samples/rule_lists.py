"""Reads rules as people write them, in a sample or in a rule file, and makes checks of them."""

from __future__ import annotations

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from ..core.checks import Case, Check, Kind, Origin, RuleUse
from ..core.errors import InputError
from ..core.hashing import digest
from ..core.names import any_language, language_named
from ..core.row import Row
from ..core.workspaces import Workspace
from ..data.rows import DOCUMENT_SUFFIXES, read_document
from ..rules.catalog import RuleCatalog, RuleVerifier
from ..rules.rule import EVERY_LANGUAGE, Block, Rule, flag
from .benchmark import LAID_RULES, WITHHELD_RULES
from .fields import file_beside, names_in

_COMMON = ("name", "languages", "stated")
"""The parameters that every rule takes."""
_MOST_NAME_CHARACTERS = 100


@dataclass(frozen=True)
class BoundRule:
    """A rule as a sample or a rule file asks for it."""

    catalog: RuleCatalog
    name: str
    """The item's `rule`: the one that the team gave it, or else the rule's own."""
    rule: Rule
    parameters: Mapping[str, Any]
    languages: Collection[str]
    statement: str
    stated: bool = True

    @property
    def names(self) -> frozenset[str]:
        """Two uses that agree in these are one rule, of which a case has one."""
        own = (self.rule.name, *self.rule.aliases)
        return frozenset(map(str.lower, own if self.name in own else [self.name]))

    def applies_to(self, language: str, workspace: Workspace | None) -> bool:
        return language in self.languages and not _misfit(self.rule, language, workspace)

    def check(
        self,
        origin: Origin,
        language: str,
        entry_points: Sequence[str],
        turn: int | None,
        block: Block,
        workspace: Workspace | None = None,
    ) -> Check:
        task: dict[str, Any] = {
            "language": language,
            "entry_points": entry_points,
            "workspace": workspace,
        }
        if self.rule.verifier:
            verifier = replace(self.rule.verifier(self.name, self.parameters, block), **task)
        else:
            verifier = RuleVerifier(self.catalog, self.rule.name, self.parameters, block, **task)
        return Check("instruction", verifier, turn, self.name, origin=origin, use=self._use)

    @functools.cached_property
    def _use(self) -> RuleUse:
        definition = digest(self.rule.name, self.parameters)[:12]
        return RuleUse(definition, (self.rule.name, *self.rule.aliases), self.statement)


def statements_of(rules: Iterable[BoundRule]) -> list[str]:
    """What the prompt is to say."""
    return [each.statement for each in rules if each.stated]


def withholding(case: Case, rules: Iterable[BoundRule]) -> Case:
    """With what the prompt would have said kept for follow-ups."""
    statements = {each.name: each.statement for each in rules if each.stated}
    withheld = {**case.data.get(WITHHELD_RULES, {}), **statements}
    return replace(case, data={**case.data, WITHHELD_RULES: withheld})


def lay_rules(
    case: Case, rules: Sequence[BoundRule], block: Block, *, follow_up: bool = False
) -> Case:
    """With a check for each rule in each turn. Where the sample has a rule too, its own counts."""
    taken = {check.rule.lower() for check in case.checks if check.rule}
    rules = [
        each
        for each in rules
        if each.applies_to(case.language, case.workspace) and not taken & each.names
    ]
    checks = list(case.checks)
    for turn in dict.fromkeys(check.turn for check in case.checks) or [None]:
        prescribed = (check.verifier.entry_points for check in case.checks if check.turn == turn)
        names = next(filter(None, prescribed), ())
        checks += [
            each.check(Origin.RULE_FILE, case.language, names, turn, block, case.workspace)
            for each in rules
        ]
    if rules:
        checks.sort(key=lambda check: check.turn or 1)
    if follow_up and all((check.turn or 1) == 1 for check in checks):
        case = withholding(case, rules)
    elif statements := statements_of(rules):
        case = replace(case, data={**case.data, LAID_RULES: statements})
    return replace(case, checks=list(_among_peers(checks)))


def _among_peers(checks: Sequence[Check]) -> Iterator[Check]:
    by_turn = defaultdict(list)
    for check in checks:
        by_turn[check.turn].append(check.verifier)
    for check in checks:
        verifier = check.verifier.among(by_turn[check.turn])
        yield check if verifier is check.verifier else replace(check, spec=verifier)


def sample_rules(
    row: Row, catalog: RuleCatalog, language: str, workspace: Workspace | None = None
) -> list[BoundRule]:
    """Those in a sample's field `rules`. Unlike a rule file's, each must be able to apply."""
    listed = row.get("rules", [])
    entries = names_in(listed, "rules") if isinstance(listed, str) else listed
    entries = entries if isinstance(entries, list) else [entries]
    uses = read_rules([(entry, row) for entry in entries], catalog, trusted=False)
    for use in uses:
        if misfit := _misfit(use.rule, language, workspace):
            raise row.error(f"{use.name} {misfit}", use.name)
    return [use for use in uses if language in use.languages or use.languages is use.rule.languages]


def _misfit(rule: Rule, language: str, workspace: Workspace | None) -> str:
    """Why the rule cannot judge such a sample, if it cannot."""
    if language not in rule.languages and not (workspace and rule.picks_files):
        return f"is not for {language}, only {', '.join(rule.languages)}"
    if rule.only_edits and not workspace:
        return "is only for a sample that has a 'repo'"
    return "is not for a sample that has a 'repo'" if rule.only_blocks and workspace else ""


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
            if any(_overlap(use, each) for each in uses):
                cause = f"the rule {use.name!r} is given twice; give each its own 'name'"
                raise row.error(cause, written)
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
    given = dict(given)
    common = {
        spelt: given.pop(key)
        for key in list(given)
        if (spelt := str(key).strip().lower()) in _COMMON and spelt not in rule.parameters
    }
    parameters = rule.bind(given)
    for key in rule.files:
        parameters[key] = _read(parameters[key], row, trusted)
    return BoundRule(
        catalog,
        _name(common.get("name", name)),
        rule,
        parameters,
        _languages(name, rule, common["languages"]) if "languages" in common else rule.languages,
        rule.state(parameters),
        flag(common.get("stated", True), f"{name}: stated"),
    )


def _read(named: str | list[str], row: Row, trusted: bool) -> str | list[tuple[str, str]]:
    if isinstance(named, str):
        return file_beside(row, named, trusted=trusted)
    return [(_laid_at(each), file_beside(row, each, trusted=trusted)) for each in named]


def _laid_at(name: str) -> str:
    """Where a linter finds a file of the team's: as it is written, less any `../`."""
    path = posixpath.normpath(name.replace("\\", "/"))
    return posixpath.basename(path) if posixpath.isabs(path) else re.sub(r"^(\.\./)+", "", path)


def _name(given: Any) -> str:
    name = str(given).strip() if type(given) in (str, int) else ""
    if not (0 < len(name) <= _MOST_NAME_CHARACTERS and name.isprintable()):
        raise ValueError(f"'name' must be one line of 1 to {_MOST_NAME_CHARACTERS} characters")
    if name.lower() in get_args(Kind):
        raise ValueError(f"'name' cannot be {name}, which is a kind of check")
    return name


def _languages(name: str, rule: Rule, given: Any) -> list[str]:
    if rule.languages is EVERY_LANGUAGE or rule.picks_files:
        return [any_language(each) for each in names_in(given, "languages")]
    languages = [language_named(each) for each in names_in(given, "languages")]
    for language in languages:
        if language not in rule.languages:
            raise ValueError(f"{name} is not for {language}, only {', '.join(rule.languages)}")
    return languages


def _overlap(one: BoundRule, other: BoundRule) -> bool:
    shared = (
        each in one.languages and each in other.languages
        for each in [*one.languages, *other.languages]
    )
    return bool(one.names & other.names) and any(shared)
