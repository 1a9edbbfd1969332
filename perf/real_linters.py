"""Two real projects' own linters and settings: python -m perf.real_linters

Each project gets a commit that leaves an old finding of each linter in one file. Edits to that
file, which move those findings down, must then fail the linters that they offend and no other.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from tests.project import options, statuses, write_lines
from tests.repository import commit, whole

from .timing import SHARED_DATA, timed


class Project(NamedTuple):
    sample: dict[str, Any]
    path: str
    old_findings: str
    edits: dict[str, tuple[str, str | None]]
    """Code to put above those, and the rule that it breaks."""


def _function(name: str, body: str) -> str:
    return f'\n\ndef {name}() -> int:\n    """Count."""\n    {body}\n'


PROJECTS = {
    "humanize": Project(
        {
            "language": "python",
            "tools": ["python=3.12"],
            "setup": "pip install -e . ruff -r requirements-mypy.txt",
            "rules": ["mypy", "ruff-check"],
        },
        "src/humanize/lists.py",
        _function("old", 'return f"one"'),
        {
            "clean": (_function("new", "return 1"), None),
            "untyped": (_function("new", 'return "one"'), "mypy"),
            "hushed": (_function("new", 'return "one"  # type: ignore[return-value]'), "mypy"),
            "wordy": (_function("new", "return len(dict(a=1))"), "ruff-check"),
        },
    ),
    "ufo": Project(
        {
            "language": "typescript",
            "tools": ["nodejs=22"],
            "setup": "npx --yes pnpm@10 install --config.manage-package-manager-versions=false",
            "rules": ["eslint", "prettier"],
        },
        "src/query.ts",
        "\nexport const old = new  Array(1, 2);\n",
        {
            "clean": ("\nexport const added = [1, 2];\n", None),
            "array": ("\nexport const added = new Array(1, 2);\n", "eslint"),
            "hushed": ("\nexport const a = new Array(1, 2); // eslint-disable-line\n", "eslint"),
            "cramped": ("\nexport const added=[1,2];\n", "prettier"),
        },
    ),
}


def wrong_verdicts(name: str, project: Project, folder: Path) -> int:
    bundle = SHARED_DATA / "repos" / f"{name}.bundle"
    subprocess.run(["git", "clone", "--quiet", bundle, folder / name], check=True)
    text = (folder / name / project.path).read_text()
    commit(folder / name, {project.path: text + project.old_findings})
    shared = {"repo": name, "prompt": "Add it.", **project.sample}
    samples = [
        {"id": id, **shared, "reply": whole({project.path: text + code + project.old_findings})}
        for id, (code, _) in project.edits.items()
    ]
    write_lines(folder / "samples.jsonl", samples)
    given = options(dataset="samples.jsonl", model="replay:samples.jsonl", save="run.jsonl")
    print(timed([sys.executable, "-m", "pytest", "-q", "-n", "2", *given], folder, [1]).output)
    found = statuses(folder / "run.jsonl")
    return sum(
        found[f"instruction[{shared['language']}-{id}-{rule}]"]
        != ("failed" if rule == broken else "passed")
        for id, (_, broken) in project.edits.items()
        for rule in shared["rules"]
    )


if __name__ == "__main__":
    wrong = 0
    for name, project in PROJECTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            wrong += wrong_verdicts(name, project, Path(scratch))
    print(f"Wrong verdicts: {wrong}")
    sys.exit(bool(wrong))
