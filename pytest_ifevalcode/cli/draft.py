"""`ifevalcode draft`: a rule file from an AGENTS.md or a style guide."""

import os
from pathlib import Path

import click

from ..core.errors import ExitStatus, InputError
from ..core.text import plural
from ..data.storage import require_writable, write_atomically
from ..data.text import read_text
from ..drafting import Drafted, LeftOut, as_yaml, describe_left_out, draft_rules
from ..engine.engine import Engine
from ..guidance.finding import is_prose
from ..guidance.guides import TOP_GUIDES, imports_in
from ..reports.notes import grader_usage
from .options import GRADER, PATH, save_option, with_engine
from .terminal import say

MOST_CHARACTERS = 200_000


@click.command()
@click.argument("guide", type=PATH)
@save_option("the new rule file", required=True)
@with_engine(*GRADER)
def draft(engine: Engine, guide: Path) -> int:
    """Draft a rule file from a guide, such as AGENTS.md.

    GUIDE is in Markdown or plain text. Its `@path` imports are read too.
    """
    rule_file = engine.settings.output.save
    assert rule_file
    if rule_file.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{rule_file}: the draft is YAML, so name it .yaml")
    if rule_file.exists():  # it may have been reviewed since
        raise InputError(f"{rule_file}: it exists already; remove it, or name another file")
    require_writable(rule_file)

    catalog = engine.extensions.catalog
    proposals = draft_rules(_with_imports(guide), catalog, engine.grader, _folder_ruled_by(guide))
    rules = [proposal.rule for proposal in proposals if isinstance(proposal, Drafted)]
    left_out = [proposal for proposal in proposals if isinstance(proposal, LeftOut)]
    for proposal in left_out:
        say(f"Left out: {describe_left_out(proposal)}")
    if engine.grader:
        say(grader_usage(engine.grader.usage))
    if not rules:
        say(f"{guide} gave no rule, so nothing was written.")
        return ExitStatus.NOTHING_SELECTED

    with write_atomically(rule_file) as file:
        file.write(as_yaml(proposals, guide.name))
    say(
        f"{plural(len(rules), 'rule')}, of which {rules.count('graded'):,} graded; "
        f"{len(left_out):,} left out. Review them, then run with --ifevalcode-rules={rule_file}"
    )
    return ExitStatus.OK


def _folder_ruled_by(guide: Path) -> str:
    """Return a nested guide's folder, from the top of its repository. Any other guide has none."""
    folder = guide.parent.resolve()
    if guide.name not in TOP_GUIDES or folder.name.startswith("."):
        return ""
    for top in folder.parents:
        if (top / ".git").exists() and not (folder / ".git").exists():
            return folder.relative_to(top).as_posix()
    return ""


def _with_imports(guide: Path) -> dict[str, str]:
    """Read the guide and the prose that it imports, by their paths from the guide's folder."""
    # A grader would be sent whatever is read, so no import may lead out of the project.
    folder = guide.parent.resolve()
    project = Path.cwd() if folder.is_relative_to(Path.cwd()) else folder
    texts: dict[str, str] = {}
    visited = set()
    room = MOST_CHARACTERS
    waiting = [guide]
    while waiting:
        path = waiting.pop(0)
        if path.resolve() in visited:
            continue
        visited.add(path.resolve())
        text = read_text(path, room + 1)
        room -= len(text)
        if room < 0:
            raise InputError(
                f"{path}: a guide may have {MOST_CHARACTERS:,} characters, with its imports"
            )
        texts[os.path.relpath(path, guide.parent)] = text
        for name in imports_in(path.as_posix(), text):
            if not (is_prose(name) and os.path.isfile(name)):
                continue
            if Path(name).resolve().is_relative_to(project):
                waiting.append(Path(name))
            else:
                say(f"Not read: {name}, which is outside {project}")
    return texts
