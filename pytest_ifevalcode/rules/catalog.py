"""Every rule by name, and the verifier that applies one."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.checks import Verdict
from ..core.errors import FatalFault, Fault, InputError
from ..core.hashing import digest
from ..core.jobs import Toolchain
from ..core.names import unknown
from ..core.verifier import Context, Submission, Verifier
from ..languages.extraction import find_code
from .edit_rule import judge_edit
from .fingerprint import fingerprint
from .per_file import find_in_edit
from .rule import Answer, Block, Rule, judge_rule
from .verdicts import blank_reply, cause_of


def _built_in() -> list[Rule]:
    """Return our own rules. They are imported only if a rule is used."""
    from . import graded, linters, pattern, ruff, scope, style, vericode
    from .conduct import rules as conduct

    return [
        *style.RULES,
        *ruff.RULES,
        *vericode.RULES,
        *linters.RULES,
        *pattern.RULES,
        *scope.RULES,
        *conduct.RULES,
        *graded.RULES,
    ]


def _spelling(name: str) -> str:
    return name.strip().lower().replace("_", "-")


class RuleCatalog:
    def __init__(self, own: Sequence[Rule] = ()) -> None:
        self._own = own
        self._function_hashes: dict[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Our rules hold closures, which cannot be pickled. They are looked up again."""
        return RuleCatalog, (self._own,)

    @functools.cached_property
    def rules(self) -> list[Rule]:
        return [*_built_in(), *self._own]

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

    def function_hash(self, name: str) -> str:
        """Hash a team's rule as it was when first asked for. Ours are in the judge's hash."""
        if name not in self._function_hashes:
            rule = self.named(name)[1]
            self._function_hashes[name] = ""
            if rule.verify and any(rule is own for own in self._own):
                self._function_hashes[name] = fingerprint(rule.verify)
        return self._function_hashes[name]


@dataclass(frozen=True)
class RuleVerifier(Verifier):
    """It names its rule, as a rule's function may not survive pickling."""

    catalog: RuleCatalog = field(compare=False)
    name: str
    parameters: Mapping[str, Any]
    block: Block = "first"

    def __post_init__(self) -> None:
        # Before the probe calls a team's function, which may change the values that it reads.
        self.catalog.function_hash(self.name)

    @property
    def rule(self) -> Rule:
        try:
            return self.catalog.named(self.name)[1]
        except ValueError as error:
            raise Fault(f"this worker has an {error}") from None

    def verify(self, submission: Submission, context: Context) -> Verdict:
        language, reply, names = self.language, submission.text, self.entry_points
        if self.workspace:
            answer = Answer(
                language, reply, "", context.sandbox, paths=self.workspace.snapshot.paths
            )
            find = functools.partial(find_in_edit, self.rule, self.parameters, answer)
            return judge_edit(submission, self.workspace, find)
        code = find_code(reply, language, names, self.block)
        return judge_rule(self.rule, self.parameters, language, reply, code, context.sandbox, names)

    @property
    def other_inputs(self) -> object:
        return self.catalog.function_hash(self.name)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return self.rule.toolchains

    def probe(self, context: Context) -> None:
        """No answer is known to follow or to break it, so it need only give a verdict."""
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
