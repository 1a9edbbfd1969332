"""A run: its verdicts, and all that is needed to tell whether another run is comparable."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..core.checks import Case, Verdict
from ..core.replies import Exchange, Usage
from ..core.scores import Record
from ..guidance.recorded import texts_to_keep, token_counts
from .fields import Count, Ordinal

ConversationKey = tuple[str, str, int]
"""A sample, a variant and an epoch."""
_JUDGED = ("passed", "failed")


@dataclass(frozen=True)
class GivenGuidance:
    """One set of guidance files, and the samples that were given it. Most runs have one."""

    files: dict[str, str]
    """A hash for each path."""
    samples: list[str]
    tokens: dict[str, int] = field(default_factory=dict)
    """The estimated size of each guide and skill."""
    texts: dict[str, str] = field(default_factory=dict)
    """The files that are prose, for a diff. Older results have none."""


@dataclass(kw_only=True)
class Run:
    """Every field but `records` and `path` stands in the first line of a results file."""

    benchmark: str
    dataset: str = ""
    name: str = ""
    """What tells the run from the others of its matrix."""
    model: dict[str, Any] = field(default_factory=dict)
    """Its model, endpoint, parameters, revision and system_prompt."""
    grader: dict[str, Any] = field(default_factory=dict)
    """Its model, endpoint and parameters, if the run has graded checks."""
    judge: str = ""
    """A hash of the code that gave the verdicts."""
    toolchains: dict[str, str] = field(default_factory=dict)
    """The hash of each toolchain, by its name."""
    environments: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What each environment is made of, and which samples have it, by its hash."""
    guidance: list[GivenGuidance] | None = None
    """It is None in the files of releases that did not record it."""
    limits: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """The settings that shape cases or scores, by field name, as JSON values."""
    sandbox: str = ""
    epochs: Ordinal = 1
    """How many draws of each sample its scores rest on."""
    auto: Literal["run", "both"] | None = None
    """Whether the gate chose further draws, for the run alone or for its baseline as well.

    Those have later epochs, and count in no score, since earlier verdicts chose them.
    """
    selected: Count = 0
    """How many items were selected."""
    whole: bool = False
    """Whether the selected items were all that the data set has, before they were sharded."""
    excluded: Count = 0
    """How many samples an audit list left out."""
    shard: Annotated[list[int], msgspec.Meta(min_length=2, max_length=2)] | None = None
    """The shard's number, and how many shards there are."""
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
        missing = self.selected - len({record.item for record in self.records})
        if missing > 0:
            gaps.append(f"no verdict for {missing:,} of {self.selected:,} items")
        errors = self.statuses["error"]
        if errors:
            gaps.append(f"an error in {errors:,} of {len(self.records):,} items")
        return gaps

    @property
    def first_problem(self) -> str:
        """The first error of an incomplete run, or else its first gap."""
        for record in self.records:
            if record.verdict.status == "error":
                return f"{record.item}: {record.verdict.detail}"
        return self.gaps[0]

    @property
    def statuses(self) -> Counter[str]:
        return Counter(record.verdict.status for record in self.records)

    @property
    def judged(self) -> list[Record]:
        """The records that passed or failed, and so say something about the model."""
        return [record for record in self.records if record.verdict.status in _JUDGED]

    @property
    def decided(self) -> list[Record]:
        """The judged records, and those of rules that were found not to apply."""
        return [record for record in self.records if _is_decided(record.verdict)]

    def shared_with(self, other_run: "Run") -> "Run":
        """Return this run with only the checks that both runs have decided."""
        keys = {record.key for record in other_run.decided}
        return replace(self, records=[record for record in self.decided if record.key in keys])

    def conversations(self) -> dict[ConversationKey, dict[int, Exchange]]:
        """Gather the exchanges of each conversation by turn, once however many checks saw them."""
        conversations: dict[ConversationKey, dict[int, Exchange]] = {}
        for record in self.records:
            for exchange in record.exchanges:
                turns = conversations.setdefault(conversation_key(record), {})
                turns[exchange.turn] = exchange
        return conversations


def conversation_key(record: Record) -> ConversationKey:
    return record.sample, record.variant, record.epoch


def _is_decided(verdict: Verdict) -> bool:
    return verdict.status in _JUDGED or verdict.inapplicable


def environments_of(cases: Iterable[Case]) -> dict[str, dict[str, Any]]:
    """Describe the cases' environments for `Run.environments`."""
    workspaces = {case.id: case.workspace for case in cases if case.workspace}
    environments: dict[str, dict[str, Any]] = {}
    for sample, workspace in workspaces.items():
        description = asdict(workspace.environment) | {"tools": list(workspace.environment.tools)}
        del description["programs"]
        services = description.pop("services")
        if services:
            description["services"] = list(services)
        if not description["image_id"]:
            del description["image_id"]
        environments.setdefault(workspace.environment_hash, description | {"samples": []})
        environments[workspace.environment_hash]["samples"].append(sample)
    return environments


def guidance_of(cases: Iterable[Case]) -> list[GivenGuidance]:
    """Describe the cases' guidance for `Run.guidance`."""
    by_sample = {case.id: case.guidance for case in cases if case.guidance}
    by_digest: dict[str, GivenGuidance] = {}
    for sample, guidance in by_sample.items():
        files = guidance.files
        if files.digest not in by_digest:
            by_digest[files.digest] = GivenGuidance(
                guidance.hashes, [], token_counts(files), texts_to_keep(files)
            )
        by_digest[files.digest].samples.append(sample)
    return list(by_digest.values())
