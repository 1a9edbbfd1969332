"""Turns a script's run of a test runner into a command that takes a sample's test files."""

import posixpath
import re
from collections.abc import Sequence

from ..base import TESTS, Project, ProposedSuite
from .installing import MANIFEST
from .scripts import ScriptStep

BUN_REPORT = "bun-report.xml"
_FIRST_NEW_TAP_MAJOR = 18
# What each runner is started with. A few tests cannot reach the coverage demanded of them all.
_RUNNERS = {
    "vitest": "vitest run --coverage.enabled=false",
    "jest": "jest --ci --coverage=false",
    "react-scripts": "react-scripts test --ci --watchAll=false",
    "mocha": "mocha",
    "ts-mocha": "ts-mocha",
    "ava": "ava",
    "tap": "tap --disable-coverage --allow-empty-coverage",
    "tape": "tape",
}
_OLD_TAP = "tap --no-coverage"
_BUN = f"bun test --reporter=junit --reporter-outfile={BUN_REPORT}"
_COVERAGE_TOOLS = ("nyc", "c8", "istanbul")
_LOADS_VARIABLES = ("dotenv", "dotenvx")
_SUBCOMMANDS = ("run", "watch", "dev", "test")
_UNWANTED_OPTION = re.compile(
    r"--([\w-]*coverage.*|collectCoverage.*|watch.*|(test-)?reporter.*|typecheck.*|bail|ui|run|ci"
    r"|100)|-[Rbw]"
)
# Any other option is taken to have the next word as its value.
_SWITCH = re.compile(
    r"--(no-.*|experimental-(?!loader).*|expose.gc|enable-.*|trace-.*|test|test-only|test-force-exit"
    r"|check-leaks|recursive|exit|bail|colors?|verbose|silent|serial|parallel|coverage|watch(All)?"
    r"|run|ci|100|runInBand|forceExit|passWithNoTests|typecheck|throw-deprecation)|-[bivw]|.*=.*"
)


def suite_of(project: Project, folder: str, step: ScriptStep) -> ProposedSuite | None:
    """Return the suite that a step runs, if it starts a test runner that we know."""
    words = list(step.words)
    launcher = []
    if words[0] in _LOADS_VARIABLES and "--" in words:
        launcher = words[: words.index("--") + 1]
        words = words[len(launcher) :]
    if words and words[0] in _COVERAGE_TOOLS:
        while words and _program(words[0]) not in (*_RUNNERS, "node", "tsx"):
            words.pop(0)
    if words[:1] in (["yarn"], ["pnpm"]):  # these start a package's program too
        words.pop(0)
    if not words:
        return None
    program = _program(words[0])
    arguments = words[1:]
    start = ""
    if program in ("node", "tsx") and "--test" in arguments:
        start = program
    elif program == "bun" and arguments[:1] == ["test"]:
        start = _BUN
    elif program in _RUNNERS:
        start = _start_of(project, folder, program)
    elif program == "node":  # as in `node --experimental-vm-modules node_modules/.bin/jest`
        for position, word in enumerate(arguments):
            if "node_modules/" in word and _program(word) in _RUNNERS:
                own_options = _RUNNERS[_program(word)].split()[1:]
                start = " ".join([*words[: position + 2], *own_options])
                arguments = arguments[position + 1 :]
                break
    if not start:
        return None
    if program in ("vitest", "react-scripts", "bun") and arguments and arguments[0] in _SUBCOMMANDS:
        arguments = arguments[1:]
    options, files = _options_and_files(arguments)
    run = " ".join([*step.variables, *launcher, start, *options, TESTS])
    return ProposedSuite(run, folder, " ".join(files))


def guessed_suite(project: Project, manager: str) -> ProposedSuite | None:
    """Return a suite for a project whose script does not show its runner."""
    packages = project.table(MANIFEST, "dependencies") | project.table(MANIFEST, "devDependencies")
    for runner in _RUNNERS:
        if runner in packages:
            everything = "'test/**/*.js'" if runner == "tape" else ""
            return ProposedSuite(f"{_start_of(project, '', runner)} {TESTS}", everything=everything)
    return ProposedSuite(f"{_BUN} {TESTS}") if manager == "bun" else None


def _program(word: str) -> str:
    return re.sub(r"^_|\.[cm]?js$", "", posixpath.basename(word))


def _start_of(project: Project, folder: str, runner: str) -> str:
    packages = project.table_if_valid(posixpath.join(folder, MANIFEST), "devDependencies")
    major = re.search(r"\d+", str(packages.get(runner)))
    if runner == "tap" and major and int(major[0]) < _FIRST_NEW_TAP_MAJOR:
        return _OLD_TAP
    return _RUNNERS[runner]


def _options_and_files(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    options: list[str] = []
    files = []
    remaining = [word for word in arguments if word != "--"]
    while remaining:
        word = remaining.pop(0)
        if not word.startswith("-"):
            files.append(word)
            continue
        option = [word]
        following = remaining[0] if remaining else "-"
        is_count = following.removesuffix("%").isdigit()  # to jest, -w is the number of workers
        if is_count or not (following.startswith("-") or _SWITCH.fullmatch(word)):
            option.append(remaining.pop(0))
        if not _UNWANTED_OPTION.fullmatch(word.partition("=")[0]):
            options += option
    return options, files
