"""A run: its verdicts, and all that is needed to tell whether another run is comparable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..core.checks import Case
from ..core.replies import Usage
from ..core.scores import Record
from .fields import Count, Ordinal


@dataclass(frozen=True)
class GivenGuidance:
    """One set of guidance files, and the samples that were given it. Most runs have one."""

    files: dict[str, str]
    """A hash for each path."""
    samples: list[str]


@dataclass(kw_only=True)
class Run:
    benchmark: str
    dataset: str = ""
    name: str = ""
    """What tells it from the others of its matrix."""
    model: dict[str, Any] = field(default_factory=dict)
    """Its model, endpoint, parameters, revision and system_prompt."""
    grader: dict[str, Any] = field(default_factory=dict)
    """Its model, endpoint and parameters, if the run has graded checks."""
    judge: str = ""
    """A hash of the code that gave the verdicts."""
    toolchains: dict[str, str] = field(default_factory=dict)
    """A hash for each name."""
    environments: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By their hashes: what each is made of, and the repository samples that have it."""
    guidance: list[GivenGuidance] | None = None
    """None in the files of releases that did not record it."""
    limits: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """The settings that shape cases or scores, by field name, as JSON values."""
    sandbox: str = ""
    epochs: Ordinal = 1
    selected: Count = 0
    """How many items were selected."""
    whole: bool = False
    """Whether those were all that the data set has, before they were sharded."""
    excluded: Count = 0
    """How many samples an audit list left out."""
    shard: Annotated[list[int], msgspec.Meta(min_length=2, max_length=2)] | None = None
    """[i, n]"""
    plan: str = ""
    """A hash of the whole selection, before it was sharded."""
    unfinished: list[str] = field(default_factory=list)
    """Why the run did not reach its end, in words."""
    usage: Usage = field(default_factory=Usage)
    grader_usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    created: str = ""
    version: str = ""
    records: list[Record] = field(default_factory=list, repr=False)
    path: Path | None = field(default=None, compare=False)
    """The file that it was read from."""

    @property
    def complete(self) -> bool:
        return not self.gaps

    @property
    def gaps(self) -> list[str]:
        """Why the run is not complete, in words."""
        gaps = list(self.unfinished)
        if (missing := self.selected - len({record.item for record in self.records})) > 0:
            gaps.append(f"no verdict for {missing:,} of {self.selected:,} items")
        if errors := self.statuses["error"]:
            gaps.append(f"an error in {errors:,} of {len(self.records):,} items")
        return gaps

    @property
    def statuses(self) -> Counter[str]:
        return Counter(record.verdict.status for record in self.records)

    @property
    def judged(self) -> list[Record]:
        """The records that say something about the model."""
        return [each for each in self.records if each.verdict.status in ("passed", "failed")]

    @property
    def decided(self) -> list[Record]:
        """Those, and the rules that were found not to apply."""
        scored = ("passed", "failed")
        return [r for r in self.records if r.verdict.status in scored or r.verdict.inapplicable]

    def sharing(self, other: Run) -> Run:
        """With only the checks that both runs have judged."""
        keys = {each.key for each in other.decided}
        return replace(self, records=[each for each in self.decided if each.key in keys])


def environments_of(cases: Iterable[Case]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for sample, workspace in {case.id: case.workspace for case in cases if case.workspace}.items():
        made_of = asdict(workspace.environment) | {"tools": list(workspace.environment.tools)}
        found.setdefault(workspace.environment_hash, made_of | {"samples": []})
        found[workspace.environment_hash]["samples"].append(sample)
    return found


def guidance_of(cases: Iterable[Case]) -> list[GivenGuidance]:
    by_sample = {case.id: case.guidance for case in cases if case.guidance}
    by_digest: dict[str, GivenGuidance] = {}
    for sample, guidance in by_sample.items():
        if guidance.files.digest not in by_digest:
            by_digest[guidance.files.digest] = GivenGuidance(guidance.hashes, [])
        by_digest[guidance.files.digest].samples.append(sample)
    return list(by_digest.values())
