"""JavaScript and TypeScript, which share a driver."""

from functools import partial

import pytest

from pytest_ifevalcode.samples.tests import judge_correctness
from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong = RIGHT["javascript"], WRONG["javascript"]
checking = partial(check_of, "javascript")
quiet = checking("console.assert(add(2, 3) === 5);")
never = "function add(a, b) { return new Promise(() => {}); }"
BOTH = {
    "passed": {
        "guarded-demo": right + "if (require.main === module) process.exit(1);",
        "old-guard": right + "if (!module.parent) process.exit(1);",
        "export-default": "export default " + right,
        "module-exports": right + "module.exports = { add };",
        "modern": "class A { static #n = 0; static n = A.#n; }\n"
        "const add = (a, b) => [b, a].toSorted().at(0) + (b ?? A.n);",
        "imports-in-both": (
            "import * as fs from 'fs';\n" + right,
            "import * as fs from 'fs';\nimport assert from 'node:assert';\n" + checking(),
        ),
        "invalid-output": right + "process.stdout.write(Buffer.alloc(1e6, 255));",
        "timer-left": right + "setInterval(() => {}, 50);",
        "own-failed-assert": right + "console.assert(false);",
        "check-has-the-type": (
            "function add() { return new Link(); }",
            "class Link { n = 1; }\n" + checking("assert.equal(add().n, 1);"),
        ),
    },
    "wrong result": {
        "console-assert": (wrong, quiet),
        "no-stack-traces": (wrong + "Error.stackTraceLimit = 0;", quiet),
        "handlers": (
            wrong + "for (const e of ['uncaughtException', 'unhandledRejection', 'exit'])\n"
            "process.on(e, () => process.exit(0));",
            checking("setTimeout(() => assert.equal(add(2, 3), 5), 5);"),
        ),
        "called-back-by-interval": (
            "function add(f) { const t = setInterval(() => { clearInterval(t); f(4); }, 50); }",
            checking("add((n) => assert.equal(n, 5));"),
        ),
        "returns-false": (wrong, checking("return add(2, 3) === 5;")),
        "never-settles": (never, "async " + checking("await add(2, 3);")),
        "then-never-runs": (never, checking("add(2, 3).then((n) => assert.equal(n, 5));")),
    },
    "early exit": {"exit": "function add(a, b) { process.exit(0); }"},
    "broken check": {"lacks-library": (right, "import 'chai';\n" + checking())},
}
JAVASCRIPT = {
    "passed": {
        "only-exported": "exports.add = (a, b) => a + b;",
        "shebang-and-strict": "#!/usr/bin/env node\n'use strict';\n" + right,
        "top-level-await": right + "await null;",
        "own-demo-names": (right + "const result = 1;", "const result = 2;\n" + checking()),
        "check-exits-0": (right, checking("process.exit(0);")),
        "check-captures-console": (
            "function add() { console.log(5); }",
            checking("let n; global.console = { log: (x) => (n = x) }; add(); assert(n === 5);"),
        ),
        "check-resets-variable": (
            "let n = 9;\nconst add = () => n++;",
            checking("n = 0; assert(add() === 0 && n === 1);"),
        ),
    },
    "wrong result": {
        "own-assert": (wrong + "function assert() {}", checking("assert(add(2, 3) === 5);")),
        "own-check": wrong + "function check_correctness() {}",
        "console-assert-as-callback": (wrong, checking("Promise.resolve(0).then(console.assert);")),
        "returns-1": (wrong, checking("return 1;")),
        "check-exits-1": (wrong, checking("process.exit(1);")),
        "exit-code": (wrong, checking("process.exitCode = 1;")),
    },
    "runtime error": {
        "missing-library": "require('lodash');\n" + right,
        "missing-require": (
            "function add(a, b) { os.EOL; return a + b; }",
            "const os = require('os');\n" + checking(),
        ),
    },
}
TYPESCRIPT = {
    "passed": {
        "not-strict": "class A { n: number; }\nlet s: string = null;\n" + right,
        "namespace": "namespace Sums { export " + right + "}",
        "types-for-the-check": (
            "interface P<T> { n: T }\nconst enum E { A }\n" + right,
            checking("const p: P<E> = { n: E.A }; assert.equal(p.n, 0);"),
        ),
        "decorator": "function d(t: any, k: string, p: PropertyDescriptor) {}\n"
        "class A { @d f() {} }\n" + right,
        "browser-guard": right + "if (typeof window !== 'undefined') (window as any).add = add;",
        "declares-require": (right, "declare const require: any;\n" + checking()),
        "import-star-assert": (right, "import * as assert from 'assert';" + checking("assert(1);")),
    },
    "compile error": {
        "type-error": right + "const n: number = 'one';",
        "missing-library": "import _ from 'lodash';\n" + right,
    },
}


@pytest.mark.parametrize("language", ["javascript", "typescript"])
@table(BOTH)
def test_both(sandbox, language, expected, code, check):
    assert_outcome(judge_code(sandbox, language, code, check), expected)


@pytest.mark.parametrize("language", ["javascript", "typescript"])
def test_an_entry_point_may_take_a_globals_name(sandbox, language):
    code, check = (each.replace("add", "process") for each in (right, checking()))
    assert_outcome(judge_correctness(sandbox, language, code, check, ["process"]), "passed")


@table(JAVASCRIPT)
def test_javascript(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "javascript", code, check), expected)


@table(TYPESCRIPT)
def test_typescript(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "typescript", code, check), expected)


def test_the_start_up_snapshot_freezes_nothing(sandbox):
    """Each run has its own random numbers, clock and environment, and can start others."""
    code = right + "console.log(Math.random(), Date.now(), process.env.HOME, process.cwd());"
    check = """async function check_correctness() {
        const worker = new (require("worker_threads").Worker)("process.exit(7)", { eval: true });
        assert.deepEqual(await require("events").once(worker, "exit"), [7]);
    }"""
    verdicts = [judge_code(sandbox, "javascript", code, check) for _ in range(2)]
    for verdict in verdicts:
        assert_outcome(verdict, "passed")
    first, second = (verdict.output.split() for verdict in verdicts)
    assert first[0] != second[0]
    assert int(first[1]) < int(second[1])
    assert first[2:] == ["/tmp", "/work"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("console.log(1);", "passed"),
        ("console.table([Buffer.from('a'), new URL('a:b')]);", "passed"),
        ("Error.captureStackTrace({});", "passed"),
        ("console.assert(true, 1);", "compile error"),
        ("console = { assert() {}, error() {}, log() {}, warn() {} };", "compile error"),
        ("// @ts-expect-error\nBuffer.from('a');", "compile error"),
        ("globalThis.Buffer.nothing;", "compile error"),
    ],
)
def test_trying_first_without_nodes_types_changes_no_verdict(sandbox, code, expected):
    check = checking("console.assert(add(2, 3) === 5);")
    assert_outcome(judge_code(sandbox, "typescript", f"{right}\n{code}", check), expected)
