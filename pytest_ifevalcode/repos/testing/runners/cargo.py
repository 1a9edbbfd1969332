"""`cargo test`, of whose text a shim keeps a copy. Stable Rust has no other report."""

import re

from ..results import Status, TestResult
from .base import Evidence, Findings, shim

_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_COLOUR = re.compile(r"\x1b(\[[\d;]*m|\(B)")
_TARGET = re.compile(r"^ +(Running|Doc-tests) (?:unittests )?(\S+)(?: \((.*)\))?$", re.MULTILINE)
# What a test's child process prints is not captured, and may come before the outcome.
_TEST = re.compile(r"^test (.+?) \.\.\. (?s:.*?)(ok|FAILED|ignored)(?:, .*)?$", re.MULTILINE)
_FAILURE = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- |^failures:)", re.MULTILINE)


def install() -> str:
    return shim("cargo")


def read(evidence: Evidence, findings: Findings) -> None:
    for output in evidence.texts("cargo-"):
        findings.runners.add("cargo test")
        text = _COLOUR.sub("", output)
        targets = list(_TARGET.finditer(text))
        if not targets:
            failure = TestResult("the build", "failed", _errors(text), is_a_file=True)
            findings.results.append(failure)
        ends = [target.start() for target in targets[1:]]
        for target, end in zip(targets, [*ends, len(text)], strict=False):
            _read_target(target, text[target.end() : end], evidence, findings)


def _read_target(target: re.Match[str], text: str, evidence: Evidence, findings: Findings) -> None:
    kind, source, program = target.groups()
    # A target with a harness of its own says neither of these.
    if re.search(r"^running \d+ tests?$", text, re.MULTILINE) and "\ntest result: " not in text:
        findings.unfinished.add("cargo test")
    owner = re.sub(r".*/|-[0-9a-f]+$", "", program or source)
    messages = dict(_FAILURE.findall(text))
    listing = re.split(r"^(?:failures|successes):$", text, flags=re.MULTILINE)[0]
    for title, outcome in _TEST.findall(listing):
        name = title.removesuffix(" - should panic")
        message = messages.get(name, "").strip()
        if kind == "Doc-tests":
            file = name.partition(" - ")[0]
            name = re.sub(r" ?\(line \d+\)", "", name)  # any edit above it would change that
        else:
            file = _file_of(name, source, evidence)
        result = TestResult(f"{owner}::{name}", _STATUSES[outcome], message, file=file)
        findings.results.append(result)


def _file_of(test: str, target: str, evidence: Evidence) -> str:
    """Find a test's file: one that defines such a function, and that its module path names."""
    *modules, function = test.split("::")
    definition = f"fn {function}(".encode()
    folder = target.partition("/")[0]
    sources = [path for path in evidence.paths if path.endswith(".rs") and f"{folder}/" in path]
    endings = ["/" + target]
    for module in modules:
        endings = [f"/{module}.rs", f"/{module}/mod.rs", *endings]
    for ending in endings:
        for path in sources:
            if f"/{path}".endswith(ending) and definition in (evidence.read(path) or b""):
                return path
    return ""


def _errors(text: str) -> str:
    return text[max(text.find("error"), 0) :]
