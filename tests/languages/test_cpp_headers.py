"""Reading fewer headers, and a quicker linker, must change no verdict."""

from functools import partial

import pytest

from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.languages.base import Attempt
from pytest_ifevalcode.languages.cpp import COMPILER
from pytest_ifevalcode.languages.cpp.headers import (
    PRECOMPILED,
    iostream_matters,
    precompiled_header_options,
)
from tests.rules.support import RIGHT, Altered, assert_outcome, check_of, judge_code, table

right, checking = RIGHT["cpp"], partial(check_of, "cpp")
uses_vector = "int add(int a, int b) { return std::vector<int>{a + b}[0]; }\n"
CASES = {
    "passed": {
        "macro-before-an-include": "#define _GLIBCXX_USE_CXX11_ABI 0\n#include <string>\n"
        "static_assert(sizeof(std::string) == sizeof(void*));\n" + right,
        "macro-between-includes": "#include <cmath>\n#define NDEBUG\n#include <cassert>\n"
        "int add(int a, int b) { assert(false); return a + b; }",
        "name-from-a-header-not-included": "#include <iostream>\nusing namespace std;\n"
        "int vector = 0;\nint add(int a, int b) { return a + b + vector; }",
        "overload-from-iostream": (right, checking("assert(abs(-0.5) == 0.5);")),
        "overload-beside-the-answers": (
            right + "int max(int, int) { return 0; }",
            checking("assert(max(0.5, 1.5) == 1.5);"),
        ),
        "type-from-iostream": (right, checking("int64_t n = add(2, 3); assert(n == 5);")),
    },
    "compile error": {
        "forgot-vector": "#include <iostream>\n" + uses_vector,
        "forgot-iostream": "#include <vector>\n" + right + "void f() { std::cout << 1; }",
        "defines-the-drivers-symbol": right + 'extern "C" int __wrap_main() { return 0; }',
        "too-much-static-data": "char a[3L << 30], b[3L << 30];\n"
        "int add(int x, int y) { return a[x] + b[y] + x + y; }",
        "include-after-use": uses_vector + "#include <vector>\n",
    },
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "cpp", code, check), expected)


@pytest.mark.parametrize(
    "opening",
    [
        "// #include <vector>",
        "/*\n#include <vector>\n*/",
        "// a comment that goes on \\\n#include <vector>",
        "/* *\\\n/ #define A /* */\n#include <vector>",
        "// a\r#define A\n#include <vector>",
        "#include <cstdio> #include <vector>",
        "#if 0\n#include <vector>\n#endif",
        "#define _GLIBCXX_DEBUG\n#include <vector>",
        "#pragma pack(1)\n#include <vector>",
        '#pragma GCC optimize("O3")\n#include <bits/stdc++.h>',
        "using namespace std;\n#include <vector>",
        "#include <termios.h>\n#include <vector>",
        "#include <map>",
    ],
)
def test_no_header_is_read_early_unless_the_answer_opens_with_it(opening):
    assert precompiled_header_options(f"{opening}\n{right}") == []


@pytest.mark.parametrize("headers", PRECOMPILED)
def test_gcc_accepts_each_precompiled_header(each_sandbox, headers):
    includes = "".join(f"#include <{name}> // why\n" for name in reversed(headers.split()))
    code = f"/* An answer. */\n#include <stdio.h>\n\n{includes}"
    command = [
        "g++",
        "-std=gnu++17",
        "-H",
        "-fsyntax-only",
        *precompiled_header_options(code),
        "a.cpp",
    ]
    outcome = each_sandbox.run(Job(command, [COMPILER], {"a.cpp": code}, tool=True))
    used = f"! <cpp>/precompiled/{PRECOMPILED.index(headers)}.h.gch"
    assert (outcome.exit_code, outcome.stderr.decode().split("\n")[0]) == (0, used)


@pytest.mark.parametrize(
    ("code", "check", "matters"),
    [
        (right, checking("assert(std::fabs(add(2, 3)) == 5); /* at most max */"), False),
        ("int add(int left, int right) { int max = left + right; return max; }", checking(), False),
        (right, checking("cout << 1;"), True),
        (right, "#define SAY cout\n" + checking(), True),
        (right + "int time;", checking(), True),
        (right + "enum { EOF };", checking(), True),
    ],
)
def test_iostream_is_left_out_only_where_none_of_its_names_is_met(sandbox, code, check, matters):
    assert iostream_matters(sandbox, Attempt(code, check, ["add"], [COMPILER])) == matters


def test_errors_name_no_folder_of_this_machine(sandbox):
    code = "#include <vector>\nstd::vector<int&> v;\n" + right
    assert "error" in (detail := judge_code(sandbox, "cpp", code).detail)
    assert COMPILER.folder not in detail


def test_a_plain_answer_is_compiled_once(each_sandbox):
    programs = []
    counting = Altered(each_sandbox, lambda job: programs.append(job.command[0]) or job)
    assert_outcome(judge_code(counting, "cpp", "#include <vector>\n" + uses_vector), "passed")
    assert programs.count("g++") == 1
