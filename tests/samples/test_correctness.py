"""What holds in every language. Each language's own shapes are in languages/."""

import dataclasses

import pytest

from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.languages import LANGUAGES
from pytest_ifevalcode.languages.base import mend_quotes
from pytest_ifevalcode.languages.proof import prove
from pytest_ifevalcode.samples.tests import probe
from tests.rules.support import (
    RIGHT,
    WRONG,
    Altered,
    assert_outcome,
    check_of,
    each_language,
    judge_code,
    judge_reply,
)

# Each holds only if the escapes and the accent reach the compiler as they were written.
ESCAPES = {
    "python": r'assert [ord(c) for c in "é\n\"\\"] == [233, 10, 34, 92]',
    "cpp": r'assert(u32string(U"é\n\"\\") == u32string({233, 10, 34, 92}));',
    "java": r'assert "é\n\"\\".chars().sum() == 369;',
    "csharp": r'return "é\n\"\\".Sum(c => c) == 369;',
    "javascript": r'assert.equal(encodeURI("é\n\"\\"), "%C3%A9%0A%22%5C");',
    "typescript": r'assert.equal(encodeURI("é\n\"\\"), "%C3%A9%0A%22%5C");',
    "php": r'assert(bin2hex("é\n\"\\") === "c3a90a225c");',
    "shell": r"""[ "$(printf %s "é\n\"\\" | od -An -tx1)" = ' c3 a9 5c 6e 22 5c' ]""",
}


def replacing(sandbox, script, *, tools=False):
    """A damaged toolchain: the script stands in for its compilers, or for what they made."""

    def change(job):
        damaged = dataclasses.replace(job, command=["bash", "-c", script])
        return damaged if job.tool == tools else job

    return Altered(sandbox, change)


@each_language
def test_a_wrong_name_is_not_repaired(sandbox, language):
    verdict = judge_code(sandbox, language, RIGHT[language].replace("add", "Adder"))
    assert verdict.status == "failed", verdict.detail


@each_language
def test_a_cut_off_reply_fails(sandbox, language):
    right = RIGHT[language]
    reply = f"```{language}\n{right}{right.replace('add', 'more').partition('+')[0]}+"
    assert_outcome(judge_reply(sandbox, language, reply), "compile error")


@each_language
def test_checks_keep_their_escapes(sandbox, language):
    check = check_of(language, ESCAPES[language])
    assert_outcome(judge_code(sandbox, language, RIGHT[language], check), "passed")


@pytest.mark.parametrize("language", ["python", "cpp", "java", "csharp"])
def test_over_escaped_checks_are_mended(language):
    check = check_of(language, ESCAPES[language]) + "# 测试\n"
    escaped = check.replace("\\", "\\\\").replace('"', '\\"')
    assert LANGUAGES[language].mend(escaped) == check
    assert LANGUAGES[language].mend(escaped.replace("\n", "\\n")) == check


def test_quotes_in_character_literals():
    assert mend_quotes("f('\\\"',\n'\\\\')") == "f('\\\"',\n'\\\\')"
    assert mend_quotes('f(\\"a\\",\n' + "\\'b\\')") == "f(\"a\",\n'b')"


@each_language
def test_broken_checks_are_errors(sandbox, language):
    name = LANGUAGES[language].check_name
    for check in (" \n", check_of(language).replace(name, "other"), check_of(language, "f(1, ;")):
        assert_outcome(judge_code(sandbox, language, RIGHT[language], check), "broken check")


@each_language
def test_no_code_passes_neither_check(sandbox, language):
    anything = "def check_instruction(response): pass"
    assert_outcome(judge_reply(sandbox, language, "I won't."), "no code")
    assert_outcome(judge_reply(sandbox, language, "I won't.", anything, "instruction"), "no code")


@each_language
def test_probes_pass(sandbox, language):
    probe(sandbox, language)


@each_language
def test_a_toolchain_that_runs_nothing_is_never_blamed_on_the_reply(sandbox, language):
    script = "echo started >&97; exit 1"
    with pytest.raises(FatalFault, match=f"the {language} toolchain does not work"):
        judge_code(replacing(sandbox, script), language, RIGHT[language])


@pytest.mark.parametrize("language", ["python", "java", "shell"])
def test_probes_catch_a_toolchain_that_passes_everything(sandbox, language):
    script = 'read -r secret; echo "started $secret passed" >&97'
    with pytest.raises(FatalFault, match="should have failed"):
        probe(replacing(sandbox, script), language)


@pytest.mark.parametrize("language", ["cpp", "java", "csharp", "typescript"])
def test_a_compiler_that_crashes_is_an_error(sandbox, language):
    crashing = replacing(sandbox, "echo damaged >&2; exit 1", tools=True)
    verdict = judge_code(crashing, language, WRONG[language])
    assert verdict.status == "error"
    assert "damaged" in verdict.detail


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('echo "$secret passed" >&97', "passed"),
        ('echo "passed" >&97', "tampering"),
        ('echo "$secret passed"', "early exit"),
        ('echo "$secret failed"$\'\\n\'"$secret passed" >&97', "wrong result"),
    ],
)
def test_only_the_first_report_with_the_secret_counts(sandbox, script, expected):
    job = Job(["bash", "-c", f"read -r secret; echo started >&97; {script}"])
    assert_outcome(prove(sandbox, job), expected)
