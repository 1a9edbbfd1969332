"""Tells which guidance files reached the model, from what the model was sent."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..core.guidance import Guidance
from ..core.replies import Reach, Reply, Request
from ..core.snapshots import Snapshot, resolve_links
from ..core.steps import Step
from ..data.text import decode_text
from .guides import FRONT_MATTER, IMPORT, front_matter_field, top_guide
from .skills import is_skill, names_of

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# gemini-cli puts this, and what a guide imports, in place of the import.
_EXPANDED_IMPORT = "<!-- Imported from: "
_OPENING_LINES = 40
# claude-code fills in a skill's arguments and variables, and the output of its commands.
_PLACEHOLDER = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\d+|\$\{CLAUDE_\w+\}|!`[^`\n]*`")


def with_guidance_noted(reply: Reply, request: Request) -> Reply:
    """Note in a reply which guidance reached the model. The broker calls it for each reply."""
    guidance = request.case.guidance
    if guidance is None:
        return reply
    turns = [*request.earlier, reply]
    if reply.files is None:  # a chat model's
        messages = [message["content"] for message in request.messages]
        before = _named_in(turns, guidance.files)
    else:
        messages = []
        for turn in turns:
            messages += _sent_to_the_model(turn.transcript)
        commit = request.case.workspace.snapshot if request.case.workspace else Snapshot()
        before = _as_found(reply.files, guidance, commit)
    reach = _reach(guidance.files, messages)
    return replace(reply, guidance_seen=reach, guidance_before=before or None)


def _named_in(replies: Sequence[Reply], files: Snapshot) -> dict[str, bytes | None]:
    """Return the guidance files that the replies name, so that an edit of one applies later too."""
    contents = {}
    for path in files.paths:
        if any(posixpath.basename(path) in reply.text for reply in replies):
            contents[resolve_links(path, files.entries) or path] = files.read(path)
    return {path: content for path, content in contents.items() if content is not None}


def _as_found(
    changed: Iterable[str], guidance: Guidance, commit: Snapshot
) -> dict[str, bytes | None]:
    """Return the changed guidance files as the agent found them, where the commit has others."""
    before = {}
    for path in changed:
        is_guidance = path in guidance.files.entries or path in guidance.replaced
        if is_guidance and guidance.files.entries.get(path) != commit.entries.get(path):
            before[path] = guidance.files.read(path)
    return before


def _sent_to_the_model(transcript: Sequence[Step]) -> list[str]:
    """List the texts that the model read, which leaves out all that follows its last answer."""
    answered: list[str] = []
    waiting: list[str] = []
    for step in transcript:
        if step.role == "assistant":
            answered += waiting
            waiting = [call.result or "" for call in step.calls]
        else:
            waiting.append(step.text)
    return answered


def _reach(files: Snapshot, messages: Iterable[str]) -> dict[str, Reach]:
    """Say how much of each file reached the model. The top guide is listed even if none did."""
    sent = [_collapse_whitespace(message) for message in messages]
    expanded = [message for message in sent if _EXPANDED_IMPORT in message]
    reach: dict[str, Reach] = {}
    top = top_guide(files)
    if top:
        reach[resolve_links(top, files.entries) or top] = "nothing"
    texts = {}
    for path, entry in files.entries.items():
        if entry.kind != "link":
            texts[path] = decode_text(files.read(path))
    openings = _skill_openings(texts, files)
    for path, text in texts.items():
        body = _body(text)
        was_sent = _was_sent(body, sent) or _was_sent(IMPORT.sub("\n", body), expanded)
        if was_sent or _was_mostly_sent(openings.get(path, ()), sent):
            reach[path] = "text"
        elif _was_sent(front_matter_field(text, "description"), sent):
            reach[path] = "description"
    return reach


def _body(text: str) -> str:
    """Agents take front matter and comments out of a file before they pass it on."""
    return _COMMENT.sub("\n", FRONT_MATTER.sub("", text))


def _skill_openings(texts: Mapping[str, str], files: Snapshot) -> dict[str, list[str]]:
    """Find each skill's first lines, less those that its description or another file has too.

    A skill has fired even if the model read only its first page, or the agent filled parts in.
    """
    names = {path: names_of(path, files) for path in texts if is_skill(path)}
    if not names:
        return {}
    holders = defaultdict(set)
    for path, text in texts.items():
        for line in _lines(_PLACEHOLDER.sub("\n", text)):
            holders[line].add(path)
    openings = {}
    for path in names:
        # Teams keep a copy of a skill for each agent.
        copies = {skill_path for skill_path in names if names[skill_path] == names[path]}
        description = _collapse_whitespace(front_matter_field(texts[path], "description"))
        lines = _lines(_PLACEHOLDER.sub("\n", _body(texts[path])))
        unique_lines = [
            line for line in lines if holders[line] <= copies and line not in description
        ]
        openings[path] = unique_lines[:_OPENING_LINES]
    return openings


def _was_mostly_sent(lines: Sequence[str], messages: Sequence[str]) -> bool:
    """Whether one message held more than half of these lines' text."""
    length = sum(len(line) for line in lines)
    escaped = {line: _as_json(line) for line in lines}
    for message in messages:
        sent = [line for line in lines if line in message or escaped[line] in message]
        if 2 * sum(len(line) for line in sent) > length:
            return True
    return False


def _was_sent(text: str, messages: Sequence[str]) -> bool:
    """Whether one message held all its lines. A tool may have numbered them."""
    lines = _lines(text)
    if not lines:
        return False
    escaped = [_as_json(line) for line in lines]
    for message in messages:
        for spelling in (lines, escaped):
            if all(line in message for line in spelling):
                return True
    return False


def _lines(text: str) -> list[str]:
    lines = [_collapse_whitespace(line) for line in text.splitlines() if re.search(r"\w", line)]
    return list(dict.fromkeys(lines))


def _as_json(line: str) -> str:
    """Escape a line as JSON does, since some agents give a command's output that way."""
    return json.dumps(line)[1:-1]


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
