"""Reads a row of SWE-bench, with or without the fields that its version 5 added."""

import re
from dataclasses import dataclass

from ...core.row import Row
from ...samples.fields import read_structure
from .harness import DEFAULT_EVAL_TYPE, EVAL_TYPES, Grading

_REPOSITORY = re.compile(r"\w[\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Instance:
    id: str
    repo: str
    version: str
    base_commit: str
    environment_setup_commit: str
    problem_statement: str
    patch: str
    test_patch: str
    image: str
    eval_script: str
    grading: Grading


def instance_in(row: Row) -> Instance:
    repo = row.required_text("repo")
    if not _REPOSITORY.fullmatch(repo):
        raise row.error(f"the field 'repo' must be OWNER/NAME, not {repo!r}", "repo")
    eval_type = row.text("eval_type", "").strip().lower() or DEFAULT_EVAL_TYPE
    if eval_type not in EVAL_TYPES:
        raise row.error(f"the field 'eval_type' must be {' or '.join(EVAL_TYPES)}", "eval_type")
    grading = Grading(
        repo,
        _tests_in(row, "fail_to_pass"),
        _tests_in(row, "pass_to_pass"),
        row.text("log_parser", "").strip(),
        eval_type,
    )
    if not grading.fail_to_pass:
        raise row.error("FAIL_TO_PASS lists no test, so any patch would resolve it")
    base_commit = row.required_text("base_commit")
    return Instance(
        id=row.identifier("instance_id"),
        repo=repo,
        version=str(row.get("version", "")).strip(),
        base_commit=base_commit,
        environment_setup_commit=row.text("environment_setup_commit", "").strip() or base_commit,
        problem_statement=row.required_text("problem_statement"),
        patch=row.text("patch"),
        test_patch=row.text("test_patch"),
        image=row.text("image", "").strip(),
        eval_script=row.text("eval_script", ""),
        grading=grading,
    )


def _tests_in(row: Row, field: str) -> list[str]:
    row.require(field)
    tests: list[str] = read_structure(row, field, list)
    if not all(isinstance(test, str) for test in tests):
        raise row.error(f"the field {field!r} must list the names of tests", field)
    return tests
