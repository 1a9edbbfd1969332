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
# Two of ShellCheck's codes.
_SHELL_SYNTAX_ERROR = 1072
_BAD_SHELLCHECKRC = 1134
_MYPY = Toolchain(
    "mypy",
    pip=("mypy==2.1.0",),
    # mypy is built for our Python, whichever the repository has.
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


def _require(ran_to_end: object) -> None:
    if not ran_to_end:
        raise ValueError("the linter did not run to its end")


def _eslint(outcome: Outcome) -> list[Finding]:
    files = json.loads(outcome.stdout)
    findings = []
    for file in files:
        # A suppressions file only counts a file's findings. Pairing old with new is more exact.
        suppressed = filter(_is_in_suppressions_file, file.get("suppressedMessages", ()))
        for message in [*file["messages"], *suppressed]:
            fatal = message.get("fatal", False)
            if not message.get("line") and not fatal:  # "File ignored"
                continue
            text = message["message"]
            if message.get("ruleId"):
                text = f"{message['ruleId']}: {text}"
            findings.append(Finding(text, message.get("line"), path=file["filePath"], unread=fatal))
    has_messages = any(file["messages"] for file in files)
    broken = outcome.exit_code == 1 and has_messages
    _require(outcome.exit_code == 0 or broken or has_unused_suppressions(outcome))
    return findings


def _is_in_suppressions_file(message: dict[str, Any]) -> bool:
    return all(suppression["kind"] == "file" for suppression in message["suppressions"])


def _prettier(outcome: Outcome) -> list[Finding]:
    pattern = r"^\[error\] (.+?): (\w*SyntaxError: .*) \((\d+):\d+\)$"
    findings = []
    for path, message, line in re.findall(pattern, _text(outcome.stderr), re.MULTILINE):
        findings.append(Finding(message, int(line), path=path, unread=True))
    _require(outcome.exit_code == 0 or (outcome.exit_code == 2 and findings))
    for record in outcome.stdout.splitlines():
        path, original, formatted = json.loads(record)
        for line in _changed_lines(original, formatted):
            findings.append(Finding("Prettier would change this", line, path=path))
    return findings


def _changed_lines(original: str, formatted: str) -> list[int]:
    def with_visible_ends(text: str) -> str:
        """Line ends, which Prettier minds, would otherwise be lost in the comparison."""
        return text.removeprefix("\ufeff").replace("\r", "\\r") + "$"

    revision = Revision("", "", with_visible_ends(original), with_visible_ends(formatted))
    last_line = len(original.removesuffix("\n").split("\n"))
    lines = set()
    for hunk in revision.hunks:
        for line in hunk.old or [hunk.old.start]:
            lines.add(min(line, last_line))
    return sorted(lines)


def _mypy(outcome: Outcome) -> list[Finding]:
    pattern = r"^(.+?):(\d+)(?::\d+)*: error: (.*)$"
    stopped = outcome.exit_code == 2
    findings = []
    for path, line, message in re.findall(pattern, _text(outcome.stdout), re.MULTILINE):
        if not path.endswith((".ini", ".toml", ".cfg")):
            findings.append(Finding(message, int(line), path=path, unread=stopped))
    clash = r"^(.+?): error: (Duplicate module named .*|Source file found twice .*)$"
    for path, message in re.findall(clash, _text(outcome.stdout + outcome.stderr), re.MULTILINE):
        findings.append(Finding(message, path=path, unread=True))
    # mypy goes on with its defaults if it cannot read its settings.
    complaint = rb"^\S+\.(ini|toml|cfg): (?!note: unused section)|INTERNAL ERROR"
    _require(not re.search(complaint, outcome.stderr, re.MULTILINE))
    _require(outcome.exit_code in (1, 2) if findings else outcome.exit_code == 0)
    return findings


def _checkstyle(outcome: Outcome) -> list[Finding]:
    stdout = _text(outcome.stdout)
    stderr = _text(outcome.stderr)
    parse_failure = r"IllegalStateException occurred while parsing file (?P<path>.+)\.$"
    unparsed = re.search(parse_failure, stderr, re.MULTILINE)
    if unparsed:
        path = unparsed["path"]
        # Matches the parser's own error, which is LINE:COLUMN: MESSAGE.
        cause = re.search(r"IllegalStateException: (?P<line>\d+):\d+: (?P<message>.*)", stderr)
        if not cause:
            return [Finding("it does not parse", path=path, unread=True)]
        return [Finding(cause["message"], int(cause["line"]), path=path, unread=True)]
    pattern = r"^\[(?:ERROR|WARN)\] (.+?):(\d+)(?::\d+)?: (.*)$"
    findings = []
    for path, line, message in re.findall(pattern, stdout, re.MULTILINE):
        findings.append(Finding(message, int(line) or None, path=path))
    _require("Audit done." in stdout and (findings or not outcome.exit_code))
    return findings


def _clang_tidy(outcome: Outcome) -> list[Finding]:
    pattern = r"^(.+?):(\d+):\d+: (?:warning|error): (.* \[([^\] ]+)\])$"
    findings = []
    for text in _text(outcome.stdout).splitlines():
        warning = re.match(pattern, text)
        # A function's size is given only in the notes under its warning.
        note = re.match(r".+?:\d+:\d+: note: (?P<size>\d+ .* \(threshold \d+\))$", text)
        if warning:
            path, line, message, check = warning.groups()
            unread = check == "clang-diagnostic-error"
            warned = Finding(message, int(line), path=path, unread=unread)
            findings.append(warned)
        elif note and findings:
            if findings[-1] is warned:
                findings.pop()
            findings.append(replace(warned, message=f"{warned.message}: {note['size']}"))
    # Matches an error in the configuration, such as .clang-tidy:3:1: unknown key.
    complains = re.search(rb"^(Error parsing|.*clang-tidy:\d+:\d+: )", outcome.stderr, re.MULTILINE)
    _require(not complains and (outcome.exit_code == 0 or (outcome.exit_code == 1 and findings)))
    return list(dict.fromkeys(findings))  # a header's are given for each file that includes it


def _shellcheck(outcome: Outcome) -> list[Finding]:
    comments = json.loads(outcome.stdout)["comments"]
    bad_settings = any(comment["code"] == _BAD_SHELLCHECKRC for comment in comments)
    _require(outcome.exit_code == bool(comments) and not bad_settings)
    findings = []
    for comment in comments:
        message = f"SC{comment['code']} {comment['message']}"
        unread = comment["code"] == _SHELL_SYNTAX_ERROR
        findings.append(Finding(message, comment["line"], path=comment["file"], unread=unread))
    return findings


_TOOLS = [
    Tool(
        name="eslint",
        title="ESLint",
        languages=["javascript", "typescript"],
        toolchains=[_NODE_LINTERS],
        script='eslint "${OPTIONS[@]}" --format=json --no-error-on-unmatched-pattern "$@"',
        read=_eslint,
        switch=switches.ESLINT,
        from_setup=True,
        default_config=("eslint.config.mjs", _RECOMMENDED),
        other_suffixes=(".vue", ".svelte"),
    ),
    Tool(
        name="prettier",
        title="Prettier",
        languages=["javascript", "typescript"],
        toolchains=[_NODE_LINTERS],
        script="""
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
        read=_prettier,
        switch=switches.PRETTIER,
        from_setup=True,
        other_suffixes=(".vue", ".css", ".scss", ".less", ".html", ".json", ".md", ".yml", ".yaml"),
    ),
    Tool(
        name="mypy",
        title="mypy",
        languages=["python"],
        toolchains=[_MYPY],
        script='mypy "${OPTIONS[@]}" --no-pretty --no-color-output --no-error-summary '
        '--show-error-codes --cache-dir=/dev/null "$@"',
        config_option="--config-file=",
        read=_mypy,
        switch=switches.MYPY,
        from_setup=True,
    ),
    Tool(
        name="ruff-check",
        title="Ruff",
        languages=["python"],
        toolchains=[RUFF],
        script=f'ruff check "${{OPTIONS[@]}}" {CHECK_OPTIONS} "$@"',
        read=read_ruff,
        switch=switches.RUFF,
        package="ruff",
        from_setup=True,
    ),
    Tool(
        name="checkstyle",
        title="Checkstyle",
        languages=["java"],
        toolchains=[_CHECKSTYLE],
        script="""
        for usual in checkstyle.xml config/checkstyle/checkstyle.xml /google_checks.xml; do
            [ ! -e $usual ] || break
        done
        [ -n "$CONFIG" ] || OPTIONS+=(-c $usual)
        JAVA_TOOL_OPTIONS='-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx1g' \
            checkstyle "${OPTIONS[@]}" "$@"
        """,
        config_option="-c=",
        read=_checkstyle,
        switch=rf"{switches.CHECKSTYLE}|SuppressWarnings",
    ),
    Tool(
        name="clang-tidy",
        title="clang-tidy",
        languages=["cpp", "c"],
        toolchains=[_CLANG_TIDY, COMPILER],
        script="""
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
        config_option="--config-file=",
        read=_clang_tidy,
        switch=switches.CLANG_TIDY,
        package="clang-tools",
    ),
    Tool(
        name="shellcheck",
        title="ShellCheck",
        languages=["shell"],
        toolchains=[_SHELLCHECK],
        script='shellcheck "${OPTIONS[@]}" --external-sources --format=json1 "$@"',
        config_option="--rcfile=",
        read=_shellcheck,
        switch=switches.SHELLCHECK,
        default_config=(".shellcheckrc", "disable=SC2148\n"),  # a block needs no shebang
    ),
]
TOOLS = {tool.name: tool for tool in _TOOLS}
