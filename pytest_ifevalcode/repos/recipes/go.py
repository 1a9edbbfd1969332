"""Tests a Go module or workspace."""

import re
from collections.abc import Iterator

from .base import Project, Recipe
from .workflows import Workflow

SIGNS = r"go\.(mod|work)"
TEST_COMMAND = r"\bgo test\b|\bgotestsum\b|\bmake test"


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    setup = ""
    if project.matching(r"(.*/)?go\.sum") and "vendor/modules.txt" not in project.paths:
        setup = "go mod download"
    words = ["go", "test"]
    tags = re.search(r"""go test .*-tags[= ]["']?([\w,]+)""", workflow.commands)
    if tags:
        words.append(f"-tags={tags[1]}")
    words.append("$(go list -m -f '{{.Dir}}/...')" if "go.work" in project.paths else "./...")
    run = " ".join(words)
    yield Recipe("go", ["go-nocgo"], setup, run)
    yield Recipe("go", ["go-cgo"], setup, run)
