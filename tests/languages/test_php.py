from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["php"], WRONG["php"], partial(check_of, "php")
CASES = {
    "passed": {
        "no-tag": right,
        "closing-tag-and-text": "\n<?php\n" + right + "?>\nDone",
        "comment-before-tag": "/** Sums */\n<?php\n" + right,
        "name-newly-built-in": right + "function array_first($a) {}",
        "handler-and-deprecation": (
            right + "set_error_handler(fn () => throw new Exception());",
            checking("assert_options(ASSERT_ACTIVE, 1);"),
        ),
        "two-sections": "<?php $n = 1; ?>\n<?php " + right,
        "shebang": "#!/usr/bin/env php\n<?php\ndeclare(strict_types=1);\n" + right,
        "guarded-demo": right + "if (realpath($argv[0]) === __FILE__) exit(1);",
        "namespace": (
            "<?php\nnamespace My\\Sums;\nconst N = 5;\nfinal class A {}\n" + right,
            checking("new A(); assert(add(2, 3) === N);"),
        ),
        "modern": "enum E { case A; }\nreadonly class P {}\n$n = match (1) { 1 => 2 };\n" + right,
        "invalid-output": right + 'echo str_repeat("\\xff", 1000000);',
        "helper-in-both": (right + "function main() {}", "function main() {}\n" + checking()),
        "global": ("$n = 5;\nfunction add($a, $b) { global $n; return $n; }"),
        "tags-in-check": (right, "<?php\n" + checking() + "?>\n"),
        "check-exits-0": (right, checking("exit(0);")),
        "extensions": (
            right,
            checking(
                "assert(mb_strlen('é') === 1 && ctype_digit(bcadd('1', '2')) && json_encode(1)"
                "&& iconv_strlen('a') && simplexml_load_string('<a/>') !== false"
                "&& new DOMDocument() && filter_var('1', FILTER_VALIDATE_INT));"
            ),
        ),
    },
    "wrong result": {
        "asserts-off": wrong + "ini_set('zend.assertions', 0); ini_set('assert.exception', 0);",
        "own-check": wrong + "function check_correctness() {}",
        "handlers": (
            wrong + "set_exception_handler(fn () => exit(0));\n"
            "register_shutdown_function(fn () => exit(0));",
            checking("throw new Exception('no');"),
        ),
        "error-handler": (
            wrong + "set_error_handler(fn () => true);",
            checking("trigger_error('no', E_USER_ERROR);"),
        ),
        "returns-false": (wrong, checking("return add(2, 3) === 5;")),
        "returns-1": (wrong, checking("return 1;")),
        "check-dies": (wrong, checking("add(2, 3) === 5 or die('no');")),
    },
    "early exit": {"exit": right + "exit;", "die": "function add($a, $b) { die(); }"},
    "runtime error": {"type-error": "function add(array $a, $b) { return 5; }"},
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "php", code, check), expected)
