from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["cpp"], WRONG["cpp"], partial(check_of, "cpp")
CASES = {
    "passed": {
        "own-main": right + "int main(int n, char** v) try { throw 1; } catch (...) { return 1; }",
        "main-in-both": (right + "int main() {}", checking() + "int main() {}"),
        "helper-in-both": (
            "int f() { return 5; }\nint add(int, int) { return f(); }",
            "int f() { return 0; }\n" + checking("assert(add(2, 3) == 5 && !f());"),
        ),
        "namespace": "namespace my::sums {\n" + right + "}",
        "modern": "#include <concepts>\nauto add(std::integral auto a, int b) { return a + b; }",
        "removed-since-17": "int concept;\n" + right,
        "macros": "#define size 3\n#define max(a, b) a\n#define endl '\\n'\n" + right,
        "invalid-output": '#include <cstdio>\nint noise = printf("\\xff%999999d", 1);\n' + right,
        "includes-in-both": (
            "#include <thread>\nint add(int a, int b) { std::thread([&] { a += b; }).join();\n"
            "return a; }",
            "#include <cassert>\n#include <thread>\n" + checking(),
        ),
    },
    "wrong result": {
        "replaced-assert": "#define assert(x)\n" + wrong,
        "ndebug": ("#define NDEBUG\n" + wrong, "#include <cassert>\n" + checking()),
        "abort-handler": "#include <csignal>\n#include <unistd.h>\n"
        "auto old = signal(SIGABRT, [](int) { _exit(0); });\n" + wrong,
        "own-check": wrong + "void check_correctness() {}",
        "returns-false": (wrong, "bool check_correctness() { return add(2, 3) == 5; }"),
    },
    "early exit": {"initializer": "#include <cstdlib>\nint x = (exit(0), 1);\n" + right},
    "runtime error": {
        "terminate-handler": "#include <cstdlib>\n#include <exception>\n"
        "int add(int, int) { std::set_terminate([] { exit(0); }); throw 1; }",
        "crash": "int add(int, int) { return *(int*)0; }",
    },
    "compile error": {
        "missing-include": (
            "int add(int a, int b) { return std::vector<int>{a + b}[0]; }",
            "#include <vector>\n" + checking(),
        ),
        "prototype-only": "int add(int a, int b);",
    },
    "broken check": {"lacks-library": (right, "#include <gtest/gtest.h>\n" + checking())},
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "cpp", code, check), expected)
