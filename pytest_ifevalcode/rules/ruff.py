"""Ruff as a verifier: one pinned release, in the sandbox, with no settings but those given."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from ..core.errors import Fault
from ..core.jobs import Job, Outcome, Toolchain
from ..core.names import unknown
from ..languages.proof import shown, tool_fault
from .findings import Finding
from .rule import Answer, Rule

# VeriCode is defined on this release. Later ones have dropped some of its rules.
RUFF = Toolchain("ruff", pip=("ruff==0.11.13",), environment=(("LD_LIBRARY_PATH", "@{base}/lib"),))

# Besides the starts of its codes, which `ruff rule --all` lists: all, and two former names.
_OTHER_SELECTORS = re.compile(r"ALL|(TCH|TRIO)\d*")
_FINDING = re.compile(r"^.*?:(\d+):\d+: (.*)$", re.MULTILINE)
# Comments that Ruff obeys despite --ignore-noqa: isort's, and text that hides behind a noqa.
_DIRECTIVE = re.compile(r"\bisor(t)(?=:)|#[ \t]*(?i:noq(a))(?!(?::[A-Z\d, \t]*)?[ \t]*$)", re.M)
# These say what is done to files, not what good code is.
_NOT_ABOUT_CODE = re.compile(
    r"(extend-)?(include|(un)?fixable)|force-exclude|fix(-only)?|show-fixes"
    r"|output-format|required-version|cache-dir|format|analyze"
)
_ABOUT_PATHS = re.compile(r"(extend-)?(exclude|per-file-\S+)")
_MOST_MODULES = 1000


def find(
    answer: Answer, options: Sequence[str], files: Mapping[str, str] | None = None
) -> list[Finding]:
    """What Ruff finds in the code. Any trouble of Ruff's own is a `Fault`."""
    # One letter is changed, so that every line keeps its length.
    code = _DIRECTIVE.sub(lambda match: match[0][:-1] + "x", answer.code)
    reporting = ["--no-fix", "--ignore-noqa", "--output-format=concise"]
    if answer.path:  # settings go by a file's name, and isort by which modules are the project's
        reporting += [f"--stdin-filename={_tame(answer.path)}", "--force-exclude"]
        modules = sorted((p for p in answer.paths if p.endswith((".py", ".pyi"))), key=_depth)
        files = {**dict.fromkeys(modules[:_MOST_MODULES], ""), **(files or {})}
    outcome = _run(answer, ["-", *options, *reporting], files or {}, code)
    said = outcome.stdout.decode(errors="replace")
    findings = [
        Finding(
            message.replace(" [*] ", " ", 1), int(line), unread=message.startswith("SyntaxError")
        )
        for line, message in _FINDING.findall(said)
    ]
    excluded = answer.path and not said and not outcome.exit_code
    if outcome.exit_code != bool(findings) or not (findings or excluded or "All checks" in said):
        raise tool_fault("Ruff", outcome)
    if idle := re.search(r"Selection .* has no effect.*", shown(outcome.stderr)):
        raise Fault(f"Ruff: {idle[0]}")
    return findings


def _tame(path: str) -> str:
    """So that the name can pose as no part of Ruff's output. A script needs a suffix."""
    return re.sub(r"[:\n\r]", "_", path if path.endswith((".py", ".pyi")) else f"{path}.py")


def _depth(path: str) -> int:
    return path.count("/")


def _run(answer: Answer, options: Sequence[str], files: Mapping[str, str], code: str) -> Outcome:
    command = ["@{ruff}/site/bin/ruff", "check", *options, "--no-cache"]
    job = Job(command, [RUFF], files, code, tool=True, kept_output=200_000)
    return answer.sandbox.run(job)


def _codes(select: Sequence[str]) -> str:
    return ",".join(select).replace(" ", "").upper()


def _selected(answer: Answer, select: Sequence[str], preview: bool) -> list[Finding]:
    return find(answer, ["--isolated", f"--select={_codes(select)}", *["--preview"] * preview])


