"""Measures `audit`'s check of fairness against people's ratings of SWE-bench tasks.

Run it as `python -m perf.fairness FILE`. Each line of the file has a task's `problem_statement`,
`patch` and `test_patch`, which the check is shown, and its ratings, which it is not.
"""

import json
import re
import sys
from pathlib import Path

from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.repos.mining.needs import TaskChange


def files_in(diff: str) -> dict[str, FileChange]:
    """Return each file as far as the diff shows it, since the rows hold no repository."""
    files = {}
    for section in re.split(r"(?m)^diff --git a/", diff)[1:]:
        header, _, hunks = section.partition("\n@@")
        lines = hunks.split("\n")[1:]
        before = "\n".join(line[1:] for line in lines if line.startswith((" ", "-")))
        after = "\n".join(line[1:] for line in lines if line.startswith((" ", "+")))
        is_new = "--- /dev/null" in header
        files[header.split()[0]] = FileChange(None if is_new else before.encode(), after.encode())
    return files


def main(path: str) -> None:
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    flagged = []
    for row in rows:
        change = TaskChange(files_in(row["test_patch"]), files_in(row["patch"]))
        if change.lacking_in(row["problem_statement"]):
            flagged.append(row)
    print(f"{len(flagged)} of {len(rows)} tasks flagged")
    ratings = {
        "unfair": lambda row: not row["fair"],
        "tests may reject a valid fix": lambda row: row["false_negative"] >= 2,
    }
    for name, holds in ratings.items():
        found = sum(holds(row) for row in flagged)
        total = sum(holds(row) for row in rows)
        print(f"{name}: precision {found}/{len(flagged)}, recall {found}/{total}")


if __name__ == "__main__":
    main(sys.argv[1])
