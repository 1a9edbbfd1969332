"""Tests a Rust crate or workspace."""

from .base import REPORT, Project, Recipe

SIGNS = r"Cargo\.toml"


def propose(project: Project) -> Recipe:
    # nextest takes the report's place only from a file.
    run = (
        f"""echo "profile.default.junit.path = '$PWD/{REPORT}'" > "$TMPDIR/junit.toml"\n"""
        'cargo nextest run --offline --no-fail-fast --tool-config-file "junit:$TMPDIR/junit.toml"'
    )
    return Recipe("rust", ["rust", "gcc", "cargo-nextest"], "cargo fetch", run, REPORT)
