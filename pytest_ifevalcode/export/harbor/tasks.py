"""Writes a folder for each repository sample, as Harbor reads it."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from ...config.settings import Settings
from ...core.checks import Case
from ...core.errors import InputError
from ...core.snapshots import Snapshot, differences
from ...core.text import clip, escape_controls, plural
from ...repos.testing import RepositoryTests
from ...samples.benchmark import Benchmark, prompt_of, reference_of
from ...samples.loading import Dataset
from ...sandbox.setup_access import has_own_certificates
from ..output import Exported, new_folder, safe_name
from .archives import write_files
from .image import JUDGE, write_environment, write_texts
from .judge import TestsFile

# Each allows for several runs: of the installer and the setup, or of the tests.
_BUILD_SECONDS = 3600
_VERIFIER_SECONDS = 3600
_REWARD = "/logs/verifier/reward.txt"
_TEST = """\
#!/bin/bash
# Writes 1 or 0. If the fault is not the answer's it writes nothing, which Harbor takes as an error.
cd {folder} && exec {judge} verify /tests {reward}
"""
_NO_TEST = f"""\
#!/bin/bash
# This turn has no tests. The task's reward is that of a later one.
echo 1 > {_REWARD}
"""
_SOLVE = """\
#!/bin/bash
set -e
rm -f -- {deleted}
tar -xf "$(dirname "$0")/changes.tar" --touch --recursive-unlink
"""
_EARLIER = "This continues earlier work, and the files are as you left them. You were asked:"


def write_tasks(dataset: Dataset, path: Path, settings: Settings) -> Exported:
    cases = [case for case in dataset.cases if _tests_of(case) and not case.trigger]
    if not cases:
        raise InputError(
            f"{dataset.name}: only a sample with 'repo' and 'run' can be a Harbor task, and it has "
            "none. Harbor has adapters of its own for public benchmarks."
        )
    with new_folder(path) as folder:
        for case in cases:
            try:
                _write_task(folder / safe_name(case.id), case, dataset.benchmark, settings)
            except InputError as error:
                raise InputError(f"sample {case.id}: {error}") from None

    lines = [f"{path}: {plural(len(cases), 'task')}."]
    left_out = {case.id for case in dataset.cases} - {case.id for case in cases}
    with_rules = {case.id for case in cases if _rules_of(case)}
    unsolved = {case.id for case in cases if not reference_of(dataset.benchmark, case, 1)}
    remarks = {
        "Left out, with no 'repo' or no 'run'": left_out,
        "Harbor does not check rules, so the reward is for the tests alone": with_rules,
        "With no reference, and so no solution": unsolved,
    }
    for remark, samples in remarks.items():
        if samples:
            lines.append(f"{remark}: {clip(', '.join(sorted(samples)), lines=1)}")
    if has_own_certificates():
        lines.append("This machine has its own certificates, so the tasks hold them for builds.")
    return Exported(lines)


def _tests_of(case: Case) -> dict[int, RepositoryTests]:
    """Return the tests of each turn that has some."""
    tests = {}
    for check in case.checks:
        if type(check.spec) is RepositoryTests:
            tests[check.turn or 1] = check.spec
    return tests


def _rules_of(case: Case) -> list[str]:
    return sorted({check.rule for check in case.checks if check.rule})


def _write_task(folder: Path, case: Case, benchmark: Benchmark, settings: Settings) -> None:
    """Write a task. If the sample has several turns, each is a step of it."""
    assert case.workspace
    snapshot = case.workspace.snapshot
    tests = _tests_of(case)
    turns = max(tests)
    folder.mkdir()
    write_environment(folder / "environment", case, settings.sandbox.docker_base_image)
    write_texts(folder, {"task.toml": _configuration(case, turns, settings)})
    solved_snapshot = snapshot
    for turn in range(1, turns + 1):
        step = folder / "steps" / f"turn-{turn}" if turns > 1 else folder
        write_texts(step, {"instruction.md": _instruction(case, turn, benchmark)})
        if turn in tests:
            _write_tests(step / "tests", tests[turn], settings.sandbox.timeout)
        else:
            write_texts(step, {"tests/test.sh": _NO_TEST})
        reference = reference_of(benchmark, case, turn)
        if reference:
            before = solved_snapshot
            solved_snapshot = snapshot.with_files(reference.changes)
            _write_solution(step / "solution", before, solved_snapshot)


def _instruction(case: Case, turn: int, benchmark: Benchmark) -> str:
    """Harbor starts its agent anew for each step, so the earlier requests are retold."""
    prompt = prompt_of(benchmark, case, [""] * (turn - 1), for_agent=True)
    texts = [message["content"] for message in prompt.messages if message["role"] != "assistant"]
    *earlier, request = texts
    parts = [_EARLIER, *earlier, "Now:", request] if turn > 1 else texts
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _write_tests(folder: Path, tests: RepositoryTests, timeout: float | None) -> None:
    assert tests.workspace
    workspace = shlex.quote(tests.workspace.environment.folder)
    write_texts(folder, {"test.sh": _TEST.format(folder=workspace, judge=JUDGE, reward=_REWARD)})
    write_files(folder / "hidden.tar", tests.hidden, tests.hidden.paths)
    deleted = []
    if tests.solved:
        deleted = write_files(folder / "reference.tar", tests.solved, tests.reference)
    described = TestsFile(tests.run, tests.report, tests.prompt, deleted, timeout)
    write_texts(folder, {"tests.json": json.dumps(asdict(described), indent=2)})


def _write_solution(folder: Path, before: Snapshot, after: Snapshot) -> None:
    folder.mkdir()
    deleted = write_files(folder / "changes.tar", after, differences(before, after))
    write_texts(folder, {"solve.sh": _SOLVE.format(deleted=shlex.join(deleted))})


def _configuration(case: Case, turns: int, settings: Settings) -> str:
    assert case.workspace
    environment = case.workspace.environment
    top = {"schema_version": "1.4"}
    if turns > 1:  # with `min_reward`, the task gets 1 only if every step does
        top["multi_step_reward_strategy"] = "final"
    metadata = {
        "sample": escape_controls(case.id),
        "language": escape_controls(case.language),
        "tags": [escape_controls(tag) for tag in case.tags],
        "unchecked_rules": [escape_controls(rule) for rule in _rules_of(case)],
    }
    container = {"workdir": environment.folder, "build_timeout_sec": _BUILD_SECONDS}
    tables = [
        _table("", top),
        _table("[task]", {"name": f"ifevalcode/{safe_name(case.id)}"}),
        _table("[metadata]", metadata),
        _table("[agent]", {"timeout_sec": settings.agent.timeout}),
        _table("[verifier]", {"timeout_sec": _VERIFIER_SECONDS}),
        _table("[environment]", container),
    ]
    if environment.services:  # Harbor runs this before the agent
        check = {"command": f"{JUDGE} services", "timeout_sec": 300}
        tables.append(_table("[environment.healthcheck]", check))
    if turns > 1:
        for turn in range(1, turns + 1):
            tables.append(_table("[[steps]]", {"name": f"turn-{turn}", "min_reward": 1}))
    return "\n".join(tables).lstrip()


def _table(title: str, values: Mapping[str, object]) -> str:
    """Write a table of TOML, whose numbers, lists and printable strings are those of JSON."""
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    return "\n".join([title, *lines, ""])
