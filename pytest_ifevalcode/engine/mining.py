"""Goes through a repository's history for `ifevalcode mine`, and keeps the commits that are tasks.

A commit is kept only if its sample is proven: loaded and judged as a run would do it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import FatalFault, Fault, InputError
from ..core.hashing import digest
from ..core.jobs import Sandbox
from ..drafting.issues import unfair_tests, write_issue
from ..models.grader import ModelGrader
from ..repos.mining.choices import Preferred
from ..repos.mining.drafts import (
    Dropped,
    DropReason,
    Issue,
    SampleDraft,
    draft_of,
    plainly_unfit,
    with_cases,
)
from ..repos.mining.history import Commit, commits
from ..repos.mining.prompts import task
from ..repos.mining.sample_file import SampleFile
from .draft_proof import DraftProof
from .engine import Engine
from .proposals import ProposalProof

_COMMITS_READ_AT_ONCE = 1000


class Tried(NamedTuple):
    number: int
    """The commit's place in the history, counted from the newest."""
    commit: Commit
    result: SampleDraft | Dropped | None
    """None for a commit that an earlier run has settled."""


class Miner:
    def __init__(
        self, engine: Engine, repository: Path, file: SampleFile, user_fields: Mapping[str, Any]
    ) -> None:
        """`user_fields` has the fields of a `Recipe` that the user has set."""
        self._engine = engine
        self._repository = repository
        self._file = file
        self._user_fields = user_fields
        sandbox = engine.settings.sandbox
        self.writer = _open_writer(engine)
        """The model that writes and reviews the prompts, if there is one."""
        model = engine.settings.model.name
        self._options_hash = digest(user_fields, sandbox.timeout, sandbox.memory, model)[:12]
        self._preferred: Preferred = {}
        self._proof = DraftProof(engine, repository)
        self._proven_ids = set(file.mined)
        """With those that are not yet written down, as an earlier commit is still in hand."""
        self.activity = "reading the history"
        """What is being waited for, for the command to show."""

    def go_through(self, hashes: Sequence[str]) -> Iterator[Tried]:
        """Try the commits in order, and write each result down, until the file has enough."""
        for start in range(0, len(hashes), _COMMITS_READ_AT_ONCE):
            if self._has_enough(self._file.mined):
                return
            batch = list(commits(self._repository, hashes[start : start + _COMMITS_READ_AT_ONCE]))
            if start == 0:
                self._prove_proposal(batch)
            results = self._engine.pool.map(self._try, batch)
            for number, commit in enumerate(batch, start + 1):
                self.activity = f"trying {commit.hash[:8]}, commit {number:,} of {len(hashes):,}"
                result = next(results)
                self._write_down(commit, result)
                yield Tried(number, commit, result)
                if self._has_enough(self._file.mined):
                    return

    def _prove_proposal(self, newest: Sequence[Commit]) -> None:
        if {"setup", "run"} <= self._user_fields.keys():
            return
        self.activity = "trying a proposal on the newest commit"
        proof = ProposalProof(
            self._repository, self._file.path, self._user_fields, self._engine.notify
        )
        (self._preferred,) = self._engine.pool.map(proof.find_preferred, [newest])

    def _has_enough(self, ids: Collection[str]) -> bool:
        limit = self._engine.settings.samples.limit
        return limit is not None and len(ids) >= limit

    def _write_down(self, commit: Commit, result: SampleDraft | Dropped | None) -> None:
        if isinstance(result, SampleDraft):
            self._file.add(commit, result)
        elif result:
            # An error may be the network's, so the next run tries that commit again.
            options = "" if result.why is DropReason.ERROR else self._options_hash
            self._file.note(commit, dropped=result.why, detail=result.detail, options=options)

    def _try(self, commit: Commit, sandbox: Sandbox) -> SampleDraft | Dropped | None:
        if self._file.is_settled(commit, self._options_hash) or self._has_enough(self._proven_ids):
            return None
        why = plainly_unfit(commit)
        if why:
            return Dropped(why)
        try:
            draft = self._proven_draft(commit, sandbox)
        except Dropped as dropped:
            return dropped
        except InputError as error:
            return Dropped(DropReason.UNREADABLE, str(error))
        except FatalFault:
            raise
        except Fault as fault:
            return Dropped(DropReason.ERROR, str(fault))
        self._proven_ids.add(commit.id)
        return draft

    def _proven_draft(self, commit: Commit, sandbox: Sandbox) -> SampleDraft:
        draft = draft_of(
            commit,
            self._repository,
            self._user_fields,
            self._preferred,
            may_be_vague=bool(self.writer),
        )
        draft = self._proof.prove_draft(draft, sandbox)
        if not self.writer:
            return with_cases(draft)
        # Only a commit that is known to be a task is paid for.
        text = write_issue(draft.request, draft.change, self.writer)
        issue = Issue(text, unfair_tests(task(text, draft.change), draft.change, self.writer))
        reviewed = draft_of(commit, self._repository, self._user_fields, self._preferred, issue)
        if issue.unfair:
            return self._proof.prove_draft(reviewed, sandbox)
        return draft.with_fields(prompt=reviewed.sample["prompt"])


def _open_writer(engine: Engine) -> ModelGrader | None:
    """Open `--model` as a grader, so that its answers are checked, cached and limited."""
    settings = engine.settings
    if not settings.model.name:
        return None
    options = {"grader": settings.model.name}
    for name in ("api_base", "param", "price"):
        if name in settings.given:
            options[f"grader_{name}"] = settings.given[name]
    return engine.with_settings(settings.with_options(**options)).grader
