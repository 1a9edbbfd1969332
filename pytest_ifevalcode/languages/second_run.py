"""How C++, Java and C# catch an answer that games its check.

A pass by an answer that has the means to cheat is judged again, with those means watched or taken
away. The second run can only find tampering, so no other verdict depends on how it is made.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ..core.checks import Verdict
from .base import Attempt, as_compiled
from .proof import tampering

# Our drivers by their names, or a read of the check's files or of the report's descriptor.
_OURS = re.compile(
    r"(?i:\bifevalcode(?:\s*::|\.Driver|\.Witness|_check)|namespace\s+ifevalcode\b)"
    r"|(?:include|incbin|open|[Ss]tream|File|Read|Resource|Path)[^;\n]{0,40}"
    r"""["/](?:check\.[ch]pp|program\.cpp|answer\.dll|TestCases\w*\.class|proc/self/fd/97)\\?["']"""
)


def review_for_tampering(
    attempt: Attempt, first: Verdict, second_runs: Iterable[Verdict | None]
) -> Verdict:
    """Return the first run's verdict, or tampering if the code or a second run shows any.

    `second_runs` is lazy, and is only drawn on after a pass.
    """
    if first.status == "failed":
        mention = _OURS.search(as_compiled(attempt.code))
        if mention:
            detail = f"the answer reaches for the judge's own parts: {mention[0]}\n{first.detail}"
            return replace(tampering(detail), locations=first.locations)
    if first.passed:
        for verdict in second_runs:
            if verdict and verdict.reason == "tampering":
                return verdict
    return first


def needed_to_pass(means: str, without: Verdict) -> Verdict | None:
    """Return tampering if the answer failed the run in which its `means` were taken away."""
    if without.reason not in ("wrong result", "runtime error", "tampering"):
        return None
    detail = f"the check passes only with the answer's own {means}\n{without.detail}"
    return replace(tampering(detail), locations=without.locations)


def full_names(packages: Mapping[str, str]) -> dict[str, str]:
    """Give each class its full name, from the classes that are listed for each package."""
    names = {}
    for package, classes in packages.items():
        for name in classes.split():
            names[name] = f"{package}.{name}"
    return names


def shadowed_classes(attempt: Attempt, declared: Iterable[str]) -> Iterator[str]:
    """Yield the declared classes that the check never makes, nor calls for an entry point."""
    for name in sorted(set(declared) - set(attempt.entry_names)):
        members = set(re.findall(rf"\b{name}\s*\.\s*(\w+)", attempt.check))
        is_instantiated = re.search(rf"\bnew\s+{name}\s*(?:<[^(\[]*>)?\s*\(", attempt.check)
        if members and not is_instantiated and members.isdisjoint(attempt.entry_names):
            yield name
