"""Tests a Rust crate or workspace."""

import re
from collections.abc import Iterator

from .base import Project, Recipe, in_a_copy, script_of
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
    # Matches the flag in `cargo test --all-features` or `cargo test --features a,b`.
    features = re.findall(r"cargo .*test.*( --all-features| --features[= ][\w,-]+)", commands)
    for feature_flag in (*features[:1], ""):
        setup = _setup(project, feature_flag)
        if "nextest" in commands or ".config/nextest.toml" in project.paths:
            yield Recipe("rust", _TOOLS, setup, f"{_NEXTEST} {_OPTIONS}{feature_flag}", _REPORT)
        yield Recipe("rust", _TOOLS, setup, f"cargo test {_OPTIONS}{feature_flag}")


def _setup(project: Project, features: str) -> str:
    """Compile the dependencies once for all jobs. Nothing of the project's own is kept."""
    if "dependencies" not in project.text(*project.paths_matching(r"(.*/)?Cargo\.toml")):
        return "cargo fetch"
    return script_of(
        "cargo fetch",
        'export CARGO_TARGET_DIR="$PWD/target" CARGO_INCREMENTAL=0',
        in_a_copy(project),
        f"cargo test --no-run --offline --workspace{features} || true",
        "cargo clean --offline --workspace",
    )
