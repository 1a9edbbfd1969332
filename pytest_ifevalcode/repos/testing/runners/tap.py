"""The Test Anything Protocol, as ava, tap and tape print it. Node's probe keeps a copy."""

import re

from ..results import Status, TestResult
from .base import Evidence, Findings

# One test's line, such as "not ok 3 - adds up # TODO later".
_POINT = re.compile(
    r" *(?P<failed>not )?ok\b *\d* *(?:- )?(?P<title>.*?)(?: *(?<!\\)# *(?P<directive>.*))?"
)
_PLAN = re.compile(r"^1\.\.\d+", re.MULTILINE)
# ava's words for a file that did not load or did not finish.
_FILE_TROUBLE = re.compile(r"Uncaught exception in |No tests found in |.* exited (due to|with) ")


def read(evidence: Evidence, findings: Findings) -> None:
    for output in evidence.texts("tap-"):
        findings.runners.add("TAP")
        findings.results += read_tap(output)
        if not _PLAN.search(output):
            findings.unfinished.add("TAP")


def read_tap(text: str) -> list[TestResult]:
    results: list[TestResult] = []
    heading = ""
    in_details = False
    for line in text.splitlines():
        point = _POINT.fullmatch(line)
        if in_details or (results and line.strip() == "---"):
            in_details = line.strip() != "..."
            results[-1] = results[-1]._replace(message=f"{results[-1].message}{line}\n"[:20_000])
        elif point:
            failed, title, directive = point.group("failed", "title", "directive")
            status: Status = "failed" if failed else "passed"
            if (directive or "").upper().startswith(("SKIP", "TODO")):
                status = "skipped"
            name = f"{heading}::{title}" if heading else title
            is_a_file = bool(failed and _FILE_TROUBLE.match(title))
            results.append(TestResult(name, status, is_a_file=is_a_file))
        elif line.startswith("# SKIP "):
            results.append(TestResult(line.removeprefix("# SKIP "), "skipped"))
        elif line.startswith("# "):  # tape names the test above its assertions
            heading = line.removeprefix("# ").removeprefix("Subtest: ")
    return results
