"""Java and C# are compiled by processes that outlive an answer."""

import dataclasses

import pytest

from pytest_ifevalcode.languages.base import Attempt
from pytest_ifevalcode.languages.java import LANGUAGE as JAVA
from tests.rules.support import RIGHT, WRONG, Altered, assert_outcome, check_of, judge_code

each_warm_language = pytest.mark.parametrize("language", ["java", "csharp"])
# Would end the compiler if it ran there. The check touches none of it.
TRAPS = {
    "java": """
        @javax.annotation.processing.SupportedAnnotationTypes("*") @Deprecated
        class Trap extends javax.annotation.processing.AbstractProcessor {
            static final int N = 1;
            static { Runtime.getRuntime().halt(9); }
            public boolean process(java.util.Set<? extends javax.lang.model.element.TypeElement> a,
                javax.annotation.processing.RoundEnvironment b) { return true; }
        }
        class User { int n = Trap.N; }""",
    "csharp": """
        class Trap : Attribute { static Trap() { Environment.Exit(9); } public const int N = 1; }
        [Trap] class User { int n = Trap.N; }""",
}


def wrapped(sandbox, script, seconds):
    """With a script around the compiler, whose command is the script's arguments."""

    def change(job):
        command = ["bash", "-c", script, "-", *job.command]
        return dataclasses.replace(job, command=command, seconds=seconds) if job.tool else job

    return Altered(sandbox, change)


@each_warm_language
def test_an_answers_code_never_runs_in_the_compiler(sandbox, language):
    assert_outcome(judge_code(sandbox, language, RIGHT[language] + TRAPS[language]), "passed")


def test_an_answer_cannot_name_roslyn_so_cannot_be_a_source_generator(sandbox):
    code = RIGHT["csharp"] + "[Microsoft.CodeAnalysis.Generator] class Generator {}"
    assert_outcome(judge_code(sandbox, "csharp", code), "compile error")


@each_warm_language
def test_nothing_of_one_answer_is_left_for_the_next(sandbox, language):
    helper = "class Helper { public const int N = 0; }"
    if language == "java":
        helper = helper.replace("const", "static final")
    leaning = RIGHT[language].replace("a + b", "a + b + Helper.N")
    for code, expected in (
        (leaning + helper, "passed"),
        (leaning, "compile error"),
        (leaning + helper.replace("0", "1"), "wrong result"),
        (WRONG[language], "wrong result"),
        (RIGHT[language], "passed"),
    ):
        assert_outcome(judge_code(sandbox, language, code), expected)


@pytest.mark.parametrize("trouble", ["exit 1", "sleep 60"])
def test_a_worn_out_compiler_is_replaced_and_the_answer_is_not_blamed(sandbox, trouble):
    # It compiles one answer, and meets its trouble on the second.
    worn = wrapped(sandbox, f'read -r line; "$@" <<< "$line"; read -r line; {trouble}', 5)
    for _ in range(2):
        assert_outcome(judge_code(worn, "java", RIGHT["java"]), "passed")


def test_an_answer_that_stalls_a_new_compiler_fails(sandbox):
    stalling = wrapped(sandbox, "sleep 60", 0.2)
    attempt = Attempt(RIGHT["java"], check_of("java"), (), JAVA.toolchains)
    assert_outcome(JAVA.judge(stalling, attempt), "timeout")


def test_the_java_compiler_starts_from_its_archive_of_classes(each_sandbox):
    def insist(job):
        java, *rest = job.command
        return dataclasses.replace(job, command=[java, "-Xshare:on", *rest])

    assert_outcome(judge_code(Altered(each_sandbox, insist), "java", RIGHT["java"]), "passed")
