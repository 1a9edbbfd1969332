"""`ifevalcode rules`: each rule, as it is written and as a prompt states it."""

import contextlib
import json

import click

from ..core.errors import ExitStatus
from ..core.names import LANGUAGE_SPELLINGS, known_languages
from ..engine.engine import Engine
from ..reports.page import Page
from ..rules.rule import Rule
from .options import with_engine
from .terminal import terminal


@click.command()
@with_engine("languages")
def rules(engine: Engine) -> int:
    """List the rules that samples can use."""
    page = Page(**terminal())
    languages = set(known_languages(engine.settings.samples.languages))
    for rule in engine.extensions.catalog.rules:
        if languages & set(rule.languages):
            _describe(rule, page)
    page.gap()
    page.say("Write them as: rules: [no-loops, {max-line-length: 88}]")
    print(page)
    return ExitStatus.OK


def _describe(rule: Rule, page: Page) -> None:
    names = " or ".join([rule.name, *rule.aliases])
    is_for_all = set(rule.languages) >= set(LANGUAGE_SPELLINGS)
    languages = "all languages" if is_for_all else ", ".join(rule.languages)
    page.say(f"{names} ({languages})", "bold")

    empty = {name for name, default in rule.parameters.items() if default in ("", (), [])}
    required = empty - set(rule.optional)
    if not required:
        with contextlib.suppress(ValueError):  # it needs one of several parameters
            page.say(rule.state(rule.bind({})), indent=4)
    elif isinstance(rule.statement, str):
        page.say(rule.statement, indent=4)
    for name in rule.parameters:
        page.say(_parameter(rule, name, is_required=name in required), indent=4)


def _parameter(rule: Rule, name: str, *, is_required: bool) -> str:
    default = rule.parameters[name]
    if name in rule.files:
        kind = "a file" if default == "" else "a list of files"
    else:
        kind = "text" if default == "" else "a list"

    if name in rule.optional:
        line = f"{name}: {kind}, if wanted"
    elif is_required:
        line = f"{name}: {kind}, which must be given"
    else:
        line = f"{name}: {json.dumps(default)} by default"
    if name in rule.choices:
        line += f"; one of {', '.join(rule.choices[name])}"
    return line
