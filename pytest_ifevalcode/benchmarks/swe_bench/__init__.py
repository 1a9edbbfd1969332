"""SWE-bench: each instance is a repository sample, with SWE-bench's own meaning of "resolved"."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

import msgspec

from ...config.settings import SampleSettings, SandboxSettings
from ...core.checks import Case, Check, Origin, Verdict
from ...core.errors import Fault, InputError
from ...core.replies import Prompt, Reply, SavedReply
from ...core.row import Row
from ...core.scores import OVERALL, Meaning, MetricLabel, Record, Score, of_kind
from ...core.snapshots import Snapshot
from ...core.verifier import FileChange, Submission
from ...core.workspaces import Workspace
from ...data.sources import hub_rows
from ...guidance import GuidanceChooser, given_options
from ...repos.edits import EditError, apply_patch
from ...repos.testing.counting import Files
from ...rules.catalog import RuleCatalog
from ...samples.odd_rows import row_by_row
from ...samples.own import OwnSamples
from ...samples.repository import MOST_SHOWN_BYTES, origin_of
from .clones import Clones
from .environments import plan_for
from .instances import Instance, instance_in
from .judging import InstanceTests, Unavailable
from .predictions import MARK, predictions_in, reply_from_patch

_HUB_NAMES = {
    "swe-bench-verified": "SWE-bench/SWE-bench_Verified",
    "swe-bench-lite": "SWE-bench/SWE-bench_Lite",
}
_LANGUAGE = "python"
_UNAVAILABLE = "trouble"
"""In a case's data: why its instance cannot be set up here."""
_TASK = "Change the repository's source so that this issue is resolved.\n\n<issue>\n{}\n</issue>"
_RESOLVED = MetricLabel(
    "resolved", headline=True, meaning=of_kind("correctness", "passes the listed tests")
)
_RESOLVED_BY_THE_RULES = replace(OVERALL, meaning=Meaning("resolved, and follows every rule"))


class SweBench(OwnSamples):
    """Prompts and edits are those of a team's own repository samples."""

    name = "swe-bench"
    datasets = tuple(_HUB_NAMES)
    fields = ("instance_id", "repo", "base_commit", "test_patch", "fail_to_pass", "pass_to_pass")
    used_options = ("clones",)

    def __init__(self) -> None:
        super().__init__(RuleCatalog())
        self._sandbox = SandboxSettings()

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        return hub_rows(_HUB_NAMES[dataset], split="test", instead="starter-workspace")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        def read(row: Row) -> list[Case]:
            instance = instance_in(row)
            return [Case(instance.id, _LANGUAGE, [], asdict(instance), tags=[instance.repo])]

        return row_by_row(rows, read, lambda row: row.identifier("instance_id"))

    def complete_cases(self, cases: Iterable[Case], settings: SampleSettings) -> Iterator[Case]:
        self._sandbox = settings.sandbox
        clones = Clones(settings.clones)
        # Today's guides may describe the fix, so by default an instance keeps its own.
        guidance = settings.guidance
        if guidance.source == "now":
            guidance = replace(guidance, source="commit")
        chooser = GuidanceChooser(guidance)
        for case in cases:
            instance = msgspec.convert(case.data, Instance)
            try:
                tests = _tests_of(instance, clones, settings)
            except InputError as error:
                check = Check("correctness", Unavailable(str(error)))
                data = {_UNAVAILABLE: str(error)}
                yield replace(case, checks=[check], data=data, workspace=Workspace())
                continue
            case = _with_tests(case, instance, tests)
            if given_options(settings.guidance):
                snapshot = clones.snapshot(instance.repo, instance.base_commit)
                task_files = [*tests.reference, *tests.test_patch]
                clone = clones.path_of(instance.repo)
                case_guidance = chooser.for_commit(
                    clone, snapshot, task_files, secrets=lambda paths: ()
                )
                case = replace(case, guidance=case_guidance)
            yield case

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        _require_available(case)
        return super().prompt(case, replies)

    def agent_prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        _require_available(case)
        return super().agent_prompt(case, replies)

    def reference(self, case: Case, turn: int) -> Reply | None:
        if _UNAVAILABLE in case.data:
            return Reply("", files={})
        return super().reference(case, turn)

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        return predictions_in(row)

    def submission(self, case: Case, replies: Sequence[Reply]) -> Submission:
        *earlier, last = replies
        if last.files is not None or not last.text.startswith(MARK):
            return super().submission(case, replies)
        assert case.workspace
        patch = last.text.removeprefix(MARK)
        result = reply_from_patch(patch, case.workspace.snapshot, self._sandbox)
        if isinstance(result, Verdict):
            return Submission(last.text, refusal=result)
        return super().submission(case, [*earlier, last.with_changes(result.changes)])

    def scores(self, records: Sequence[Record]) -> Iterator[Score]:
        for record in records:
            yield _RESOLVED.score(record.verdict.passed)
            if record.case_rules.get(Origin.RULE_FILE):  # a broken rule then zeroes it
                yield _RESOLVED_BY_THE_RULES.score(record.verdict.passed)


def _require_available(case: Case) -> None:
    """Refuse an instance that cannot be set up, so that no model is paid for it."""
    if _UNAVAILABLE in case.data:
        raise Fault(case.data[_UNAVAILABLE])


def _tests_of(instance: Instance, clones: Clones, settings: SampleSettings) -> InstanceTests:
    snapshot = clones.snapshot(instance.repo, instance.base_commit)
    test_patch = _changes_of("test_patch", instance.test_patch, snapshot)
    reference = {}
    for path, content in _changes_of("patch", instance.patch, snapshot).items():
        reference[path] = FileChange.of(snapshot, path, content)
    test_files = [path for path in test_patch if test_patch[path] is not None]
    # This machine's engine says nothing of the images that a cluster's workers have.
    may_use_image = settings.sandbox.kind in ("auto", "docker") and not settings.sandbox.cluster
    plan = plan_for(instance, test_files, clones, may_use_image=may_use_image)
    return InstanceTests(
        plan.preparation,
        plan.command,
        instance.grading,
        test_patch,
        reference,
        refresh=secrets.token_hex(8) if settings.refresh else "",
        workspace=Workspace(snapshot, plan.environment, origin_of(clones.path_of(instance.repo))),
    )


def _changes_of(field: str, patch: str, snapshot: Snapshot) -> Files:
    try:
        return apply_patch(patch, snapshot.content, snapshot.paths)
    except EditError as error:
        raise InputError(f"the instance's {field} does not apply: {error}") from None


def _with_tests(case: Case, instance: Instance, tests: InstanceTests) -> Case:
    """Complete a case. A chat model sees the files that the reference edits ("oracle" setting)."""
    assert tests.workspace
    solution = {path: change.after for path, change in tests.reference.items()}
    solved_snapshot = tests.workspace.snapshot.with_files(solution)
    shown_paths = []
    size = 0
    for path, change in tests.reference.items():
        if change.before is not None and size + len(change.before) <= MOST_SHOWN_BYTES:
            shown_paths.append(path)
            size += len(change.before)
    turn = {
        "prompt": _TASK.format(instance.problem_statement),
        "show": shown_paths,
        "reference": {path: solved_snapshot.entries.get(path) for path in solution},
    }
    checks = [Check("correctness", tests)]
    return replace(case, checks=checks, data={"turns": [turn]}, workspace=tests.workspace)
