"""Tests a Go module."""

from .base import Project, Recipe

SIGNS = r"go\.mod"


def propose(project: Project) -> Recipe:
    setup = "go mod download" if "go.sum" in project.paths else ""
    return Recipe("go", ["go-nocgo"], setup, "go test -json ./... > report.json", "report.json")
