"""What a rule finds, and how that becomes a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from ..core.checks import Reason, Verdict
from ..core.locations import Location

_MOST_FINDINGS = 20
_BLOCK = "answer"


@dataclass(frozen=True)
class Finding:
    """One place where an answer breaks a rule."""

    message: str
    line: int | None = None
    """In the code, counted from 1."""
    _: KW_ONLY
    path: str = ""
    """In a repository. It is filled in for a rule that is given one file at a time."""
    unread: bool = False
    """The file could not be read, so it may hold any number of other findings."""


def verdict_on_block(findings: Sequence[Finding], code: str) -> Verdict:
    """Turn the findings on a block of code into a verdict.

    A block has no path to show, and a failed verdict keeps its code for the reports.
    """
    without_paths = [replace(finding, path="") for finding in findings]
    verdict = verdict_on_files(without_paths, lambda path: code)
    return verdict if verdict.passed else verdict.with_program({_BLOCK: code})


def verdict_on_files(findings: Sequence[Finding], text_of: Callable[[str], str]) -> Verdict:
    """Pass if nothing was found. Otherwise fail, and quote the line of each finding."""
    if not findings:
        return Verdict("passed")
    details = []
    locations = []
    for finding in findings[:_MOST_FINDINGS]:
        path = finding.path
        if finding.line is None:
            details.append(f"{path}: {finding.message}" if path else finding.message)
            continue
        location = Location.from_source(
            path or _BLOCK, finding.line, text_of(path), finding.message
        )
        where = f"{path}:{finding.line}" if path else f"line {finding.line}"
        details.append(f"{where}: {finding.message}\n    {location.text[:160]}".rstrip())
        locations.append(location)
    if len(findings) > _MOST_FINDINGS:
        details.append(f"and {len(findings) - _MOST_FINDINGS} more")
    return Verdict("failed", Reason.INSTRUCTION, "\n".join(details), locations=tuple(locations))
