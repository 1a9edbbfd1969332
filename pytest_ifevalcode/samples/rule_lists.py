"""Reads rules as people write them, in a sample or in a rule file, and makes checks of them."""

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
from ..core.scores import SOURCE
from ..data.rows import DOCUMENT_SUFFIXES, read_document
from ..rules.catalog import RuleCatalog, RuleVerifier
from ..rules.rule import EVERY_LANGUAGE, Block, Rule, flag
from .benchmark import LAID_RULES, WITHHELD_RULES
from .fields import file_beside, names_in

_COMMON = ("name", "languages", "stated", "source")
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
    source: str = ""
    """The passage of a guide that it came from."""

    @property
    def names(self) -> frozenset[str]:
        """The names that it goes by. A case has only one rule of the same names."""
        names = [self.rule.name, *self.rule.aliases]
        if self.name not in names:
            names = [self.name]
        return frozenset(name.lower() for name in names)

    def misfit(self, case: Case) -> str:
        """Say why the rule cannot judge such a case. It is empty if the rule can."""
        rule = self.rule
        if case.language not in rule.languages and not (case.workspace and rule.picks_files):
            return f"is not for {case.language}, only {', '.join(rule.languages)}"
        if rule.only_edits and not case.workspace:
            return "is only for a sample that has a 'repo'"
        if rule.only_blocks and case.workspace:
            return "is not for a sample that has a 'repo'"
        return ""

    def check(
        self,
        case: Case,
        origin: Origin,
        turn: int | None,
        entry_points: Sequence[str],
        block: Block,
    ) -> Check:
        task: dict[str, Any] = {
            "language": case.language,
            "entry_points": entry_points,
            "workspace": case.workspace,
        }
        if self.rule.verifier:
            verifier = replace(self.rule.verifier(self.name, self.parameters, block), **task)
        else:
            verifier = RuleVerifier(
                self.catalog, self.rule.name, self.parameters, block=block, **task
            )
        facts = {SOURCE: self.source} if self.source else {}
        return Check("instruction", verifier, turn, self.name, facts, origin, use=self._use)

    @functools.cached_property
    def _use(self) -> RuleUse:
        definition = digest(self.rule.name, self.parameters)[:12]
        return RuleUse(definition, (self.rule.name, *self.rule.aliases), self.statement)


def statements_of(rules: Iterable[BoundRule]) -> list[str]:
    """List what the prompt is to say of these rules."""
    return [rule.statement for rule in rules if rule.stated]


def withhold_statements(case: Case, rules: Iterable[BoundRule]) -> Case:
    """Return the case with the rules' statements kept for follow-ups, and out of the prompt."""
    statements = {rule.name: rule.statement for rule in rules if rule.stated}
    withheld = {**case.data.get(WITHHELD_RULES, {}), **statements}
    return replace(case, data={**case.data, WITHHELD_RULES: withheld})


def lay_rules(
    case: Case, rules: Sequence[BoundRule], block: Block, *, follow_up: bool = False
) -> Case:
    """Add a check for each rule in each turn. Where the sample has a rule too, its own counts."""
    names_in_use = {check.rule.lower() for check in case.checks if check.rule}
    laid = []
    for rule in rules:
        applies = case.language in rule.languages and not rule.misfit(case)
        if applies and names_in_use.isdisjoint(rule.names):
            laid.append(rule)
    checks = list(case.checks)
    turns = dict.fromkeys(check.turn for check in case.checks)
    for turn in turns or [None]:
        entry_points = _entry_points(case, turn)
        for rule in laid:
            checks.append(rule.check(case, Origin.RULE_FILE, turn, entry_points, block))
    if laid:
        checks.sort(key=lambda check: check.turn or 1)
    statements = statements_of(laid)
    if follow_up and all((check.turn or 1) == 1 for check in checks):
        case = withhold_statements(case, laid)
    elif statements:
        case = replace(case, data={**case.data, LAID_RULES: statements})
    return replace(case, checks=list(_among_peers(checks)))


def _entry_points(case: Case, turn: int | None) -> Sequence[str]:
    for check in case.checks:
        if check.turn == turn and check.verifier.entry_points:
            return check.verifier.entry_points
    return ()


def _among_peers(checks: Sequence[Check]) -> Iterator[Check]:
    """Show each verifier the others of its turn, so that they can share their work."""
    by_turn = defaultdict(list)
    for check in checks:
        by_turn[check.turn].append(check.verifier)
    for check in checks:
        verifier = check.verifier.among(by_turn[check.turn])
        yield check if verifier is check.verifier else replace(check, spec=verifier)


