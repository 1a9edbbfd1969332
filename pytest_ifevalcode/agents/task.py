"""What an agent is asked, and what is taken for its answer where no repository is edited."""

import os
import posixpath
from collections.abc import Mapping

from ..core.contents import Link
from ..core.errors import Fault
from ..core.replies import Request
from ..core.text import fence_code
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
    """Return the system prompt, which the bridge adds to the agent's own."""
    texts = [message["content"] for message in request.messages if message["role"] == "system"]
    return "\n\n".join(texts)


def task_of(request: Request) -> str:
    """Return the agent's one text. It is started anew for each turn, so earlier ones are retold."""
    *earlier, last = [message for message in request.messages if message["role"] != "system"]
    parts = []
    if earlier:
        parts.append(_SO_FAR)
        for message in earlier:
            role = message["role"]
            parts.append(f"<{role}>\n{message['content']}\n</{role}>")
        parts.append("Now:")
    parts.append(last["content"])
    name = _answer_file(request)
    if name:
        parts.append(f"Save that code as {name} in the current folder, or end your reply with it.")
    task = "\n\n".join(parts)
    size = len(task.encode(errors="replace"))
    if size > MOST_PROMPT_BYTES:
        raise Fault(f"an agent's prompt may have {MOST_PROMPT_BYTES:,} bytes, not {size:,}")
    return task


def answer_of(request: Request, message: str, files: Mapping[str, bytes | None]) -> str:
    """Return the last message, with the code that the agent saved as its one block of code."""
    name = _answer_file(request)
    if not name:
        return message
    language = request.case.language
    sources = [path for path in files if path.endswith(_SUFFIXES[language])]
    path = sources[0] if len(sources) == 1 else name
    saved = files.get(path)
    if isinstance(saved, Link):
        saved = files.get(posixpath.normpath(os.fsdecode(saved)))
    if not saved:
        return message
    block = fence_code(saved.decode("utf-8-sig", "replace"), language)
    if find_code(message, language, ()) is None:
        return f"{block}\n{message}".strip()
    before = request.earlier[-1].changes if request.earlier else {}
    # A file that was left as it was, or that we did not ask for, yields to the reply's own code.
    return block if path == name and saved != before.get(path) else message


def _answer_file(request: Request) -> str | None:
    suffix = _SUFFIXES.get(request.case.language)
    return f"solution{suffix}" if suffix and not request.case.workspace else None
