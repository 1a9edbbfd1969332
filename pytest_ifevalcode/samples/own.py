"""A team's own samples: a prompt with tests, rules or both, and any further turns.

A sample asks for a block of code or, if it has `repo`, for an edit to that repository. Both take
the one path of this module. What differs between them is behind `AnswerForm`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from ..config.settings import SampleSettings
from ..core.checks import Case, Check, Origin
from ..core.names import unknown_name
from ..core.replies import Prompt, Reply, SavedReply
from ..core.row import Row
from ..core.verifier import Submission
from ..core.workspaces import Workspace
from ..data.sources import bundled_rows
from ..rules.catalog import RuleCatalog
from . import code_block, repository
from .benchmark import Benchmark, conversation, state_rules
from .fields import REPLY_FIELDS, SampleTurn, names_at, replies_in
from .odd_rows import row_by_row
from .repository.files import Repositories
from .rule_lists import BoundRule, sample_rules, statements_of, withhold_statements

MAX_TURNS = 50
_REPLY_FIELDS = (*REPLY_FIELDS, "english_response")


class AnswerForm(Protocol):
    """The form that an answer takes. The modules `code_block` and `repository` implement it."""

    SAMPLE_FIELDS: Sequence[str]
    TURN_FIELDS: Sequence[str]
    TESTS_FIELD: str

    def language_of(self, sample: Row) -> str: ...

    def workspace_of(self, sample: Row, repositories: Repositories) -> Workspace | None: ...

    def turns_of(
        self, rows: Sequence[Row], case: Case, settings: SampleSettings
    ) -> Iterator[SampleTurn]:
        """Read each turn from its row. The first row is the sample itself."""

    def requests(self, case: Case, replies: Sequence[str]) -> Iterable[str]:
        """Give a chat model's user messages, at least up to the one that follows these replies."""

    def with_answer(
        self, submission: Submission, case: Case, replies: Sequence[Reply]
    ) -> Submission:
        """Add to a submission whatever the replies hold besides their text."""

    def reference_in(self, case: Case, turn: int) -> Reply | None: ...


def _form_of_row(sample: Row) -> AnswerForm:
    # `run` counts too, so that a sample whose `repo` is misspelt or missing is told that.
    if sample.get("repo") is None and sample.get("run") is None:
        return code_block
    return repository


def _form_of_case(case: Case) -> AnswerForm:
    if case.workspace:
        return repository
    return code_block


class OwnSamples(Benchmark):
    name = "own"
    fields: Collection[str] = ("id", "language", "prompt", "tests")
    datasets: Collection[str] = ("starter-workspace",)
    used_options = ("python_package",)

    def __init__(self, catalog: RuleCatalog) -> None:
        self._catalog = catalog

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        return bundled_rows("workspace/samples.yaml")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        repositories = Repositories(settings)
        samples: dict[str, Row] = {}

        def read(row: Row) -> list[Case]:
            case = self._read_sample(row, settings, repositories)
            samples[case.id] = row
            return [case]

        cases = row_by_row(
            rows,
            read,
            id_of=lambda row: row.identifier("id"),
            language_of=lambda row: _form_of_row(row).language_of(row),
        )
        # This is apart from the reading, as guidance that cannot be had is no fault of one row.
        for case in cases:
            yield repository.with_guidance(case, samples.pop(case.id), repositories)

    def _read_sample(
        self, sample: Row, settings: SampleSettings, repositories: Repositories
    ) -> Case:
        form = _form_of_row(sample)
        _require_known_fields(sample, ("id", "language", *form.SAMPLE_FIELDS, "tags", "turns"))
        rows = [sample, *_later_turns(sample, form.TURN_FIELDS)]
        language = form.language_of(sample)
        tags = names_at(sample, "tags")
        case = Case(sample.identifier("id"), language, [], {}, tags=tags)
        case = replace(case, workspace=form.workspace_of(sample, repositories))
        turns = list(form.turns_of(rows, case, settings))
        case = self._with_turns(case, turns, withhold=settings.follow_up and len(turns) == 1)
        if not case.checks and not settings.rules:
            raise sample.error(f"a sample needs {form.TESTS_FIELD!r} or 'rules'")
        return case

    def _with_turns(self, case: Case, turns: Sequence[SampleTurn], *, withhold: bool) -> Case:
        """Give the case its prompts and checks. A turn keeps the rules of the one before it."""
        turns_data = []
        checks = []
        rules: dict[frozenset[str], BoundRule] = {}
        for position, turn in enumerate(turns, 1):
            number = position if len(turns) > 1 else None
            added = sample_rules(turn.row, self._catalog, case)
            for rule in added:
                rules[rule.names] = rule
            statements = "" if withhold else state_rules(statements_of(added))
            turns_data.append({"prompt": turn.request + statements, **turn.data})
            if turn.tests:
                checks.append(Check("correctness", turn.tests, number))
            for rule in rules.values():
                checks.append(
                    rule.check(case, Origin.SAMPLE, number, turn.entry_points, self.block)
                )
        case = replace(case, checks=checks, data={"turns": turns_data})
        return withhold_statements(case, rules.values()) if withhold else case

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        requests = _form_of_case(case).requests(case, replies)
        return Prompt(conversation(requests, replies), {"temperature": 0})

    def agent_prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        requests = [turn["prompt"] for turn in case.data["turns"]]
        return Prompt(conversation(requests, replies), {"temperature": 0})

    def submission(self, case: Case, replies: Sequence[Reply]) -> Submission:
        submission = super().submission(case, replies)
        return _form_of_case(case).with_answer(submission, case, replies)

    def reference(self, case: Case, turn: int) -> Reply | None:
        return _form_of_case(case).reference_in(case, turn)

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        is_sample = "prompt" in row.values  # and a sample need not have a reply
        if not is_sample and row.values.keys().isdisjoint(_REPLY_FIELDS):
            row.require("reply")
        return replies_in(row, settings)


def _require_known_fields(row: Row, fields: Sequence[str]) -> None:
    for name, value in row.values.items():
        if name in fields or name in _REPLY_FIELDS:
            continue
        # A table that holds both forms of sample pads each with the other's fields.
        if value is None and name in (*code_block.SAMPLE_FIELDS, *repository.SAMPLE_FIELDS):
            continue
        suggestions = list(fields)
        if "id" in fields and "repo" not in fields:
            suggestions.append("repo")
        raise row.error(unknown_name("field", name, suggestions), name)


def _later_turns(sample: Row, fields: Sequence[str]) -> list[Row]:
    turns = sample.get("turns", [])
    if not isinstance(turns, list) or len(turns) >= MAX_TURNS:
        raise sample.error(f"'turns' must be a list of under {MAX_TURNS} follow-ups", "turns")
    rows = []
    for turn in turns:
        row = sample.part({"prompt": turn} if isinstance(turn, str) else turn)
        _require_known_fields(row, fields)
        rows.append(row)
    return rows