def sample_rules(row: Row, catalog: RuleCatalog, case: Case) -> list[BoundRule]:
    """Read a sample's field `rules`. Unlike a rule file's rules, each must be able to apply."""
    entries = row.get("rules", [])
    if isinstance(entries, str):
        entries = names_in(entries, "rules")
    elif not isinstance(entries, list):
        entries = [entries]
    applying = []
    for bound in read_rules([(entry, row) for entry in entries], catalog, trusted=False):
        misfit = bound.misfit(case)
        if misfit:
            raise row.error(f"{bound.name} {misfit}", bound.name)
        is_narrowed = bound.languages is not bound.rule.languages
        if case.language in bound.languages or not is_narrowed:
            applying.append(bound)
    return applying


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
    """Bind the rules that the entries name.

    Each comes with a row, for errors. Only a `trusted` file may name files outside its folder.
    """
    rules: list[BoundRule] = []
    for entry, row in entries:
        for raw_name, raw_value in _names_and_values(entry, row):
            try:
                bound = _bind(catalog, raw_name, raw_value, row, trusted=trusted)
            except ValueError as error:
                keys = raw_value if isinstance(raw_value, dict) else ()
                at_fault = [key for key in keys if repr(key) in str(error)]
                raise row.error(error, *at_fault, raw_name) from None
            if any(_overlap(bound, earlier) for earlier in rules):
                cause = f"the rule {bound.name!r} is given twice; give each its own 'name'"
                raise row.error(cause, raw_name)
            rules.append(bound)
    return rules


def _names_and_values(entry: Any, row: Row) -> Iterator[tuple[str, Any]]:
    if isinstance(entry, str):
        yield entry, None
    elif isinstance(entry, dict) and entry:
        yield from entry.items()
    else:
        raise row.error("write a rule as its name, or as {name: value}", "rules")


def _bind(
    catalog: RuleCatalog, raw_name: str, raw_value: Any, row: Row, *, trusted: bool
) -> BoundRule:
    name, rule = catalog.look_up(raw_name)
    common = {}
    specific = {}
    for key, value in _as_parameters(name, rule, raw_value).items():
        lower_case = str(key).strip().lower()
        if lower_case in _COMMON and lower_case not in rule.parameters:
            common[lower_case] = value
        else:
            specific[key] = value
    parameters = rule.bind(specific)
    read = functools.partial(file_beside, row, trusted=trusted)
    for key in rule.files:
        paths = parameters[key]
        if isinstance(paths, str):
            parameters[key] = read(paths)
        else:
            parameters[key] = [(_laid_at(path), read(path)) for path in paths]
    item_name = _name(common.get("name", name))
    languages = rule.languages
    if "languages" in common:
        languages = _languages(name, rule, common["languages"])
    statement = rule.state(parameters)
    stated = flag(common.get("stated", rule.stated), f"{name}: stated")
    source = common.get("source", "")
    if not isinstance(source, str):
        raise ValueError(f"{name}: 'source' must be text")
    return BoundRule(catalog, item_name, rule, parameters, languages, statement, stated, source)


def _as_parameters(name: str, rule: Rule, raw_value: Any) -> dict[Any, Any]:
    """Read what stands after a rule's name. A lone value is that of its first parameter."""
    if isinstance(raw_value, dict):
        return raw_value
    if raw_value is None or str(raw_value).lower() == "true":
        return {}
    if str(raw_value).lower() == "false":
        raise ValueError(f"to turn {name} off, leave it out")
    if not rule.parameters:
        raise ValueError(f"{name} takes no value, but has {raw_value!r}")
    first_parameter = next(iter(rule.parameters))
    return {first_parameter: raw_value}


def _laid_at(name: str) -> str:
    """Where a linter finds a file of the team's: as it is written, less any `../`."""
    path = posixpath.normpath(name.replace("\\", "/"))
    return posixpath.basename(path) if posixpath.isabs(path) else re.sub(r"^(\.\./)+", "", path)


def _name(raw_name: Any) -> str:
    name = str(raw_name).strip() if type(raw_name) in (str, int) else ""
    if not (0 < len(name) <= _MOST_NAME_CHARACTERS and name.isprintable()):
        raise ValueError(f"'name' must be one line of 1 to {_MOST_NAME_CHARACTERS} characters")
    if name.lower() in get_args(Kind):
        raise ValueError(f"'name' cannot be {name}, which is a kind of check")
    return name


def _languages(name: str, rule: Rule, raw_value: Any) -> list[str]:
    spellings = names_in(raw_value, "languages")
    if rule.languages is EVERY_LANGUAGE or rule.picks_files:
        return [any_language(spelling) for spelling in spellings]
    languages = [language_named(spelling) for spelling in spellings]
    for language in languages:
        if language not in rule.languages:
            raise ValueError(f"{name} is not for {language}, only {', '.join(rule.languages)}")
    return languages


def _overlap(first: BoundRule, second: BoundRule) -> bool:
    """Tell whether two rules would give one sample two checks of the same name."""
    if first.names.isdisjoint(second.names):
        return False
    # Sets will not do, as `EVERY_LANGUAGE` holds more languages than it lists.
    candidates = [*first.languages, *second.languages]
    return any(name in first.languages and name in second.languages for name in candidates)
