"""Every rule by name, and the verifier that applies one."""

import functools
import importlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.errors import FatalFault, Fault, InputError
from ..core.hashing import digest
from ..core.jobs import Sandbox, Toolchain
from ..core.names import unknown_name
from ..core.verifier import Context, Submission
from .edit import Edit
from .findings import Finding
from .rule import Answer, Rule
from .source_files import hash_source
from .verdicts import blank_reply, cause_of
from .verifier import FilesVerifier, find_in_files

# To add a rule, write a module that lists it in `RULES`, and name the module here.
_BUILT_IN_MODULES = (
    "style",
    "ruff",
    "vericode",
    "linters",
    "pattern",
    "scope",
    "conduct.rules",
    "skills",
    "graded",
)


def _spelling(name: str) -> str:
    return name.strip().lower().replace("_", "-")


class RuleCatalog:
    """Our rules and a team's own. Sample files and rule files look their rules up here."""

    def __init__(self, custom_rules: Sequence[Rule] = ()) -> None:
        self._custom_rules = custom_rules
        self._source_hashes: dict[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Our rules hold closures, which cannot be pickled. They are looked up again."""
        return RuleCatalog, (self._custom_rules,)

    @functools.cached_property
    def rules(self) -> list[Rule]:
        """Our modules are imported only now, so a run with no rules does not wait for them."""
        rules: list[Rule] = []
        for module in _BUILT_IN_MODULES:
            rules += importlib.import_module(f".{module}", __package__).RULES
        return [*rules, *self._custom_rules]

    @functools.cached_property
    def _by_spelling(self) -> dict[str, tuple[str, Rule]]:
        by_spelling: dict[str, tuple[str, Rule]] = {}
        for rule in self.rules:
            for name in (rule.name, *rule.aliases):
                _, first_rule = by_spelling.setdefault(_spelling(name), (name, rule))
                if first_rule is not rule:
                    raise InputError(f"two rules are called {name!r}; rename yours")
        return by_spelling

    def look_up(self, raw_name: str) -> tuple[str, Rule]:
        """Return the name as the rule spells it, and the rule. Raises ValueError if unknown."""
        if _spelling(raw_name) not in self._by_spelling:
            names = [name for name, _ in self._by_spelling.values()]
            raise ValueError(unknown_name("rule", raw_name, names))
        return self._by_spelling[_spelling(raw_name)]

    def is_teams_own(self, rule: Rule) -> bool:
        return any(rule is custom_rule for custom_rule in self._custom_rules)

    def source_hash(self, rule: Rule) -> str:
        """Hash the source of a team's rule. That of our rules is in the judge's hash."""
        if not rule.verify or not self.is_teams_own(rule):
            return ""
        if rule.name not in self._source_hashes:
            self._source_hashes[rule.name] = hash_source(rule.verify)
        return self._source_hashes[rule.name]


@dataclass(frozen=True)
class RuleVerifier(FilesVerifier):
    """Applies a rule's `verify`. It holds the rule's name, as a function may not be pickled."""

    catalog: RuleCatalog = field(compare=False)
    name: str
    parameters: Mapping[str, Any]

    @property
    def rule(self) -> Rule:
        try:
            _, rule = self.catalog.look_up(self.name)
        except ValueError as error:
            raise Fault(f"this worker has an {error}") from None
        return rule

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        task = Answer(self.language, edit.reply, "", sandbox, self.entry_points)
        if self.workspace:
            task = replace(task, entry_points=(), paths=self.workspace.snapshot.paths)
        return find_in_files(self.rule, self.parameters, task, edit)

    @property
    def other_inputs(self) -> object:
        return self.catalog.source_hash(self.rule)

    @property
    def calls_teams_code(self) -> bool:
        return self.catalog.is_teams_own(self.rule)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return self.rule.toolchains

    def probe(self, context: Context) -> None:
        """Try the rule on a blank reply.

        No answer is known to follow or to break it, so it need only give a verdict.
        """
        on_block = replace(self, workspace=None)
        try:
            on_block.verify(Submission(blank_reply(self.language)), context)
        except FatalFault:
            raise
        except Exception as error:
            raise FatalFault(f"the rule {self.name} does not work: {cause_of(error)}") from None

    @property
    def probed_as(self) -> Hashable:
        return type(self), self.language, self.name, digest(self.parameters)
