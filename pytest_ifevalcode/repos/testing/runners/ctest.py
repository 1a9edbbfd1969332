"""CMake's ctest, which a shim asks for JUnit's XML. It can write that since 3.21."""

from ..junit import read_report
from .base import Evidence, RunnerResults, shim


def install() -> str:
    return shim("ctest")


def read(evidence: Evidence, reading: RunnerResults) -> None:
    for output in evidence.texts("ctest-"):
        reading.runners.add("ctest")
        reading.results += read_report(output.encode())
