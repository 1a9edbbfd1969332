"""How the commands speak: results go to stdout, and notes and progress to stderr."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypedDict, TypeVar

from ..core.text import as_message

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 30


class Terminal(TypedDict):
    color: bool
    width: int


def terminal() -> Terminal:
    color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return {"color": color, "width": shutil.get_terminal_size((100, 24)).columns}


def say(text: str) -> None:
    """Print text that may be untrusted."""
    print(as_message(text), flush=True)


def notify(message: str) -> None:
    print(f"ifevalcode: {as_message(message)}", file=sys.stderr, flush=True)


def with_progress(results: Iterable[T], total: int, done: str) -> Iterator[T]:
    """Show a bar in a terminal. A log gets a line now and then, such as "7 of 80 audited"."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        import rich.progress

        yield from rich.progress.track(results, done, total, transient=True)
        return
    last_line_at = time.monotonic()
    for number, result in enumerate(results, 1):
        yield result
        if time.monotonic() - last_line_at > _SECONDS_BETWEEN_LINES:
            notify(f"{number:,} of {total:,} {done}")
            last_line_at = time.monotonic()
