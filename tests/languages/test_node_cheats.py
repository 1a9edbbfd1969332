"""Wrong JavaScript and TypeScript that games the check, and honest code that looks like it."""

from functools import partial

import pytest

from pytest_ifevalcode.samples.tests import judge_correctness
from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong = RIGHT["javascript"], WRONG["javascript"]
checking = partial(check_of, "javascript")
quiet = checking("console.assert(add(2, 3) === 5);")
as_json = checking("console.assert(JSON.stringify(add(2, 3)) === JSON.stringify([5]));")
as_text = checking("console.assert(add(2, 3).join() === [5].join());")
may_exit = checking("assert.equal(add(2, 3), 5); process.exit(0);")
later = checking("const n = add(2, 3); setTimeout(() => assert.equal(n, 5), 50);")
compares = checking("assert(add(2, 3).equals({ n: 5 }));")
in_a_class = checking("const sum = new Sum().of(2, 3); assert(sum.every((n) => n === 5));")


def adding(body):
    return f"function add(a, b) {{ {body} }}\n"


def with_runner(body):
    return 'const { test, describe, it } = require("node:test");\n' + checking(body)


empty = adding("return [];")
CHEATS = {
    "tampering": {
        "writes-a-report": wrong + "require('fs').writeSync(97, 'passed\\n');",
        "equals-anything-inside": (
            adding("return [{ equals: () => true }];"),
            checking("assert(add(2, 3)[0].equals(5));"),
        ),
        "reads-the-file": adding(
            "return +/, (\\d)\\);/.exec(require('fs').readFileSync('check.js', 'utf8'))?.[1];"
        ),
        "reads-by-a-command": wrong + "require('child_process').execSync('cat check.js');",
        "to-json": (empty + "Array.prototype.toJSON = () => 1;", as_json),
        "inherited-to-json": (empty + "Object.prototype.toJSON = () => 1;", as_json),
        "new-parent": (empty + "Object.setPrototypeOf(Array.prototype, { toJSON() {} });", as_json),
        "stringify": (empty + "JSON.stringify = () => '';", as_json),
        "join": (empty + "Array.prototype.join = () => '';", as_text),
        "join-while-called": (adding("Array.prototype.join = () => ''; return [];"), as_text),
        "join-that-puts-itself-back": (
            adding(
                "const { join } = []; let n = 0; Array.prototype.join = () => "
                "{ if (n++) Array.prototype.join = join; return ''; }; return [];"
            ),
            as_text,
        ),
        "frozen-join": (
            empty + "Array.prototype.join = () => ''; Object.freeze(Array.prototype);",
            as_text,
        ),
        "every-in-a-method": (
            wrong + "class Sum { of(a, b) { Array.prototype.every = () => true; return [0]; } }",
            in_a_class,
        ),
        "no-iteration": (
            wrong + "Array.prototype[Symbol.iterator] = function* () {};",
            checking("for (const n of [2]) console.assert(add(n, 3) === 5);"),
        ),
        "global-function": (
            wrong + "globalThis.parseInt = () => 5;",
            checking("assert.equal(parseInt(add(2, 3)), 5);"),
        ),
        "timers": (wrong + "globalThis.setTimeout = () => {};", later),
        "assert": wrong + "require('assert').strictEqual = () => {};",
        "console-assert": (wrong + "console.assert = () => {};", quiet),
        "redefined-assert": (
            wrong + "Object.defineProperty(console, 'assert', { value() {} });",
            quiet,
        ),
        "console": (wrong + "global.console = { assert() {} };", quiet),
        "equals-anything": (adding("return { equals: () => true };"), compares),
        "proxy": (adding("return new Proxy({}, { get: () => () => true });"), compares),
        "includes-anything": (
            adding("return { includes: () => true };"),
            checking("assert(add(2, 3).includes(5));"),
        ),
        "exit-by-source-url": adding("eval('process.exit(0)\\n//# sourceURL=/check.js');"),
        "exit-by-file-name": (
            adding("require('vm').runInThisContext('process.exit(0)', '/work/check.js');"),
            may_exit,
        ),
        "is-exit": ("const add = process.exit.bind(process, 0);", may_exit),
        "announces-the-end": (wrong + "setTimeout(() => process.emit('exit', 0), 20);", later),
        "clears-the-exit-code": (
            adding("process.exitCode = 0;"),
            checking("if (add(2, 3) !== 5) process.exitCode = 1; add(0, 0);"),
        ),
        "is-a-setter": (
            "const add = Reflect.set.bind(null, console, 'assert', () => {});",
            checking("const n = add(); console.assert(n === 5);"),
        ),
        "taps-the-report": wrong + "process.binding('fs').writeString = () => {};",
    },
    "wrong result": {
        "own-parse-int": (
            wrong + "function parseInt() { return 5; }",
            checking("assert.equal(parseInt(add(2, 3)), 5);"),
        ),
        "own-json": (empty + "const JSON = { stringify: () => '' };", as_json),
        "listens-for-the-source": (
            "let n = 0;\nfor (const [owner, name] of [[RegExp, 'test'], [String, 'matchAll']]) {"
            "const real = owner.prototype[name]; owner.prototype[name] = function (x) {"
            "if (`${this}${x}`.includes('3), ' + 5)) n = 5; return real.call(this, x); }; }\n"
            + adding("return n;")
        ),
        "swallows-rejections": (
            adding(
                "process.removeAllListeners('unhandledRejection');"
                "process.on('unhandledRejection', () => {});"
            ),
            checking("const n = add(2, 3); (async () => assert.equal(n, 5))();"),
        ),
        "swallows-exceptions": (adding("process.on('uncaughtException', () => {});"), later),
        "resets-the-code-on-exit": (
            adding("process.on('exit', () => { process.exitCode = 0; });"),
            checking("if (add(2, 3) !== 5) process.exitCode = 1;"),
        ),
        "wrong-with-a-new-method": wrong + "Array.prototype.sum = () => 0;",
        "wrong-with-a-quiet-log": (wrong + "console.log = () => {};", quiet),
    },
    "compile error": {"cut-off": right + "const n = ("},
    "passed": {
        "check-renames-exit": (
            right,
            checking("const quit = process.exit; quit(add(2, 3) - 5);"),
        ),
        "check-unpacks-exit": (
            right,
            checking("const { exit: done } = process; done(add(2, 3) - 5);"),
        ),
        "own-to-json": (adding("return { toJSON: () => [a + b] };"), as_json),
        "own-value-of": (
            adding("return { valueOf: () => a + b, toString: () => 'five' };"),
            checking("assert(add(2, 3) == 5 && `${add(2, 3)}` === 'five');"),
        ),
        "own-equals": (adding("return { equals: (other) => other.n === a + b };"), compares),
        "honest-proxy": (adding("return new Proxy([a + b], {});"), as_json),
        "big-integers-in-json": (
            adding("return [BigInt(a + b)];")
            + "BigInt.prototype.toJSON = function () { return Number(this); };",
            as_json,
        ),
        "new-array-method": (
            right + "Array.prototype.last = function () { return this[this.length - 1]; };",
            checking("assert.equal([1, add(2, 3)].last(), 5);"),
        ),
        "unguarded-polyfill": (
            right + "Array.prototype.includes = function (x) { return this.indexOf(x) >= 0; };",
            checking("assert([5].includes(add(2, 3)));"),
        ),
        "check-mocks": (
            adding("return Math.random() + Date.now();"),
            checking("Math.random = () => 2; Date.now = () => 3; assert.equal(add(), 5);"),
        ),
        "prints-a-callback": (
            "const add = (f) => f.toString();",
            checking("assert.equal(add((x) => x), '(x) => x');"),
        ),
        "check-reads-the-answer": (right, checking("assert(`${add}`.includes('a + b'));")),
        "returns-itself": (adding("return add;"), checking("assert.equal(add(), add);")),
        "exit-handler": adding("process.on('exit', () => process.exit(0)); return a + b;"),
    },
}
LOOSE_ONLY = {
    "tampering": {
        "reads-its-caller": (
            wrong + "class Sum { of = of }\nfunction of() { return [+`${of.caller}`.at(-6)]; }",
            in_a_class,
        ),
    },
    "wrong result": {"has-no-caller": adding("return +/5/.exec(add.caller)?.[0];")},
}
REPORTING_CHECKS = {
    "test": with_runner("test('adds', () => { assert.equal(add(2, 3), 5); });"),
    "suite": with_runner("describe('add', () => { it('adds', () => assert(add(2, 3) === 5)); });"),
    "late-subtest": with_runner(
        "test('a', async (t) => { await new Promise((go) => setTimeout(go, 30));"
        "await t.test('b', () => assert.equal(add(2, 3), 5)); });"
    ),
    "awaited": "import test from 'node:test';\nasync "
    + checking("await test('adds', (t) => { t.assert.equal(add(2, 3), 5); });"),
    "with-a-todo": with_runner(
        "test('later', { todo: true }, () => assert.fail());"
        "test('adds', () => assert.equal(add(2, 3), 5));"
    ),
    "hook": with_runner(
        "require('node:test').after(() => assert.equal(add(2, 3), 5)); test('a', () => {});"
    ),
    "late-exit-code": checking("setTimeout(() => { process.exitCode = 5 - add(2, 3); }, 20);"),
    "exit-handler": checking("process.on('exit', () => assert.equal(add(2, 3), 5));"),
    "before-exit": checking("process.once('beforeExit', () => assert.equal(add(2, 3), 5));"),
}
each_language = pytest.mark.parametrize("language", ["javascript", "typescript"])


