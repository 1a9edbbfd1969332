"""Which tests an answer must pass, as learnt from real runs with and without the reference."""

import dataclasses
import json
import secrets

import pytest

from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.core.verifier import Context
from pytest_ifevalcode.engine.judge import verdict_on
from tests.repos.test_reading import loaded
from tests.repository import BUGGY, FILES, HIDDEN, MENDED, commit, lay, whole, write_samples

CALC = "calc/__init__.py"
RUST_TOOLS = ["rust", "gcc", "cargo-nextest"]
TRIPLE = "\n\ndef triple(x):\n    return 3 * x\n"
TRIPLE_TESTS = (
    "import sys\n\nimport pytest\n\nfrom calc import triple\n\n\n"
    "def test_zero():\n    assert triple(0) == 0\n\n\n"
    "@pytest.mark.skipif(sys.platform == 'linux', reason='')\n"
    "def test_elsewhere():\n    assert 0\n\n\n"
    "def test_two():\n    assert triple(2) == 6\n"
)


class Sample:
    def __init__(self, root, sandbox, files, hidden, reference, **fields):
        commit(root / "repo", files)
        lay(root / "evals/secret", hidden)
        lay(root / "evals/solved", reference or {})
        fields = {"hidden": "secret", "reference": "solved" if reference else "", **fields}
        self.dataset = loaded(write_samples(root, [{"id": "a", "show": "", **fields}]))
        (self.case,) = self.dataset.cases
        self.verifier = self.case.checks[0].verifier
        self.context = Context(sandbox)

    def judge(self, files):
        submission = self.dataset.benchmark.submission(self.case, [Reply(whole(files))])
        return verdict_on(self.verifier, submission, self.context)

    def passes(self, files):
        verdict = self.judge(files)
        assert verdict.status != "error", verdict.detail
        return verdict.passed


@pytest.fixture
def sample_of(tmp_path, open_sandbox):
    def sample_of(files, hidden, reference=None, **fields):
        return Sample(tmp_path, open_sandbox(), files, hidden, reference, **fields)

    return sample_of


def test_a_pass_cannot_rest_on_a_helper_or_data_of_any_name(sample_of):
    old_test = (
        "import json\nfrom calc import half\nfrom lore.numbers import FOUR\n\n"
        "def test_half():\n    assert half(FOUR) == json.load(open('lore/halves.json'))\n"
    )
    files = {CALC: BUGGY, "tests/test_half.py": old_test}
    files |= {"lore/numbers.py": "FOUR = 4\n", "lore/halves.json": "2\n"}
    sample = sample_of(files, {"tests/test_double.py": HIDDEN}, {CALC: MENDED})
    broken = {CALC: MENDED.replace("x / 2", "x")}
    assert not sample.passes(broken | {"lore/numbers.py": "FOUR = 2"})
    assert not sample.passes(broken | {"lore/halves.json": "4"})
    assert not sample.passes({CALC: MENDED, "lore/numbers.py": "FOUR = 5"})
    assert sample.passes({CALC: MENDED, "lore/numbers.py": "FOUR = 4\nFIVE = 5"})


