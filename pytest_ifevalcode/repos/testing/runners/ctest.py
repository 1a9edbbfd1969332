"""CMake's ctest, which a shim asks for JUnit's XML. It can write that since 3.21."""

from ..junit import read_report
from .base import Evidence, Findings, shim


def install() -> str:
    return shim("ctest")


def read(evidence: Evidence, findings: Findings) -> None:
    for output in evidence.texts("ctest-"):
        findings.runners.add("ctest")
        findings.results += read_report(output.encode())
