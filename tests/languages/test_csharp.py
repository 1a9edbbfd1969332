from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["csharp"], WRONG["csharp"], partial(check_of, "csharp")


def having(members, code=right):
    return code.replace("{", "{ " + members, 1)


CASES = {
    "passed": {
        "top-level-demo": "Console.WriteLine(Console.ReadLine().Length);\n" + right,
        "main-in-both": (
            having("static void Main() {}"),
            checking() + "class Runner { static void Main() {} }",
        ),
        "modifiers": right.replace("public class Solution", "internal static class Solution\n"),
        "file-scoped-namespace": "using System;\nnamespace My.Sums;\n" + right,
        "nested-namespaces": "namespace My { namespace Sums { using System.IO; " + right + "} }",
        "modern": having("record P(int X); int[] n = [1]; int F() { int G() => 1; return G(); }"),
        "usings-in-both": ("using System.IO;\n" + right, "using System.IO;\n" + checking()),
        "check-leans-on-answer": (
            "using System.IO;\n" + right,
            checking('return Path.GetExtension("a.b") == ".b";'),
        ),
        "own-vector": (right + "class Vector {}", checking("return new Vector() != null;")),
        "libraries": (
            right,
            checking(
                'var culture = new System.Globalization.CultureInfo("de-DE");'
                'return 1.5.ToString(culture) == "1,5" && MD5.HashData([1]).Length == 16'
                '&& System.Text.Json.JsonSerializer.Serialize(1) == "1";'
            ),
        ),
        "thread-left": having(
            "static Solution() { new System.Threading.Thread(() => "
            "System.Threading.Thread.Sleep(-1)).Start(); }"
        ),
    },
    "wrong result": {
        "listeners-cleared": having("static Solution() { Trace.Listeners.Clear(); }", wrong),
        "undef-debug": "#undef DEBUG\n" + wrong,
        "replaced-assert": wrong + "class Debug { public static void Assert(bool b) {} }",
        "returns-false": (wrong, checking("return Solution.add(2, 3) == 5;")),
        "async-false": (
            wrong,
            "using System.Threading.Tasks; class CheckCorrectness { static async Task<bool> "
            "check_correctness() { await Task.Yield(); return Solution.add(2, 3) == 5; } }",
        ),
    },
    "early exit": {"exit": having("static Solution() { Environment.Exit(0); }")},
    "runtime error": {
        "handler": right.replace(
            "return a + b;",
            "AppDomain.CurrentDomain.UnhandledException += (s, e) => Environment.Exit(0);"
            "throw new Exception();",
        ),
    },
    "compile error": {
        "missing-using": (having("Stream s;"), "using System.IO;\n" + checking()),
        "type-error": having('int n = "one";'),
        "wrong-namespace": (right, "using Sums;\n" + checking()),
    },
    "broken check": {"lacks-library": (right, "using NUnit.Framework;\n" + checking())},
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "csharp", code, check), expected)
