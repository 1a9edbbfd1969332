"""Each of Node's installers and test runners, really run as the first proposal says."""

import datetime
import json
import subprocess
from dataclasses import replace

import pytest

from perf import exercism
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import project_in
from tests.project import write_lines
from tests.repository import lay

pytestmark = pytest.mark.slow

# Without a lock file, this fixes the versions. vitest 4 came out later.
COMMIT_DATE = datetime.date(2025, 6, 1)
CALC = {"calc.js": "exports.two = () => BODY;\n"}
IS_TWO = "require('../calc').two() === 2, 'not two'"
ASSERTING = "it('is two', () => { if (require('../calc').two() !== 2) throw Error('not two') });\n"
TAP_STYLE = f"test('is two', t => {{ t.ok({IS_TWO}); t.end() }});\n"
# The range allows 7.0.0, so this passes only if the lock file was followed.
RANGE = "is-number@>=6"
LOCKED = "require('node:assert').equal(require('is-number/package.json').version, '6.0.0');\n"
NODE_TEST = {"test/calc.js": f"{LOCKED}const it = require('node:test');\n{ASSERTING}"}
NPM_LOCK = {
    "lockfileVersion": 3,
    "packages": {
        "": {"devDependencies": {"is-number": ">=6"}},
        "node_modules/is-number": {"version": "6.0.0", "dev": True},
    },
}
BUN_LOCK = {
    "lockfileVersion": 1,
    "workspaces": {"": {"devDependencies": {"is-number": ">=6"}}},
    "packages": {"is-number": ["is-number@6.0.0", "", {}, ""]},
}
BUN_WORKSPACE_LOCK = {
    "lockfileVersion": 1,
    "configVersion": 1,  # which gives each member a node_modules of its own
    "workspaces": {
        "": {},
        "p/app": {
            "name": "app",
            "dependencies": {"calc": "workspace:*"},
            "devDependencies": {"is-number": ">=6"},
        },
        "p/calc": {"name": "calc"},
    },
    "packages": {
        "app": ["app@workspace:p/app"],
        "calc": ["calc@workspace:p/calc"],
        **BUN_LOCK["packages"],
    },
}
YARN_LOCK = '# yarn lockfile v1\n\nis-number@6.0.0:\n  version "6.0.0"\n'


def package(test, dependency, **fields):
    name, versions = dependency.split("@")
    return json.dumps({"scripts": {"test": test}, "devDependencies": {name: versions}, **fields})


def with_every_runner(test):
    """Only their scripts differ, so these projects share one install."""
    runners = {"jest": "^29.5.0", "mocha": "^11", "ava": "^6", "tape": "^5", "tap": "^21"}
    return json.dumps({"scripts": {"test": test}, "devDependencies": runners})


def workspace(test, runner, dependency, sibling="workspace:*", **fields):
    """The app's test gets the answer from its sibling, which has to be built first."""
    root = {"private": True, "workspaces": ["p/*"], "scripts": {"test": "turbo run test"}}
    calc = {"name": "calc", "version": "1.0.0", "scripts": {"build": "cp ../../calc.js index.js"}}
    app = {"name": "app", "version": "1.0.0", "dependencies": {"calc": sibling}}
    asserting = ASSERTING.replace("../calc", "calc")
    return {
        "package.json": json.dumps(root | fields),
        "turbo.json": json.dumps({"tasks": {"test": {"dependsOn": ["^build"]}}}),
        "p/calc/package.json": json.dumps(calc),
        "p/app/package.json": package(test, dependency, **app),
        "p/app/app.test.js": f"{LOCKED}const {{ it }} = require('{runner}');\n{asserting}",
    }


