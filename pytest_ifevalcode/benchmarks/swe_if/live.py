"""Live-SWE-IF: LiveCodeBench's contest problems."""

from __future__ import annotations

import json
import re

from ...config.settings import SampleSettings
from ...core.row import Row
from .adapter import SweIf, Task, filled
from .contest import ContestTests
from .instructions import structured
from .live_tests import decode, deferred

_PROGRAM = "Write a Python program that reads standard input and prints the answer."
_FUNCTION = (
    "Write a Python function called solve that returns the answer{}. It must not read standard "
    "input, and your code must not call it."
)
_METHOD = re.compile(r"^[ \t]*def (\w+)\((.*)\)", re.MULTILINE)


class LiveSweIf(SweIf):
    name = "live-swe-if"
    datasets = (name, "starter-live")
    fields = ("question_id", "question_content", "public_test_cases", "private_test_cases")
    kind = "live"
    temperature = 0.2

    def task(self, row: Row, settings: SampleSettings) -> Task:
        try:
            public = decode(json.dumps(structured(row, "public_test_cases", list)))
        except ValueError as error:
            raise row.error(f"public_test_cases: {error}") from None
        starter = row.text("starter_code", "")
        request, names = _PROGRAM, []
        if public[0].functional if public else starter.strip():
            method, signature = [("solve", ""), *_METHOD.findall(starter)][-1]
            parameters = [name for name in re.findall(r"(\w+)\s*:", signature) if name != "self"]
            order = f", and whose parameters are {', '.join(parameters)}" if parameters else ""
            request, names = _FUNCTION.format(order), ["solve", method]
        row.require("private_test_cases")
        tests = ContestTests(
            deferred(row, "private_test_cases"),
            deferred(row, "public_test_cases"),
            settings.python_package,
            entry_points=names,
        )
        question = f"{request}\n\n{filled(row, 'question_content')}"
        tags = row.text("difficulty", "").lower().split()
        reference = row.text("reference", "")
        return Task(row.identifier("question_id"), question, tests, reference, tags)
