"""Every rule gives a verdict on whatever a model may write."""

import json
import random
import subprocess
import sys

import pytest

from pytest_ifevalcode.core.names import LANGUAGE_SPELLINGS
from pytest_ifevalcode.languages.extraction import find_code
from pytest_ifevalcode.languages.syntax import parse

from .support import judge, rules_for
from .test_cases import CASES

each_language = pytest.mark.parametrize("language", LANGUAGE_SPELLINGS)


def judge_all(language, code):
    verdicts = {name: judge(name, language, code) for name in rules_for(language)}
    assert {verdict.status for verdict in verdicts.values()} <= {"passed", "failed"}
    return verdicts


def refusals(language, code):
    verdicts = judge_all(language, code)
    return {name for name, each in verdicts.items() if f"not {language} code" in each.detail}


def test_real_replies_all_get_verdicts_and_none_is_refused(shared_data):
    lines = (shared_data / "ifevalcode" / "mceval-rows.jsonl").read_text("utf-8").splitlines()
    assert len(lines) == 330
    for row in map(json.loads, lines):
        language = row["programming_language"]
        code = find_code(row["english_response"], language, row["entry_point"])
        assert code
        assert not refusals(language, code), row["id"]


@each_language
def test_damaged_code_gets_verdicts(language):
    chance = random.Random(0)
    codes = [case.code.replace("»", "") for case in CASES if case.language == language]
    for _ in range(100):
        first, second = chance.choices(codes, k=2)
        code = first[: chance.randrange(len(first))] + second[chance.randrange(len(second)) :]
        judge_all(language, code)


@each_language
@pytest.mark.parametrize("garbage", ["}}} ))) ]]] ;; <<< ===", "Sorry (really), I can't do that."])
def test_garbage_follows_no_rule_that_reads_the_tree(language, garbage):
    assert refusals(language, garbage) == set(rules_for(language)) - {"max-line-length"}


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("cpp", "int WINAPI f(int a) { return a; }"),
        ("java", "import module java.base;\nclass A { int f() { return 1; } }"),
        ("cpp", "int f(int n) { FOR(i, n) s += i; return s; }"),
        ("php", "function f() { ?>text<?php }"),
        ("shell", "f() { cat <>file; }"),
    ],
)
def test_valid_code_that_a_grammar_rejects_is_still_judged(language, code):
    assert parse(language, code).has_error
    assert not refusals(language, code)
    assert judge("no-recursion", language, code).passed
    assert not judge("doc-comments", language, code).passed


@pytest.mark.parametrize("language", ["javascript", "typescript"])
def test_jsx_is_read(language):
    code = "function View({ a }) {\n  return <p id='x'>It's {%s}<br /></p>;\n}\n"
    for tag in (language, f"{language[0]}sx"):
        assert find_code(f"```{tag}\n{code % 'a'}```", language, ["View"]) == code % "a"
    for inside, is_followed in (("a", True), ("a ? eval(a) : 1", False)):
        for name, given in (("no-ternary", {}), ("forbidden-calls", {"names": ["eval"]})):
            assert judge(name, language, code % inside, **given).passed == is_followed
        assert not refusals(language, code % inside)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "def f(x):\n    y = (1 if x\n    return eval(x)\n"),
        ("cpp", "int f(int a) { return ALWAYS(int, for) a; }"),
        ("java", "class A { int f() { return 1; } int g() { while (a ? b { } }"),
        ("csharp", "class A { int F() { return 1; } int G() { while (a ? b { } }"),
        ("javascript", "function f() {}\nconst s = `a; for (;;) eval(s);"),
        ("typescript", "function f() {}\nconst v = <p>{a ? eval(a) : 1}</p"),
        ("php", "function f() {}\n$s = 'a; while (1) {}"),
        ("shell", 'f() { :; }\necho "a; while true; do :; done'),
    ],
)
def test_no_rule_passes_on_code_that_it_could_not_read(language, code):
    passed = {name for name, verdict in judge_all(language, code).items() if verdict.passed}
    assert passed == {"max-line-length"}


def test_shell_arithmetic_that_the_grammar_rejects_is_read():
    code = "f() {\n  local i\n  for (( i=n; i>=0 && a[i]>=a[i+7]; i-- )); do :; done\n}\n"
    assert parse("shell", code).has_error
    assert judge("no-loops", "shell", code).detail.startswith("line 3: a loop\n")
    assert judge("no-magic-numbers", "shell", code).detail.startswith("line 3: 7 ")


def test_a_loop_in_code_that_was_cut_off_is_found():
    code = "int f() { return 1; }\nint g() {\n  while (a < "
    assert "a loop" in judge("no-loops", "cpp", code).detail


@pytest.mark.parametrize(
    ("language", "opening", "closing"),
    [
        ("python", "f(lambda: ", ")"),
        ("python", "", ".f()"),
        ("cpp", "{ if (a) ", "; }"),
        ("java", "f(", ")"),
        ("javascript", "const f = () => { f(); ", " }"),
        ("typescript", "[", "]"),
        ("csharp", "", "?.a.F()"),
        ("php", "function f() { ", "; }"),
        ("shell", "$(a ", ")"),
    ],
)
def test_nesting_past_the_recursion_limit_gets_verdicts(language, opening, closing):
    depth = sys.getrecursionlimit() + 100
    assert not refusals(language, f"{opening * depth}a{closing * depth};")


def test_importing_the_rules_loads_no_parser():
    script = "import sys, pytest_ifevalcode.rules.style; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
