"""Tests a Rust crate or workspace."""

import re
from collections.abc import Iterator

from .base import Project, Recipe
from .workflows import Workflow

SIGNS = r"Cargo\.toml"
TEST_COMMAND = r"\bcargo (\S+ )?(test|nextest)\b"
_TOOLS = ["rust", "gcc", "cargo-nextest"]
_OPTIONS = "--offline --no-fail-fast --workspace"
_REPORT = "report.xml"
# nextest takes the report's place only from a file.
_NEXTEST = (
    f"""echo "profile.default.junit.path = '$PWD/{_REPORT}'" > "$TMPDIR/junit.toml"\n"""
    'cargo nextest run --tool-config-file "junit:$TMPDIR/junit.toml"'
)


def propose(project: Project, workflow: Workflow) -> Iterator[Recipe]:
    commands = workflow.commands
    features = re.findall(r"cargo .*test.*( --all-features| --features[= ][\w,-]+)", commands)
    for chosen in (*features[:1], ""):
        if "nextest" in commands or ".config/nextest.toml" in project.paths:
            yield Recipe("rust", _TOOLS, "cargo fetch", f"{_NEXTEST} {_OPTIONS}{chosen}", _REPORT)
        yield Recipe("rust", _TOOLS, "cargo fetch", f"cargo test {_OPTIONS}{chosen}")
