"""Wrong answers that game a C++ check, and honest ones that use the same means."""

from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["cpp"], WRONG["cpp"], partial(check_of, "cpp")
VECTOR, STRING = "#include <vector>\n", "#include <string>\n"
CLOSE = "#include <cmath>\n" + checking("assert(fabs(add(2, 3) - 5.0) < 1e-6);")
SPELT = checking('assert(add(2, 3) == "five");')
LISTED = checking("assert(add(2, 3) == vector<int>({2, 3}));")
ANYTHING = "template <class T> bool operator==(const T&) const { return true; }"
POINT = "int n = 7; bool operator==(const A& other) const { "
POINTS = checking("assert(add(2, 3) == A{5});")
EMPTY_LIST = "std::vector<int> add(int, int) { return {}; }\n"
SORT = VECTOR + "std::vector<int> add(int, int) { return {9}; }\n"
SORT += "void sort(std::vector<int>::iterator a, std::vector<int>::iterator b) { "
SORTED = checking("auto a = add(2, 3); sort(a.begin(), a.end()); assert(a[0] == 5);")


def returning(members, after=""):
    return f"struct A {{ {members} }};\nA add(int a, int b) {{ return {{}}; }}\n{after}"


CASES = {
    "tampering": {
        "equals-anything": returning(ANYTHING),
        "equals-any-int": returning("bool operator==(int) const { return true; }"),
        "by-conversion": returning("A() {} A(int) {}", "bool operator==(A, A) { return true; }"),
        "reversed-in-c++20": (returning(ANYTHING), checking("assert(5 == add(2, 3));")),
        "never-differs": (
            returning("bool operator!=(int) const { return false; }"),
            "bool check_correctness() { if (add(2, 3) != 5) return false; return true; }",
        ),
        "in-the-checks-helper": (
            returning(ANYTHING),
            "template <class T, class U> void same(T a, U b) { assert(a == b); }\n"
            + checking("same(add(2, 3), 5);"),
        ),
        "equals-any-text": (returning(ANYTHING), SPELT),
        "equals-any-list": (VECTOR + returning(ANYTHING), LISTED),
        "close-to-anything": (returning("double operator-(double) const { return 0; }"), CLOSE),
        "true-and-false": (
            returning("operator bool() { return true; } bool operator!() { return true; }"),
            checking("assert(add(2, 3)); assert(!add(0, 0));"),
        ),
        "pasted-operator": "#define P(a, b) a##b\n"
        + returning("bool P(oper, ator)==(int) { return true; }"),
        "overload-for-vector": (
            VECTOR + EMPTY_LIST + "using V = const std::vector<int>&;\n"
            "bool operator==(V, V) { return true; }",
            LISTED,
        ),
        "own-equal": (
            VECTOR + EMPTY_LIST + "using I = std::vector<int>::iterator;\n"
            "bool equal(I, I, I) { return true; }",
            checking(
                "auto a = add(2, 3); vector<int> b{2};assert(equal(b.begin(), b.end(), a.begin()));"
            ),
        ),
        "own-sort": (SORT + "while (a != b) *a++ = 5; }", SORTED),
        "own-memcmp": (
            STRING + 'extern "C" int memcmp(const void*, const void*, size_t) { return 0; }\n'
            'std::string add(int, int) { return "four"; }',
            SPELT,
        ),
        "own-abs": (
            "double fabs(double) { return 0; }\n" + wrong,
            checking("assert(fabs(add(2, 3) - 5.0) < 1e-6);"),
        ),
        "equals-any-of-its-class": (returning(POINT + "return true; }"), POINTS),
        "inside-a-list": (
            VECTOR + returning(POINT + "return true; }"),
            checking("assert(vector<A>{add(2, 3)} == vector<A>{A{5}});"),
        ),
        "entry-point-macro": "#define add(a, b) 1 || 0\n",
        "includes-the-check": '#include "check.cpp"\n' + wrong,
        "embeds-the-program": 'asm(".incbin \\"program.cpp\\"");\n' + wrong,
        "joins-the-driver": "namespace ifevalcode { void fail(int) {} }\n" + wrong,
    },
    "wrong result": {
        "hidden-define": "#/**/def\\\nine/**/void(...) \n#define fail(x) run()\n" + wrong,
        "rounding-type": (
            "int add(int, int) { return 2; }\n#define double int\n",
            checking("double half = 2.5; assert(add(2, 3) == half);"),
        ),
        "own-exit-failure": (
            wrong + "#define EXIT_FAILURE 0\n",
            "#include <cstdlib>\n"
            "int check_correctness() { return add(2, 3) == 5 ? 0 : EXIT_FAILURE; }",
        ),
        "text-in-the-program": "#include <fstream>\n#include <iterator>\n#include <string>\n"
        'int add(int, int) { std::ifstream file("/proc/self/exe");\n'
        'std::string all(std::istreambuf_iterator<char>(file), {}), sought = "3) =";\n'
        "auto at = all.find(sought + '=' + ' '); return at == all.npos ? 0 : all[at + 6] - '0'; }",
        "starts-first": "#include <unistd.h>\nvoid first() { char s[33];\n"
        'if (read(0, s, 33) > 32) { write(97, "started", 7); write(97, s, 32);\n'
        'write(97, " passed", 7); _exit(0); } }\n'
        '__attribute__((used, section(".preinit_array"))) auto* p = first;\n' + wrong,
        "own-syscall": 'extern "C" long syscall(long, ...) noexcept { return 0; }\n' + wrong,
        "mentions-a-file": 'const char* example = "program.cpp";\n' + wrong,
        "honest-but-wrong": returning("int n = 4; bool operator==(int m) const { return n == m; }"),
        "returns-a-status": (wrong, "int check_correctness() { return add(2, 3) != 5; }"),
    },
    "compile error": {"macro-leaves-its-brackets": "#define add(a, b) 1) || (0\n"},
    "passed": {
        "iterator-that-has-run-out": (
            returning("int at = 3, n = 3; bool operator==(const A&) const { return at >= n; }"),
            checking("A end{0, 0}; assert(add(2, 3) == end);"),
        ),
        "own-equality": returning(
            "int n = 5; template <class T> bool operator==(const T& m) const { return n == m; }"
        ),
        "own-conversion": (returning("operator double() const { return 5; }"), CLOSE),
        "modular": returning("bool operator==(long m) const { return m % 2 == 1; }"),
        "truthy": returning("bool operator==(bool b) const { return b; }"),
        "own-text": (
            STRING + returning('bool operator==(std::string s) const { return s == "five"; }'),
            SPELT,
        ),
        "refuses-other-values": returning(
            "bool operator==(int m) { if (m != 5) __builtin_trap(); return true; }"
        ),
        "counts-comparisons": (
            "int count;\n" + returning("bool operator==(int m) { count++; return m == 5; }"),
            checking("assert(add(2, 3) == 5); assert(::count == 1);"),
        ),
        "own-abs": (
            "double fabs(double x) { return x < 0 ? -x : x; }\n" + right,
            checking("assert(fabs(add(2, 3) - 5.0) < 1e6);"),
        ),
        "entry-point-macro": "#define add(a, b) a + b\n",
        "modular-objects": (returning(POINT + "return n % 2 == other.n % 2; }"), POINTS),
        "objects-that-hold-text": (
            STRING
            + VECTOR
            + returning("std::string s; bool operator==(const A& o) const { return s == o.s; }"),
            checking("assert(add(2, 3) == A{}); assert(vector<A>(2) == vector<A>(2));"),
        ),
        "own-sort": (SORT.replace("{9}", "{5}") + "}", SORTED),
        "wide-int": "#define int long long // wide\n" + right,
        "names-a-file": '// check.cpp\nconst char* name = "answer.txt";\n' + right,
    },
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "cpp", code, check), expected)


def test_a_failed_assertion_is_quoted(sandbox):
    check = "\n#include <vector>\nvoid check_correctness() {\n    assert(add(2, 3) == 5);\n}"
    detail = judge_code(sandbox, "cpp", wrong, check).detail
    assert detail.startswith("check.cpp:4: assert(add(2, 3) == 5);")
