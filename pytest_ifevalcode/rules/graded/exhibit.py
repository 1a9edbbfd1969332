"""A submission as the grader sees it: every line has a number, by which it is cited.

So evidence cannot be made up, and no line of an answer can look like a line of ours.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from ...core.locations import Location
from ...core.steps import Step
from ...core.verifier import FileChange, Submission
from ...repos.edits.rendering import as_diff

REPLY = "reply"
_DIFF = "diff"
_TRANSCRIPT = "transcript"
_LONGEST_RESULT = 5000
_LONGEST_MESSAGE = 50_000
_HUNK = re.compile(r"@@ -\S+ \+(?P<first_line>\d+)")
_SPEAKERS = {
    "assistant": "The agent's model said",
    "system": "The agent's system prompt",
    "tools": "The tools that the agent has",
}


@dataclass
class Exhibit:
    """The transcript, the reply and the edit, as numbered lines under headings."""

    lines: list[Location] = field(default_factory=list)
    """The first is number 1."""
    answer_characters: int = 0
    """Of the reply and the edit, which are never shortened."""
    _shown: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, submission: Submission) -> Self:
        exhibit = cls()
        for heading, text in _steps(submission.transcript):
            exhibit._add(heading, _lines(_TRANSCRIPT, text, len(exhibit.lines) + 1))
        reply = _lines(REPLY, submission.text)
        edit = list(_edit(submission.files))
        exhibit._add("The reply", reply)
        exhibit._add("The changes to the repository, as a unified diff", edit)
        exhibit.answer_characters = sum(len(line.text) + 1 for line in reply + edit)
        return exhibit

    @property
    def text(self) -> str:
        return "\n".join(self._shown)

    def quote(self, number: int) -> Location:
        line = self.lines[number - 1]
        return Location(line.file, line.line, Location.from_source("", 1, line.text).text)

    def _add(self, heading: str, lines: Sequence[Location]) -> None:
        if lines:
            self._shown.append(f"## {heading}")
        for line in lines:
            self.lines.append(line)
            self._shown.append(f"{len(self.lines)}| {' '.join(line.text.splitlines())}")


def _lines(file: str, text: str, first: int = 1) -> list[Location]:
    if not text.strip():
        return []
    lines = text.rstrip().split("\n")
    return [Location(file, number, line) for number, line in enumerate(lines, first)]


def _edit(files: Mapping[str, FileChange]) -> Iterator[Location]:
    """Number the diff's lines. One that the edited file has is placed in that file."""
    diff_lines = 0
    for path in sorted(files):
        line_in_file = None
        lines = _lines(_DIFF, as_diff({path: files[path]}), diff_lines + 1)
        diff_lines += len(lines)
        for line in lines:
            hunk = _HUNK.match(line.text)
            if hunk:
                line_in_file = int(hunk["first_line"])
            if line_in_file is not None and line.text.startswith((" ", "+")):
                yield Location(path, line_in_file, line.text)
                line_in_file += 1
            else:
                yield line


def _steps(transcript: Sequence[Step]) -> Iterator[tuple[str, str]]:
    """Yield each heading and text. The model's reasoning is left out, as it is never judged."""
    for step in transcript:
        if step.aside:
            continue
        speaker = _SPEAKERS.get(step.role, "The agent's model was told")
        yield speaker, _without_middle(step.text, _LONGEST_MESSAGE)
        for call in step.calls:
            arguments = _without_middle(call.arguments, _LONGEST_MESSAGE)
            yield "The agent's model called a tool", f"{call.name} {arguments}"
            yield "The tool answered", _without_middle(call.result or "", _LONGEST_RESULT)


def _without_middle(text: str, max_characters: int) -> str:
    if len(text) <= max_characters:
        return text
    gap = f"\n[{len(text) - max_characters:,} characters are left out]\n"
    return text[: max_characters // 2] + gap + text[-max_characters // 2 :]
