"""Reads rules as people write them, in a sample or in a rule file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.names import language_named
from ..core.row import Row
from ..data.rows import DOCUMENT_SUFFIXES, read_document, read_text
from ..verifiers.catalog import BoundRule, RuleCatalog
from ..verifiers.rule import Rule

MAX_NAMED_FILE_CHARACTERS = 2**20


def read_rule_file(path: Path, catalog: RuleCatalog) -> list[BoundRule]:
    if path.suffix.lower() not in (*DOCUMENT_SUFFIXES, ".json"):
        raise InputError(f"{path}: a rule file must be YAML, TOML or JSON")
    entries = list(read_document(path, "rules"))  # JSON is YAML
    if not entries:
        raise InputError(f"{path}: it holds no rules")
    return read_rules(entries, catalog, trusted=True)


def read_rules(
    entries: Iterable[tuple[Any, Row]], catalog: RuleCatalog, *, trusted: bool
) -> list[BoundRule]:
    """Each entry comes with its place. Only a `trusted` file may name files outside its folder."""
    uses: list[BoundRule] = []
    for entry, row in entries:
        for written, given in _named(entry, row):
            try:
                use = _use(*catalog.named(written), given, row, trusted)
            except ValueError as error:
                keys = given if isinstance(given, dict) else ()
                raise row.error(
                    error, *(key for key in keys if repr(key) in str(error)), written
                ) from None
            if any(use.rule is each.rule and {*use.languages} & {*each.languages} for each in uses):
                raise row.error(f"the rule {use.name!r} is given twice", written)
            uses.append(use)
    return uses


def _named(entry: Any, row: Row) -> Iterator[tuple[str, Any]]:
    if isinstance(entry, str):
        yield entry, None
    elif isinstance(entry, dict) and entry:
        yield from entry.items()
    else:
        raise row.error("write a rule as its name, or as {name: value}", "rules")


def _use(name: str, rule: Rule, given: Any, row: Row, trusted: bool) -> BoundRule:
    if given is None or str(given).lower() == "true":
        given = {}
    elif str(given).lower() == "false":
        raise ValueError(f"to turn {name} off, leave it out")
    elif not isinstance(given, dict):
        if not rule.parameters:
            raise ValueError(f"{name} takes no value, but has {given!r}")
        given = {next(iter(rule.parameters)): given}
    languages = list(rule.languages)
    for key in [key for key in given if key.strip().lower() == "languages"]:
        languages = [language_named(each) for each in names_in(given[key], "languages")]
        require_languages(name, rule, languages)
        given = {other: value for other, value in given.items() if other != key}
    parameters = rule.bind(given)
    for key in rule.files:
        parameters[key] = file_beside(row, parameters[key], trusted=trusted)
    return BoundRule(name, rule, parameters, languages, rule.state(parameters))


def require_languages(name: str, rule: Rule, languages: Sequence[str]) -> None:
    for language in languages:
        if language not in rule.languages:
            raise ValueError(f"{name} is not for {language}, only {', '.join(rule.languages)}")


def names_in(value: Any, field: str) -> list[str]:
    """A list of names, or a text with commas between them."""
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list) or not all(type(each) in (str, int) for each in names):
        raise ValueError(f"the field {field!r} must be a list of names")
    return [str(each).strip() for each in names if str(each).strip()]


def file_beside(row: Row, name: str, *, trusted: bool = False) -> str:
    """A data set is untrusted, so it may not have a key or the like read into a prompt or a job."""
    folder = (row.path.parent if row.path else Path.cwd()).resolve()
    path = (folder / name.replace("\\", "/")).resolve()
    if not trusted and (
        not path.is_relative_to(folder)
        or any(part.startswith(".") for part in path.relative_to(folder).parts)
    ):
        raise row.error(f"{name} must be in this file's folder or below, and not hidden", name)
    if not path.is_file():
        raise row.error(f"there is no file {name} beside this one", name)
    text = read_text(path, MAX_NAMED_FILE_CHARACTERS + 1)
    if len(text) > MAX_NAMED_FILE_CHARACTERS:
        raise row.error(f"{name} may not pass 1 MB", name)
    return text


def stated(statements: Sequence[str]) -> str:
    """What a prompt says of its rules."""
    listed = "".join(f"\n- {statement}" for statement in statements)
    return f"\n\nFollow these rules:{listed}" if statements else ""
