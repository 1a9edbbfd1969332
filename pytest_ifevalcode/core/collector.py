"""Spares the garbage collector its searches among modules, which are never garbage."""

import contextlib
import functools
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_collecting() -> Iterator[None]:
    """Wrap a large import in this. The collector would take a sixth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@functools.cache
def freeze_once() -> None:
    """Have all later collections, the exit's too, pass over what exists by now.

    Only once, so that a program that starts many runs does not keep the garbage of each.
    """
    gc.freeze()
