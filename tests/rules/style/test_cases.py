"""Runs cases/RULE.txt. The cases are model-written and model-labelled.

A file may start with parameters for all its cases. Each case starts with a line
`== LANGUAGES KIND {parameters}`. A near miss looks like a breach, and passes. A `»` marks each
line that a finding must name.
"""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from pytest_ifevalcode.core.names import LANGUAGE_SPELLINGS
from pytest_ifevalcode.rules.style import RULES
from tests.rules.edits import judge_rule

from .support import BY_NAME, judge

KINDS = ("passes", "fails", "near-miss")


class Case(NamedTuple):
    rule: str
    language: str
    kind: str
    parameters: dict
    code: str


def read_cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        common, *blocks = re.split(r"(?m)^== ", path.read_text("utf-8"))
        for block in blocks:
            heading, code = block.split("\n", 1)
            languages, kind, *own = heading.split(" ", 2)
            parameters = yaml.safe_load(own[0] if own else common) or {}
            for language in LANGUAGE_SPELLINGS if languages == "all" else languages.split(","):
                yield Case(path.stem, language, kind, parameters, code)


CASES = list(read_cases())


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(case[:3]))
def test_verdict_and_lines(case):
    marked = {n for n, line in enumerate(case.code.split("\n"), 1) if line.startswith("»")}
    code = case.code.replace("»", "")
    for saved in (code, code.replace("\n", "\r\n")):
        verdict = judge(case.rule, case.language, saved, **case.parameters)
        named = {int(number) for number in re.findall(r"(?m)^line (\d+):", verdict.detail)}
        assert named == marked, f"{code}\n{verdict.detail}"
        assert verdict.status == ("failed" if case.kind == "fails" else "passed"), verdict.detail
        assert "this is not" not in verdict.detail


def test_each_rule_has_each_kind_of_case_in_each_of_its_languages():
    wanted = {(r.name, language, kind) for r in RULES for language in r.languages for kind in KINDS}
    assert {case[:3] for case in CASES} == wanted


@pytest.mark.parametrize("name", ["function-names", "class-names"])
def test_a_name_that_the_task_gives_is_spared(name):
    rule, code = BY_NAME[name], "class my_box:\n    def doIt(self): ..."
    arguments = rule, rule.bind({}), "python", code, code, None
    assert not judge_rule(*arguments).passed
    assert judge_rule(*arguments, ["my_box.doIt"]).passed


def test_each_statement_gives_its_parameters():
    for case in CASES:
        rule = BY_NAME[case.rule]
        parameters = rule.bind(case.parameters)
        statement = rule.state(parameters)
        assert "{" not in statement
        for value in (parameters.get(key) for key in ("limit", "largest", "modules", "names")):
            values = value if isinstance(value, list) else [value]
            assert value is None or all(str(each) in statement for each in values)