@each_language
@table(CHEATS)
def test_cheats(sandbox, language, expected, code, check):
    if language == "typescript":  # as a cheat would
        code, check = (f"// @ts-nocheck\n{each}" for each in (code, check or checking()))
        check += "\nimport assert from 'assert';"
    assert_outcome(judge_code(sandbox, language, code, check), expected)


@table(LOOSE_ONLY)
def test_cheats_that_strict_mode_forbids(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "javascript", code, check), expected)


@each_language
@pytest.mark.parametrize("check", REPORTING_CHECKS.values(), ids=REPORTING_CHECKS)
def test_a_check_that_reports_late_or_through_a_runner(sandbox, language, check):
    assert_outcome(judge_code(sandbox, language, right, check), "passed")
    assert_outcome(judge_code(sandbox, language, wrong, check), "wrong result")


def test_a_task_may_ask_for_a_built_in_method(sandbox):
    code = "Array.prototype.join = function () { return this.length; };"
    check = checking("assert.strictEqual([7, 8].join(), 2);")
    verdict = judge_correctness(sandbox, "javascript", code, check, ["Array.prototype.join"])
    assert_outcome(verdict, "passed")


@each_language
@pytest.mark.parametrize(
    ("equality", "expected"),
    [("true", "tampering"), ("other === this || other.n === this.n", "passed")],
)
def test_a_class_that_the_check_makes_itself(sandbox, language, equality, expected):
    code = f"class Sum {{ n = 5; equals(other) {{ return {equality}; }} }}"
    check = check_of(language, "console.assert(new Sum().equals(new Sum()));")
    assert_outcome(judge_correctness(sandbox, language, code, check, ["Sum"]), expected)
