"""How each known linter is installed, run and read."""

import json
import re
from dataclasses import replace
from typing import Any

from ...core.jobs import Outcome, Toolchain
from ...languages.cpp import COMPILER
from .. import switches
from ..edit import Revision
from ..findings import Finding
from ..ruff import CHECK_OPTIONS, RUFF, read_ruff
from .known import Tool
from .partial_runs import has_unused_suppressions

_NODE_LINTERS = Toolchain(
    "node-linters",
    conda=("nodejs ==22.22.3",),
    npm=(
        "eslint@10.17.0",
        "@eslint/js@10.0.1",
        "typescript-eslint@8.77.0",
        "typescript@5.9.3",
        "globals@17.0.0",
        "prettier@3.10.3",
    ),
    environment=(("PATH", "@{}/node_modules/.bin"),),
)
_MYPY = Toolchain(
    "mypy",
    pip=("mypy==2.1.0",),
    # It is built for our Python, whichever the repository has.
    files=(("bin/mypy", '#!/bin/sh\nPYTHONPATH=$MYPY_SITE exec $MYPY_PYTHON -P -m mypy "$@"\n'),),
    setup="chmod +x bin/mypy; python -m compileall -qq -j0 site || true",
    environment=(("MYPY_SITE", "@{}/site"), ("MYPY_PYTHON", "@{base}/bin/python")),
)
_CHECKSTYLE = Toolchain(
    "checkstyle",
    conda=("checkstyle ==13.3.0", "openjdk ==21.0.10"),
    setup="rm -rf lib/jvm/{jmods,lib/src.zip} include share/{doc,man}",
    environment=(("CONDA_PREFIX", "@{}"), ("JAVA_HOME", "@{}/lib/jvm")),
)
_CLANG_TIDY = Toolchain(
    "clang-tidy",
    conda=("clang-tools ==22.1.0", "clang-22 ==22.1.0", "libclang13 ==22.1.0"),
    setup="rm -rf lib/clang/*/lib lib/libclang.so* bin/clangd*",
)
_SHELLCHECK = Toolchain("shellcheck", conda=("shellcheck ==0.11.0",))

_RECOMMENDED = """import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

export default [
  js.configs.recommended,
  ...ts.configs.recommended.map((each) => ({ ...each, files: ["**/*.ts"] })),
  { languageOptions: { globals: globals.node } },
  // A block's functions are for the tests to call.
  { files: ["**/*.js"], rules: { "no-unused-vars": "off" } },
  { files: ["**/*.ts"], rules: { "@typescript-eslint/no-unused-vars": "off" } },
];
"""


def _text(stream: bytes) -> str:
    return stream.decode(errors="replace")


def _require(holds: object) -> None:
    """Raise ValueError unless the output shows that the linter ran to its end."""
    if not holds:
        raise ValueError


def _eslint(outcome: Outcome) -> list[Finding]:
    files = json.loads(outcome.stdout)
    found = []
    for file in files:
        # A suppressions file only counts a file's findings. Pairing old with new is more exact.
        counted = [message for message in file.get("suppressedMessages", ()) if _counted(message)]
        for message in [*file["messages"], *counted]:
            fatal = message.get("fatal", False)
            if not message.get("line") and not fatal:  # "File ignored"
                continue
            text = message["message"]
            if message.get("ruleId"):
                text = f"{message['ruleId']}: {text}"
            found.append(Finding(text, message.get("line"), path=file["filePath"], unread=fatal))
    has_messages = any(file["messages"] for file in files)
    broken = outcome.exit_code == 1 and has_messages
    _require(outcome.exit_code == 0 or broken or has_unused_suppressions(outcome))
    return found


def _counted(message: dict[str, Any]) -> bool:
    return all(suppression["kind"] == "file" for suppression in message["suppressions"])


def _prettier(outcome: Outcome) -> list[Finding]:
    pattern = r"^\[error\] (.+?): (\w*SyntaxError: .*) \((\d+):\d+\)$"
    found = []
    for path, message, line in re.findall(pattern, _text(outcome.stderr), re.MULTILINE):
        found.append(Finding(message, int(line), path=path, unread=True))
    _require(outcome.exit_code == 0 or (outcome.exit_code == 2 and found))
    for record in outcome.stdout.splitlines():
        path, written, wanted = json.loads(record)
        for line in _changed_lines(written, wanted):
            found.append(Finding("Prettier would change this", line, path=path))
    return found


