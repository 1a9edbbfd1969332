"""Tests a Go module, or the several that a repository has."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from .base import SUITES, TESTS, Project, ProposedSuite, Recipe, in_a_copy, script_of
from .workflows import Workflow

SIGNS = r"go\.(mod|work)"
TEST_COMMAND = r"\bgo test\b|\bgotestsum\b|\bmake test"
_MODULE = r"((?!testdata/|vendor/|[._])[^/]+/)*go\.mod"
# Every job would compile the imported packages again.
_COMPILE_IMPORTS = """\
go list -e -deps -test -f '{{.ImportPath}} {{.Dir}}' ./... |
  grep -vF " $PWD" | cut -d' ' -f1 | xargs -r go build || true"""


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    # `go vet` is a linter, and today's rejects much that was fine when it was written.
    words = ["go test -vet=off"]
    tags = re.search(r"""go test .*-tags[= ]["']?([\w,]+)""", workflow.commands)
    if tags:
        words.append(f"-tags={tags[1]}")
    run = " ".join([*words, TESTS])
    folders = [posixpath.dirname(path) for path in project.paths_matching(_MODULE)]
    suites = [ProposedSuite(run, folder, "./...", takes_folders=True) for folder in folders]
    downloads = [_download(project, folder) for folder in folders]
    setup = script_of(*downloads, in_a_copy(project), _COMPILE_IMPORTS)
    yield Recipe("go", ["go-nocgo"], setup, SUITES, suites=suites)
    yield Recipe("go", ["go-cgo"], setup, SUITES, suites=suites)


def _download(project: Project, folder: str) -> str:
    """Return the download command. It may fail below the root, often in an example or a tool."""
    is_vendored = posixpath.join(folder, "vendor/modules.txt") in project.paths
    if is_vendored or not project.text(posixpath.join(folder, "go.sum")).strip():
        return ""
    return f"go -C {shlex.quote(folder)} mod download || true" if folder else "go mod download"
