"""Finds each of a baseline's rules among today's by what it checks, whatever its name is now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.checks import TEAM_RULES, Check, Origin, RuleUse
from ..core.scores import CheckKey, Record
from .run import Run

_TurnKey = tuple[str, str, int | None]
"""A sample, a variant and a turn. Rules are paired within one."""


@dataclass(frozen=True)
class _Rule:
    """One of today's rules."""

    name: str
    check_hash: str
    use: RuleUse


def named_as_checks(baseline: Run, checks: Mapping[CheckKey, Check]) -> Run:
    """Return the baseline with its rules under the names that the data set gives them now."""
    rules = {}
    for key, check in checks.items():
        if check.use and check.origin in TEAM_RULES:
            rules[key] = _Rule(str(check.rule), check.hash, check.use)
    return _rename_rules(baseline, rules)


def named_as_run(baseline: Run, run: Run) -> Run:
    """Do the same from a saved run, for the commands that may not have the samples."""
    rules = {}
    for record in run.records:
        if record.origin in TEAM_RULES:
            use = RuleUse(record.definition)
            rules[record.key] = _Rule(str(record.rule), record.check_hash, use)
    return _rename_rules(baseline, rules)


def was_stated(use: RuleUse, record: Record) -> bool:
    """Tell whether a stored prompt asked for this rule, in the very same words."""
    if not use.statement:
        return False
    bullet = f"- {use.statement}\n"
    for exchange in record.exchanges:
        for message in exchange.messages:
            if message["role"] != "assistant" and bullet in f"{message['content']}\n":
                return True
    return False


def _same_check(record: Record, rule: _Rule) -> bool:
    if record.definition:
        return record.definition == rule.use.definition
    return bool(record.check_hash) and record.check_hash == rule.check_hash


def _same_name(record: Record, rule: _Rule) -> bool:
    return str(record.rule).lower() == rule.name.lower()


# Older files hold no definitions. They show a rule by its default name, and by the prompt.
def _had_default_name(record: Record, rule: _Rule) -> bool:
    return not record.definition and record.rule in rule.use.default_names


def _was_in_prompt(record: Record, rule: _Rule) -> bool:
    return not record.definition and was_stated(rule.use, record)


_EVIDENCE = (
    (_same_check, _same_name),
    (_same_check,),
    (_was_in_prompt, _same_name),
    (_was_in_prompt, _had_default_name),
    (_same_name,),
    (_had_default_name,),
    (_was_in_prompt,),
)
"""What makes a pair, the surest first."""


def _new_names(records: Iterable[Record], rules: Sequence[_Rule]) -> dict[str, str]:
    """Map the old name of each rule of one turn to its new one, where the two differ."""
    unpaired = {str(record.rule): record for record in records}
    free = list(rules)
    names = {}
    for signs in _EVIDENCE:
        for old_name, record in list(unpaired.items()):
            for rule in free:
                if all(sign(record, rule) for sign in signs):
                    names[old_name] = rule.name
                    del unpaired[old_name]
                    free.remove(rule)
                    break
    for old_name in unpaired:
        if old_name in names.values():  # another rule has taken its name
            names[old_name] = f"{old_name} (of the baseline)"
    return {old: new for old, new in names.items() if old != new}


def _turn_of(key: CheckKey) -> _TurnKey:
    sample, variant, turn, _, _ = key
    return sample, variant, turn


def _rename_rules(baseline: Run, rules: Mapping[CheckKey, _Rule]) -> Run:
    present: dict[_TurnKey, list[_Rule]] = defaultdict(list)
    for key, rule in rules.items():
        present[_turn_of(key)].append(rule)
    stored: dict[_TurnKey, list[Record]] = defaultdict(list)
    for record in baseline.records:
        if record.origin in TEAM_RULES:
            stored[_turn_of(record.key)].append(record)
    names = {turn: _new_names(records, present[turn]) for turn, records in stored.items()}
    if not any(names.values()):
        return baseline
    return replace(baseline, records=[_with_name(record, names) for record in baseline.records])


def _with_name(record: Record, names: Mapping[_TurnKey, Mapping[str, str]]) -> Record:
    if record.origin in TEAM_RULES:
        old_name = str(record.rule)
        return replace(record, rule=names[_turn_of(record.key)].get(old_name, old_name))
    if record.origin is not Origin.FOLLOW_UP:
        return record
    # A follow-up's variant is that of the first answer, then "after", then the rule's name.
    first_variant = record.verdict.facts.get("first_variant", "")
    prefix = f"{first_variant}-after-" if first_variant else "after-"
    old_name = record.variant.removeprefix(prefix)
    for turn in (None, 1):
        new_name = names.get((record.sample, first_variant, turn), {}).get(old_name)
        if new_name:
            rule = new_name if record.rule else record.rule
            return replace(record, variant=prefix + new_name, rule=rule)
    return record


def on_shared_checks(run: Run, other_run: Run) -> Run:
    """Return the run as if its samples never had the checks that the other run lacks.

    Scores such as `instruction` need all of a sample's checks. Without this, one new rule would
    take them out of the comparison, and with them every check that only they count.
    """
    shared = {record.key for record in other_run.records}
    unshared: dict[tuple[str, str], dict[CheckKey, Record]] = defaultdict(dict)
    for record in run.records:
        if record.key not in shared:
            unshared[record.sample, record.variant][record.key] = record
    records = []
    for record in run.records:
        if record.key in shared:
            left_out = unshared[record.sample, record.variant].values()
            records.append(record.without(left_out) if left_out else record)
    return replace(run, records=records)
