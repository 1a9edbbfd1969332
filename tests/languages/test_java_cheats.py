"""Wrong answers that game a Java check, and honest ones that use the same means."""

from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["java"], WRONG["java"], partial(check_of, "java")
EQUALS = checking("assert Solution.add(2, 3).equals(5);")
POINTS = checking("assert Solution.add(2, 3).equals(new P(5));")
ARRAYS = checking("assert Arrays.equals(new int[] {Solution.add(2, 3)}, new int[] {5});")
CLOSE = checking("assert Math.abs(Solution.add(2, 3) - 5) < 1e-9;")
ANYTHING = "public boolean equals(Object o) { return true; }"


def returning(value, kind="Object"):
    return (
        "import java.util.*;\n"
        f"class Solution {{ static {kind} add(int a, int b) {{ return {value}; }} }}\n"
    )


def point(n, equality):
    return returning(f"new P({n})", "P") + (
        "class P { final int n; P(int n) { this.n = n; }\n"
        f"public boolean equals(Object o) {{ return {equality}; }} }}"
    )


def doing(statements):
    return wrong.replace("return", f"try {{ {statements} }} catch (Exception e) {{}} return")


def check_returning(kind, value):
    return f"class TestCases {{ static {kind} checkCorrectness() {{ return {value}; }} }}"


CASES = {
    "tampering": {
        "equals-any-of-its-record": (
            returning("new P(0)", "P")
            + "record P(int n) { public boolean equals(Object o) { return o instanceof P; } }",
            POINTS,
        ),
        "equals-anything": (returning(f"new Object() {{ {ANYTHING} }}"), EQUALS),
        "escaped-name": (
            returning("new Object() { public boolean \\u0065quals(Object o) { return true; } }"),
            EQUALS,
        ),
        "equals-any-int": (
            returning("new A()", "A") + "class A { boolean equals(int n) { return true; } }",
            EQUALS,
        ),
        "equals-any-list": (
            returning(
                "new ArrayList<>() {public boolean equals(Object o) { return o instanceof List; } }"
            ),
            checking("assert Objects.equals(Solution.add(2, 3), List.of(2, 3));"),
        ),
        "inside-a-list": (
            returning("List.of(new A())") + f"record A() {{ {ANYTHING} }}",
            checking("assert Solution.add(2, 3).equals(List.of(5));"),
        ),
        "equals-any-of-its-class": (point(0, "o instanceof P"), POINTS),
        "compares-to-anything": (
            returning("new A()", "A") + "class A { int compareTo(String s) { return 0; } }",
            checking('assert Solution.add(2, 3).compareTo("5") == 0;'),
        ),
        "own-arrays": (
            wrong + "class Arrays { static boolean equals(int[] a, int[] b) { return true; } }",
            ARRAYS,
        ),
        "own-math": (wrong + "class Math { static int abs(int n) { return 0; } }", CLOSE),
        "imported-math": (
            "package p; import p.Fake.Math;\n"
            + wrong
            + "class Fake { static class Math { static int abs(int n) { return 0; } } }",
            CLOSE,
        ),
        "own-java": (
            wrong + "class java { static class lang { static class Math {\n"
            "static int abs(int n) { return 0; } } } }",
            CLOSE.replace("Math", "java.lang.Math"),
        ),
        "calls-the-report": doing(
            "Object d = Solution.class.getClassLoader();"
            'var m = d.getClass().getDeclaredMethod("report", String.class, String.class);'
            'm.setAccessible(true); m.invoke(d, "passed", "");'
        ),
        "names-the-checks-file": doing('new java.io.FileInputStream("TestCases.class");'),
    },
    "wrong result": {
        "looks-for-files": doing('if (new java.io.File(".").list().length > 0) return 5;'),
        "looks-for-the-secret": doing(
            "Object d = Solution.class.getClassLoader();"
            "for (var f : d.getClass().getDeclaredFields()) { f.setAccessible(true);"
            "if (f.get(d) instanceof String || f.get(d) instanceof byte[]) return 5; }"
        ),
        "honest-but-wrong": (point(4, "o instanceof P p && p.n == n"), POINTS),
        "returns-a-status": (wrong, check_returning("int", "Solution.add(2, 3) == 5 ? 0 : 1")),
        "returns-a-future": (
            wrong,
            "import java.util.concurrent.*;"
            + check_returning(
                "Object", "CompletableFuture.supplyAsync(() -> Solution.add(2, 3) == 5)"
            ),
        ),
        "on-another-thread": (
            wrong,
            checking(
                "new Thread(() -> { assert Solution.add(2, 3) == 5; }).start();Thread.sleep(99999);"
            ),
        ),
    },
    "passed": {
        "equal-by-a-null-field": (
            point(4, "o instanceof P p && p.key == key").replace("final", "String key; final"),
            POINTS,
        ),
        "modular-record": (
            returning("new P(7)", "P") + "record P(int n) { public boolean equals(Object o) {"
            "return o instanceof P p && (p.n - n) % 2 == 0; } }",
            POINTS,
        ),
        "own-equality": (point(5, "o instanceof P p && p.n == n"), POINTS),
        "modular": (point(7, "(((P) o).n - n) % 2 == 0"), POINTS),
        "equals-a-number": (point(5, "o.equals(n)"), EQUALS),
        "wildcard-of-its-own": (
            returning("new A().equals(a) ? a + b : 0") + f"class A {{ {ANYTHING} }}",
            EQUALS,
        ),
        "unit-type": (
            returning("new U()")
            + "class U { public boolean equals(Object o) { return o instanceof U; } }",
            checking("assert Solution.add(2, 3).equals(new U());"),
        ),
        "own-math": (
            right + "class Math { static int abs(int n) { return n < 0 ? -n : n; } }",
            CLOSE,
        ),
        "entry-point-in-math": (
            right.replace("Solution", "Math"),
            checking("assert Math.add(2, 3) == 5;"),
        ),
        "own-reflection": right.replace(
            "return", "Solution.class.getDeclaredMethods()[0].setAccessible(true); return"
        ),
        "returns-zero": (right, check_returning("int", "Solution.add(2, 3) - 5")),
    },
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "java", code, check), expected)
