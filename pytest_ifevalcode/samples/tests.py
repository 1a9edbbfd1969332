"""Judges an answer's code with a check in IFEvalCode's form."""

import re
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..core.checks import Reason, Verdict
from ..core.jobs import Sandbox, Toolchain
from ..core.locations import Location
from ..core.verifier import Context, Submission, Verifier
from ..languages import LANGUAGES
from ..languages.base import Attempt
from ..languages.extraction import find_code
from ..languages.proof import broken_check
from ..languages.quoting import quote_locations
from ..rules.verdicts import NO_CODE, require_sound

_seen_working: weakref.WeakKeyDictionary[Sandbox, set[str]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class CorrectnessTests(Verifier):
    source: str
    packages: Sequence[str] = field(default=(), compare=False)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        code = find_code(submission.text, self.language, self.entry_points)
        return judge_correctness(
            context.sandbox, self.language, code, self.source, self.entry_points, self.packages
        )

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return LANGUAGES[self.language].toolchains_with(self.packages)

    def probe(self, context: Context) -> None:
        probe(context.sandbox, self.language)


def judge_correctness(
    sandbox: Sandbox,
    language: str,
    code: str | None,
    check: str,
    entry_points: Sequence[str] = (),
    packages: Sequence[str] = (),
) -> Verdict:
    """Run a check on an answer's code. A team's benchmark may call this from its `judge`."""
    support = LANGUAGES[language]
    if not check.strip():
        return broken_check("the correctness check is empty")
    if support.check_name not in check:
        return broken_check(f"the correctness check does not define {support.check_name}")
    if code is None:
        return NO_CODE
    check = support.mend(check)
    names = re.findall(r"[\w$-]+", " ".join(entry_points))
    toolchains = support.toolchains_with(packages)
    verdict = support.judge(sandbox, Attempt(code, check, names, toolchains))
    working = _seen_working.setdefault(sandbox, set())
    if verdict.passed:
        working.add(language)
    elif language not in working:
        # A damaged toolchain looks like a wrong answer, so see it work before blaming anyone.
        probe(sandbox, language, wrong_too=False)
    answer_file, check_file = support.file_names
    if verdict.reason == Reason.WRONG_RESULT and not verdict.locations:
        # The check failed by its return value, so the function as a whole is the assertion.
        start = max(check.find(support.check_name), 0)
        line = check.count("\n", 0, start) + 1
        verdict = replace(verdict, locations=[Location(check_file, line)])
    return quote_locations(verdict, {answer_file: code, check_file: check})


def probe(sandbox: Sandbox, language: str, *, wrong_too: bool = True) -> None:
    """Try a language's toolchain. Raises unless a right answer passes and a wrong one fails."""
    support = LANGUAGES[language]
    right, check = support.probe
    require_sound(
        f"the {language} toolchain",
        lambda code: support.judge(sandbox, Attempt(code, check, (), support.toolchains)),
        right,
        right.replace("42", "41") if wrong_too else None,
    )
    _seen_working.setdefault(sandbox, set()).add(language)