def _changed_lines(written: str, wanted: str) -> list[int]:
    def with_visible_ends(text: str) -> str:
        """Line ends, which Prettier minds, would otherwise be lost in the comparison."""
        return text.removeprefix("\ufeff").replace("\r", "\\r") + "$"

    revision = Revision("", "", with_visible_ends(written), with_visible_ends(wanted))
    last = len(written.removesuffix("\n").split("\n"))
    lines = set()
    for hunk in revision.hunks:
        for line in hunk.old or [hunk.old.start]:
            lines.add(min(line, last))
    return sorted(lines)


def _mypy(outcome: Outcome) -> list[Finding]:
    pattern = r"^(.+?):(\d+)(?::\d+)*: error: (.*)$"
    stopped = outcome.exit_code == 2
    found = []
    for path, line, message in re.findall(pattern, _text(outcome.stdout), re.MULTILINE):
        if not path.endswith((".ini", ".toml", ".cfg")):
            found.append(Finding(message, int(line), path=path, unread=stopped))
    clash = r"^(.+?): error: (Duplicate module named .*|Source file found twice .*)$"
    for path, message in re.findall(clash, _text(outcome.stdout + outcome.stderr), re.MULTILINE):
        found.append(Finding(message, path=path, unread=True))
    # It goes on with its defaults if it cannot read its settings.
    complaint = rb"^\S+\.(ini|toml|cfg): (?!note: unused section)|INTERNAL ERROR"
    _require(not re.search(complaint, outcome.stderr, re.MULTILINE))
    _require(outcome.exit_code in (1, 2) if found else outcome.exit_code == 0)
    return found


def _checkstyle(outcome: Outcome) -> list[Finding]:
    stdout = _text(outcome.stdout)
    stderr = _text(outcome.stderr)
    unparsed = re.search(r"IllegalStateException occurred while parsing file (.+)\.$", stderr, re.M)
    if unparsed:
        cause = re.search(r"IllegalStateException: (\d+):\d+: (.*)", stderr)
        if not cause:
            return [Finding("it does not parse", path=unparsed[1], unread=True)]
        return [Finding(cause[2], int(cause[1]), path=unparsed[1], unread=True)]
    pattern = r"^\[(?:ERROR|WARN)\] (.+?):(\d+)(?::\d+)?: (.*)$"
    found = []
    for path, line, message in re.findall(pattern, stdout, re.MULTILINE):
        found.append(Finding(message, int(line) or None, path=path))
    _require("Audit done." in stdout and (found or not outcome.exit_code))
    return found


def _clang_tidy(outcome: Outcome) -> list[Finding]:
    pattern = r"^(.+?):(\d+):\d+: (?:warning|error): (.* \[([^\] ]+)\])$"
    found = []
    for text in _text(outcome.stdout).splitlines():
        warning = re.match(pattern, text)
        # A function's size is given only in the notes under its warning.
        size = re.match(r".+?:\d+:\d+: note: (\d+ .* \(threshold \d+\))$", text)
        if warning:
            path, line, message, check = warning.groups()
            unread = check == "clang-diagnostic-error"
            last = Finding(message, int(line), path=path, unread=unread)
            found.append(last)
        elif size and found:
            if found[-1] is last:
                found.pop()
            found.append(replace(last, message=f"{last.message}: {size[1]}"))
    complains = re.search(rb"^(Error parsing|.*clang-tidy:\d+:\d+: )", outcome.stderr, re.MULTILINE)
    _require(not complains and (outcome.exit_code == 0 or (outcome.exit_code == 1 and found)))
    return list(dict.fromkeys(found))  # a header's are given for each file that includes it


def _shellcheck(outcome: Outcome) -> list[Finding]:
    comments = json.loads(outcome.stdout)["comments"]
    bad_settings = any(comment["code"] == 1134 for comment in comments)
    _require(outcome.exit_code == bool(comments) and not bad_settings)
    found = []
    for comment in comments:
        message = f"SC{comment['code']} {comment['message']}"
        unread = comment["code"] == 1072
        found.append(Finding(message, comment["line"], path=comment["file"], unread=unread))
    return found


