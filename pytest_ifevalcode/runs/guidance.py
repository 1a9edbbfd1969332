"""What a run records of its guidance."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..core.checks import Case


@dataclass(frozen=True)
class GivenGuidance:
    """One set of guidance files, and the samples that were given it. Most runs have one."""

    files: dict[str, str]
    """A hash for each path."""
    samples: list[str]


def guidance_of(cases: Iterable[Case]) -> list[GivenGuidance]:
    by_sample = {case.id: case.guidance for case in cases if case.guidance}
    by_digest: dict[str, GivenGuidance] = {}
    for sample, guidance in by_sample.items():
        if guidance.files.digest not in by_digest:
            by_digest[guidance.files.digest] = GivenGuidance(guidance.hashes, [])
        by_digest[guidance.files.digest].samples.append(sample)
    return list(by_digest.values())
