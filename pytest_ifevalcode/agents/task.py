"""What an agent is asked, and what is taken for its answer where no repository is edited."""

import os
import posixpath
from collections.abc import Mapping

from ..core.contents import Link
from ..core.errors import Fault
from ..core.replies import Request
from ..core.text import fenced
from ..languages.extraction import find_code

# Linux starts no program with a longer variable or argument.
MOST_PROMPT_BYTES = 128_000
_SUFFIXES = {
    "python": ".py",
    "java": ".java",
    "cpp": ".cpp",
    "csharp": ".cs",
    "php": ".php",
    "javascript": ".js",
    "typescript": ".ts",
    "shell": ".sh",
}
_SO_FAR = "This continues a conversation, and the files are as you left them. So far:"


def system_of(request: Request) -> str:
    return "\n\n".join(each["content"] for each in request.messages if each["role"] == "system")


def task_of(request: Request) -> str:
    """An agent takes one text, and is started anew for each turn, so earlier ones are retold."""
    *earlier, last = (each for each in request.messages if each["role"] != "system")
    told = [f"<{each['role']}>\n{each['content']}\n</{each['role']}>" for each in earlier]
    parts = [_SO_FAR, *told, "Now:"] if told else []
    parts.append(last["content"])
    if name := _answer_file(request):
        parts.append(f"Save that code as {name} in the current folder, or end your reply with it.")
    task = "\n\n".join(parts)
    if (size := len(task.encode(errors="replace"))) > MOST_PROMPT_BYTES:
        raise Fault(f"an agent's prompt may have {MOST_PROMPT_BYTES:,} bytes, not {size:,}")
    return task


def answer_of(request: Request, message: str, files: Mapping[str, bytes | None]) -> str:
    """The last message, with the code that the agent saved as its only block of that language."""
    if not (name := _answer_file(request)):
        return message
    language, suffix = request.case.language, _SUFFIXES[request.case.language]
    sources = {path: content for path, content in files.items() if path.endswith(suffix)}
    path = next(iter(sources)) if len(sources) == 1 else name
    saved = sources.get(path)
    if isinstance(saved, Link):
        saved = files.get(posixpath.normpath(os.fsdecode(saved)))
    if not saved:
        return message
    block = fenced(saved.decode("utf-8-sig", "replace"), language)
    if find_code(message, language, ()) is None:
        return f"{block}\n{message}".strip()
    before = request.earlier[-1].changes if request.earlier else {}
    # A file that was left as it was, or that we did not ask for, yields to the reply's own code.
    return block if path == name and saved != before.get(path) else message


def _answer_file(request: Request) -> str | None:
    suffix = _SUFFIXES.get(request.case.language)
    return f"solution{suffix}" if suffix and not request.case.workspace else None
