"""`ifevalcode draft`: a rule file from an AGENTS.md or a style guide."""

from __future__ import annotations

from ..core.errors import InputError
from ..core.text import as_message, plural
from ..data.rows import read_text
from ..data.storage import replacing, require_writable
from ..drafting import Drafted, LeftOut, as_yaml, described, draft_rules
from ..reports.grading import grader_usage
from .invocation import NOTHING_SELECTED, OK, Invocation

MOST_CHARACTERS = 200_000


def draft(invocation: Invocation) -> int:
    source, path = invocation.arguments.guide, invocation.settings.save
    assert path
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: the draft is YAML, so name it .yaml")
    if path.exists():  # it may have been reviewed since
        raise InputError(f"{path}: it exists already; remove it, or name another file")
    require_writable(path)
    if len(guide := read_text(source, MOST_CHARACTERS + 1)) > MOST_CHARACTERS:
        raise InputError(f"{source}: a guide may have {MOST_CHARACTERS:,} characters")
    proposals = draft_rules(guide, invocation.extensions.catalog, invocation.grader)
    rules = [each.rule for each in proposals if isinstance(each, Drafted)]
    left_out = [each for each in proposals if isinstance(each, LeftOut)]
    for each in left_out:
        print(as_message(f"Left out: {described(each, source.name)}"))
    if invocation.grader:
        print(grader_usage(invocation.grader.usage))
    if not rules:
        print(as_message(f"{source} gave no rule, so nothing was written."))
        return NOTHING_SELECTED
    with replacing(path) as file:
        file.write(as_yaml(proposals, source.name))
    print(
        as_message(
            f"{plural(len(rules), 'rule')}, of which {rules.count('graded'):,} graded; "
            f"{len(left_out):,} left out. Review them, then run with --ifevalcode-rules={path}"
        )
    )
    return OK