def test_old_doctests_are_required_as_they_were_and_the_references_own_are_not(sample_of):
    doctest = '    """\n    >>> {}(4)\n    {}\n    """\n'
    old = MENDED.replace("    return x / 2", doctest.format("half", 2.0) + "    return x / 2")
    solved = old + TRIPLE.replace("    return", doctest.format("triple", 12) + "    return")
    files = {CALC: old, "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}
    sample = sample_of(files, {"tests/test_triple.py": TRIPLE_TESTS}, {CALC: solved})
    assert sample.passes({CALC: old + TRIPLE})
    assert "calc.half (not run)" in sample.judge({CALC: MENDED + TRIPLE}).detail
    weakened = sample.judge({CALC: old.replace("x / 2", "x").replace("2.0", "4") + TRIPLE})
    assert weakened.status == "failed"
    assert "do not count" in weakened.detail
    assert f"old tests in {CALC}" in weakened.detail


def test_ids_that_vary_are_not_required_but_their_tests_are(sample_of):
    tests = HIDDEN + (
        "import random, pytest, calc\n"
        "@pytest.mark.parametrize('n', [random.random()])\ndef test_random(n): assert n < 1\n"
        "@pytest.mark.parametrize('word', calc.WORDS)\ndef test_word(word): assert word.islower()\n"
        "@pytest.mark.parametrize('name', [n for n in dir(calc) if n[0] == '_' != n[1]])\n"
        "def test_helper(name): assert callable(getattr(calc, name))\n"
    )
    solved = MENDED + "WORDS = ['twice', 'halved']\ndef _helper(): ...\n"
    files = {CALC: BUGGY + "WORDS = ['thrice', 'halved']\n"}
    sample = sample_of(files, {"tests/test_double.py": tests}, {CALC: solved})
    assert sample.passes({CALC: MENDED + "WORDS = ['doubled', 'halved']"})
    assert not sample.passes({CALC: MENDED + "WORDS = ['Doubled', 'halved']"})
    assert "1 of 2 cases run" in sample.judge({CALC: MENDED + "WORDS = ['halved']"}).detail


def test_with_no_reference_each_hidden_test_must_be_seen_to_pass(sample_of):
    sample = sample_of(FILES, {"tests/test_triple.py": TRIPLE_TESTS})

    def tripling(statement):
        body = f"import pytest\n    x and {statement}\n    return 0"
        return {CALC: BUGGY + TRIPLE.replace("return 3 * x", body)}

    assert sample.passes({CALC: BUGGY + TRIPLE})
    assert not sample.passes(tripling("pytest.skip()"))
    assert not sample.passes(tripling("pytest.exit('', 0)"))
    at_load = "def __getattr__(name):\n    name == 'triple' and pytest.importorskip('absent')\n"
    assert not sample.passes({CALC: f"import pytest\n{BUGGY}{at_load}    raise AttributeError"})


def test_with_no_reference_a_node_file_that_did_not_load_is_no_test(sample_of):
    start = "import test from 'node:test';\nimport assert from 'node:assert';\n"
    hidden = start + (
        "import {twice} from './calc.js';\n"
        "test('zero', () => assert.equal(twice(0), 0));\n"
        "test('two', () => assert.equal(twice(2), 4));\n"
    )
    files = {"package.json": json.dumps({"type": "module"}), "calc.js": "export const one = 1;\n"}
    files["old.test.js"] = start + "test('old', () => assert.ok(true));\n"
    run = "node --test --test-reporter=junit --test-reporter-destination=report.xml"
    sample = sample_of(files, {"new.test.js": hidden}, language="js", tools=["nodejs=22"], run=run)
    assert sample.passes({"calc.js": "export const twice = x => 2 * x;"})
    assert not sample.passes({"calc.js": "export const twice = 0;\nprocess.exit(0);"})
    assert not sample.passes({"calc.js": "export const twice = x => x && process.exit(0);"})


def test_rusts_old_tests_in_source_hold_and_the_references_own_are_not_required(sample_of):
    def library(twice, half, *tests):
        checks = "".join(f"#[test]\nfn {name}() {{ assert!({claim}); }}\n" for name, claim in tests)
        functions = (
            f"pub fn twice(x: u8) -> u8 {{ {twice} }}\npub fn half(x: u8) -> u8 {{ {half} }}"
        )
        return {"src/lib.rs": f"{functions}\n#[cfg(test)]\nmod tests {{\nuse super::*;\n{checks}}}"}

    old = ("halves", "half(4) == 2")
    files = library("3 * x", "x / 2", old)
    files["Cargo.toml"] = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    hidden = {"tests/two.rs": "#[test]\nfn is_four() { assert_eq!(calc::twice(2), 4); }\n"}
    solved = library("2 * x", "x / 2", old, ("doubles", "twice(1) == 2"))
    fields = {"language": "rust", "run": "cargo test --offline", "report": ""}
    sample = sample_of(files, hidden, solved, tools=RUST_TOOLS, **fields)
    assert sample.passes(library("x + x", "x / 2", old))
    assert not sample.passes(library("x + x", "x / 2"))
    assert not sample.passes(library("x + x", "x", ("halves", "true")))


@pytest.mark.parametrize(
    ("run", "path"), [("bash tests/smoke.sh", "tests/smoke.sh"), ("python -m smoke", "smoke.py")]
)
def test_the_command_may_be_what_the_task_asks_for(sample_of, run, path):
    fields = {"run": run, "report": "", "prompt": f"Write {path}."}
    sample = sample_of(FILES, {"notes.txt": ""}, **fields)
    sample.verifier.probe(sample.context)
    assert sample.passes({path: "# nothing fails"})
    assert not sample.passes({CALC: MENDED})


class Moody:
    """A real sandbox in which the tests find a file `bad-day` in the runs that are listed."""

    def __init__(self, sandbox, bad_runs):
        self.sandbox, self.bad_runs, self.runs = sandbox, bad_runs, 0
        self.name = sandbox.name

    def run(self, job):
        self.runs += 1
        extra = {"bad-day": ""} if self.runs in self.bad_runs else {}
        return self.sandbox.run(dataclasses.replace(job, files={**job.files, **extra}))


def test_a_flaky_old_test_is_excused_until_a_refresh_sees_it_pass(sample_of):
    flaky = "import os\ndef test_it():\n    assert not os.path.exists('bad-day')\n"
    files = FILES | {"tests/test_flaky.py": flaky}
    sample = sample_of(files, {"tests/test_double.py": HIDDEN}, {CALC: MENDED})
    sandbox = sample.context.sandbox
    sandbox.prepare([])
    sample.verifier = dataclasses.replace(sample.verifier, refresh=secrets.token_hex())
    sample.verifier.probe(Context(Moody(sandbox, {1})))
    sample.context = Context(Moody(sandbox, {1}))
    assert sample.passes({CALC: MENDED})
    assert sample.context.sandbox.runs == 1

    sample.verifier = dataclasses.replace(sample.verifier, refresh=secrets.token_hex())
    sample.verifier.probe(Context(sandbox))
    sample.context = Context(Moody(sandbox, {1, 3, 4}))
    assert not sample.passes({CALC: MENDED + "# another"})


def test_one_bad_run_of_an_old_test_is_outweighed_but_not_one_of_the_task(sample_of):
    check = "    assert not os.path.exists('bad-day')\n"
    files = FILES | {"tests/test_flaky.py": f"import os\ndef test_it():\n{check}"}
    sample = sample_of(files, {"tests/test_double.py": HIDDEN}, {CALC: MENDED})
    sandbox = sample.context.sandbox
    sandbox.prepare([])
    sample.verifier.probe(Context(sandbox))
    sample.context = Context(Moody(sandbox, {1}))
    assert sample.passes({CALC: MENDED.replace("2 * x", "x + x")})
    sample.context = Context(Moody(sandbox, {1}))
    moody = "x + x + __import__('os').path.exists('bad-day')"
    assert not sample.passes({CALC: MENDED.replace("2 * x", moody)})
    assert sample.context.sandbox.runs == 1