def _state_selection(select: Sequence[str], preview: bool) -> str:
    """Raises ValueError for a misspelt code. Ruff itself, in the probe, has the last word."""
    codes = (resources.files(__package__) / "ruff-codes.txt").read_text("ascii").split()
    known = {code[:end] for code in codes for end in range(1, len(code) + 1)}
    for code in _codes(select).split(","):
        if code not in known and not _OTHER_SELECTORS.fullmatch(code):
            raise ValueError(f"ruff: {unknown('code', code, sorted(known))}")
    return f"Write code in which Ruff finds nothing with these rules: {', '.join(select)}."


def _project(toml: str, *, has_paths: bool = False) -> dict[str, Any]:
    """A ruff.toml or a pyproject.toml, as the latter. Raises ValueError with the cause."""
    try:
        document = tomllib.loads(toml.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"ruff-config: this is not TOML ({error})") from None
    project = {}
    if document.keys() & {"tool", "project", "build-system", "dependency-groups"}:
        if python := _table(document, "project").get("requires-python"):
            project = {"requires-python": python}
        document = _table(_table(document, "tool"), "ruff")
        if not document:
            raise ValueError("ruff-config: this pyproject.toml has no [tool.ruff] table")
    if "extend" in document:
        raise ValueError("ruff-config: 'extend' is not followed; put all the settings in one file")
    lint = _about_code(_table(document, "lint"), has_paths)
    settings = _about_code(document, has_paths) | {"lint": lint}
    return {"project": project, "tool": {"ruff": settings}}


def _table(document: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := document.get(name, {}), dict):
        raise ValueError(f"ruff-config: {name!r} must be a table")
    return table


def _about_code(settings: Mapping[str, Any], has_paths: bool) -> dict[str, Any]:
    return {
        key: value
        for key, value in settings.items()
        if not _NOT_ABOUT_CODE.fullmatch(key) and (has_paths or not _ABOUT_PATHS.fullmatch(key))
    }


def _inline(value: Any) -> str:
    """As TOML, whose texts and numbers are written like JSON's."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)} = {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _configured(answer: Answer, toml: str) -> list[Finding]:
    try:
        project = _project(toml, has_paths=bool(answer.path))
        text = "".join(f"{key} = {_inline(value)}\n" for key, value in project.items())
    except ValueError as error:
        raise Fault(str(error)) from None
    options, files = ["--config=pyproject.toml"], {"pyproject.toml": text, "any.py": ""}
    if (findings := find(answer, options, files)) or answer.path:
        return findings
    settings = _run(answer, ["any.py", *options, "--show-settings"], files, "")
    if settings.exit_code:
        raise tool_fault("Ruff", settings)
    if b"linter.rules.enabled = [\n" not in settings.stdout:
        raise Fault("ruff-config: these settings turn on no rule, so any code would pass")
    return []


def _state_config(toml: str) -> str:
    settings = _project(toml)["tool"]["ruff"]
    lint = settings | settings["lint"]  # older files have no [lint] table

    def codes(key: str, default: Sequence[str] = ()) -> str:
        listed = [lint.get(key, list(default)), lint.get(f"extend-{key}", [])]
        if not all(isinstance(each, list) for each in listed):
            raise ValueError(f"ruff-config: {key!r} must be a list of rules")
        return ", ".join(str(code) for each in listed for code in each)

    text = "Write code in which Ruff finds nothing with these rules: "
    text += codes("select", ("E4", "E7", "E9", "F"))
    if ignored := codes("ignore"):
        text += f", except for {ignored}"
    text += f". The line length is {settings.get('line-length', 88)}."
    if tuned := {k: v for k, v in settings["lint"].items() if isinstance(v, dict) and v}:
        text += f" Its further settings are {_inline(tuned)}."
    return text


RULES = [
    Rule(
        "ruff",
        _state_selection,
        _selected,
        {"select": (), "preview": False},
        ["python"],
        toolchains=[RUFF],
    ),
    Rule(
        "ruff-config",
        _state_config,
        _configured,
        {"toml": ""},
        ["python"],
        toolchains=[RUFF],
        files=["toml"],
    ),
]
