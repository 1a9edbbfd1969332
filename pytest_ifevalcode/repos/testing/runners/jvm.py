"""Maven's Surefire and Failsafe, and Gradle. They always write JUnit's XML, in known folders."""

from collections.abc import Iterable

from ..junit import last_records, read_report
from .base import Evidence, Findings

# Only what this run wrote is taken, as a setup may have left reports too.
_GATHER = r"""
gather_jvm() {
    local report count=0
    shopt -s globstar
    for report in **/target/{surefire,failsafe}-reports/TEST-*.xml \
        **/build/test-results/**/TEST-*.xml; do
        if [ "$report" -nt "$top/workspace" ]; then
            cp "$report" "$top/out/jvm-$((count += 1))"
        fi
    done
}
afterwards+=(gather_jvm)
"""
_BUILD_FILES = ("pom.xml", ".gradle", ".gradle.kts")


def install(paths: Iterable[str]) -> str:
    """Looking for the reports walks the whole workspace, so other projects are spared that."""
    has_build_file = any(path.endswith(_BUILD_FILES) for path in paths)
    return _GATHER if has_build_file else ""


def read(evidence: Evidence, findings: Findings) -> None:
    for name, report in evidence.outputs.items():
        if name.startswith("jvm-"):
            findings.runners.add("Maven or Gradle")
            findings.results += last_records(read_report(report), succeeded=evidence.succeeded)
