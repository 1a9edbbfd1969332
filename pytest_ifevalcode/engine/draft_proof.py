"""Finds an environment in which a mined commit's tests run, and proves its sample there."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from ..core.errors import FatalFault, Fault, InputError
from ..core.jobs import Job, Sandbox
from ..repos.mining.drafts import Dropped, DropReason, SampleDraft
from ..repos.mining.excerpts import lacks_a_compiler, lacks_a_package
from ..repos.mining.leaks import leaks_in, with_removals
from ..repos.mining.proof import prove
from ..repos.mining.sample_file import write_files
from ..repos.testing import RepositoryTests
from .engine import Engine

# Leaving out the unfair tests may be the cause of these.
_WRONG_VERDICTS = (DropReason.PASSES_BEFORE, DropReason.FAILS_AFTER)


class DraftProof:
    """One serves all of a `Miner`'s threads."""

    def __init__(self, engine: Engine, repository: Path) -> None:
        self._engine = engine
        self._repository = repository
        self._needs_compiler = False
        """Once one commit's dependencies have needed it, older commits' are likely to."""

    def prove_draft(self, draft: SampleDraft, sandbox: Sandbox) -> SampleDraft:
        """Prove a draft with each recipe in turn, as an old commit may install in another way."""
        failed_setups = []
        missing_package = None
        for fields in ({}, *draft.fallbacks):
            try:
                candidate, tests = self._run_setup(draft.with_fields(**fields), sandbox)
                candidate, tests = self._without_leaks(candidate, tests, sandbox)
            except FatalFault:
                raise
            except Fault as fault:
                failed_setups.append(fault)
                continue
            try:
                return replace(candidate, idle=prove(tests, sandbox))
            except Dropped as dropped:
                if draft.left_out and dropped.why in _WRONG_VERDICTS:
                    raise Dropped(DropReason.UNFAIR, "\n".join(draft.left_out)) from None
                if missing_package or not lacks_a_package(dropped.detail):
                    raise
                missing_package = dropped  # one more recipe may install it
        raise missing_package or failed_setups[0]

    def _run_setup(
        self, draft: SampleDraft, sandbox: Sandbox
    ) -> tuple[SampleDraft, RepositoryTests]:
        """Run a draft's setup. It gets a compiler if a dependency turns out to have no wheel."""
        tools = draft.sample["tools"]
        may_add_compiler = bool(tools) and "gcc" not in tools
        if may_add_compiler and self._needs_compiler:
            return self._run_setup(draft.with_fields(tools=[*tools, "gcc"]), sandbox)
        tests = self._tests_of(draft)
        try:
            sandbox.run(Job(["true"], workspace=tests.workspace))
        except Fault as fault:
            if not may_add_compiler or not lacks_a_compiler(str(fault)):
                raise
            self._needs_compiler = True
            return self._run_setup(draft, sandbox)
        return draft, tests

    def _without_leaks(
        self, draft: SampleDraft, tests: RepositoryTests, sandbox: Sandbox
    ) -> tuple[SampleDraft, RepositoryTests]:
        """Have the setup delete any later release of the project. The proof shows if it may."""
        leaks = leaks_in(tests, sandbox)
        if leaks:
            draft = draft.with_fields(setup=with_removals(draft.sample["setup"], leaks))
            tests = self._tests_of(draft)
            leaks = leaks_in(tests, sandbox)
        if leaks:
            raise Dropped(DropReason.LEAKS, "\n".join(map(str, leaks)))
        return draft, tests

    def _tests_of(self, draft: SampleDraft) -> RepositoryTests:
        fields = {name: value for name, value in draft.sample.items() if value}
        fields["repo"] = str(self._repository.resolve())
        with tempfile.TemporaryDirectory(prefix="ifevalcode-") as folder:
            path = Path(folder, "sample.jsonl")
            path.write_text(json.dumps(fields))
            write_files(draft, path.parent)
            try:
                (case,) = self._engine.load(dataset=str(path), save=None).cases
            except InputError as error:
                cause = str(error).partition("\n")[0].removeprefix(f"{path}, line 1: ")
                raise Dropped(DropReason.UNREADABLE, cause) from None
        (check,) = case.checks
        assert isinstance(check.verifier, RepositoryTests)
        return check.verifier