_TOOLS = [
    Tool(
        "eslint",
        "ESLint",
        ["javascript", "typescript"],
        [_NODE_LINTERS],
        'eslint "${OPTIONS[@]}" --format=json --no-error-on-unmatched-pattern "$@"',
        "--config=",
        _eslint,
        switches.ESLINT,
        from_setup=True,
        default_config=("eslint.config.mjs", _RECOMMENDED),
        other_suffixes=(".vue", ".svelte"),
    ),
    Tool(
        "prettier",
        "Prettier",
        ["javascript", "typescript"],
        [_NODE_LINTERS],
        """
        written=$(mktemp -d)
        cp -rL --parents -- "$@" "$written"
        prettier "${OPTIONS[@]}" --write --ignore-unknown --log-level=error "$@" >&2
        status=$?
        find "$@" -type f -print0 | while IFS= read -rd '' file; do
            cmp -s "$written/$file" "$file" || jq -cn --arg path "$file" \
                --rawfile old "$written/$file" --rawfile new "$file" '[$path, $old, $new]' || exit 3
        done || exit
        exit $status
        """,
        "--config=",
        _prettier,
        switches.PRETTIER,
        from_setup=True,
        other_suffixes=(".vue", ".css", ".scss", ".less", ".html", ".json", ".md", ".yml", ".yaml"),
    ),
    Tool(
        "mypy",
        "mypy",
        ["python"],
        [_MYPY],
        'mypy "${OPTIONS[@]}" --no-pretty --no-color-output --no-error-summary --show-error-codes '
        '--cache-dir=/dev/null "$@"',
        "--config-file=",
        _mypy,
        switches.MYPY,
        from_setup=True,
    ),
    Tool(
        "ruff-check",
        "Ruff",
        ["python"],
        [RUFF],
        f'ruff check "${{OPTIONS[@]}}" {CHECK_OPTIONS} "$@"',
        "--config=",
        read_ruff,
        switches.RUFF,
        package="ruff",
        from_setup=True,
    ),
    Tool(
        "checkstyle",
        "Checkstyle",
        ["java"],
        [_CHECKSTYLE],
        """
        for usual in checkstyle.xml config/checkstyle/checkstyle.xml /google_checks.xml; do
            [ ! -e $usual ] || break
        done
        [ -n "$CONFIG" ] || OPTIONS+=(-c $usual)
        JAVA_TOOL_OPTIONS='-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx1g' \
            checkstyle "${OPTIONS[@]}" "$@"
        """,
        "-c=",
        _checkstyle,
        rf"{switches.CHECKSTYLE}|SuppressWarnings",
    ),
    Tool(
        "clang-tidy",
        "clang-tidy",
        ["cpp", "c"],
        [_CLANG_TIDY, COMPILER],
        """
        [ "$SAMPLE_LANGUAGE" = c ] && kind=c || kind=c++
        # The standard headers are those of the compiler that is at hand.
        for folder in $(g++ -x$kind -E -v /dev/null 2>&1 | grep '^ /[^ ]*$'); do
            OPTIONS+=("--extra-arg=-idirafter$folder")
        done
        [ -n "$CONFIG" ] || [ -e .clang-tidy ] || [[ ${OPTIONS[*]} = *-checks* ]] ||
            OPTIONS+=('--checks=clang-analyzer-*')
        clang-tidy --quiet --extra-arg-before=-x$kind --extra-arg=-I. --extra-arg=-Iinclude \
            "$@" "${OPTIONS[@]}"
        """,
        "--config-file=",
        _clang_tidy,
        switches.CLANG_TIDY,
        package="clang-tools",
    ),
    Tool(
        "shellcheck",
        "ShellCheck",
        ["shell"],
        [_SHELLCHECK],
        'shellcheck "${OPTIONS[@]}" --external-sources --format=json1 "$@"',
        "--rcfile=",
        _shellcheck,
        switches.SHELLCHECK,
        default_config=(".shellcheckrc", "disable=SC2148\n"),  # a block needs no shebang
    ),
]
TOOLS = {tool.name: tool for tool in _TOOLS}
