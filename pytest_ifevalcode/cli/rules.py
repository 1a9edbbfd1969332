"""`ifevalcode rules`: each rule, as it is written and as a prompt states it."""

from __future__ import annotations

import contextlib
import json

from ..core.names import LANGUAGE_SPELLINGS, known_languages
from ..reports.page import Page
from ..rules.rule import Rule
from .invocation import OK, Invocation, terminal


def rules(invocation: Invocation) -> int:
    page = Page(**terminal())
    wanted = set(known_languages(invocation.settings.languages))
    for rule in invocation.extensions.catalog.rules:
        if wanted & set(rule.languages):
            everywhere = set(rule.languages) >= set(LANGUAGE_SPELLINGS)
            languages = "all languages" if everywhere else ", ".join(rule.languages)
            page.say(f"{' or '.join([rule.name, *rule.aliases])} ({languages})", "bold")
            needed = {name for name, default in rule.parameters.items() if default in ("", (), [])}
            needed -= set(rule.optional)
            if not needed:
                with contextlib.suppress(ValueError):  # it needs one of several parameters
                    page.say(rule.state(rule.bind({})), indent=4)
            elif isinstance(rule.statement, str):
                page.say(rule.statement, indent=4)
            for name in rule.parameters:
                page.say(_parameter(rule, name, needed=name in needed), indent=4)
    page.gap()
    page.say("Write them as: rules: [no-loops, {max-line-length: 88}]")
    print(page)
    return OK


def _parameter(rule: Rule, name: str, *, needed: bool) -> str:
    default = rule.parameters[name]
    kind = "text" if default == "" else "a list"
    if name in rule.files:
        kind = "a file" if default == "" else "a list of files"
    value = f"{kind}, which must be given" if needed else f"{json.dumps(default)} by default"
    if name in rule.optional:
        value = f"{kind}, if wanted"
    choices = f"; one of {', '.join(rule.choices[name])}" if name in rule.choices else ""
    return f"{name}: {value}{choices}"