# The files, with BODY where the answer goes.
PROJECTS = {
    "npm and node:test": {
        "package.json": package("node --test", RANGE),
        "package-lock.json": json.dumps(NPM_LOCK),
        **NODE_TEST,
    },
    "an npm workspace, whose member's script is not run": {
        "package.json": package("node --test", "is-number@6.0.0", workspaces=["p"]),
        "p/package.json": json.dumps({"name": "p", "scripts": {"prepare": "false"}}),
        **NODE_TEST,
    },
    "Yarn 1 and node:test": {
        "package.json": package("c8 node --test", "is-number@6.0.0"),
        "yarn.lock": YARN_LOCK,
        **NODE_TEST,
    },
    "Yarn 4 and node:test": {
        "package.json": package("node --test", "is-number@6.0.0", packageManager="yarn@4.9.2"),
        "yarn.lock": "",
        **NODE_TEST,
    },
    "Bun and its own runner": {
        "package.json": package("bun test", RANGE),
        "bun.lock": json.dumps(BUN_LOCK),
        "test/calc.test.js": LOCKED + ASSERTING,
    },
    "a Yarn 1 workspace": {
        **workspace("node --test", "node:test", "is-number@6.0.0", sibling="1.0.0"),
        "yarn.lock": YARN_LOCK,
    },
    "a Yarn 4 workspace, whose site is not installed": {
        **workspace(
            "node --test", "node:test", "is-number@6.0.0", name="all", packageManager="yarn@4.9.2"
        ),
        "p/site/package.json": json.dumps({"name": "site", "dependencies": {"is-odd": "3.0.1"}}),
        "p/app/site.test.js": "require('node:assert').throws(() => require('is-odd'));\n",
        "yarn.lock": "",
    },
    "a Bun workspace": {
        **workspace("bun test", "bun:test", RANGE),
        "bun.lock": json.dumps(BUN_WORKSPACE_LOCK),
    },
    "a pnpm workspace with a catalog, turbo and vitest": {
        "package.json": json.dumps({"scripts": {"test": "turbo run test"}}),
        "turbo.json": json.dumps({"tasks": {"test": {"dependsOn": ["^build"]}}}),
        "pnpm-workspace.yaml": "packages: [p/*]\ncatalog: {vitest: '>=3'}\n",
        "p/calc/package.json": json.dumps(
            {"name": "calc", "scripts": {"build": "cp ../../calc.js index.js"}}
        ),
        "p/app/package.json": package(
            "vitest", "vitest@catalog:", dependencies={"calc": "workspace:*"}
        ),
        "p/app/app.test.mjs": "import { test, expect } from 'vitest';\n"
        "import { version } from 'vitest/package.json';\nimport { two } from 'calc';\n"
        "test('is of its time', () => expect(version[0]).toBe('3'));\n"
        "test('is two', () => expect(two(), 'not two').toBe(2));\n",
    },
    "jest": {
        "package.json": with_every_runner("jest --coverage"),
        "test/calc.test.js": ASSERTING,
    },
    "mocha": {"package.json": with_every_runner("nyc mocha -R dot"), "test/calc.js": ASSERTING},
    "ava": {
        "package.json": with_every_runner("xo && ava"),
        "test/calc.js": f"require('ava')('is two', t => t.true({IS_TWO}));\n",
    },
    "tape": {
        "package.json": with_every_runner("tape 'test/*.js' | faucet"),
        "test/calc.js": f"const test = require('tape');\n{TAP_STYLE}",
    },
    "tap": {
        "package.json": with_every_runner("tap"),
        "test/calc.js": f"const {{ test }} = require('tap');\n{TAP_STYLE}",
    },
}


def judged(top, files, place=0):
    """Return the proposal in this place, and its verdicts on a right edit and on none."""
    for folder, body in (("repo", "3"), ("solved", "2")):
        texts = {path: text.replace("BODY", body) for path, text in (CALC | files).items()}
        lay(top / folder, texts)
    recipe = list(proposals(replace(project_in(top / "repo"), date=COMMIT_DATE)))[place]
    sample = {"id": "two", "repo": "repo", "prompt": "Give 2.", "reference": "solved"}
    (result,) = exercism.judged(write_lines(top / "samples.jsonl", [sample | recipe.fields()]))
    return recipe, result


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_a_proposal_passes_a_right_edit_and_names_the_test_that_fails(tmp_path, files):
    recipe, result = judged(tmp_path, files)
    assert result.reference.passed, result.reference.detail
    assert result.stub.status == "failed"
    assert "is two" in result.stub.detail
    # Bun's report has no messages.
    assert "not two" in (result.stub.output if recipe.report else result.stub.detail)


def test_the_second_proposal_does_without_linters_that_cannot_be_installed(tmp_path):
    packages = {"is-number": "6.0.0", "xo": "file:absent.tgz", "eslint-config-a": "file:absent.tgz"}
    manifest = {"scripts": {"test": "xo && node --test"}, "devDependencies": packages}
    unchanged = "require('node:assert')(require('../package.json').devDependencies.xo);"
    files = {"package.json": json.dumps(manifest), "test/manifest.js": unchanged, **NODE_TEST}
    _, result = judged(tmp_path, files, place=1)
    assert result.reference.passed, result.reference.detail


def test_yarn_1_downloads_no_optional_package_for_another_system(tmp_path):
    others = ['"@a/win32-x64"', "a-darwin-64", '"@a/a-linux-arm-gnueabihf"', '"@a/freebsd-x64"']
    ours = ['"@a/linux-x64"', '"@a/a-linux-arm64-gnu"', "graceful-fs"]

    def lock(optional):
        lines = ["a@1:", "  optionalDependencies:", *(f'    {name} "1"' for name in optional)]
        return "\r\n".join([*lines, "", "b@1:", "  dependencies:", '    is-windows "1"', ""])

    whole = lock(others + ours).encode()
    lay(tmp_path, {"package.json": package("mocha", "a@1"), "yarn.lock": ""})
    (tmp_path / "yarn.lock").write_bytes(whole)
    setup = next(iter(proposals(project_in(tmp_path)))).setup
    script = f"npm() {{ :; }}; yarn() {{ cat yarn.lock; }}\n{setup}"
    assert subprocess.check_output(["bash", "-ec", script], cwd=tmp_path) == lock(ours).encode()
    assert (tmp_path / "yarn.lock").read_bytes() == whole


def test_a_missing_package_stops_the_last_proposal_before_npm_resolves_the_rest(tmp_path):
    files = {"package.json": package("node --test", "is-number@0.0.99"), **NODE_TEST}
    _, result = judged(tmp_path, files, place=-1)
    assert result.reference.status == "error"
    assert "is-number@0.0.99" in result.reference.detail
    assert "status 123" in result.reference.detail  # of xargs, which the install comes after
