"""Every rule by name, and rules as checks."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.checks import Check, Origin, Verdict
from ..core.errors import Fault, InputError
from ..core.jobs import Sandbox
from ..core.names import unknown
from ..languages.extraction import find_code
from .fingerprint import fingerprint
from .rule import Rule, judge_rule


@dataclass(frozen=True)
class BoundRule:
    """A rule as a sample or a rule file asks for it."""

    name: str
    rule: Rule
    parameters: Mapping[str, Any]
    languages: Sequence[str]
    statement: str


def _spelling(name: str) -> str:
    return name.strip().lower().replace("_", "-")


class RuleCatalog:
    def __init__(self, own: Sequence[Rule] = ()) -> None:
        self._own = own
        self._fingerprints: dict[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Our rules hold closures, which cannot be pickled. They are looked up again."""
        return RuleCatalog, (self._own,)

    @functools.cached_property
    def rules(self) -> list[Rule]:
        from . import ruff, style, vericode

        return [*style.RULES, *ruff.RULES, *vericode.RULES, *self._own]

    @functools.cached_property
    def _by_spelling(self) -> dict[str, tuple[str, Rule]]:
        found: dict[str, tuple[str, Rule]] = {}
        for rule in self.rules:
            for name in (rule.name, *rule.aliases):
                if found.setdefault(_spelling(name), (name, rule))[1] is not rule:
                    raise InputError(f"two rules are called {name!r}; rename yours")
        return found

    def named(self, written: str) -> tuple[str, Rule]:
        """The name as the rule spells it, and the rule. Raises ValueError with the nearest."""
        if _spelling(written) not in self._by_spelling:
            names = [name for name, _ in self._by_spelling.values()]
            raise ValueError(unknown("rule", written, names))
        return self._by_spelling[_spelling(written)]

    def check(
        self,
        use: BoundRule,
        language: str,
        entry_points: Sequence[str],
        block: str,
        turn: int | None,
    ) -> Check:
        spec = {
            "team_rule": use.name,
            "parameters": use.parameters,
            "language": language,
            "entry_points": list(entry_points),
            "block": block,
        }
        if any(use.rule is own for own in self._own):  # ours are in the judge's hash
            if use.name not in self._fingerprints:
                self._fingerprints[use.name] = fingerprint(use.rule.verify)
            spec["source"] = self._fingerprints[use.name]
        return Check("instruction", spec, turn, use.name, origin=Origin.SAMPLE)

    def rule_of(self, check: Check) -> Rule | None:
        if "team_rule" not in check.spec:
            return None
        try:
            return self.named(check.spec["team_rule"])[1]
        except ValueError as error:
            raise Fault(f"this worker has an {error}") from None

    def judge(self, rule: Rule, check: Check, reply: str, sandbox: Sandbox) -> Verdict:
        spec = check.spec
        code = find_code(reply, spec["language"], spec["entry_points"], spec["block"])
        return judge_rule(
            rule, spec["parameters"], spec["language"], reply, code, sandbox, spec["entry_points"]
        )
