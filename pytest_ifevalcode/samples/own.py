"""A team's own samples: a prompt with tests, rules or both, and any follow-up turns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..config.settings import SampleSettings
from ..core.checks import Case, Check, Origin
from ..core.names import unknown
from ..core.replies import Prompt, Reply, SavedReply
from ..core.row import Row
from ..core.verifier import Submission
from ..data.sources import bundled_rows
from ..rules.catalog import RuleCatalog
from . import code_block, repository
from .benchmark import Benchmark, stated
from .fields import REPLY_FIELDS, Turn, names_at, replies_in
from .odd_rows import row_by_row
from .repository.conversation import reference_in, requests, with_edit
from .repository.files import Repositories
from .rule_lists import BoundRule, sample_rules, statements_of, withholding

MAX_TURNS = 50
_REPLY_FIELDS = (*REPLY_FIELDS, "english_response")


class Own(Benchmark):
    """A sample asks for a block of code or, if it has `repo`, for an edit to that repository."""

    name = "own"
    fields = ("id", "language", "prompt", "tests")
    datasets = ("starter-workspace",)
    used_options = ("python_package",)

    def __init__(self, catalog: RuleCatalog) -> None:
        self._catalog = catalog

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        return bundled_rows("workspace/samples.yaml")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        repositories = Repositories(settings)
        samples: dict[str, Row] = {}

        def read(row: Row) -> list[Case]:
            case = self._case(row, settings, repositories)
            samples[case.id] = row
            return [case]

        cases = row_by_row(
            rows,
            read,
            lambda row: row.identifier("id"),
            lambda row: (repository if row.get("repo") else code_block).language_of(row),
        )
        # Apart from the reading, as guidance that cannot be had is no fault of one row.
        for case in cases:
            yield repository.with_guidance(case, samples.pop(case.id), repositories)

    def _case(self, sample: Row, settings: SampleSettings, repositories: Repositories) -> Case:
        # So that a sample whose `repo` is misspelt or missing is told that.
        is_edit = any(sample.get(name) is not None for name in ("repo", "run"))
        kind = repository if is_edit else code_block
        _require_known_fields(sample, ("id", "language", *kind.SAMPLE_FIELDS, "tags", "turns"))
        rows = [sample, *_follow_ups(sample, kind.TURN_FIELDS)]
        language, tags = kind.language_of(sample), names_at(sample, "tags")
        case = Case(sample.identifier("id"), language, [], {}, tags=tags)
        if is_edit:
            case = replace(case, workspace=repository.workspace_of(sample, repositories))
        turns = list(zip(rows, kind.turns_of(rows, case, settings), strict=True))
        case = self._with_turns(case, turns, withhold=settings.follow_up and len(turns) == 1)
        if not case.checks and not settings.rules:
            raise sample.error(f"a sample needs {'run' if is_edit else 'tests'!r} or 'rules'")
        return case

    def _with_turns(self, case: Case, turns: Sequence[tuple[Row, Turn]], withhold: bool) -> Case:
        """A turn keeps the rules of the one before it."""
        language, workspace = case.language, case.workspace
        data, checks = [], []
        uses: dict[frozenset[str], BoundRule] = {}
        for number, (row, turn) in enumerate(turns, 1):
            place = number if len(turns) > 1 else None
            added = sample_rules(row, self._catalog, language, workspace)
            uses |= {use.names: use for use in added}
            said = "" if withhold else stated(statements_of(added))
            data.append({"prompt": turn.request + said, **turn.data})
            if turn.tests:
                checks.append(Check("correctness", turn.tests, place))
            checks += [
                use.check(Origin.SAMPLE, language, turn.entry_points, place, self.block, workspace)
                for use in uses.values()
            ]
        case = replace(case, checks=checks, data={"turns": data})
        return withholding(case, uses.values()) if withhold else case

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        if case.workspace:
            return _conversation(requests(case, replies), replies)
        return self.agent_prompt(case, replies)

    def agent_prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        return _conversation((turn["prompt"] for turn in case.data["turns"]), replies)

    def submission(self, case: Case, replies: Sequence[Reply]) -> Submission:
        submission = super().submission(case, replies)
        if not case.workspace:
            return submission
        return with_edit(submission, case, replies)

    def reference(self, case: Case, turn: int) -> Reply | None:
        return (reference_in if case.workspace else code_block.reference_in)(case, turn)

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        if not row.values.keys() & {"prompt", *_REPLY_FIELDS}:  # a sample need not have one
            row.require("reply")
        return replies_in(row, settings)


def _conversation(asked: Iterable[str], replies: Sequence[str]) -> Prompt:
    first, *later = asked
    messages = [{"role": "user", "content": first}]
    for reply, request in zip(replies, later, strict=False):
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]
    return Prompt(messages, {"temperature": 0})


def _require_known_fields(row: Row, known: Sequence[str]) -> None:
    for name, value in row.values.items():
        # A table that holds both kinds of sample pads each with the other's fields.
        padding = value is None and name in (*code_block.SAMPLE_FIELDS, *repository.SAMPLE_FIELDS)
        if name not in known and name not in _REPLY_FIELDS and not padding:
            nearest = [*known, "repo"] if "id" in known else known
            raise row.error(unknown("field", name, dict.fromkeys(nearest)), name)


def _follow_ups(sample: Row, fields: Sequence[str]) -> list[Row]:
    listed: Any = sample.get("turns", [])
    if not isinstance(listed, list) or len(listed) >= MAX_TURNS:
        raise sample.error(f"'turns' must be a list of under {MAX_TURNS} follow-ups", "turns")
    rows = [sample.part({"prompt": each} if isinstance(each, str) else each) for each in listed]
    for row in rows:
        _require_known_fields(row, fields)
    return rows
