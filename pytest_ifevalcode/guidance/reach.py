"""Tells which guidance files reached the model, from what the model was sent."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import yaml

from ..core.guidance import Guidance
from ..core.replies import Reach, Reply, Request
from ..core.snapshots import Snapshot, resolved
from ..core.steps import Step
from .guides import text_of, top_guide

# Agents take both out of a file before they pass it on.
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def with_guidance_noted(reply: Reply, request: Request) -> Reply:
    """The broker calls it for each reply that a model gave, now or in an earlier run."""
    guidance = request.case.guidance
    if guidance is None:
        return reply
    if reply.files is None:
        messages = [message["content"] for message in request.messages]
        return replace(reply, guidance_seen=_reach(guidance.files, messages))
    messages = []
    for turn in (*request.earlier, reply):
        messages += _sent_to_the_model(turn.transcript)
    commit = request.case.workspace.snapshot if request.case.workspace else Snapshot()
    return replace(
        reply,
        guidance_seen=_reach(guidance.files, messages),
        guidance_before=_as_found(reply.files, guidance, commit) or None,
    )


def _as_found(
    changed: Iterable[str], guidance: Guidance, commit: Snapshot
) -> dict[str, bytes | None]:
    found = {}
    for path in changed:
        is_guidance = path in guidance.files.entries or path in guidance.replaced
        if is_guidance and guidance.files.entries.get(path) != commit.entries.get(path):
            found[path] = guidance.files.read(path)
    return found


def _sent_to_the_model(transcript: Sequence[Step]) -> list[str]:
    """What follows the last answer, its own calls' results included, got no answer."""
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
    """The top guide is always listed, and any other file only if it reached the model."""
    sent = [_squeezed(message) for message in messages]
    seen: dict[str, Reach] = {}
    top = top_guide(files)
    if top:
        seen[resolved(top, files.entries) or top] = "nothing"
    for path, entry in files.entries.items():
        if entry.kind == "link":
            continue
        text = text_of(files.read(path))
        if _was_sent(_COMMENT.sub("\n", _FRONT_MATTER.sub("", text)), sent):
            seen[path] = "text"
        elif _was_sent(_description(text), sent):
            seen[path] = "description"
    return seen


def _description(text: str) -> str:
    """A skill's, which an agent lists before the model has asked for the skill."""
    match = _FRONT_MATTER.match(text)
    try:
        fields = yaml.safe_load(match[1]) if match else None
    except (ValueError, yaml.YAMLError, RecursionError):
        return ""
    description = fields.get("description") if isinstance(fields, dict) else None
    return description if isinstance(description, str) else ""


def _was_sent(text: str, messages: Sequence[str]) -> bool:
    """Whether one message held all its lines. A tool may have numbered them."""
    lines = {_squeezed(line) for line in text.splitlines() if re.search(r"\w", line)}
    if not lines:
        return False
    # Some agents give a command's output as a JSON string.
    escaped = {json.dumps(line)[1:-1] for line in lines}
    for message in messages:
        for spelling in (lines, escaped):
            if all(line in message for line in spelling):
                return True
    return False


def _squeezed(text: str) -> str:
    return " ".join(text.split())
