"""A failure names its line in the listing, quotes it, and gives the values where it can."""

import pytest

from tests.rules.support import RIGHT, WRONG, check_of, each_language, judge_code, judge_reply

pytestmark = pytest.mark.slow

# The second assertion fails. What TypeScript drops, and blank lines, must not shift it.
CHECKS = {
    "python": "assert add(0, 0) == 0\n\n    # the sum\n    assert add(2, 3) == 5",
    "cpp": "\nassert(add(0, 0) == 0);\n\n// the sum\nassert(add(2, 3) == 5);\n",
    "java": "\nassert Solution.add(0, 0) == 0;\n\n// the sum\nassert Solution.add(2, 3) == 5;\n",
    "csharp": "\nDebug.Assert(Solution.add(0, 0) == 0);\n\n// the sum\n"
    "Debug.Assert(Solution.add(2, 3) == 5);\nreturn true;",
    "javascript": "\nconsole.assert(add(0, 0) === 0);\n\n// the sum\n"
    "console.assert(add(2, 3) === 5);\n",
    "typescript": "\n interface Unused {\na: number;\n}\nconsole.assert(add(0, 0) === 0);\n\n\n"
    "console.assert(add(2, 3) === 5);\n",
    "php": "\nassert(add(0, 0) === 0);\n\n// the sum\nassert(add(2, 3) == 5);\n",
    "shell": '[ "$(add 0 0)" = 0 ] || return 1\nif [ "$(add 2 3)" != 5 ]; then\n'
    'echo "got $(add 2 3)"\nreturn 1\nfi\ntrue',
}
CRASHES = {
    "python": "def add(a, b):\n\n    return a // 0\n",
    "java": "class Solution { static int add(int a, int b) {\n\nreturn a / 0; } }",
    "csharp": "class Solution { public static int add(int a, int b) {\nb = 0;\nreturn a / b; } }",
    "javascript": "function add(a, b) {\n\nreturn a.b.c; }",
    "typescript": "type T = any;\nfunction add(a: T, b: T) {\nreturn a.b.c; }",
    "php": "\n<?php function add($a, $b) {\nreturn $a % 0; }",
}


def marked(verdict):
    """The first place's file, and its line as a reader finds it in the listing."""
    place = verdict.locations[0]
    line = verdict.sources[place.file].split("\n")[place.line - 1].strip()
    assert line == place.text
    assert str(place) in verdict.detail
    return place.file.lower().partition(".")[0], line


@each_language
def test_a_failed_assertion_is_quoted_with_its_value(sandbox, language):
    verdict = judge_code(sandbox, language, WRONG[language], check_of(language, CHECKS[language]))
    assert verdict.reason == "wrong result"
    file, line = marked(verdict)
    assert file == "check"
    assert "add(2, 3)" in line or line == 'if [ "$(add 2 3)" != 5 ]; then'
    assert any(f"{word} -1" in verdict.detail for word in ("compared", "got", "returned"))


@pytest.mark.parametrize("language", CRASHES)
def test_a_crash_points_at_the_answer_and_then_at_the_check(sandbox, language):
    verdict = judge_code(sandbox, language, CRASHES[language])
    assert verdict.reason == "runtime error"
    file, line = marked(verdict)
    assert (file, line[:6]) == ("answer", "return")
    assert "add(2, 3)" in verdict.locations[1].text


@each_language
def test_a_compile_error_points_at_its_line(sandbox, language):
    verdict = judge_code(sandbox, language, RIGHT[language] + "\n) oops\n")
    assert verdict.reason == "compile error"
    assert marked(verdict) == ("answer", ") oops")


@pytest.mark.parametrize(
    ("language", "code", "body", "line", "values"),
    [
        ("cpp", "int add(int, int) { return *(int*)0; }", None, "add(2, 3)", "Segmentation"),
        (
            "cpp",
            "#include <map>\n#include <string>\n"
            'std::map<std::string, double> add(int, int) { return {{"a", 0.5}}; }',
            "map<string, double> none;\nassert(none == add(2, 3));",
            "none == add",
            'got {("a", 0.5)}',
        ),
        (
            "java",
            "class Solution { static int[] add(int a, int b) { return new int[] {a}; } }",
            "\nassert Arrays.equals(Solution.add(2, 3), new int[] {5});",
            "Arrays.equals",
            "compared [2] with [5]",
        ),
        (
            "csharp",
            WRONG["csharp"],
            "\nif (Solution.add(2, 3) != 5)\n{\nreturn false;\n}\nreturn true;",
            "if (Solution",
            "returned false",
        ),
        # Its rewritten form does not compile, as 5 is then no longer a constant.
        (
            "csharp",
            "class Solution { public static ulong add(int a, int b) => 1; }",
            None,
            "add(2, 3)",
            "is false",
        ),
        ("shell", WRONG["shell"], 'true\n[ "$(add 2 3)" = 5 ]', "add 2 3", "returned 1"),
        ("shell", WRONG["shell"], '[ "$(add 2 3)" = 5 ] || exit 3\ntrue', "add 2 3", "status 3"),
        ("python", WRONG["python"], "return add(2, 3) == 5", "def check", "returned False"),
    ],
)
def test_other_ways_to_fail(sandbox, language, code, body, line, values):
    verdict = judge_code(sandbox, language, code, check_of(language, body))
    assert line in marked(verdict)[1]
    assert values in verdict.detail


@pytest.mark.parametrize(
    ("language", "code", "body"),
    [
        (
            "java",
            "class Solution { static Object add(int a, int b) { return new Object() {"
            " public String toString() { throw new RuntimeException(); } }; } }",
            "try { assert Solution.add(2, 3).equals(5); } catch (Exception swallowed) {}",
        ),
        (
            "javascript",
            "function add() { return { [Symbol.for('nodejs.util.inspect.custom')]() {"
            " throw new Error(); } }; }",
            "try { console.assert(add(2, 3) === 5); } catch {}",
        ),
        (
            "python",
            "class A:\n    def __repr__(self):\n        raise SystemExit(0)\n"
            "def add(a, b):\n    return A()\n",
            None,
        ),
    ],
)
def test_printing_a_value_cannot_undo_the_failure(sandbox, language, code, body):
    assert judge_code(sandbox, language, code, check_of(language, body)).reason == "wrong result"


def test_an_instruction_script_points_at_its_assertion(sandbox):
    script = "def check_instruction(response):\n\n    assert 'for' in response, 'use a loop'\n"
    verdict = judge_reply(sandbox, "python", RIGHT["python"], script, "instruction")
    assert verdict.detail.startswith("use a loop\n")
    assert marked(verdict) == ("check", "assert 'for' in response, 'use a loop'")
