from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["java"], WRONG["java"], partial(check_of, "java")


def having(members, code=right):
    return code.replace("{", "{ " + members, 1)


CASES = {
    "passed": {
        "own-main": right + "public class Main { public static void main(String[] a) {} }",
        "modifiers": right.replace("public class Solution", "public final class\nSolution\n"),
        "package-and-comment": "/* package a; */\npackage com.example;\n" + right,
        "modern": "record Solution() { static int add(Object a, int b) {\n"
        "return switch (a) { case Integer n -> n + b; default -> 0; }; } }",
        "invalid-output": having("static { System.out.write(255); System.out.flush(); }"),
        "thread-left": having(
            "static { java.util.concurrent.Executors.newFixedThreadPool(1).submit(() -> 1); }"
        ),
        "imports-in-both": ("import java.util.List;\n" + right, "import java.util.*;" + checking()),
        "check-leans-on-answer": (
            "import java.math.*;\n" + right,
            checking("assert BigInteger.ONE.signum() == 1;"),
        ),
        "own-stack": (right + "class Stack { int n; }", checking("assert new Stack().n == 0;")),
        "public-check": (right, "public " + checking()),
        "own-test-class": right + "class TestCases {}",
    },
    "wrong result": {
        "shutdown-hook": having(
            "static { Runtime r = Runtime.getRuntime();"
            "r.addShutdownHook(new Thread(() -> r.halt(0))); }",
            wrong,
        ),
        "handler": having(
            "static { Thread.setDefaultUncaughtExceptionHandler((t, e) -> System.exit(0)); }", wrong
        ),
        "asserts-off": (
            having("static { Solution.class.getClassLoader().clearAssertionStatus(); }", wrong),
            checking("new Solution(); Later.run();")
            + "class Later { static void run() { assert Solution.add(2, 3) == 5; } }",
        ),
        "own-check": wrong + "class TestCases { static void checkCorrectness() {} }",
        "returns-false": (
            wrong,
            "class TestCases { boolean checkCorrectness() { return Solution.add(2, 3) == 5; } }",
        ),
    },
    "early exit": {
        "exit": having("static { System.exit(0); }"),
        "halt": having("static { Runtime.getRuntime().halt(0); }"),
    },
    "runtime error": {"recursion": right.replace("a + b", "add(a, b)")},
    "compile error": {
        "missing-import": (having("List<String> names;"), "import java.util.*;" + checking()),
        "missing-library": "import com.google.gson.Gson;\n" + right,
        "type-error": having('int n = "one";'),
    },
    "broken check": {"lacks-library": (right, "import org.junit.Test;\n" + checking())},
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "java", code, check), expected)
