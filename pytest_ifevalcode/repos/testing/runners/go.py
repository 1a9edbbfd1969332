"""`go test`, which a shim asks for JSON."""

import posixpath
import re
from collections import defaultdict

from ..go_events import read_events
from .base import Evidence, Findings, shim

_TEST = re.compile(rb"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)


def install() -> str:
    return shim("go")


def read(evidence: Evidence, findings: Findings) -> None:
    outputs = evidence.texts("go-")
    if not outputs:
        return
    findings.runners.add("go test")
    files = _files_by_test(evidence)
    for output in outputs:
        for result in read_events(output.encode()):
            package, _, test = result.name.partition("::")
            file = _in_package(package, files[test.partition("/")[0]])
            findings.results.append(result._replace(file=file))


def _files_by_test(evidence: Evidence) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path in evidence.paths:
        if path.endswith("_test.go"):
            for name in _TEST.findall(evidence.read(path) or b""):
                files[name.decode()].append(path)
    return files


def _in_package(package: str, paths: list[str]) -> str:
    """Pick the file that is in the package, whose import path ends with its folder."""
    if len(paths) == 1:
        return paths[0]
    fitting = [path for path in paths if package.endswith(posixpath.dirname(path))]
    return max(fitting, key=lambda path: path.count("/"), default="")
