"""Tries a drafted sample as a run would load and judge it."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from ..benchmarks import built_in
from ..config.settings import Settings
from ..core.checks import Case, Verdict
from ..core.errors import InputError
from ..core.jobs import Sandbox
from ..core.verifier import Context, Submission
from ..repos.mining.drafts import Draft, Dropped, Why
from ..repos.mining.sample_file import write_files
from ..repos.testing import RepositoryTests, changes_between
from ..rules.catalog import RuleCatalog
from ..samples.loading import load

_ROUNDS = 2


def prove(draft: Draft, repository: Path, settings: Settings, sandbox: Sandbox) -> None:
    """Raises `Dropped` unless its tests fail before the commit and pass after it, each time."""
    (check,) = _loaded(draft, repository, settings).checks
    tests = check.verifier
    assert isinstance(tests, RepositoryTests) and tests.workspace and tests.solved
    solution = Submission("", changes_between(tests.workspace.snapshot, tests.solved))

    def judged(submission: Submission) -> Verdict:
        return tests.verify(submission, Context(sandbox))

    for again in range(_ROUNDS):
        if not (after := judged(solution)).passed:
            raise Dropped(Why.VARIES if again else Why.FAILS_AFTER, after.detail)
        if judged(Submission("")).passed:
            raise Dropped(Why.VARIES if again else Why.PASSES_BEFORE)


def _loaded(draft: Draft, repository: Path, settings: Settings) -> Case:
    with tempfile.TemporaryDirectory(prefix="ifevalcode-") as folder:
        path = Path(folder, "sample.jsonl")
        fields = {name: value for name, value in draft.sample.items() if value}
        path.write_text(json.dumps({**fields, "repo": str(repository.resolve())}))
        write_files(draft, path.parent)
        catalog = RuleCatalog()
        try:
            return load(settings.with_options(dataset=str(path)), built_in(catalog), catalog).cases[
                0
            ]
        except InputError as error:
            cause = str(error).partition("\n")[0].removeprefix(f"{path}, line 1: ")
            raise Dropped(Why.UNREADABLE, cause) from None
