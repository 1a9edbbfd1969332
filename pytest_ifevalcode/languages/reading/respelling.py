"""Rewrites valid code that a grammar misreads into code of the same shape, on the same lines."""

from __future__ import annotations

import re

from ..syntax import parse

_ARITHMETIC = re.compile(r"\(\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\)\)")


def respelled(language: str, code: str) -> str:
    code = code.removeprefix("\ufeff").replace("\r\n", "\n")
    if language == "java":
        return re.sub(r"(?m)^import module (?=[\w.]+;)", "import ", code)
    if language == "php" and "?>" in code and not code.lstrip().startswith("<"):
        return f"<?php {code}"
    if language != "shell":
        return code
    # In a here-document, an expansion that follows an indent is taken for text.
    code = re.sub(r"(?m)^[ \t]+(?=\$)", "", code)
    # A line that starts as `\rm` does is joined to the one before.
    code = re.sub(r"(?m)^\\(?=\w)", "", code)
    if parse(language, code).has_error:
        return _ARITHMETIC.sub(_plain_arithmetic, code)
    return code


def _plain_arithmetic(match: re.Match[str]) -> str:
    without_bases = re.sub(r"\b\d+#(?=\$)", "", match[0])
    return re.sub(r"(?<![\w{#!$])(\w+\[[^][]*\])", r"${\1}", without_bases)
